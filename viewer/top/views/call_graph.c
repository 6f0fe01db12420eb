/* Call graph: the selected zone, with its callers above it and its callees below. */
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_pane.h"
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
enum role { CALLER = 1, CENTRE, CALLEE };

struct entry {
    uint64_t key; /* of the row: a zone that calls itself is in three of them */
    enum role role;
    struct edge_row edge;
};

/* Three lines are headings. */
static int list_height(const struct app *app)
{
    return app->layout.body.height - 3;
}

static struct rows list_entries(struct app *app)
{
    const struct answer *answer = &app->answer;
    const struct zone_row *centre = &answer->selected;
    size_t callers = answer->callers.count;
    LIST(struct entry) list = {.count = callers + 1 + answer->callees.count};
    list.items = arena_array(&app->scratch, list.count, sizeof *list.items);
    if (list.items == NULL || centre->zone.key == 0) {
        list.count = 0;
    }
    for (size_t i = 0; i < list.count; i++) {
        struct entry *entry = &list.items[i];
        entry->role = i < callers ? CALLER : i == callers ? CENTRE : CALLEE;
        /* The largest caller goes next to the zone, as the largest callee does. */
        entry->edge = i < callers   ? answer->callers.items[callers - 1 - i]
                      : i > callers ? answer->callees.items[i - callers - 1]
                                    : (struct edge_row){centre->zone, centre->figures, 1,
                                                        centre->over_median};
        entry->key = entry->edge.zone.key * 4 + entry->role;
    }
    return ROWS_OF(list, struct entry, key, whole_list(list.count), list_height(app));
}

const struct zone_info *call_graph_zone_at_cursor(struct app *app)
{
    const struct entry *entry = cursor_item(&app->views.call_graph.cursor, list_entries(app));
    return entry ? &entry->edge.zone : NULL;
}

static void ask(const struct app *app, struct query *query)
{
    query->parts |= PART_CALL_GRAPH | PART_PERCENTILES;
    if (app->zone == 0 && app->zone_name == NULL) {
        query->parts |= PART_ZONES;
        query->limit = 1;
        query->waits_last = true;
    }
}

static void adopt(struct app *app)
{
    struct cursor *cursor = &app->views.call_graph.cursor;
    if (app->zone == 0 && app->answer.zones.count > 0) {
        app->zone = app->answer.zones.items[0].zone.key;
    }
    if (app->follow_zone || cursor->key == 0) {
        *cursor = (struct cursor){.key = app->zone * 4 + CENTRE};
    }
    cursor_settle(cursor, list_entries(app));
}

static void walk_to(struct app *app, const struct zone_info *zone)
{
    struct call_graph_state *state = &app->views.call_graph;
    if (zone->kind == ZONE_OUTSIDE) {
        app_say(app, "%s is a channel: nothing calls it", zone->name);
        return;
    }
    if (zone->key == app->zone) {
        return;
    }
    if (state->walk_length == MAX_WALK) {
        memmove(state->walk, state->walk + 1, --state->walk_length * sizeof *state->walk);
    }
    state->walk[state->walk_length++] = app->zone;
    app_select_zone(app, zone->key);
}

static void walk_to_parent(struct app *app)
{
    for (size_t i = 0; i < app->answer.callers.count; i++) {
        const struct zone_info *caller = &app->answer.callers.items[i].zone;
        if (caller->key != app->zone) {
            walk_to(app, caller);
            return;
        }
    }
}

static bool act(struct app *app, enum gesture gesture)
{
    struct call_graph_state *state = &app->views.call_graph;
    struct rows rows = list_entries(app);
    const struct entry *entry = cursor_item(&state->cursor, rows);
    if (gesture == GESTURE_ENTER && entry != NULL) {
        walk_to(app, &entry->edge.zone);
    } else if (gesture == GESTURE_PARENT) {
        walk_to_parent(app);
    } else if (gesture == GESTURE_BACK && state->walk_length > 0) {
        app_select_zone(app, state->walk[--state->walk_length]);
    } else if (gesture == GESTURE_BACK) {
        app_show_view(app, state->origin);
    } else {
        return cursor_move(&state->cursor, rows, gesture);
    }
    return true;
}

static void click_entry(struct app *app, uint64_t index)
{
    if (cursor_click(&app->views.call_graph.cursor, list_entries(app), index)) {
        act(app, GESTURE_ENTER);
    }
}

static void draw_entry(const struct app *app, const struct table *table,
                       const struct quantity_columns *columns, struct pen line,
                       const struct entry *entry)
{
    const struct edge_row *edge = &entry->edge;
    bool is_channel = edge->zone.kind == ZONE_OUTSIDE;
    line.base.attributes |= entry->role == CENTRE ? BOLD : 0;
    line.faded = entry->role != CENTRE && !app_filter_passes(app, &edge->zone);
    struct pen cell = table_cell(table, line, NAME);
    pen_split(&cell, 2 * (int)entry->role);
    put_zone(&cell, &edge->zone);
    put(&cell, QUIET, is_channel ? " (channel)" : "");
    put_hier_ms(table, line, HIER, &edge->zone, PLAIN, edge->figures.hier_ns);
    table_put(table, line, SHARE, PLAIN, readout_percent(edge->share).text);
    cell = table_cell(table, line, BAR);
    put_bar(&cell, INK(zone_color(&edge->zone)), edge->share);
    put_excess(app, table, line, EXCESS, QUANTITY_HIER, &edge->over_median);
    table_put(table, line, CALLS, PLAIN, readout_count(edge->figures.calls).text);
    /* Beside a caller's name, the selected zone's self time would read as the caller's own. */
    if (entry->role != CALLER) {
        table_put(table, line, SELF, PLAIN, readout_ms(edge->figures.self_ns).text);
    }
    quantity_columns_put(columns, table, line, PLAIN, &edge->figures, entry->role != CALLER);
    cell = table_cell(table, line, SOURCE);
    put_zone_source(&cell, QUIET, &edge->zone);
}

static void draw(struct app *app, struct rect area)
{
    static const char *const headings[] = {
        [CALLER] = " called by (with its time and calls from each)", [CALLEE] = "     calls"};
    const struct cursor *cursor = &app->views.call_graph.cursor;
    struct rows rows = list_entries(app);
    const struct entry *entries = rows.items;
    struct row_range shown = cursor_shown(cursor, rows);
    if (rows.count + (size_t)zone_pane_height(app) <= (size_t)MAX(rows.height, 0)) {
        zone_pane_draw(app, rect_take_bottom(&area, zone_pane_height(app)));
    }
    int name_width = 26;
    for (size_t i = shown.first; i < shown.end; i++) {
        name_width = MAX(name_width, zone_name_width(&entries[i].edge.zone) + 8);
    }
    struct table table = {{
        [NAME] = {"   ZONE", name_width, 0, 8, false},
        [HIER] = {"HIER ms", 9, 0, 0, false},
        [SHARE] = {"SHARE%", 7, 0, 0, false},
        [BAR] = {"", 7, 3, 24, false},
        [EXCESS] = {"±USUAL", excess_width(app), 1, 0, false},
        [SELF] = {"SELF ms", 9, 2, 0, false},
        [CALLS] = {"CALLS", 9, 1, 0, false},
        [SOURCE] = {" SOURCE", 20, 4, 60, false},
    }};
    struct quantity_columns columns;
    quantity_columns_add(&columns, app, &table, QUANTITIES, 1 << HIER | 1 << SELF | 1 << CALLS, 6);
    table_fit(&table, area.width);
    table_put_header(&table, app_pen(app, area, 0));
    int line = 1;
    for (size_t i = shown.first; i < shown.end; i++) {
        if (entries[i].role != CENTRE &&
            (i == shown.first || entries[i - 1].role != entries[i].role)) {
            struct pen heading = app_pen(app, area, line++);
            put(&heading, QUIET, headings[entries[i].role]);
        }
        struct pen pen = app_pen(app, area, line++);
        draw_entry(app, &table, &columns,
                   hotspot_row(app, pen, entries[i].key == cursor->key, click_entry, i),
                   &entries[i]);
    }
    struct pen pen = app_pen(app, area, line);
    if (rows.count == 0) {
        put(&pen, QUIET, "   No zone is selected. Pick one in 1 Zones, or find one with /.");
    } else if (app->answer.callees.count == 0) {
        put(&pen, QUIET,
            app->answer.callers.count > 0 ? "     calls no other zone"
                                          : "     did not run at this time");
    }
}

const struct view call_graph_view = {"Call graph", 200, ask, adopt, draw, act, NULL};
