/*
 * Holds a whole process to its collector's memory limit. The model counts what it asks of malloc;
 * this makes it also count the program itself, and what malloc keeps without using.
 */
#ifndef SERVER_DAEMON_RESIDENT_H
#define SERVER_DAEMON_RESIDENT_H

#include "server/daemon/hub.h"

struct resident_guard {
    struct hub *hub;
    uv_check_t after_turn; /* closed with the collector */
    size_t reserved_bytes;
    uint64_t checked_at_ms, checked_at_received_bytes;
    uint64_t next_trim_ns;
};

/* It changes malloc's settings, so it is for a process that is nothing but a collector. */
void resident_guard_start(struct resident_guard *guard, struct hub *hub);

#endif
