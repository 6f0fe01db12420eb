/* Checks a query, and takes it through the steps and parts that it needs. */
#include "server/model/model.h"
#include "server/model/persist/head.h"
#include "server/model/persist/saving.h"
#include "server/model/query/excerpt.h"
#include "server/model/query/locks.h"
#include "server/model/query/range_sums.h"
#include "server/model/query/statistics_cache.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/store/call_lengths.h"
#include "server/model/store/reclaim.h"

#include <math.h>

enum {
    MAX_COLUMNS = 4096,
    MAX_QUERY_KEYS = 1 << 16,
    /* Estimates of what a query works with, to make room for it beforehand. */
    NODE_BYTES = sizeof(struct node_in_scope) + sizeof(struct node_totals),
    ZONE_BYTES = 256 + sizeof(struct entry),
    PATH_BYTES = 192,
    STRETCH_ZONE_BYTES = 2048,
    USUAL_NODE_BYTES = 64,
    USUAL_ROW_BYTES = 6 * sizeof(struct figures),
    SPARE_SCRATCH_BYTES = 24 << 20, /* the usual and the largest timeline, whatever the limit */
};

struct reader {
    struct model *model;
    struct saving saving;
    struct excerpt excerpt;
    struct range_sums range_sums;
    struct statistics_cache cache;
    struct averages averages;
};

struct reader *reader_open(struct model *model)
{
    struct reader *reader = pool_take_zeroed(&model->buffer_pool, sizeof *reader);
    if (reader) {
        reader->model = model;
    }
    return reader;
}

void reader_close(struct reader *reader)
{
    if (!reader) {
        return;
    }
    for (struct session *session = reader->model->sessions; session; session = session->next) {
        baselines_forget(session, reader);
        call_lengths_unhide(session, reader);
    }
    saving_end(&reader->saving, reader->model);

    range_sums_forget(&reader->range_sums, reader->model);
    averages_forget(&reader->averages, reader->model);
    statistics_cache_forget(&reader->cache, reader->model);
    pool_free(&reader->model->buffer_pool, reader, sizeof *reader);
}

static bool check_query(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    const struct {
        const char *name;
        uint64_t value, most;
    } fields[] = {
        {"scope", query->scope, SCOPE_STRETCH},
        {"anchor of the start", query->from.anchor, AFTER_EPOCH},
        {"anchor of the end", query->to.anchor, AFTER_EPOCH},
        {"smoothing speed", query->smoothing, SPEEDS},
        {"seek", query->seek, SEEK_TIMELINE},
        {"number of quantities", query->quantities.count, QUANTITY_COUNT},
        {"kind of tree", query->tree, TREE_TO_ZONE},
        {"list of calls", query->calls, CALLS_OVER_LIMIT},
        {"number of columns", query->axis.columns, MAX_COLUMNS},
        {"number of held zones", query->held_order.count, MAX_QUERY_KEYS},
        {"number of open paths", query->open_paths.count, MAX_QUERY_KEYS},
        {"start of the window", query->window_offset_ns, MAX_TIME_NS},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (fields[i].value > fields[i].most) {
            return inquiry_fail(inquiry, ANSWER_REFUSED, "the %s is %llu, and can be at most %llu",
                                fields[i].name, (unsigned long long)fields[i].value,
                                (unsigned long long)fields[i].most);
        }
    }
    for (size_t i = 0; i <= query->quantities.count; i++) {
        uint64_t quantity = i ? query->quantities.items[i - 1] : query->quantity;
        if (quantity >= QUANTITY_COUNT || !quantity_exists((uint32_t)quantity)) {
            return inquiry_fail(inquiry, ANSWER_REFUSED, "the quantity %llu is unknown to iprof %s",
                                (unsigned long long)quantity, IPROF_RELEASE);
        }
    }
    if (isnan(query->min_self_ns) || isnan(query->min_hier_ns) || isnan(query->min_share)) {
        return inquiry_fail(inquiry, ANSWER_REFUSED, "a cut-off is not a number");
    }
    if ((query->parts & PART_RECORDING) && (query->parts & (PART_FRAMES | PART_TIMELINES))) {
        return inquiry_fail(inquiry, ANSWER_REFUSED, "a recording needs a cursor of its own");
    }
    return true;
}

/*
 * Old frames make way, before the query has looked at any. The table of zones always gets its
 * memory; a huge tree may be refused.
 */
static void make_room_to_work(struct inquiry *inquiry)
{
    struct model *model = inquiry->model;
    size_t needed = 0;
    size_t nodes = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        needed +=
            (size_t)session->nodes.count * NODE_BYTES + (size_t)session->zones.count * ZONE_BYTES;
        nodes += session->nodes.count;
        needed += inquiry->query->scope == SCOPE_STRETCH
                      ? (size_t)session->zones.count * STRETCH_ZONE_BYTES
                      : 0;
        if (inquiry->query->scope == SCOPE_FRAME) {
            needed += (size_t)session->nodes.count * USUAL_NODE_BYTES +
                      (size_t)session->channel_zones.count * USUAL_ROW_BYTES;
        }
    }
    size_t wanted = needed + (inquiry->query->parts & PART_TREE ? nodes * PATH_BYTES : 0);
    model_shed_frames(model, excess(wanted, model->scratch.held_bytes));

    model->busy = true;
    const struct model_health *health = &model->health;
    uint64_t allowed = excess(health->limit_bytes, health->used_bytes - model->arena_bytes) +
                       health->limit_bytes / 8;
    raise_to(&allowed, needed + needed / 4);
    model->scratch.limit_bytes = allowed + SPARE_SCRATCH_BYTES;
}

static bool answer_parts(struct inquiry *inquiry)
{
    static const struct {
        uint32_t parts;
        bool (*answer)(struct inquiry *inquiry);
    } STEPS[] = {
        {PART_GRAPH | PART_ROW_HISTORY | PART_COUNTERS | PART_THREADS, inquiry_axis},
        {PART_GROWTH, inquiry_growth},
        {PART_ZONES | PART_DETAIL | PART_CALL_GRAPH, answer_zones},
        {PART_CALL_GRAPH, answer_call_graph},

        {PART_TREE, answer_tree},
        {PART_GRAPH, answer_graph},
        {PART_TRAFFIC, answer_traffic},
        {PART_FRAMES | PART_TIMELINES, answer_frames},
        {PART_SLOW_CALLS | PART_CALL_TIMELINES, answer_slow_calls},
        {PART_COUNTERS, answer_counters},
        {PART_THREADS, answer_threads},
        {PART_MESSAGES, answer_messages},
        {PART_OPEN_ZONES, answer_open_zones},
        {PART_LOCKS, answer_locks},

    };
    if (!check_query(inquiry) || !inquiry_choose(inquiry) || !inquiry_place_stretch(inquiry)) {
        return false;
    }
    make_room_to_work(inquiry);
    if (!inquiry_catalog(inquiry) || !inquiry_seek(inquiry) || !inquiry_figures(inquiry) ||
        !inquiry_summary(inquiry) || !inquiry_verdict(inquiry)) {
        return false;
    }
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
        if ((inquiry->query->parts & STEPS[i].parts) && !STEPS[i].answer(inquiry)) {
            return false;
        }
    }
    return true;
}

static bool answer_recording(struct inquiry *inquiry, struct saving *saving)
{
    uint64_t cursor = inquiry->query->cursor;
    if (cursor && cursor != saving->cursor) {
        return inquiry_fail(inquiry, ANSWER_REFUSED,
                            "the pages of a recording come in order, starting with the cursor 0");
    }
    if (!cursor) {
        saving_end(saving, inquiry->model);
    }
    bool written = true;
    for (size_t i = 0; !cursor && written && i < inquiry->choices.count; i++) {
        written = saving_add_session(saving, inquiry->choices.items[i].session);
    }
    struct buffer page = {0};
    char *copy = written && saving_write_page(saving, inquiry->model, &page)
                     ? inquiry_items(inquiry, page.size, 1)
                     : NULL;
    if (copy && page.size) {
        inquiry->answer->recording = (struct bytes){memcpy(copy, page.data, page.size), page.size};
    }
    buffer_release(&page);
    if (saving->lost_session) {
        inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                     "a process was dropped for lack of memory while it was being saved");
    }
    if (copy && !saving_is_done(saving)) {
        inquiry->answer->next_cursor = saving->cursor = cursor + 1;
    } else {
        saving_end(saving, inquiry->model);
    }
    return copy != NULL;
}

static const char *text_or_empty(const char *text)
{
    return text ? text : "";
}

void reader_answer(struct reader *reader, const struct query *query, struct arena *arena,
                   struct answer *answer)
{
    struct model *model = reader->model;
    struct query asked = *query;
    asked.selection.process = text_or_empty(query->selection.process);
    asked.selection.channel = text_or_empty(query->selection.channel);
    asked.filter = text_or_empty(query->filter);
    asked.zone_name = text_or_empty(query->zone_name);
    struct inquiry inquiry = {.reader = reader,
                              .model = model,
                              .range_sums = &reader->range_sums,
                              .cache = &reader->cache,
                              .averages = &reader->averages,
                              .query = &asked,
                              .answer = answer,
                              .out = pool_of_arena(arena),
                              .scratch = pool_of_arena(&model->scratch),

                              .selected = NOWHERE};
    *answer = (struct answer){.error = "",
                              .summary = {.clock = "",
                                          .missing_from_totals = "",
                                          .missing_from_frames = "",
                                          .verdict = {.sentence = "", .zone = "", .channel = ""}},
                              .selected.zone = {.name = "", .file = ""}};
    const struct answer empty = *answer;

    model->scratch.limit_bytes = 0;
    bool listed = !(query->parts & PART_SESSIONS) || answer_sessions(&inquiry);
    if (!listed || !answer_parts(&inquiry) ||
        ((query->parts & PART_RECORDING) &&
         !(query->scope == SCOPE_STRETCH
               ? answer_excerpt(&inquiry, &reader->excerpt, head_write_definitions)
               : answer_recording(&inquiry, &reader->saving))) ||
        inquiry.out_of_memory) {
        struct answer failed = empty;
        bool explained = answer->status && !inquiry.out_of_memory;
        failed.status = explained ? answer->status : ANSWER_REFUSED;
        failed.error = explained ? answer->error : ANSWER_LACKS_MEMORY;
        if (listed) {
            failed.sessions = answer->sessions;
        }
        *answer = failed;
    }
    answer->id = query->id;
    reclaim_after_query(model);
}
