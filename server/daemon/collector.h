/* A collector: listens, feeds programs' streams to a model, records them, and answers viewers. */
#ifndef SERVER_DAEMON_COLLECTOR_H
#define SERVER_DAEMON_COLLECTOR_H

#include "protocol/address.h"
#include "server/daemon/log.h"

#include <stddef.h>

/* The texts outlive the collector. Zero means the default, or none. */
struct collector_options {
    struct address address;
    const char *token;
    size_t memory_bytes;
    const char *record_directory;
    uint64_t record_max_bytes;
    const char *record_file; /* instead of a directory: all sessions in one file */
    struct log_sink log;
};

struct collector;

/*
 * Lets this process have as many descriptors as the hard limit allows, or with `raised` false as
 * many as at first, which is what a child must inherit. One thread calls it.
 */
void collector_raise_descriptor_limit(bool raised);

struct collector *collector_open(const struct collector_options *options, struct failure *failure);

/* With the real port. */
struct address collector_address(const struct collector *collector);

/* For what else runs on its loop. Close such handles before the collector. */
struct hub *collector_hub(struct collector *collector);

/* Serves until collector_stop. It may run on another thread than the one that opened it. */
void collector_run(struct collector *collector);

/* Any thread may call these three. */
void collector_stop(struct collector *collector);

/*
 * Asks to learn when the programs that have ended have been heard out. Those that are still
 * connected are waited for only a moment. `cut_short` says that some may yet be to come.
 */
void collector_begin_drain(struct collector *collector, bool cut_short);
bool collector_is_drained(const struct collector *collector);

/* Finishes the recordings. It fails only where `record_file` was not kept whole. */
bool collector_close(struct collector *collector, struct failure *failure);

#endif
