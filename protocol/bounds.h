/* The limits that every part agrees on. docs/limits.md says what happens past each. */
#ifndef PROTOCOL_BOUNDS_H
#define PROTOCOL_BOUNDS_H

#include <stdint.h>

enum {
    MAX_GREETING_BYTES = 16 << 10,
    MAX_MESSAGE_BYTES = 1 << 20,
    MAX_ANSWER_BYTES = 256 << 20,
    MAX_NAME_BYTES = 1024,
    MAX_COMMAND_BYTES = 4096,

    /* Per session. Each leaves a client room for its own rows above the limit that users see. */
    MAX_ZONES = 1 << 17,
    MAX_NODES = 1 << 21,
    MAX_CHANNELS = 1 << 16,
    MAX_COUNTERS = 1 << 11,
    MAX_NODE_DEPTH = 1024 + 8,
    MAX_PROBLEM_KINDS = 64,

    /* Per message. */
    MAX_SAMPLES_PER_MESSAGE = 8192,
    MAX_TEXTS_PER_MESSAGE = 256,
    MAX_OPEN_ZONES = 8192,

    MAX_TIMELINE_SPANS = 1 << 17,
    MAX_TIMELINE_CROSSINGS = 2048,
    MAX_WORST_FRAMES = 32, /* that a session keeps, with their timelines, however long it runs */
};

/* About 146 years: far past any run, and two of them still add up in a signed 64-bit number. */
#define MAX_TIME_NS (UINT64_C(1) << 62)

#endif
