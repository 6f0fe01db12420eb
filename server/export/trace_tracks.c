#include "server/export/trace_tracks.h"

#include "protocol/bounds.h"

#include <float.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;
    if (a->session != b->session) {
        return a->session < b->session ? -1 : 1;
    }
    if (a->thread != b->thread) {
        return a->thread < b->thread ? -1 : 1;
    }
    if (a->namesake != b->namesake) {
        return a->namesake < b->namesake ? -1 : 1;
    }
    if (a->is_of_stalls != b->is_of_stalls) {
        return a->is_of_stalls ? 1 : -1;
    }
    return strcmp(a->name, b->name);
}

void trace_begin_event(struct json *json, const char *phase, const char *name, uint32_t pid,
                       uint32_t track)
{
    json_begin_object(json, NULL);
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", track);
}

void trace_write_name(struct json *json, const char *what, uint32_t pid, uint32_t track,
                      const char *name)
{
    trace_begin_event(json, "M", what, pid, track);
    json_begin_object(json, "args");
    json_text(json, "name", name);
    json_end_object(json);
    json_end_object(json);
}

static struct track *track_for(struct trace *trace, struct track wanted)
{
    struct track **found = tfind(&wanted, &trace->tracks, compare_tracks);
    if (found) {
        return *found;
    }
    struct track *track = arena_array(&trace->arena, 1, sizeof *track);
    wanted.name = arena_text(&trace->arena, wanted.name);
    if (!track || !wanted.name) {
        return NULL;
    }
    *track = wanted;
    track->id = ++trace->track_count;
    track->next = trace->last_track;
    trace->last_track = track;
    char name[MAX_NAME_BYTES + 32];
    snprintf(name, sizeof name, "%s%s", track->name,
             track->is_of_stalls ? " (off the processor)" : "");
    trace_write_name(trace->json, "thread_name", track->pid, track->id, name);
    return tsearch(track, &trace->tracks, compare_tracks) ? track : NULL;
}

struct track *trace_claim_track(struct trace *trace, const struct session_row *process,
                                const struct lane *lane)
{
    struct track wanted = {
        .session = process->id, .thread = lane->thread, .name = lane->name, .pid = process->pid};
    struct track *first = track_for(trace, wanted);
    if (!first) {
        return NULL;
    }
    if (first->last_timeline != trace->timeline_count) {
        first->last_timeline = trace->timeline_count;
        first->namesakes_used = 0;
    }
    wanted.namesake = first->namesakes_used++;
    return track_for(trace, wanted);
}

struct track *trace_stall_track_beside(struct trace *trace, const struct track *track)
{
    return track_for(trace, (struct track){track->session, track->thread, track->name,
                                           track->namesake, true, .pid = track->pid});
}

/*
 * Readers shift and add times as doubles, and misnest spans whose shared end then differs in its
 * last bit. Such a span therefore ends a few bits early: the deeper, the earlier. They also
 * misnest a span of no length that touches another, so that one is written as an instant.
 */
void track_write_span(struct json *json, const struct track *track, const struct open_span *span,
                      const char *name, bool shares_end)
{
    double start_us = microseconds(span->start_ns);
    double length_us = microseconds(span->end_ns - span->start_ns);
    if (shares_end) {
        length_us -= (start_us + length_us) * 8 * DBL_EPSILON * (double)(span->depth + 1);
    }
    bool lasts = start_us + length_us > start_us;
    trace_begin_event(json, lasts ? "X" : "i", name, track->pid, track->id);
    json_text(json, "cat", span->category);
    json_number(json, "ts", number_exact(start_us));
    if (lasts) {
        json_number(json, "dur", number_exact(length_us));
    } else {
        json_text(json, "s", "t");
    }
    json_end_object(json);
}

bool track_keep_open(struct track *track, const struct open_span *span, const char *name)
{
    size_t size = strlen(name) + 1;
    struct open_span *kept = malloc(sizeof *kept + size);
    if (kept) {
        *kept = *span;
        memcpy(kept->name, name, size);
        kept->next = track->open_spans;
        track->open_spans = kept;
    }
    return kept != NULL;
}

bool track_take_over(struct track *track, struct open_span *span, const char *name,
                     uint64_t reach_ns)
{
    for (struct open_span **link = &track->open_spans; *link; link = &(*link)->next) {
        struct open_span *open = *link;
        if (open->is_old && open->depth == span->depth && open->end_ns >= reach_ns &&
            open->start_ns <= span->start_ns && strcmp(open->name, name) == 0) {
            span->start_ns = open->start_ns;
            *link = open->next;
            free(open);
            return true;
        }
    }
    return false;
}

void track_close_old_spans(struct json *json, struct track *track)
{
    for (struct open_span **link = &track->open_spans; *link;) {
        struct open_span *open = *link;
        if (open->is_old) {
            track_write_span(json, track, open, open->name, true);
            *link = open->next;
            free(open);
        } else {
            open->is_old = true;
            link = &open->next;
        }
    }
}

/* The track itself is the arena's. */
static void release_track(void *item)
{
    const struct track *track = item;
    for (struct open_span *open = track->open_spans, *next; open; open = next) {
        next = open->next;
        free(open);
    }
}

void trace_release(struct trace *trace)
{
    tdestroy(trace->tracks, release_track);
    arena_release(&trace->arena);
}
