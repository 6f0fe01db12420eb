/* The `trace` format: the kept timelines as Chrome trace events. */
#include "protocol/bounds.h"
#include "server/export/ask.h"
#include "server/export/json.h"
#include "server/export/lock_report.h"

#include <float.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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
    LIST(uint64_t) frameless; /* the ids of the sessions, if they mark no frames */
    bool has_head, is_last;
};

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

static void begin_event(struct json *json, const char *phase, const char *name, uint32_t pid,
                        uint32_t track)
{
    json_begin_object(json, NULL);
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", track);
}

static void write_name(struct json *json, const char *what, uint32_t pid, uint32_t track,
                       const char *name)
{
    begin_event(json, "M", what, pid, track);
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
    write_name(trace->json, "thread_name", track->pid, track->id, name);
    return tsearch(track, &trace->tracks, compare_tracks) ? track : NULL;
}

/* NULL out of memory. */
static struct track *claim_track(struct trace *trace, const struct session_row *process,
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

static struct track *stall_track_beside(struct trace *trace, const struct track *track)
{
    return track_for(trace, (struct track){track->session, track->thread, track->name,
                                           track->namesake, true, .pid = track->pid});
}

/* One timeline, and where its events go. */
struct placement {
    const struct timeline_row *timeline;
    uint32_t pid;
    struct track **tracks; /* for each lane */
    uint64_t start_ns;
};

static double microseconds(uint64_t ns)
{
    return (double)ns / 1e3;
}

static uint64_t end_of(const struct span *span)
{
    return span->offset_ns + span->length_ns;
}

/* Marks each span that ends just as its caller or the frame does, or as the next span starts. */
static bool find_shared_ends(const struct timeline_row *timeline, bool *shared)
{
    const struct span *spans = timeline->spans.items;
    size_t *open = calloc(timeline->spans.count + 1, sizeof *open);
    size_t depth = 0;
    for (size_t i = 0; open && i < timeline->spans.count; i++) {
        if (spans[i].length_ns == 0) {
            continue;
        }
        for (; depth > 0; depth--) {
            const struct span *last = &spans[open[depth - 1]];
            if (last->channel == spans[i].channel && last->depth < spans[i].depth) {
                break;
            }
            shared[open[depth - 1]] |=
                last->channel == spans[i].channel && end_of(last) == spans[i].offset_ns;
        }
        shared[i] = end_of(&spans[i]) == timeline->frame.length_ns ||
                    (depth > 0 && end_of(&spans[i]) == end_of(&spans[open[depth - 1]]));
        open[depth++] = i;
    }
    bool found = open != NULL;
    free(open);
    return found;
}

/*
 * Readers shift and add times as doubles, and misnest spans whose shared end then differs in its
 * last bit. Such a span therefore ends a few bits early: the deeper, the earlier. They also
 * misnest a span of no length that touches another, so that one is written as an instant.
 */
static void write_span(struct json *json, const struct track *track, const struct open_span *span,
                       const char *name, bool shares_end)
{
    double start_us = microseconds(span->start_ns);
    double length_us = microseconds(span->end_ns - span->start_ns);
    if (shares_end) {
        length_us -= (start_us + length_us) * 8 * DBL_EPSILON * (double)(span->depth + 1);
    }
    bool lasts = start_us + length_us > start_us;
    begin_event(json, lasts ? "X" : "i", name, track->pid, track->id);
    json_text(json, "cat", span->category);
    json_number(json, "ts", number_exact(start_us));
    if (lasts) {
        json_number(json, "dur", number_exact(length_us));
    } else {
        json_text(json, "s", "t");
    }
    json_end_object(json);
}

static bool keep_open(struct track *track, const struct open_span *span, const char *name)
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

/* Gives `span` the start of the open span that it continues, if any reaches to `reach_ns`. */
static bool take_over(struct track *track, struct open_span *span, const char *name,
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

/* Writes those that nothing has continued, as far as they are known. The others become old. */
static void close_old_spans(struct json *json, struct track *track)
{
    for (struct open_span **link = &track->open_spans; *link;) {
        struct open_span *open = *link;
        if (open->is_old) {
            write_span(json, track, open, open->name, true);
            *link = open->next;
            free(open);
        } else {
            open->is_old = true;
            link = &open->next;
        }
    }
}

/* A call that runs across frame marks is one span, from its true start. */
static bool write_call(struct json *json, const struct placement *place, size_t index,
                       const struct zone_info *zone, bool shares_end)
{
    const struct timeline_row *timeline = place->timeline;
    const struct span *part = &timeline->spans.items[index];
    const struct crossing *crossing =
        crossing_of_span(timeline->crossings.items, timeline->crossings.count, index);
    struct track *track = place->tracks[part->channel];
    struct open_span span = {.depth = part->depth,
                             .start_ns = place->start_ns + part->offset_ns,
                             .end_ns = place->start_ns + end_of(part),
                             .category = zone->flags & ZONE_WAIT ? "wait" : "zone"};
    if (crossing && crossing->before_ns > 0) {
        uint64_t began_ns = span.start_ns - MIN(crossing->before_ns, span.start_ns);
        if (!take_over(track, &span, zone->name, began_ns)) {
            span.start_ns = MIN(MAX(began_ns, track->written_until_ns), span.start_ns);
        }
    } else if (span.start_ns < track->written_until_ns) {
        /* The GPU's zones are placed frame by frame, and so can overlap by a hair. */
        span.start_ns = MIN(track->written_until_ns + 1, span.end_ns);
    }
    track->end_ns = MAX(track->end_ns, span.end_ns);
    if (crossing && crossing->goes_on) {
        return keep_open(track, &span, zone->name);
    }
    write_span(json, track, &span, zone->name, shares_end);
    return true;
}

static bool write_stall(struct trace *trace, const struct placement *place,
                        const struct stall *stall)
{
    struct track *track = stall_track_beside(trace, place->tracks[stall->channel]);
    if (!track) {
        return false;
    }
    const char *name = MEASURES[stall->measure].name;
    struct open_span span = {.start_ns = place->start_ns + stall->offset_ns, .category = "stall"};
    span.end_ns = span.start_ns + stall->length_ns;
    take_over(track, &span, name, span.start_ns);
    bool kept = keep_open(track, &span, name);
    close_old_spans(trace->json, track);
    return kept;
}

/* A pair of events of their own, as a holder's part need not nest with its zones. */
static void write_lock_side(struct trace *trace, const struct placement *place,
                            const struct lock_wait_row *wait, bool is_holder)
{
    uint32_t lane = is_holder ? wait->holder_lane : wait->waiter_lane;
    if (lane == 0 || lane > place->timeline->lanes.count) {
        return;
    }
    char name[MAX_NAME_BYTES + 16];
    snprintf(name, sizeof name, "%s %s", is_holder ? "holds" : "waits for", wait->lock);
    trace->lock_side_count++;
    for (uint64_t is_end = 0; is_end < 2; is_end++) {
        begin_event(trace->json, is_end ? "e" : "b", name, place->pid, place->tracks[lane - 1]->id);
        json_text(trace->json, "cat", "lock");
        json_integer(trace->json, "id", trace->lock_side_count);
        json_number(trace->json, "ts",
                    number_exact(microseconds(place->start_ns + wait->offset_ns +
                                              is_end * wait->length_ns)));
        json_begin_object(trace->json, "args");
        json_text(trace->json, "waiter", lock_party_text(&wait->waiter).text);
        json_text(trace->json, "holder", lock_party_text(&wait->holder).text);
        json_end_object(trace->json);
        json_end_object(trace->json);
    }
}

static void write_reading(struct json *json, const struct placement *place,
                          const struct reading_row *reading)
{
    begin_event(json, "C", reading->name, place->pid, 0);
    json_text(json, "cat", "counter");
    json_number(json, "ts", number_exact(microseconds(place->start_ns + reading->offset_ns)));
    json_begin_object(json, "args");
    const char *unit = counter_unit_name(reading->unit);
    json_number(json, *unit ? unit : "value", number_exact(reading->value));
    json_end_object(json);
    json_end_object(json);
}

static void write_remarks(struct json *json, const struct placement *place, const char *category,
                          const struct remark *remarks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        begin_event(json, "i", remarks[i].text, place->pid, place->tracks[remarks[i].channel]->id);
        json_text(json, "cat", category);
        json_text(json, "s", "t");
        json_number(json, "ts", number_exact(microseconds(place->start_ns + remarks[i].offset_ns)));
        json_end_object(json);
    }
}

static void write_frame_mark(struct json *json, const struct placement *place)
{
    const struct timeline_row *timeline = place->timeline;
    char name[sizeof "frame 18446744073709551615"];
    snprintf(name, sizeof name, "frame %" PRIu64, timeline->frame.number);
    begin_event(json, "i", name, place->pid, 0);
    json_text(json, "cat", "frame");
    json_text(json, "s", "p");
    json_number(json, "ts", number_exact(microseconds(place->start_ns)));
    json_begin_object(json, "args");
    json_ms(json, "length_ms", (double)timeline->frame.length_ns);
    json_bool(json, "hitch", timeline->frame.marks & MARK_HITCH);
    json_bool(json, "captured", timeline->flags & TIMELINE_CAPTURED);
    json_bool(json, "cut_short", timeline->flags & TIMELINE_CUT);
    json_end_object(json);
    json_end_object(json);
}

static bool write_timeline(struct trace *trace, const struct answer *answer,
                           const struct timeline_row *timeline)
{
    const struct session_row *process = &answer->summary.processes.items[timeline->process];
    uint64_t start_unix_ns = timeline->frame.start_unix_ns;
    struct placement place = {
        .timeline = timeline,
        .pid = process->pid,
        .tracks = calloc(timeline->lanes.count + 1, sizeof(struct track *)),
        .start_ns =
            start_unix_ns > trace->origin_unix_ns ? start_unix_ns - trace->origin_unix_ns : 0,
    };
    trace->timeline_count++;
    bool *shared_ends = calloc(timeline->spans.count + 1, sizeof *shared_ends);
    bool placed = place.tracks && shared_ends && find_shared_ends(timeline, shared_ends);
    for (size_t i = 0; placed && i < timeline->lanes.count; i++) {
        place.tracks[i] = claim_track(trace, process, &timeline->lanes.items[i]);
        placed = place.tracks[i] != NULL;
        /* Single calls come longest first, and not in the order of time. */
        if (placed && (timeline->flags & TIMELINE_OF_CALL)) {
            place.tracks[i]->written_until_ns = 0;
        }
    }
    if (placed) {
        if (!(timeline->flags & TIMELINE_OF_CALL)) {
            write_frame_mark(trace->json, &place);
        }
        for (size_t i = 0; placed && i < timeline->spans.count; i++) {
            const struct zone_info *zone =
                &answer->frame_zones.items[timeline->spans.items[i].zone];
            placed = write_call(trace->json, &place, i, zone, shared_ends[i]);
        }
        for (size_t i = 0; i < timeline->lanes.count; i++) {
            close_old_spans(trace->json, place.tracks[i]);
            place.tracks[i]->written_until_ns = place.tracks[i]->end_ns;
        }
        for (size_t i = 0; placed && i < timeline->stalls.count; i++) {
            placed = write_stall(trace, &place, &timeline->stalls.items[i]);
        }
        for (size_t i = 0; i < 2 * timeline->lock_waits.count; i++) {
            write_lock_side(trace, &place, &timeline->lock_waits.items[i / 2], i % 2);
        }
        for (size_t i = 0; i < timeline->readings.count; i++) {
            write_reading(trace->json, &place, &timeline->readings.items[i]);
        }
        write_remarks(trace->json, &place, "note", timeline->notes.items, timeline->notes.count);
        write_remarks(trace->json, &place, "message", timeline->messages.items,
                      timeline->messages.count);
    }
    free(shared_ends);
    free(place.tracks);
    return placed;
}

static void write_head(struct trace *trace, const struct summary *summary)
{
    trace->origin_unix_ns =
        summary->processes.count ? summary->processes.items->started_unix_ns : 0;
    json_begin_object(trace->json, NULL);
    json_text(trace->json, "displayTimeUnit", "ms");
    json_begin_array(trace->json, "traceEvents");
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        write_name(trace->json, "process_name", process->pid, 0, process->name);
    }
}

static bool note_frameless(struct trace *trace, const struct answer *answer)
{
    const struct summary *summary = &answer->summary;
    size_t count =
        summary->automatic_frames && answer->counters.count ? summary->processes.count : 0;
    trace->frameless.items = arena_array(&trace->arena, count, sizeof *trace->frameless.items);
    for (size_t i = 0; trace->frameless.items && i < count; i++) {
        trace->frameless.items[trace->frameless.count++] = summary->processes.items[i].id;
    }
    return trace->frameless.items;
}

/* A program without frames has no timelines to carry its counters. */
static bool write_counters_page(void *context, const struct query *query,
                                const struct answer *answer, struct failure *failure)
{
    const struct trace *trace = context;
    (void)query, (void)failure;
    for (size_t i = 0; answer->summary.processes.count > 0 && i < answer->frames.count; i++) {
        const struct frame_row *row = &answer->frames.items[i];
        uint64_t end_ns = row->frame.start_unix_ns + row->frame.length_ns;
        struct placement place = {
            .pid = answer->summary.processes.items->pid,
            .start_ns = end_ns > trace->origin_unix_ns ? end_ns - trace->origin_unix_ns : 0};
        for (size_t k = 0; k < row->counters.count; k++) {
            const struct counter_cell *cell = &row->counters.items[k];
            write_reading(trace->json, &place,
                          &(struct reading_row){cell->name, 0, cell->last, cell->unit});
        }
    }
    return true;
}

static bool write_page(void *context, const struct query *query, const struct answer *answer,
                       struct failure *failure)
{
    struct trace *trace = context;
    (void)query;
    if (!trace->has_head) {
        trace->has_head = true;
        write_head(trace, &answer->summary);
        if (!note_frameless(trace, answer)) {
            return FAIL(failure, "out of memory");
        }
    }
    for (size_t i = 0; i < answer->timelines.count; i++) {
        if (!write_timeline(trace, answer, &answer->timelines.items[i])) {
            return FAIL(failure, "out of memory");
        }
    }
    if (trace->is_last) {
        for (struct track *track = trace->last_track; track; track = track->next) {
            close_old_spans(trace->json, track);
        }
        json_end_array(trace->json);
        json_end_object(trace->json);
    }
    return true;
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

bool export_trace(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct trace trace = {.json = json_open(out, false, failure)};
    if (!trace.json) {
        return false;
    }
    struct query whole = *query;
    whole.window_offset_ns = whole.window_length_ns = whole.resolution_ns = 0;
    whole.neighbours = 0;
    bool spans_time = query->scope == SCOPE_RUN || query->scope == SCOPE_STRETCH;
    bool written = query->calls ||
                   export_pages(asker, &whole, PART_TIMELINES | (spans_time ? PART_COUNTERS : 0U),
                                write_page, &trace, out, failure);
    whole.reset = false;
    for (size_t i = 0; written && i < trace.frameless.count; i++) {
        struct query one = whole;
        one.selection.session = trace.frameless.items[i];
        written = export_pages(asker, &one, PART_FRAMES | PART_COUNTERS, write_counters_page,
                               &trace, out, failure);
    }
    /* Last come the calls that were asked for, or else those over the program's limit. */
    whole.calls = query->calls || !spans_time ? query->calls : CALLS_OVER_LIMIT;
    trace.is_last = true;
    written = written &&
              export_pages(asker, &whole, PART_CALL_TIMELINES, write_page, &trace, out, failure);
    json_close(trace.json);
    tdestroy(trace.tracks, release_track);
    arena_release(&trace.arena);
    if (written) {
        fputc('\n', out);
    }
    return written && export_flush(out, failure);
}
