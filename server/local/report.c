/* Turns answers into the public rows and nodes. */
#include "server/local/report.h"

#include "server/export/number.h"
#include "server/local/public.h"
#include "server/local/view.h"
#include "server/model/key_index.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const HEADERS[] = {"zone", "self ms", "hier ms", "calls", "heat"};

struct row_list {
    iprof_report_row *rows;
    const iprof_report_row **pointers;
    struct listed_row *listed;
    size_t count;
    uint64_t selected;
};

static void add_row(struct row_list *list, const struct zone_info *zone, struct figures figures,
                    double heat, iprof_role role)
{
    iprof_report_row *row = &list->rows[list->count];
    *row = (iprof_report_row){.name = zone->name,
                              .file = zone->file,
                              .line = (int)zone->line,
                              .color = report_color(zone),
                              .flags = zone->flags & ZONE_WAIT ? IPROF_WAIT : 0U,
                              .role = zone->kind == ZONE_OUTSIDE ? IPROF_ROLE_CHANNEL : role,
                              .self_ms = figures.self_ns / 1e6,
                              .hier_ms = figures.hier_ns / 1e6,
                              .calls = figures.calls,
                              .heat = heat,
                              .selected = role == IPROF_ROLE_ZONE && zone->key == list->selected};
    list->pointers[list->count] = row;
    list->listed[list->count++] = (struct listed_row){zone->key, row->role};
}

static void add_zone(struct row_list *list, const struct zone_row *zone)
{
    add_row(list, &zone->zone, zone->figures, zone->heat, IPROF_ROLE_ZONE);
}

/* An edge has the heat of the zone at its far end. */
static void add_edge(struct row_list *list, const struct answer *answer,
                     const struct key_index *zones, const struct edge_row *edge, iprof_role role)
{
    uint32_t at = key_index_find(zones, edge->zone.key);
    add_row(list, &edge->zone, edge->figures, at == NOWHERE ? 0 : answer->zones.items[at].heat,
            role);
}

static bool add_call_graph(struct row_list *list, const struct answer *answer, struct arena *arena)
{
    struct pool pool = pool_of_arena(arena);
    struct key_index zones = {0};
    if (!key_index_reserve(&zones, &pool, answer->zones.count + 1)) {
        return false;
    }
    for (uint32_t i = 0; i < answer->zones.count; i++) {
        key_index_intern(&zones, answer->zones.items[i].zone.key, i);
    }
    for (size_t i = 0; i < answer->callers.count; i++) {
        add_edge(list, answer, &zones, &answer->callers.items[i], IPROF_ROLE_CALLER);
    }
    if (answer->selected.zone.key) {
        add_zone(list, &answer->selected);
    }
    for (size_t i = 0; i < answer->callees.count; i++) {
        add_edge(list, answer, &zones, &answer->callees.items[i], IPROF_ROLE_CALLEE);
    }
    return true;
}

static bool list_rows(struct report *report, iprof_view *view)
{
    const struct answer *answer = &report->answer;
    bool call_graph = report->shown.mode == IPROF_MODE_CALL_GRAPH;
    size_t most =
        call_graph ? answer->callers.count + 1 + answer->callees.count : answer->zones.count;
    struct row_list list = {
        .rows = arena_array(&report->arena, most, sizeof(iprof_report_row)),
        .pointers = arena_array(&report->arena, most, sizeof(iprof_report_row *)),
        .listed = arena_array(&report->arena, most, sizeof(struct listed_row)),
        .selected = view ? view->selected : 0,
    };
    if (!list.rows || !list.pointers || !list.listed ||
        (call_graph && !add_call_graph(&list, answer, &report->arena))) {
        return false;
    }
    for (size_t i = 0; !call_graph && i < answer->zones.count; i++) {
        add_zone(&list, &answer->zones.items[i]);
    }
    if (view && !view_take_rows(view, list.listed, list.count)) {
        return false;
    }
    report->shown.rows = list.pointers;
    report->shown.row_count = list.count;
    report->shown.cursor = view ? view->cursor : 0;
    return true;
}

static void write_title(struct report *report, bool is_hitch)
{
    static const char *const MODES[] = {"Self time", "Hier time", "Calls", "Call graph"};
    static const char *const SPEEDS[] = {"", "last frame", "smoothed", "smoothed slowly"};
    const iprof_report *shown = &report->shown;
    const struct summary *summary = &report->answer.summary;
    const char *mode = MODES[shown->mode];
    struct number ms = number_fixed(shown->time_ms, 2);
    if (shown->frame != IPROF_FRAME_LIVE) {
        failure_set(&report->title, "%s, frame %lld: %s ms%s", mode, shown->frame, ms.text,
                    is_hitch ? ", a hitch" : "");
    } else if (shown->smoothing == IPROF_SMOOTHING_TOTALS) {
        failure_set(&report->title, "%s, %s: %s", mode,
                    summary->was_reset ? "since the reset" : "whole run",
                    number_duration(summary->scope_ns).text);
    } else {
        failure_set(&report->title, "%s, %s: %s ms, %" PRId64 " fps", mode,
                    SPEEDS[shown->smoothing], ms.text,
                    shown->time_ms > 0 ? number_rounded(1000 / shown->time_ms) : 0);
    }
}

static struct query report_query(const iprof_view *view)
{
    struct query query = view_query(view);
    query.parts = PART_ZONES | PART_GRAPH;
    if (!view) {
        query.axis.columns = DEFAULT_GRAPH_FRAMES;
        return query;
    }
    query.axis.columns = (uint32_t)view->options.graph_frames;
    if (view->holds_frame) {
        /* A range of one frame has the same figures, without the cost of every zone's median. */
        query.scope = SCOPE_RANGE;
        query.last_frame = query.frame;
        query.axis.end = view->graph_end;
    }
    if (view->options.mode == IPROF_MODE_CALL_GRAPH) {
        query.parts |= PART_CALL_GRAPH;
        query.min_self_ns = query.min_hier_ns = 0;
    }
    return query;
}

static bool ask(struct report *report, iprof_view *view, struct failure *failure)
{
    return graph_history_ask(&report->history, view_reader(view), report_query(view),
                             &report->arena, &report->answer, failure);
}

static bool fill(struct report *report, iprof_view *view, struct failure *failure)
{
    if (!view_prepare(view, &report->arena, failure)) {
        return false;
    }
    bool holds_frame = view && view->holds_frame;
    /* A held frame that has aged out gives way to the nearest that is kept. */
    if (!ask(report, view, failure) &&
        !(holds_frame && iprof_view_move_frame(view, 0) == 0 && ask(report, view, failure))) {
        return false;
    }
    if (!list_rows(report, view)) {
        return FAIL(failure, "out of memory");
    }
    const struct summary *summary = &report->answer.summary;
    report->shown.frame = holds_frame ? (long long)view->frame : IPROF_FRAME_LIVE;
    report->shown.frames = (long long)summary->frames;
    report->shown.time_ms = summary->scope_ns / 1e6;
    write_title(report, holds_frame && view->frame_is_hitch);
    return true;
}

int iprof_report_update(iprof_report *report, iprof_view *view)
{
    KEEP_ERRNO();
    if (!report) {
        return -1;
    }
    struct report *own = (struct report *)report;
    arena_reset(&own->arena);
    *report = (iprof_report){.title = own->title.text,
                             .headers = HEADERS,
                             .header_count = sizeof HEADERS / sizeof *HEADERS,
                             .mode = view ? view->options.mode : IPROF_MODE_SELF,
                             .smoothing = view ? view->options.smoothing : IPROF_SMOOTHING_TOTALS,
                             .frame = IPROF_FRAME_LIVE};
    if (fill(own, view, &own->title)) {
        return 0;
    }
    own->answer = (struct answer){0};
    if (view) {
        view_take_rows(view, NULL, 0);
    }
    return -1;
}

iprof_report *iprof_report_create(iprof_view *view)
{
    KEEP_ERRNO();
    struct report *report = calloc(1, sizeof *report);
    if (!report) {
        public_fail("cannot create a report: out of memory");
        return NULL;
    }
    iprof_report_update(&report->shown, view);
    return &report->shown;
}

void iprof_report_destroy(iprof_report *report)
{
    KEEP_ERRNO();
    if (report) {
        arena_release(&((struct report *)report)->arena);
        buffer_release(&((struct report *)report)->history.columns);
        free(report);
    }
}

static iprof_report_node node_of(const struct answer *answer, const struct tree_row *row)
{
    const struct zone_info *zone = &answer->tree_zones.items[row->zone];
    return (iprof_report_node){.name = zone->name,
                               .file = zone->file,
                               .line = (int)zone->line,
                               .color = report_color(zone),
                               .depth = row->depth,
                               .self_ms = row->figures.self_ns / 1e6,
                               .hier_ms = row->figures.hier_ns / 1e6,
                               .calls = row->figures.calls,
                               .child_calls = row->child_calls};
}

int iprof_report_visit(iprof_view *view, iprof_report_visitor *visitor, void *context)
{
    KEEP_ERRNO();
    struct query query = view_query(view);
    query.parts = PART_TREE;
    struct arena arena = {0};
    struct answer answer;
    struct failure failure = {"the visitor is NULL"};
    bool answered = visitor && store_ask(view_reader(view), &query, &arena, &answer, &failure);
    for (size_t i = 0; answered && i < answer.tree.count; i++) {
        iprof_report_node node = node_of(&answer, &answer.tree.items[i]);
        if (visitor(context, &node) != 0) {
            break;
        }
    }
    arena_release(&arena);
    return answered ? 0 : public_fail("cannot visit the call tree: %s", failure.text);
}

int iprof_report_reset(iprof_view *view)
{
    KEEP_ERRNO();
    struct arena arena = {0};
    struct answer answer;
    struct failure failure;
    bool done =
        store_ask(view_reader(view), &(struct query){.reset = true}, &arena, &answer, &failure);
    arena_release(&arena);
    return done ? 0 : public_fail("cannot reset the report: %s", failure.text);
}
