#include "viewer/source/files.h"

#include "server/recording/recording.h"
#include "viewer/source/answer_check.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct files {
    struct model *model;
    struct recording *recording;
    struct reader *reader;
    struct failure evictions; /* a warning, or empty */
    int ready_fd;             /* always readable, as an answer never has to be waited for */
    struct buffer query;      /* encoded, as the caller's may be gone when it is answered */
};

void files_close(struct files *files)
{
    if (files->reader) {
        reader_close(files->reader);
    }
    if (files->model) {
        model_destroy(files->model);
    }
    if (files->recording) {
        recording_close(files->recording);
    }
    if (files->ready_fd >= 0) {
        close(files->ready_fd);
    }
    buffer_release(&files->query);
    free(files);
}

static bool load(struct files *files, const struct source_options *options, struct failure *failure)
{
    files->ready_fd = eventfd(1, EFD_CLOEXEC);
    files->model = model_create((size_t)DEFAULT_MEMORY_MIB << 20);
    files->reader = files->model ? reader_open(files->model) : NULL;
    if (files->ready_fd < 0 || !files->reader) {
        return FAIL(failure, "out of memory or descriptors");
    }
    model_merge_ended(files->model);
    struct recording_options recordings = {options->files, options->file_count,
                                           options->on_progress, options->progress_context};
    files->recording = recording_load(files->model, &recordings, failure);
    uint64_t evicted = model_health(files->model).evicted_sessions;
    if (evicted > 0) {
        failure_set(&files->evictions,
                    "%" PRIu64 " of the recorded processes did not fit in %d MiB, and are left out",
                    evicted, DEFAULT_MEMORY_MIB);
    }
    return files->recording != NULL;
}

struct files *files_open(const struct source_options *options, struct failure *failure)
{
    struct files *files = calloc(1, sizeof *files);
    if (!files) {
        failure_set(failure, "out of memory");
    } else if (!load(files, options, failure)) {
        files_close(files);
        files = NULL;
    }
    return files;
}

void files_send(struct files *files, const struct query *query)
{
    files->query.size = 0;
    wire_encode(&files->query, MESSAGE_QUERY, &query_schema, query);
}

enum source_step files_receive(struct files *files, struct arena *arena, struct answer *answer,
                               struct failure *failure)
{
    struct bytes encoded = buffer_bytes(&files->query);
    files->query.size = 0;
    struct bytes message;
    if (wire_take_message(&encoded, encoded.size, &message, NULL) != WIRE_READY) {
        failure_set(failure, "nothing was asked");
        return SOURCE_FAILED;
    }
    struct query query;
    if (!wire_decode(message, &query_schema, &query, arena, failure)) {
        return SOURCE_FAILED;
    }
    reader_answer(files->reader, &query, arena, answer);
    return answer_check(answer, failure) ? SOURCE_ANSWERED : SOURCE_FAILED;
}

struct pollfd files_pollfd(const struct files *files)
{
    return (struct pollfd){files->ready_fd, POLLIN, 0};
}

const char *files_warning(const struct files *files, size_t index)
{
    if (*files->evictions.text && index-- == 0) {
        return files->evictions.text;
    }
    return recording_warning(files->recording, index);
}
