#include "server/local/report.h"

#include "server/export/number.h"
#include "server/local/label.h"
#include "server/local/public.h"
#include "server/local/row_list.h"
#include "server/local/view.h"

#include <stdlib.h>

static const char *const HEADERS[] = {"zone", "self ms", "hier ms", "calls", "heat"};

static void write_title(struct report *report, bool is_hitch)
{
    static const char *const MODES[] = {"Self time", "Hier time", "Calls", "Call graph"};
    static const char *const SPEEDS[] = {"", "last frame", "smoothed", "smoothed slowly"};
    const iprof_report *shown = &report->shown;
    const struct summary *summary = &report->answer.summary;
    const char *mode = MODES[shown->mode];
    char *title = report->title.text;
    size_t size = sizeof report->title.text;
    struct label ms = label_fixed(shown->time_ms, 2);
    if (shown->frame != IPROF_FRAME_LIVE) {
        struct label frame = label_whole((uint64_t)shown->frame);
        LABEL_JOIN(title, size, mode, ", frame ", frame.text, ": ", ms.text,
                   is_hitch ? " ms, a hitch" : " ms");
    } else if (shown->smoothing == IPROF_SMOOTHING_TOTALS) {
        const struct time_unit *unit = number_time_unit(summary->scope_ns);
        struct label time = label_fixed(summary->scope_ns / unit->ns, unit->decimals);
        LABEL_JOIN(title, size, mode,
                   summary->was_reset ? ", since the reset: " : ", whole run: ", time.text,
                   unit->suffix);
    } else {
        struct label rate = label_fixed(shown->time_ms > 0 ? 1000 / shown->time_ms : 0, 0);
        LABEL_JOIN(title, size, mode, ", ", SPEEDS[shown->smoothing], ": ", ms.text, " ms, ",
                   rate.text, " fps");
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
        query.parts = PART_CALL_GRAPH | PART_GRAPH;
    }
    return query;
}

static bool ask(struct report *report, iprof_view *view, struct row_list *list,
                struct failure *failure)
{
    struct row_sink sink = row_list_sink(list);
    return graph_history_ask(&report->history, view_reader(view), report_query(view), &sink,
                             &report->arena, &report->answer, failure);
}

static bool fill(struct report *report, iprof_view *view, struct failure *failure)
{
    if (!view_prepare(view, &report->arena, failure)) {
        return false;
    }
    bool holds_frame = view && view->holds_frame;
    struct row_list list = {.arena = &report->arena, .selected = view ? view->selected : 0};
    /* A held frame that has aged out gives way to the nearest that is kept. */
    if (!ask(report, view, &list, failure) &&
        !(holds_frame && iprof_view_move_frame(view, 0) == 0 &&
          ask(report, view, &list, failure))) {
        return false;
    }
    if ((report->shown.mode == IPROF_MODE_CALL_GRAPH &&
         !row_list_to_call_graph(&list, &report->answer)) ||
        (view && !view_take_rows(view, list.listed, list.count))) {
        return FAIL(failure, "out of memory");
    }
    report->shown.rows = list.pointers;
    report->shown.row_count = list.count;
    report->shown.cursor = view ? view->cursor : 0;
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
