/*
 * A view's cursor, selection and frame. These calls answer keys and clicks, so one that has nowhere
 * to go fails without a log line.
 */
#include "client/base/array.h"
#include "server/local/public.h"
#include "server/local/view.h"

/* The view's rows, made now if it has none yet. Returns how many there are. */
static size_t list_rows(iprof_view *view, const struct listed_row **rows)
{
    if (view && (!view->listed || view->rows.size == 0)) {
        iprof_report_destroy(iprof_report_create(view));
    }
    *rows = view ? ITEMS(const struct listed_row, view->rows) : NULL;
    return view ? COUNT(struct listed_row, view->rows) : 0;
}

static long long clamped(long long value, long long least, long long most)
{
    return value < least ? least : value > most ? most : value;
}

static int place_cursor(iprof_view *view, bool relative, long long amount)
{
    const struct listed_row *rows;
    long long count = (long long)list_rows(view, &rows);
    if (count == 0) {
        return -1;
    }
    long long from = relative ? (long long)view->cursor : 0;
    view->cursor = (size_t)(from + clamped(amount, -from, count - 1 - from));
    view->followed = rows[view->cursor];
    return 0;
}

int iprof_view_set_cursor(iprof_view *view, long long row)
{
    return place_cursor(view, false, row);
}

int iprof_view_move_cursor(iprof_view *view, long long rows)
{
    return place_cursor(view, true, rows);
}

static void select_key(iprof_view *view, uint64_t key)
{
    view->selected = key;
    view->followed = (struct listed_row){key, IPROF_ROLE_ZONE};
    view->listed = false;
}

static int show_call_graph(iprof_view *view, uint64_t key)
{
    select_key(view, key);
    return iprof_view_set_mode(view, IPROF_MODE_CALL_GRAPH);
}

int iprof_view_select(iprof_view *view)
{
    const struct listed_row *rows;
    if (list_rows(view, &rows) == 0 || rows[view->cursor].role == IPROF_ROLE_CHANNEL) {
        return -1;
    }
    return show_call_graph(view, rows[view->cursor].key);
}

static uint64_t heaviest_caller(const struct answer *answer)
{
    for (size_t i = 0; i < answer->callers.count; i++) {
        const struct zone_info *caller = &answer->callers.items[i].zone;
        if (caller->kind != ZONE_OUTSIDE && caller->key != answer->selected.zone.key) {
            return caller->key;
        }
    }
    return 0;
}

int iprof_view_select_parent(iprof_view *view)
{
    KEEP_HOST_STATE();
    const struct listed_row *rows;
    if (list_rows(view, &rows) == 0) {
        return -1;
    }
    struct query query = view_query(view);
    query.parts = PART_CALL_GRAPH;
    query.zone = view->selected ? view->selected : rows[view->cursor].key;
    struct arena arena = {0};
    struct answer answer;
    uint64_t parent =
        own_model_ask(&view->reader, &query, &arena, &answer, NULL) ? heaviest_caller(&answer) : 0;
    arena_release(&arena);
    return parent ? show_call_graph(view, parent) : -1;
}

int iprof_view_select_zone(iprof_view *view, const char *name)
{
    KEEP_HOST_STATE();
    if (!view) {
        return -1;
    }
    struct query query = {.parts = PART_CALL_GRAPH, .zone_name = name};
    struct arena arena = {0};
    struct answer answer = {0};
    bool found = !name || (*name && own_model_ask(&view->reader, &query, &arena, &answer, NULL));
    if (found) {
        select_key(view, answer.selected.zone.key);
    }
    arena_release(&arena);
    return found ? 0 : -1;
}

static int seek_frame(iprof_view *view, enum query_seek seek, uint64_t frame, long long step)
{
    KEEP_HOST_STATE();
    struct query query = {.selection.channel = view->options.channel,
                          .scope = SCOPE_FRAME,
                          .frame = frame,
                          .seek = seek,
                          .step = step};
    struct arena arena = {0};
    struct answer answer;
    bool found = own_model_ask(&view->reader, &query, &arena, &answer, NULL);
    if (found) {
        view_hold_frame(view, &answer.summary);
    }
    arena_release(&arena);
    return found ? 0 : -1;
}

int iprof_view_set_frame(iprof_view *view, long long frame)
{
    if (!view || frame < IPROF_FRAME_WORST) {
        return -1;
    }
    if (frame == IPROF_FRAME_LIVE) {
        view->holds_frame = view->listed = false;
        return 0;
    }
    return frame == IPROF_FRAME_WORST ? seek_frame(view, SEEK_WORST, 0, 0)
                                      : seek_frame(view, SEEK_EXACT, (uint64_t)frame, 0);
}

int iprof_view_move_frame(iprof_view *view, long long frames)
{
    if (!view || (!view->holds_frame && seek_frame(view, SEEK_LATEST, 0, 0) != 0)) {
        return -1;
    }
    return seek_frame(view, SEEK_STEP, view->frame, frames);
}
