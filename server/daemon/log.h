/* The collector's log: one safe line at a time, at a rate that no peer can raise. */
#ifndef SERVER_DAEMON_LOG_H
#define SERVER_DAEMON_LOG_H

#include <stdint.h>

struct log_sink {
    void (*write)(void *context, const char *line); /* NULL for no log */
    void *context;
};

/* Each has its own rate, so that a flood of refusals hides no full disk. */
enum log_topic { LOG_OF_PEERS, LOG_OF_DESCRIPTORS, LOG_OF_RECORDING, LOG_TOPIC_COUNT };

enum { LOG_BURST_LINES = 20, LOG_LINE_EVERY_MS = 10000 };

struct log {
    struct log_sink sink;
    struct log_rate {
        unsigned spent_lines;
        uint64_t earned_at_ms;
        uint64_t left_out;
        uint64_t last_line_hash;
    } topics[LOG_TOPIC_COUNT];
};

__attribute__((format(printf, 3, 4))) void log_line(struct log *log, enum log_topic topic,
                                                    const char *format, ...);

/* Earns back lines, and tells how many were left out. Call it often. */
void log_tick(struct log *log, uint64_t now_ms);

#endif
