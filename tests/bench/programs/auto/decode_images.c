/* decode_images ROUNDS: decodes a PNG and a JPEG with stb_image. Debian's libstb makes them. */
#ifndef __clang_analyzer__ /* the library is not ours to lint */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_SIMD
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 512, COLOURS = 3 };

struct file {
    int size;
    unsigned char bytes[SIDE * SIDE * COLOURS * 2];
};

static void append(void *context, void *data, int size)
{
    struct file *file = context;
    memcpy(file->bytes + file->size, data, size);
    file->size += size;
}

static unsigned decode(const struct file *file)
{
    int width = 0, height = 0, colours = 0;
    unsigned char *pixels =
        stbi_load_from_memory(file->bytes, file->size, &width, &height, &colours, COLOURS);
    if (!pixels) {
        exit(1);
    }
    unsigned middle = pixels[width * height];
    stbi_image_free(pixels);
    return middle;
}

int main(int argc, char **argv)
{
    static unsigned char pixels[SIDE * SIDE * COLOURS];
    static struct file png, jpeg;
    unsigned noise = 1;
    for (unsigned i = 0; i < sizeof pixels; i++) {
        unsigned x = i / COLOURS % SIDE, y = i / COLOURS / SIDE;
        noise = noise * 1664525 + 1013904223;
        pixels[i] = (unsigned char)((x * x + y * y) / (400 + 200 * (i % COLOURS)) + (noise >> 29));
    }
    stbi_write_png_to_func(append, &png, SIDE, SIDE, COLOURS, pixels, SIDE * COLOURS);
    stbi_write_jpg_to_func(append, &jpeg, SIDE, SIDE, COLOURS, pixels, 90);
    unsigned sum = 0;
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
        sum += decode(&png) + decode(&jpeg);
    }
    fprintf(stderr, "%u\n", sum);
    return 0;
}
