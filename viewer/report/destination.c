#include "viewer/report/destination.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    if (!other || stat(path, &a) != 0) {
        return other && strcmp(path, other) == 0;
    }
    return S_ISREG(a.st_mode) && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool destination_makes_sense(const struct options *options, struct failure *failure)
{
    const char *path = options->output_path;
    if (!path) {
        return !(options->format->traits & FORMAT_BINARY) || !isatty(STDOUT_FILENO) ||
               FAIL(failure, "the format %s is binary: name a file with -o", options->format->name);
    }
    bool replaces_recording = is_same_file(path, options->source.record_path);
    for (size_t i = 0; i < options->diff_count; i++) {
        replaces_recording |= is_same_file(path, options->diff_paths[i]);
    }
    for (size_t i = 0; i < options->source.file_count; i++) {
        replaces_recording |= is_same_file(path, options->source.files[i]);
    }
    return !replaces_recording || FAIL(failure, "the report would replace the recording %s", path);
}

/* As `| head` does once it has seen enough, which is no failure. */
static bool reader_has_left(void)
{
    struct pollfd out = {.fd = STDOUT_FILENO};
    return ferror(stdout) && poll(&out, 1, 0) > 0 && (out.revents & POLLERR);
}

bool destination_write(const struct options *options, output_writer *write, void *context,
                       struct failure *failure)
{
    return options->output_path
               ? output_write(options->output_path, output_kind_of(options->format->export), write,
                              context, failure)
               : write(context, stdout, failure) || reader_has_left();
}
