/*
 * Turns one channel's events into a tally for each call path, and cuts those into slices at the
 * frame marks. It reads no clock and takes no lock: the caller does both.
 */
#ifndef CLIENT_FOLD_FOLD_H
#define CLIENT_FOLD_FOLD_H

#include "client/fold/extras.h"
#include "client/fold/marks.h"
#include "client/fold/paths.h"
#include "client/fold/ring.h"

enum {
    STACK_LIMIT = (1 << 20) + 4096,
    RUN_EVENTS = 1 << 10, /* the most that a quick loop is given at once */
};

struct open_call {
    uint64_t closing; /* the body of the event that usually ends it */
    uint64_t started; /* on a clock that stands still during pauses: ticks less paused_ticks */
    uint32_t path;
    uint32_t level; /* 1, or more where the zone called itself directly */
    uint32_t site;  /* of an instrumented function, or 0 for a manual zone */
    uint32_t scope; /* that site's */
};

struct fold {
    struct marks *marks;
    uint64_t tail; /* the index of the next event */
    uint64_t now;  /* time is accounted for up to here, and never goes back */
    uint64_t cuts; /* how many of the marks it has passed */
    uint64_t frame_start;
    uint64_t span_start; /* spans are clipped to the last cut or pause */

    struct buffer stack;    /* the root, which is NO_PATH without an owner, then the open calls */
    uint64_t unstacked;     /* open calls that the stack had no room for */
    uint32_t pauses;        /* enum pause_reason */
    uint64_t paused_ticks;  /* all pauses so far */
    uint64_t paused_before; /* those before this frame */

    struct {
        uint32_t thread;
        uint32_t flags; /* enum channel_flag */
        uint32_t names; /* how many it has had */
        uint32_t root;  /* the latest, also after the owner has gone */
        uint64_t since;
        bool own_frames;
        uint64_t own_frame_start;
    } owner;

    struct paths paths;
    struct extras extras;
    struct buffer slices;
};

/* How far one call of fold_events may go. */
struct fold_bounds {
    uint64_t head;       /* the index at which to stop */
    uint64_t horizon;    /* later stamps are taken as this: no mark can be added before it */
    uint64_t mark_count; /* the marks that there were when the horizon was set */
    uint64_t last_cut;   /* stop before passing more marks than this */
    /* An unfilled slot is given up if the event after it is older than this. */
    uint64_t abandoned_before;
};

/* The fold starts at index `tail`, behind every mark that is not sealed. */
bool fold_init(struct fold *fold, struct marks *marks, uint64_t tail);
void fold_release(struct fold *fold);

/* Clears the slots that it has read. */
void fold_events(struct fold *fold, struct ring *ring, struct fold_bounds bounds);

/* Passes marks up to `mark_count`. Events that are published later count in the next frame. */
void fold_cut_through(struct fold *fold, uint64_t mark_count);

/* For a forked child: keeps only the owner and the open zones, with no time or calls. */
bool fold_restart(struct fold *fold, struct marks *marks, uint32_t thread);

static inline struct open_call *fold_stack(const struct fold *fold)
{
    return ITEMS(struct open_call, fold->stack);
}

/* The number of open calls, which is also the index of the innermost. */
static inline size_t fold_depth(const struct fold *fold)
{
    return COUNT(struct open_call, fold->stack) - 1;
}

#endif
