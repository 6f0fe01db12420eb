#include "server/export/trace_timeline.h"

#include "protocol/bounds.h"
#include "server/export/lock_report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* One timeline, and where its events go. */
struct placement {
    const struct timeline_row *timeline;
    uint32_t pid;
    struct track **tracks; /* for each lane */
    uint64_t start_ns;
};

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
        if (!track_take_over(track, &span, zone->name, began_ns)) {
            span.start_ns = MIN(MAX(began_ns, track->written_until_ns), span.start_ns);
        }
    } else if (span.start_ns < track->written_until_ns) {
        /* The GPU's zones are placed frame by frame, and so can overlap by a hair. */
        span.start_ns = MIN(track->written_until_ns + 1, span.end_ns);
    }
    track->end_ns = MAX(track->end_ns, span.end_ns);
    if (crossing && crossing->goes_on) {
        return track_keep_open(track, &span, zone->name);
    }
    track_write_span(json, track, &span, zone->name, shares_end);
    return true;
}

static bool write_stall(struct trace *trace, const struct placement *place,
                        const struct stall *stall)
{
    struct track *track = trace_stall_track_beside(trace, place->tracks[stall->channel]);
    if (!track) {
        return false;
    }
    const char *name = MEASURES[stall->measure].name;
    struct open_span span = {.start_ns = place->start_ns + stall->offset_ns, .category = "stall"};
    span.end_ns = span.start_ns + stall->length_ns;
    track_take_over(track, &span, name, span.start_ns);
    bool kept = track_keep_open(track, &span, name);
    track_close_old_spans(trace->json, track);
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
        trace_begin_event(trace->json, is_end ? "e" : "b", name, place->pid,
                          place->tracks[lane - 1]->id);
        json_text(trace->json, "cat", "lock");
        json_integer(trace->json, "id", trace->lock_side_count);
        json_number(trace->json, "ts",
                    number_exact(microseconds(place->start_ns + wait->offset_ns +
                                              is_end * wait->length_ns)));
        json_begin_object(trace->json, "args");
        json_text(trace->json, "waiter", lock_party_whole_text(&wait->waiter).text);
        json_text(trace->json, "holder", lock_party_whole_text(&wait->holder).text);
        json_end_object(trace->json);
        json_end_object(trace->json);
    }
}

void trace_write_reading(struct json *json, uint32_t pid, uint64_t start_ns,
                         const struct reading_row *reading)
{
    trace_begin_event(json, "C", reading->name, pid, 0);
    json_text(json, "cat", "counter");
    json_number(json, "ts", number_exact(microseconds(start_ns + reading->offset_ns)));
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
        trace_begin_event(json, "i", remarks[i].text, place->pid,
                          place->tracks[remarks[i].channel]->id);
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
    trace_begin_event(json, "i", name, place->pid, 0);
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

bool trace_write_timeline(struct trace *trace, const struct answer *answer,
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
        place.tracks[i] = trace_claim_track(trace, process, &timeline->lanes.items[i]);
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
            track_close_old_spans(trace->json, place.tracks[i]);
            place.tracks[i]->written_until_ns = place.tracks[i]->end_ns;
        }
        for (size_t i = 0; placed && i < timeline->stalls.count; i++) {
            placed = write_stall(trace, &place, &timeline->stalls.items[i]);
        }
        for (size_t i = 0; i < 2 * timeline->lock_waits.count; i++) {
            write_lock_side(trace, &place, &timeline->lock_waits.items[i / 2], i % 2);
        }
        for (size_t i = 0; i < timeline->readings.count; i++) {
            trace_write_reading(trace->json, place.pid, place.start_ns,
                                &timeline->readings.items[i]);
        }
        write_remarks(trace->json, &place, "note", timeline->notes.items, timeline->notes.count);
        write_remarks(trace->json, &place, "message", timeline->messages.items,
                      timeline->messages.count);
    }
    free(shared_ends);
    free(place.tracks);
    return placed;
}
