/* Tree: the call paths of each channel, folded where the user has not looked. */
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_list.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/views/view.h"

enum {
    NAME,
    HIER,
    SHARE,
    BAR,
    EXCESS,
    SELF,
    CALLS,
    QUANTITIES,
    SOURCE = QUANTITIES + QUANTITY_COUNT
};
enum { INDENT = 2, MAX_OPEN_PATHS = 16384 };

static struct rows tree_rows(const struct app *app)
{
    return ROWS_OF(app->answer.tree, struct tree_row, path, app->answer.tree_window,
                   app->layout.body.height - 1);
}

static void set_open(struct tree_state *state, uint64_t path, bool open)
{
    struct buffer *list = &state->open_paths;
    uint64_t *paths = (void *)list->data;
    size_t count = list->size / sizeof path;
    size_t kept = 0;
    /* Past the limit, the path that was opened first folds again. */
    for (size_t i = count >= MAX_OPEN_PATHS; i < count; i++) {
        if (paths[i] != path) {
            paths[kept++] = paths[i];
        }
    }
    list->size = kept * sizeof path;
    if (open) {
        buffer_append(list, &path, sizeof path);
    }
}

static void ask(const struct app *app, struct query *query)
{
    const struct tree_state *state = &app->views.tree;
    query->parts |= PART_TREE;
    query->filter = app->filter;
    query->tree = *app->filter != '\0' ? TREE_ALL : TREE_OPENED;
    query->open_paths.items = (void *)state->open_paths.data;
    query->open_paths.count = state->open_paths.size / sizeof(uint64_t);
    query->path = state->cursor.key;
    query->offset = state->cursor.offset;
    query->limit = (uint32_t)MAX(tree_rows(app).height, 1);
    query->reveal = state->cursor.key != 0;
    if (app->follow_zone && app->zone != 0 && app->zone != state->zone_at_cursor) {
        query->tree = TREE_TO_ZONE;
    } else if (state->wants_hottest || (!state->visited && *app->filter == '\0')) {
        query->tree = TREE_HOTTEST;
    }
}

static void select_zone_at_cursor(struct app *app)
{
    struct tree_state *state = &app->views.tree;
    const struct tree_row *row = cursor_item(&state->cursor, tree_rows(app));
    if (row != NULL && row->depth > 0) {
        state->zone_at_cursor = app->zone = zone_of_path(app, row)->key;
    }
}

static void adopt(struct app *app)
{
    struct tree_state *state = &app->views.tree;
    const struct answer *answer = &app->answer;
    size_t opened = answer->opened_paths.count;
    state->wants_hottest = false;
    state->visited |= opened > 0;
    if (opened > 0) {
        for (size_t i = 0; i + 1 < opened; i++) {
            set_open(state, answer->opened_paths.items[i], true);
        }
        state->cursor.key = answer->opened_paths.items[opened - 1];
        if (cursor_item(&state->cursor, tree_rows(app)) == NULL) {
            return; /* The next answer reveals it. */
        }
    }
    cursor_settle(&state->cursor, tree_rows(app));
    select_zone_at_cursor(app);
}

static bool act(struct app *app, enum gesture gesture)
{
    struct tree_state *state = &app->views.tree;
    struct rows rows = tree_rows(app);
    const struct tree_row *row = cursor_item(&state->cursor, rows);
    if (cursor_move(&state->cursor, rows, gesture)) {
        app->zone_chosen = true;
        select_zone_at_cursor(app);
        return true;
    }
    if (row == NULL || gesture == GESTURE_BACK) {
        return false;
    }
    bool filtered = *app->filter != '\0';
    bool parent = row->marks & TREE_HAS_CHILDREN;
    bool open = parent && row->marks & TREE_OPEN;
    if (gesture == GESTURE_UNFOLD) {
        set_open(state, row->path, true);
    } else if (gesture == GESTURE_HOTTEST) {
        state->wants_hottest = true;
    } else if (gesture == GESTURE_RIGHT && open) {
        cursor_move(&state->cursor, rows, GESTURE_DOWN);
    } else if (gesture == GESTURE_PARENT || (gesture == GESTURE_LEFT && (!open || filtered))) {
        state->cursor.key = row->parent_path != 0 ? row->parent_path : row->path;
    } else if (filtered) {
        app_say(app, "The filter decides which paths are open. Esc shows all");
    } else if (parent) {
        set_open(state, row->path, !open);
    }
    app->zone_chosen = true;
    return true;
}

static void click_row(struct app *app, uint64_t path)
{
    struct cursor *cursor = &app->views.tree.cursor;
    if (cursor->key == path) {
        act(app, GESTURE_ENTER);
    }
    cursor->key = path;
    app->zone_chosen = true;
}

static void draw_row(const struct app *app, const struct table *table,
                     const struct quantity_columns *columns, struct pen line,
                     const struct tree_row *row, int indent)
{
    const struct zone_info *zone = zone_of_path(app, row);
    struct style style = row->depth > 0 ? zone_text_style(zone) : STRONG;
    double share = share_of(row->figures.hier_ns, app->answer.summary.scope_ns);
    struct pen cell = table_cell(table, line, NAME);
    pen_split(&cell, 1 + indent);
    put(&cell, QUIET,
        !(row->marks & TREE_HAS_CHILDREN) ? "  "
        : row->marks & TREE_OPEN          ? "▾ "
                                          : "▸ ");
    if (row->depth > 0) {
        put_zone(&cell, zone);
        struct figures excess = {.self_ns = row->over_median.self_ns,
                                 .hier_ns = row->over_median.hier_ns};
        put_excess(app, table, line, EXCESS, QUANTITY_HIER, &excess);
        table_put(table, line, CALLS, style, readout_count(row->figures.calls).text);
    } else {
        put(&cell, STRONG, zone->name);
    }
    put_hier_ms(table, line, HIER, zone, style, row->figures.hier_ns);
    put_share(table, line, SHARE, zone, style, share);
    table_put(table, line, SELF, row->depth > 0 ? style : QUIET,
              readout_ms(row->figures.self_ns).text);
    quantity_columns_put(columns, table, line, style, &row->figures, true);
    cell = table_cell(table, line, SOURCE);
    put_zone_source(&cell, QUIET, zone);
}

/* A deep tree slides to the left, to keep the selected row's name in sight. */
static int indent_of(const struct app *app, const struct tree_row *row)
{
    const struct tree_row *selected = cursor_item(&app->views.tree.cursor, tree_rows(app));
    int64_t levels_in_sight = app->layout.body.width / 5 / INDENT + 2;
    int64_t hidden = selected != NULL ? MAX(selected->depth - levels_in_sight, 0) : 0;
    return (int)MIN(MAX(row->depth - hidden, 0), 2 * levels_in_sight) * INDENT;
}

static void draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    int name_width = 28;
    for (size_t i = 0; i < answer->tree.count && i < (size_t)area.height; i++) {
        const struct tree_row *row = &answer->tree.items[i];
        name_width =
            MAX(name_width, indent_of(app, row) + zone_name_width(zone_of_path(app, row)) + 5);
    }
    struct table table = {{
        [NAME] = {"   CALL PATH", name_width, 0, 12, false},
        [HIER] = {"HIER ms", 9, 0, 0, true},
        [SHARE] = {"HIER%", 6, 1, 0, false},
        [BAR] = {"", 7, 4, 24, false},
        [EXCESS] = {"±USUAL", excess_width(app), 1, 0, false},
        [SELF] = {"SELF ms", 9, 2, 0, false},
        [CALLS] = {"CALLS", 9, 3, 0, false},
        [SOURCE] = {" SOURCE", 20, 5, 60, false},
    }};
    struct quantity_columns columns;
    quantity_columns_add(&columns, app, &table, QUANTITIES, 1 << HIER | 1 << SELF | 1 << CALLS, 6);
    table_fit(&table, area.width);
    table_put_header(&table, app_pen(app, rect_take_top(&area, 1), 0));
    for (int line = 0; line < area.height && (size_t)line < answer->tree.count; line++) {
        const struct tree_row *row = &answer->tree.items[line];
        struct pen pen = hotspot_row(app, app_pen(app, area, line),
                                     row->path == app->views.tree.cursor.key, click_row, row->path);
        draw_row(app, &table, &columns, pen, row, indent_of(app, row));
    }
    if (answer->tree.count == 0) {
        zone_list_explain_empty(app, app_pen(app, area, 0));
    }
}

const struct view tree_view = {"Tree", 250, ask, adopt, draw, act, NULL};
