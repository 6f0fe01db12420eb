/* Files, loaded as the viewers load them. With little memory, queries read them again. */
#include "server/recording/recording.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/subject.h"
#include "tests/fuzz/target.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct file {
    int fd;
    char path[32];
};

static struct file file_holding(const uint8_t *data, size_t size)
{
    struct file file = {.fd = memfd_create("recording", MFD_CLOEXEC)};
    MUST(file.fd >= 0 && write(file.fd, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

static void load_and_ask(char *const *paths, size_t count, size_t size)
{
    struct subject subject;
    struct failure failure = {""};
    subject_open(&subject, subject_memory_for(size));
    struct recording_options options = {.paths = paths, .path_count = count};
    struct recording *recording = recording_load(subject.model, &options, &failure);
    REQUIRE(recording || *failure.text, "a refusal names no cause");
    if (recording) {
        struct buffer saved = {0};
        subject_ask_at_random(&subject, &(struct dice){.seed = size}, 3);
        subject_save(&subject, &saved);
        buffer_release(&saved);
        recording_close(recording);
    }
    subject_close(&subject);
}

/* An input of odd size is two files, if it has a second magic word to part them at. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *second = size % 2 ? memmem(data + 1, size - 1, WIRE_MAGIC, WIRE_MAGIC_BYTES) : 0;
    size_t first_size = second ? (size_t)(second - data) : size;
    struct file files[] = {file_holding(data, first_size),
                           file_holding(data + first_size, size - first_size)};
    load_and_ask((char *[]){files[0].path, files[1].path}, second ? 2 : 1, size);
    close(files[0].fd);
    close(files[1].fd);
    return 0;
}

/* A later piece of the same session, as rotation starts one, or all of it as a viewer saves it. */
static void append_copy(bool only_head, struct buffer *out)
{
    struct subject subject;
    subject_open(&subject, AMPLE_MEMORY_BYTES);
    subject_take(&subject, buffer_bytes(out));
    MUST(only_head ? feed_write_head(subject.feed, out) : subject_save(&subject, out));
    subject_close(&subject);
}

void target_write_seed(uint64_t number, struct buffer *out)
{
    struct dice dice = {.seed = number};
    script_program(&dice, 1, number % 4 ? (uint32_t)roll(&dice, 10) : 50, out);
    size_t original_size = out->size;
    if (one_in(&dice, 3)) {
        script_program(&dice, 2, 4, out);
    } else if (one_in(&dice, 2)) {
        append_copy(one_in(&dice, 2), out);
        buffer_drop_front(out, one_in(&dice, 2) ? original_size : 0);
    }
}
