/* Which source to open, and how. */
#ifndef VIEWER_SOURCE_SOURCE_OPTIONS_H
#define VIEWER_SOURCE_SOURCE_OPTIONS_H

#include "protocol/address.h"
#include "viewer/source/preload.h"

#include <stddef.h>

/* A command if there is one, else files if there are any, else the collector at `address`. */
struct source_options {
    struct address address;
    char *const *files;
    size_t file_count;
    char *const *command;    /* ends with NULL */
    const char *record_path; /* with a command: also keep its recording here */
    unsigned addons;         /* with a command: preload these, as in preload.h */
    bool capture_output;     /* the command writes to source_output_fd, not to our terminal */
    void (*tell)(const char *line); /* hears each source_notice while source_command_ended waits */
    /* Called now and then while recordings load. Returning false gives up. */
    bool (*on_progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *progress_context;
};

#endif
