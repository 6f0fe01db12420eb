/* One run of numbered frames: its history, its worst frames, and the statistics taken per frame. */
#ifndef SERVER_MODEL_SERIES_H
#define SERVER_MODEL_SERIES_H

#include "server/model/histogram.h"
#include "server/model/kept_frame.h"
#include "server/model/key_index.h"
#include "server/model/smoothing.h"

enum { QUANTITIES = 3, WORST_FRAMES = 32, RECENT_FRAMES = 31 };

/* Leaves a cursor room for a session's position beside it. */
#define MAX_FRAME_NUMBER (UINT64_C(1) << 44)

/* One zone's per-frame sums over all the series' channels. Arrays are by enum query_quantity. */
struct track {
    uint32_t zone;
    uint32_t epoch;
    uint32_t next; /* in the list of those that ran in the frame in hand */
    bool listed;
    uint64_t in_frame[QUANTITIES];
    struct smoothed smoothed[2 * QUANTITIES]; /* the values, then their squares */
    double sums[2 * QUANTITIES];              /* likewise, over all frames */
};

/* The lengths that a hitch stands out from. */
struct recent_frames {
    uint64_t length_ns[RECENT_FRAMES];
    uint64_t count;
};

struct worst_frame {
    struct kept_frame *frame, *before, *after;
};

/* The longest frame of a stretch of numbers, with the marks of all; else MARK_EMPTY. */
struct stretch {
    uint64_t number, start_ns, length_ns;
    uint32_t marks;
};

struct series {
    struct session *session;
    uint32_t id;       /* 0, or its channel */
    uint32_t position; /* among the session's series */
    uint32_t tag;      /* unique in the session, and new whenever the tracks start again */
    bool marked;       /* by the program: automatic frames no longer count as frames */

    uint64_t frames; /* as the totals have it */
    uint64_t duration_ns;

    uint64_t received_end; /* one past the newest number that the statistics hold */
    uint64_t received, lost, hitches;
    struct histogram length_ns;
    struct recent_frames recent;
    struct decay decay;
    struct smoothed smoothed_length;
    uint32_t length_epoch;
    VECTOR(struct track) tracks;
    VECTOR(struct histogram) hier_ns; /* of each track; apart, as most queries need none */
    struct key_index track_of_zone;

    /* A ring, by rising number. */
    struct kept_frame **history;
    uint32_t history_start, history_count, history_capacity;
    struct kept_frame *latest;                     /* stays when the history is evicted */
    uint64_t sequence, late_sequence, late_number; /* of the newest frames that came */
    uint64_t history_end;                          /* one past the newest number that came */
    struct recent_frames refilled;                 /* for frames that the statistics already hold */
    struct worst_frame worst[WORST_FRAMES];        /* longest first */
    uint32_t worst_count;
    struct subtotal *subtotal; /* the newest, or NULL */
    uint64_t samples_since_subtotal;
    struct kept_frame *digested; /* the last one of a digest, which the next may be beside */

    /* With an archive: what it holds, in at most a fixed number of equal stretches. */
    uint64_t first_number;
    VECTOR(struct stretch) overview;
    uint32_t stretch_bits;
};

struct series *series_create(struct session *session, uint32_t id);
void series_destroy(struct series *series);

/* The program marks frames now, so all that was taken per automatic frame is forgotten. */
void series_mark(struct series *series);
void series_forget_statistics(struct series *series);

/* The zone's track, which is made if need be; NOWHERE out of memory. */
uint32_t series_track(struct series *series, uint32_t zone);

/* Adds the frame to the recent ones, and says whether it is a hitch among them. */
bool recent_frames_add(struct recent_frames *recent, const struct frame *frame);

double series_recent_length_ns(const struct series *series, size_t speed);

/* history.c */

static inline struct kept_frame *series_frame_at(const struct series *series, uint32_t position)
{
    return series->history[(series->history_start + position) & (series->history_capacity - 1)];
}

/* The position in the history of the first frame at or after `number`. */
uint32_t series_position(const struct series *series, uint64_t number);

/* The nearest frame in memory at or after `number`, or at or before it. */
struct kept_frame *series_frame_from(const struct series *series, uint64_t number);
struct kept_frame *series_frame_until(const struct series *series, uint64_t number);

/* Makes it the latest frame and, memory permitting, the end of the history. */
void series_keep(struct series *series, struct kept_frame *frame);
void series_evict_oldest(struct series *series);

/* Frames come by rising number. `previous` is the one that came before, or NULL. */
void series_rank_frame(struct series *series, struct kept_frame *frame,
                       struct kept_frame *previous);

/* The nearest of the worst frames and their neighbours in that direction. */
struct kept_frame *series_worst_near(const struct series *series, uint64_t number, bool forward);

/* Gives up the least of the worst frames if it is shorter than that. Returns whether it did. */
bool series_shed_worst(struct series *series, uint64_t shorter_than_ns);
void series_forget_worst(struct series *series);
void series_forget_history(struct series *series);

/* overview.c */

void stretch_add(struct stretch *stretch, struct stretch frame);
void series_note_in_overview(struct series *series, struct stretch frame);

#endif
