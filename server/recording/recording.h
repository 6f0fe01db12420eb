/* Recordings, loaded into a model, which can then read any of their frames again. */
#ifndef SERVER_RECORDING_RECORDING_H
#define SERVER_RECORDING_RECORDING_H

#include "server/model/model.h"

struct recording_options {
    char *const *paths; /* in any order; they outlive the recording */
    size_t path_count;
    /* May be NULL. Returning false gives up. */
    bool (*on_progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *progress_context;
};

struct recording;

/* A file that is cut or damaged counts up to that point, with a warning. `failure` is not NULL. */
struct recording *recording_load(struct model *model, const struct recording_options *options,
                                 struct failure *failure);

/* The model must get no more queries. */
void recording_close(struct recording *recording);

/* NULL past the last. */
const char *recording_warning(const struct recording *recording, size_t index);

#endif
