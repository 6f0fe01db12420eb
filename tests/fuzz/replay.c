/*
 * Runs a target without libFuzzer:
 *   replay_NAME [FILE...]       on its seeds, and then on each file
 *   replay_NAME --seeds FOLDER  writes its seeds there instead
 */
#include "tests/fuzz/target.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static void use_seed(unsigned number, const char *folder)
{
    struct buffer seed = {0};
    target_write_seed(number, &seed);
    if (folder) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%u", folder, number);
        FILE *file = fopen(path, "wb");
        REQUIRE(file && fwrite(seed.data, 1, seed.size, file) == seed.size && !fclose(file), path);
    } else {
        LLVMFuzzerTestOneInput((const uint8_t *)seed.data, seed.size);
    }
    buffer_release(&seed);
}

static void run_file(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &status) == 0, path);
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size + !size);
    REQUIRE(data && fread(data, 1, size, file) == size && !fclose(file), path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    const char *folder = argc == 3 && strcmp(argv[1], "--seeds") == 0 ? argv[2] : NULL;
    for (unsigned number = 0; number < SEED_COUNT; number++) {
        use_seed(number, folder);
    }
    for (int i = 1; !folder && i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        run_file(argv[i]);
    }
    return 0;
}
