#include "viewer/top/parts/zone_list.h"

#include "viewer/top/parts/hotspot.h"

/* After a key the rows keep their order, so that the one that the user is after holds still. */
enum { HOLD_MS = 2000 };

static struct rows zone_rows(const struct app *app, int height)
{
    return ROWS_OF(app->answer.zones, struct zone_row, zone.key, app->answer.zone_window, height);
}

static bool order_is_held(const struct app *app)
{
    const struct zones_state *state = &app->views.zones;
    return clock_now_ms() < state->held_until_ms && !app->moment.paused &&
           app->asked.quantity == app->quantity &&
           app->answer.zone_window.offset == state->cursor.offset;
}

void zone_list_ask(const struct app *app, struct query *query, int height)
{
    const struct zones_state *state = &app->views.zones;
    query->parts |= PART_ZONES | PART_ROW_HISTORY;
    query->filter = app->filter;
    query->waits_last = true;
    query->offset = app->zone_chosen ? state->cursor.offset : 0;
    query->limit = (uint32_t)MAX(height, 1);
    query->reveal = app->zone_chosen && app->zone != 0;
    if (order_is_held(app) && query->scope == app->asked.scope) {
        query->held_order.items = (uint64_t *)state->held_order;
        query->held_order.count = state->held_count;
    }
}

void zone_list_adopt(struct app *app, int height)
{
    struct zones_state *state = &app->views.zones;
    state->cursor.key = app->zone;
    if (!app->zone_chosen) {
        state->cursor = (struct cursor){0};
    }
    if (!order_is_held(app)) {
        state->held_until_ms = 0;
    }
    cursor_settle(&state->cursor, zone_rows(app, height));
    app->zone = state->cursor.key;
}

static void hold_order(struct app *app)
{
    struct zones_state *state = &app->views.zones;
    state->held_count = MIN(app->answer.zones.count, MAX_HELD_ROWS);
    for (size_t i = 0; i < state->held_count; i++) {
        state->held_order[i] = app->answer.zones.items[i].zone.key;
    }
    state->held_until_ms = app_program_runs(app) ? clock_now_ms() + HOLD_MS : 0;
}

void zone_list_open_call_graph(struct app *app)
{
    if (app->zone != 0) {
        app->zone_chosen = true;
        app_show_view(app, VIEW_CALL_GRAPH);
    }
}

bool zone_list_act(struct app *app, enum gesture gesture, int height)
{
    struct cursor *cursor = &app->views.zones.cursor;
    if (gesture == GESTURE_ENTER) {
        zone_list_open_call_graph(app);
        return true;
    }
    if (!cursor_move(cursor, zone_rows(app, height), gesture)) {
        return false;
    }
    app_select_zone(app, cursor->key);
    hold_order(app);
    return true;
}

static void click_zone(struct app *app, uint64_t zone)
{
    if (zone == app->zone && app->zone_chosen) {
        zone_list_open_call_graph(app);
    } else {
        app_select_zone(app, zone);
        hold_order(app);
    }
}

struct pen zone_list_row(struct app *app, struct pen pen, const struct zone_row *row)
{
    return hotspot_row(app, pen, row->zone.key == app->zone, click_zone, row->zone.key);
}

void zone_list_put_heading(const struct app *app, struct pen pen)
{
    struct window window = app->answer.zone_window;
    size_t shown = app->answer.zones.count;
    put(&pen, STRONG, "   ZONE");
    if (*app->filter != '\0') {
        putf(&pen, BOLD_INK(COLOR_WARNING), " with \"%s\"", app->filter);
    }
    if (shown < window.total) {
        put_whole(&pen, QUIET, " %u-%zu/%u", window.offset + 1, window.offset + shown,
                  window.total);
    }
}

void zone_list_explain_empty(const struct app *app, struct pen pen)
{
    if (*app->filter != '\0') {
        put(&pen, QUIET, "   No zone matches the filter. Esc shows all.");
    } else if (app_shows_totals(app)) {
        put(&pen, QUIET, "   No zone has run.");
    } else {
        put(&pen, QUIET, "   No zone ran at this time. Press a for the whole run.");
    }
}
