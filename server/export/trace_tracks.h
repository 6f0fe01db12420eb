/* The rows of a Chrome trace, and the spans on them that a later frame may continue. */
#ifndef SERVER_EXPORT_TRACE_TRACKS_H
#define SERVER_EXPORT_TRACE_TRACKS_H

#include "protocol/answer.h"
#include "server/export/json.h"

/* A call, or a stall, that is written only once it is known whether a later frame continues it. */
struct open_span {
    struct open_span *next;
    uint64_t depth, start_ns, end_ns;
    const char *category;
    bool is_old; /* it is from before the timeline that is being written */
    char name[];
};

/* A row of the trace. Fibers can share a name and a thread, so their order tells them apart. */
struct track {
    uint64_t session;
    uint32_t thread;
    const char *name;
    uint32_t namesake;
    bool is_of_stalls; /* they do not nest with the thread's zones, and so go beside them */

    uint32_t pid, id;
    struct track *next;
    struct open_span *open_spans;
    uint64_t end_ns,
        written_until_ns;   /* of its spans so far, and of the timelines before this one */
    uint64_t last_timeline; /* for the first of its namesakes: how many that timeline has used */
    uint32_t namesakes_used;
};

struct trace {
    struct json *json;
    uint64_t origin_unix_ns;
    void *tracks; /* a tsearch tree, whose items are in `arena` */
    struct arena arena;
    struct track *last_track;
    uint32_t track_count;
    uint64_t timeline_count, lock_side_count;
};

static inline double microseconds(uint64_t ns)
{
    return (double)ns / 1e3;
}

void trace_begin_event(struct json *json, const char *phase, const char *name, uint32_t pid,
                       uint32_t track);

void trace_write_name(struct json *json, const char *what, uint32_t pid, uint32_t track,
                      const char *name);

/* NULL out of memory. */
struct track *trace_claim_track(struct trace *trace, const struct session_row *process,
                                const struct lane *lane);

struct track *trace_stall_track_beside(struct trace *trace, const struct track *track);

void track_write_span(struct json *json, const struct track *track, const struct open_span *span,
                      const char *name, bool shares_end);

bool track_keep_open(struct track *track, const struct open_span *span, const char *name);

/* Gives `span` the start of the open span that it continues, if any reaches to `reach_ns`. */
bool track_take_over(struct track *track, struct open_span *span, const char *name,
                     uint64_t reach_ns);

/* Writes those that nothing has continued, as far as they are known. The others become old. */
void track_close_old_spans(struct json *json, struct track *track);

void trace_release(struct trace *trace);

#endif
