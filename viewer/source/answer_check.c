#include "viewer/source/answer_check.h"

#include "protocol/bounds.h"

#include <string.h>

enum {
    MAX_COLOR = 0xffffff,
    /* An honest answer grows by well under this when decoded; a list of empty rows by hundreds. */
    MAX_GROWTH = 32,
    MAX_DECODED_BYTES = 4 * MAX_ANSWER_BYTES,
};

/* Each returns the name of the first thing that is out of range, or NULL. */

#define CHECK_EACH(list, check, ...)                                                               \
    for (size_t index = 0; index < (list).count; index++) {                                        \
        const char *wrong = check(&(list).items[index], __VA_ARGS__);                              \
        if (wrong) {                                                                               \
            return wrong;                                                                          \
        }                                                                                          \
    }

static const char *check_zone(const struct zone_info *zone, const struct answer *answer)
{
    (void)answer;
    return zone->kind > ZONE_OUTSIDE ? "zone kind" : zone->color > MAX_COLOR ? "colour" : NULL;
}

static const char *check_session(const struct session_row *session, const struct answer *answer)
{
    (void)answer;
    return session->state > SESSION_CONTINUED ? "session state" : NULL;
}

static const char *check_zone_row(const struct zone_row *row, const struct answer *answer)
{
    return check_zone(&row->zone, answer);
}

static const char *check_edge(const struct edge_row *edge, const struct answer *answer)
{
    return check_zone(&edge->zone, answer);
}

static const char *check_open_zone(const struct open_zone_row *row, const struct answer *answer)
{
    return row->depth > MAX_NODE_DEPTH ? "depth of an open zone" : check_zone(&row->zone, answer);
}

static const char *check_tree_row(const struct tree_row *row, const struct answer *answer)
{
    /* A window can start at any depth, but a row is at most one below the row before it. */
    bool skips_a_level = row != answer->tree.items && row->depth > row[-1].depth + 1;
    if (row->depth > MAX_NODE_DEPTH || skips_a_level) {
        return "depth in the tree";
    }
    return row->zone >= answer->tree_zones.count ? "zone in the tree" : NULL;
}

static const char *check_cell(const struct frame_cell *cell, const struct answer *answer)
{
    return cell->zone >= answer->frame_zones.count ? "zone in a frame" : NULL;
}

static const char *check_frame(const struct frame_info *frame)
{
    return frame->length_ns > MAX_TIME_NS ? "frame length" : NULL;
}

static const char *check_frame_row(const struct frame_row *row, const struct answer *answer)
{
    CHECK_EACH(row->cells, check_cell, answer)
    return check_frame(&row->frame);
}

static const char *check_column(const struct column *column, const struct answer *answer)
{
    (void)answer;
    return check_frame(&column->frame);
}

static const char *check_span(const struct span *span, const struct timeline_row *timeline,
                              const struct answer *answer)
{
    if (span->channel >= timeline->lanes.count) {
        return "lane of a span";
    }
    if (span->zone >= answer->frame_zones.count) {
        return "zone of a span";
    }
    if (span->depth > MAX_TIMELINE_SPANS) {
        return "depth of a span";
    }
    return span->offset_ns > MAX_TIME_NS || span->length_ns > MAX_TIME_NS ? "time of a span" : NULL;
}

static const char *check_remark(const struct remark *remark, const struct timeline_row *timeline)
{
    if (remark->channel >= timeline->lanes.count) {
        return "lane of a note";
    }
    return remark->offset_ns > MAX_TIME_NS ? "time of a note" : NULL;
}

static const char *check_stall(const struct stall *stall, const struct timeline_row *timeline)
{
    if (stall->channel >= timeline->lanes.count) {
        return "lane of a stall";
    }
    if (stall->measure != MEASURE_BLOCKED && stall->measure != MEASURE_PREEMPTED) {
        return "kind of a stall";
    }
    return stall->offset_ns > MAX_TIME_NS || stall->length_ns > MAX_TIME_NS ? "time of a stall"
                                                                            : NULL;
}

static const char *check_crossing(const struct crossing *crossing,
                                  const struct timeline_row *timeline)
{
    return crossing->span >= timeline->spans.count || crossing->before_ns > MAX_TIME_NS ? "crossing"
                                                                                        : NULL;
}

static const char *check_reading(const struct reading_row *reading,
                                 const struct timeline_row *timeline)
{
    (void)timeline;
    return reading->offset_ns > MAX_TIME_NS ? "time of a reading" : NULL;
}

static const char *check_timeline(const struct timeline_row *timeline, const struct answer *answer)
{
    CHECK_EACH(timeline->spans, check_span, timeline, answer)
    CHECK_EACH(timeline->stalls, check_stall, timeline)
    CHECK_EACH(timeline->crossings, check_crossing, timeline)
    CHECK_EACH(timeline->readings, check_reading, timeline)
    if (timeline->length_ns > MAX_TIME_NS || timeline->frame_offset_ns > MAX_TIME_NS) {
        return "length of a timeline";
    }
    CHECK_EACH(timeline->notes, check_remark, timeline)
    CHECK_EACH(timeline->messages, check_remark, timeline)
    return timeline->process >= answer->summary.processes.count ? "process of a timeline"
                                                                : check_frame(&timeline->frame);
}

static const char *check_inner_zone(const struct inner_zone_row *row, const struct answer *answer)
{
    return check_zone(&row->zone, answer);
}

static const char *check_slow_call(const struct slow_call_row *row, const struct answer *answer)
{
    CHECK_EACH(row->zones, check_inner_zone, answer)
    return row->verdict.reason >= REASON_COUNT ? "reason" : check_zone(&row->zone, answer);
}

static bool holds(struct window window, size_t count)
{
    return count == 0 || (uint64_t)window.offset + count <= window.total;
}

static const char *find_wrong(const struct answer *answer)
{
    if (answer->status > ANSWER_REFUSED) {
        return "status";
    }
    if (!holds(answer->zone_window, answer->zones.count) ||
        !holds(answer->slow_call_window, answer->slow_calls.count) ||
        !holds(answer->tree_window, answer->tree.count) ||
        !holds(answer->message_window, answer->messages.count)) {
        return "window of rows";
    }
    CHECK_EACH(answer->summary.processes, check_session, answer)
    CHECK_EACH(answer->sessions, check_session, answer)
    CHECK_EACH(answer->zones, check_zone_row, answer)
    CHECK_EACH(answer->own_rows, check_zone_row, answer)
    CHECK_EACH(answer->callers, check_edge, answer)
    CHECK_EACH(answer->callees, check_edge, answer)
    CHECK_EACH(answer->tree, check_tree_row, answer)
    CHECK_EACH(answer->tree_zones, check_zone, answer)
    CHECK_EACH(answer->columns, check_column, answer)
    CHECK_EACH(answer->frames, check_frame_row, answer)
    CHECK_EACH(answer->timelines, check_timeline, answer)
    CHECK_EACH(answer->frame_zones, check_zone, answer)
    CHECK_EACH(answer->slow_calls, check_slow_call, answer)
    CHECK_EACH(answer->open_zones, check_open_zone, answer)
    const char *wrong = check_frame(&answer->summary.frame);
    return wrong ? wrong : check_zone_row(&answer->selected, answer);
}

bool answer_check(const struct answer *answer, struct failure *failure)
{
    const char *wrong = find_wrong(answer);
    return !wrong || FAIL(failure, "an answer has an impossible %s", wrong);
}

static bool copy_recording(struct answer *answer, struct arena *arena, struct failure *failure)
{
    if (answer->recording.size == 0) {
        return true;
    }
    char *copy = arena_array(arena, answer->recording.size, 1);
    if (!copy) {
        return FAIL(failure, "out of memory");
    }
    answer->recording.data = memcpy(copy, answer->recording.data, answer->recording.size);
    return true;
}

bool answer_decode(struct bytes message, struct arena *arena, struct answer *answer,
                   struct failure *failure)
{
    size_t callers_limit = arena->limit_bytes;
    size_t room = MAX_GROWTH * message.size + MAX_MESSAGE_BYTES;
    size_t limit = arena->held_bytes + (room < MAX_DECODED_BYTES ? room : MAX_DECODED_BYTES);
    arena->limit_bytes = callers_limit && callers_limit < limit ? callers_limit : limit;
    bool decoded = wire_decode(message, &answer_schema, answer, arena, failure) &&
                   copy_recording(answer, arena, failure);
    arena->limit_bytes = callers_limit;
    return decoded && answer_check(answer, failure);
}
