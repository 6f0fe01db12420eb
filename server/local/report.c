#include "server/local/report.h"

#include "server/export/number.h"

#include "server/local/public.h"
#include "server/local/view.h"
#include "server/model/store/key_index.h"

#include <stdlib.h>
#include <time.h>

enum {
    OVERLAY_REFRESH_NS = 100000000,
    HELD_REFRESH_NS = 1000000000 /* only late times change it */
};

static const char *const HEADERS[] = {"zone", "self ms", "hier ms", "calls", "heat"};

static void write_title(struct report *report)
{
    static const char *const MODES[] = {"Self time", "Hier time", "Calls", "Call graph"};
    static const char *const SPEEDS[] = {"", "last frame", "smoothed", "smoothed slowly"};
    const iprof_report *shown = &report->shown;
    const struct summary *summary = &report->answer.summary;
    const char *mode = MODES[shown->mode];
    char *title = report->title.text;
    size_t size = sizeof report->title.text;
    struct number ms = number_fixed(shown->time_ms, 2);
    if (shown->frame != IPROF_FRAME_LIVE) {
        snprintf(title, size, "%s, frame %lld: %s ms%s", mode, shown->frame, ms.text,
                 summary->frame.marks & MARK_HITCH ? ", a hitch" : "");
    } else if (shown->smoothing == IPROF_SMOOTHING_TOTALS) {
        snprintf(title, size, "%s, %s: %s", mode,
                 summary->was_reset ? "since the reset" : "whole run",
                 number_duration(summary->scope_ns).text);
    } else {
        snprintf(title, size, "%s, %s: %s ms, %s fps", mode, SPEEDS[shown->smoothing], ms.text,
                 number_fixed(shown->time_ms > 0 ? 1000 / shown->time_ms : 0, 0).text);
    }
}

static struct query report_query(const iprof_view *view)
{
    struct query query = view_query(view);
    query.parts = PART_ZONES | PART_GRAPH;
    query.axis.columns = view ? (uint32_t)view->options.graph_frames : DEFAULT_GRAPH_FRAMES;
    query.axis.end = view && view->holds_frame ? view->graph_end : 0;
    /* This part names the selected zone, also where it is in no row. */
    query.parts |= query.zone ? PART_CALL_GRAPH : 0U;
    if (view && view->options.mode == IPROF_MODE_CALL_GRAPH) {
        query.min_self_ns = query.min_hier_ns = 0;
    }
    return query;
}

struct row_list {
    iprof_report_row *rows;
    const iprof_report_row **pointers;
    struct listed_row *listed;
    size_t count;
};

static void add_row(struct row_list *list, const struct answer *answer,
                    const struct zone_info *zone, const struct figures *figures, double heat,
                    iprof_role role)
{
    iprof_report_row *row = &list->rows[list->count];
    *row = (iprof_report_row){.name = zone->name,
                              .file = zone->file,
                              .line = (int)zone->line,
                              .color = report_color(zone),
                              .flags = zone->flags & ZONE_WAIT ? IPROF_WAIT : 0U,
                              .role = zone->kind == ZONE_OUTSIDE ? IPROF_ROLE_CHANNEL : role,
                              .self_ms = figures->self_ns / 1e6,
                              .hier_ms = figures->hier_ns / 1e6,
                              .calls = figures->calls,
                              .heat = heat,
                              .selected = role == IPROF_ROLE_ZONE &&
                                          zone->key == answer->selected.zone.key};
    list->pointers[list->count] = row;
    list->listed[list->count++] = (struct listed_row){zone->key, row->role};
}

/* An edge has the heat of the zone at its far end. */
static void add_edges(struct row_list *list, const struct answer *answer,
                      const struct key_index *row_of_zone, iprof_role role)
{
    const struct edge_row *edges =
        role == IPROF_ROLE_CALLER ? answer->callers.items : answer->callees.items;
    size_t count = role == IPROF_ROLE_CALLER ? answer->callers.count : answer->callees.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t far = key_index_find(row_of_zone, edges[i].zone.key);
        add_row(list, answer, &edges[i].zone, &edges[i].figures,
                far == NOWHERE ? 0 : answer->zones.items[far].heat, role);
    }
}

static bool list_rows(struct report *report, struct row_list *list)
{
    const struct answer *answer = &report->answer;
    const struct zone_row *zones = answer->zones.items;
    bool is_call_graph = report->shown.mode == IPROF_MODE_CALL_GRAPH;
    size_t count =
        is_call_graph ? answer->callers.count + 1 + answer->callees.count : answer->zones.count;
    *list = (struct row_list){arena_array(&report->arena, count, sizeof *list->rows),
                              arena_array(&report->arena, count, sizeof(iprof_report_row *)),
                              arena_array(&report->arena, count, sizeof *list->listed), 0};
    struct pool pool = pool_of_arena(&report->arena);
    struct key_index row_of_zone = {0};
    if (!list->rows || !list->pointers || !list->listed ||
        (is_call_graph && !key_index_reserve(&row_of_zone, &pool, answer->zones.count))) {
        return false;
    }
    for (uint32_t i = 0; i < answer->zones.count; i++) {
        if (is_call_graph) {
            key_index_intern(&row_of_zone, zones[i].zone.key, i);
        } else {
            add_row(list, answer, &zones[i].zone, &zones[i].figures, zones[i].heat,
                    IPROF_ROLE_ZONE);
        }
    }
    const struct zone_row *selected = &answer->selected;
    if (is_call_graph && selected->zone.key) {
        add_edges(list, answer, &row_of_zone, IPROF_ROLE_CALLER);
        add_row(list, answer, &selected->zone, &selected->figures, selected->heat, IPROF_ROLE_ZONE);
        add_edges(list, answer, &row_of_zone, IPROF_ROLE_CALLEE);
    }
    return true;
}

static bool fill(struct report *report, iprof_view *view, struct failure *failure)
{
    if (!view_prepare(view, &report->arena, failure)) {
        return false;
    }
    struct query query = report_query(view);
    query.waits_last = report->has_overlay;
    if (!own_model_ask(view_reader(view), &query, &report->arena, &report->answer, failure)) {
        return false;
    }
    struct row_list list;
    if (!list_rows(report, &list) || (view && !view_take_rows(view, list.listed, list.count))) {
        return FAIL(failure, "out of memory");
    }
    if (view) {
        view->newest_report = report;
    }
    report->shown.rows = list.pointers;
    report->shown.row_count = list.count;
    report->shown.cursor = view ? view->cursor : 0;
    const struct summary *summary = &report->answer.summary;
    if (view && view->holds_frame) {
        /* A held frame that has aged out has given way to the nearest that is kept. */
        view_hold_frame(view, summary);
        view->listed = true;
        report->shown.frame = (long long)view->frame;
    }
    report->shown.frames = (long long)summary->frames;
    report->shown.time_ms = summary->scope_ns / 1e6;
    report->shown.verdict = summary->verdict.sentence;
    write_title(report);
    return true;
}

/* Figures that change faster cannot be read, so a report that an overlay draws may stand a while.
 */
static bool can_stand(struct report *report, const iprof_view *view)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t now_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    bool stands =
        report->was_drawn && view && view->listed && view->newest_report == report &&
        report->view == view &&
        now_ns < report->made_ns + (view->holds_frame ? HELD_REFRESH_NS : OVERLAY_REFRESH_NS);
    report->has_overlay = report->was_drawn;
    report->was_drawn = false;
    report->made_ns = stands ? report->made_ns : now_ns;
    report->view = view;
    return stands;
}

int iprof_report_update(iprof_report *report, iprof_view *view)
{
    KEEP_HOST_STATE();
    if (!report) {
        return -1;
    }
    struct report *own = (struct report *)report;
    if (can_stand(own, view)) {
        report->cursor = view->cursor;
        return 0;
    }
    arena_reset(&own->arena);
    *report = (iprof_report){.title = own->title.text,
                             .headers = HEADERS,
                             .header_count = sizeof HEADERS / sizeof *HEADERS,
                             .mode = view ? view->options.mode : IPROF_MODE_SELF,
                             .smoothing = view ? view->options.smoothing : IPROF_SMOOTHING_TOTALS,
                             .frame = IPROF_FRAME_LIVE,
                             .verdict = ""};
    if (fill(own, view, &own->title)) {
        return 0;
    }
    own->answer = (struct answer){0};
    if (view) {
        view_take_rows(view, NULL, 0);
        view->newest_report = NULL;
    }
    return -1;
}

iprof_report *iprof_report_create(iprof_view *view)
{
    KEEP_HOST_STATE();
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
    KEEP_HOST_STATE();
    if (report) {
        arena_release(&((struct report *)report)->arena);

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
    KEEP_HOST_STATE();
    struct query query = view_query(view);
    query.parts = PART_TREE;
    struct arena arena = {0};
    struct answer answer;
    struct failure failure = {"the visitor is NULL"};
    bool answered = visitor && own_model_ask(view_reader(view), &query, &arena, &answer, &failure);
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
    KEEP_HOST_STATE();
    struct arena arena = {0};
    struct answer answer;
    struct failure failure;
    bool done =
        own_model_ask(view_reader(view), &(struct query){.reset = true}, &arena, &answer, &failure);
    arena_release(&arena);
    if (view) {
        view->listed = false;
    }
    return done ? 0 : public_fail("cannot reset the report: %s", failure.text);
}
