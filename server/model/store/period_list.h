/* What is kept of the past by time, and not by frame. periods.h works on it. */
#ifndef SERVER_MODEL_STORE_PERIOD_LIST_H
#define SERVER_MODEL_STORE_PERIOD_LIST_H

#include "server/model/store/histogram.h"

/* Where a period's items lie. They are frames, or messages of call lengths. */
struct period_extent {
    uint64_t start_ns, end_ns;
    /* Of its first and last item, the instant that places it: a frame's start, else the middle. */
    uint64_t first_ns, last_ns;
    uint64_t first, end; /* their numbers are from `first` to before `end` */
    uint64_t count;      /* which is less where some were lost */
    uint64_t length_ns, hitches;
};

struct period {
    struct period *prev, *next;
    struct period_extent extent;
    struct histogram frame_ns;
    struct bytes messages; /* frames or call lengths that add up, each after its length */
    bool is_provisional;   /* of the frame that was running when a connection broke */
};

enum period_kind { PERIODS_OF_FRAMES, PERIODS_OF_CALLS, PERIOD_KINDS };

/* All zero is an empty list. */
struct period_list {
    struct period *periods; /* oldest first */
    size_t count, bytes;
    /* While it has any. */
    struct session *session;
    enum period_kind kind;
    struct period_list *prev, *next; /* among the model's of that kind */
};

#endif
