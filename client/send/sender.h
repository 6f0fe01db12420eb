/*
 * The sending side of one run: it takes the channels' slices, makes frames of them, and keeps the
 * totals and the backlog. It does no I/O. One thread at a time may use it.
 */
#ifndef CLIENT_SEND_SENDER_H
#define CLIENT_SEND_SENDER_H

#include "client/base/clock.h"
#include "client/fold/marks.h"
#include "client/send/backlog.h"
#include "client/send/call_lengths.h"
#include "client/send/hitches.h"
#include "client/send/intake.h"
#include "client/send/live_bytes.h"
#include "client/send/parts.h"
#include "client/send/slow_calls.h"
#include "client/send/task_state.h"
#include "protocol/bounds.h"

enum { AUTOMATIC_FRAME_MS = 100, LARGE_FRAME_MS = 30, REMEMBERED_FRAMES = 256 };

/* What became of a mark, for samples that come late. */
struct ended_frame {
    uint64_t mark_count;
    uint64_t number;
    uint64_t start_ns, length_ns;
    uint32_t flags;
    bool dropped;
    bool has_timeline;
    uint64_t start_ticks;
};

/* What collecting has found. */
struct load {
    uint64_t events;
    uint64_t most_events, most_realtime_events; /* in one ring */
    uint64_t marks;
};

struct sender {
    struct marks *marks;
    struct calibration calibration;
    bool splits_time; /* into CPU, blocked and preempted */
    struct catalog catalog;
    struct backlog backlog;
    struct hitches hitches;
    struct buffer intakes; /* one for each channel */
    struct live_bytes live;
    struct lock_sums *locks; /* NULL until the first wait */
    size_t channels_with_lock_wait;

    uint32_t switching_version; /* that the nodes follow */

    uint64_t sequence;
    struct series_total frames;
    bool merged_frames;   /* so the collector's count of frames may be short */
    bool has_large_frame; /* too large to send while it runs, so an automatic one is cut early */
    uint64_t cut_ticks;   /* the last mark that has been made a frame, */
    uint64_t cut_ns;      /* and its time in the session */
    uint64_t marked_ns;   /* of the last that the program set */
    uint64_t collected_ns;
    uint64_t first_cpu_ns; /* what the process had used before */
    struct ended_frame ended[REMEMBERED_FRAMES];

    struct buffer open_zones; /* as of the last collection that looked */
    struct load load;         /* since the worker last cleared it */

    struct slow_calls slow;
    uint64_t calls_sent_ns;
    struct length_totals lengths;
    struct buffer waiting_lengths; /* struct length_count, yet to be added to those */
    struct tasks tasks;

    /* Scratch. */
    bool is_previewing; /* the frame that is being written is not for the totals */
    bool must_retract;  /* a frame was discarded, so the next must replace it as the running one */
    struct buffer preview_slice, preview;
    struct {
        struct inner_zone zones[MAX_INNER_ZONES];
        struct span spans[MAX_CALL_SPANS];
        struct stall stalls[MAX_CALL_SPANS];
    } call;
    struct parts parts;
    struct remark remarks[MAX_TEXTS_PER_MESSAGE];
    struct counter_sample counters[MAX_COUNTERS];
};

/* `sender` is zeroed memory. `calibration` was started at marks->origin_ticks. */
void sender_init(struct sender *sender, struct marks *marks, struct calibration calibration);
void sender_release(struct sender *sender);

/* Measures the clock anew, and tells the edges and the folds. */
void sender_calibrate(struct sender *sender);

static inline uint64_t sender_span_ns(const struct sender *sender, uint64_t ticks)
{
    return (uint64_t)(int64_t)((double)(int64_t)ticks * sender->calibration.ns_per_tick);
}

/* An instant as a time in the session. */
static inline uint64_t sender_time_ns(const struct sender *sender, uint64_t ticks)
{
    int64_t ns = (int64_t)(sender->cut_ns + sender_span_ns(sender, ticks - sender->cut_ticks));
    return ns > 0 ? (uint64_t)ns : 0;
}

/* A text as it is sent, in a frame that began at sender->cut_ticks. */
struct remark sender_remark(const struct sender *sender, const struct intake *intake,
                            const struct kept_text *text, const struct frame *frame);

#endif
