/* Flame: the tree as boxes, each under its caller and as wide as its time. */
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/views/view.h"

#include <math.h>

enum { MAX_BOX_LINES = 6, MAX_FINER = 10 };

struct box {
    const struct tree_row *row;
    int level;
    double time_ns;
    double start, width; /* as shares of the screen */
    double small_ns;     /* in callees that are too small to have rows */
    double small_start;
};

struct boxes {
    struct box *items;
    size_t count;
    int levels;
    double shown_ns, hidden_ns; /* the whole width, and the waits that are left out of it */
};

/* A channel is as wide as its time in zones, so that idle threads leave room for busy ones. */
static double time_of(const struct tree_row *row)
{
    return fmax(row->figures.hier_ns - (row->depth == 0 ? row->figures.self_ns : 0), 0);
}

static int column_of(const struct app *app, double share)
{
    return scaled(share, app->layout.body.width - 2);
}

/* What is below a row. */
struct callees {
    double hier_ns;
    double hidden_ns; /* of wait zones, unless those are shown */
};

static double hidden_time(const struct app *app, const struct tree_row *row, struct callees callees)
{
    bool hides = !app->views.flame.shows_waits && (zone_of_path(app, row)->flags & ZONE_WAIT);
    return callees.hidden_ns + (hides ? row->figures.self_ns : 0);
}

static struct callees *sum_callees(struct app *app)
{
    const struct tree_row *rows = app->answer.tree.items;
    struct callees *sums = arena_array(&app->scratch, app->answer.tree.count, sizeof *sums);
    struct callees below[MAX_NODE_DEPTH + 2] = {0};
    for (size_t i = sums != NULL ? app->answer.tree.count : 0; i-- > 0;) {
        uint32_t level = rows[i].depth - rows[0].depth;
        if (level <= MAX_NODE_DEPTH) {
            sums[i] = below[level + 1];
            below[level + 1] = (struct callees){0};
            below[level].hier_ns += rows[i].figures.hier_ns;
            below[level].hidden_ns += hidden_time(app, &rows[i], sums[i]);
        }
    }
    return sums;
}

static int small_columns(const struct app *app, const struct box *box, double shown_ns)
{
    return column_of(app, box->small_start + share_of(box->small_ns, shown_ns)) -
           column_of(app, box->small_start);
}

/* Only the boxes that are at least one column wide. */
static struct boxes lay_out(struct app *app)
{
    const struct tree_row *rows = app->answer.tree.items;
    size_t count = app->answer.tree.count;
    struct boxes boxes = {.items = arena_array(&app->scratch, count, sizeof(struct box))};
    double next_start[MAX_NODE_DEPTH + 2] = {0};
    const struct callees *callees = sum_callees(app);
    count = boxes.items != NULL && callees != NULL ? count : 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].depth == rows[0].depth) {
            double hidden_ns = hidden_time(app, &rows[i], callees[i]);
            boxes.shown_ns += fmax(time_of(&rows[i]) - hidden_ns, 0);
            boxes.hidden_ns += hidden_ns;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct figures *figures = &rows[i].figures;
        uint32_t level = rows[i].depth - rows[0].depth;
        if (level > MAX_NODE_DEPTH) {
            continue;
        }
        double time_ns = fmax(time_of(&rows[i]) - hidden_time(app, &rows[i], callees[i]), 0);
        struct box box = {
            .row = &rows[i],
            .level = (int)level,
            .time_ns = time_ns,
            .start = next_start[level],
            .width = share_of(time_ns, boxes.shown_ns),
            .small_ns = fmax(figures->hier_ns - figures->self_ns - callees[i].hier_ns, 0),
            .small_start = next_start[level] +
                           share_of(callees[i].hier_ns - callees[i].hidden_ns, boxes.shown_ns)};
        next_start[level + 1] = box.start;
        next_start[level] += box.width;
        if (column_of(app, box.start + box.width) > column_of(app, box.start)) {
            boxes.items[boxes.count++] = box;
            boxes.levels =
                MAX(boxes.levels, box.level + 1 + (small_columns(app, &box, boxes.shown_ns) > 0));
        }
    }
    return boxes;
}

static const struct box *box_of(struct boxes boxes, uint64_t path)
{
    for (size_t i = 0; i < boxes.count; i++) {
        if (boxes.items[i].row->path == path) {
            return &boxes.items[i];
        }
    }
    return NULL;
}

static void select_box(struct app *app, const struct box *box)
{
    if (box != NULL) {
        app->views.flame.path = box->row->path;
        app->zone = box->row->depth > 0 ? zone_of_path(app, box->row)->key : app->zone;
    }
}

static void ask(const struct app *app, struct query *query)
{
    query->parts |= PART_TREE;
    query->tree = TREE_ALL;
    query->root_path = app->views.flame.root;
    query->min_share = ldexp(0.25, -app->views.flame.finer) / MAX(app->layout.body.width, 1);
}

static void adopt(struct app *app)
{
    struct flame_state *state = &app->views.flame;
    state->shows_waits |= app->follow_zone && app->answer.selected.zone.flags & ZONE_WAIT;
    struct boxes boxes = lay_out(app);
    state->finer = (int)fmin(log2(1 + share_of(boxes.hidden_ns, boxes.shown_ns)), MAX_FINER);
    if (boxes.count == 0) {
        app->views.flame.root = 0;
        return;
    }
    const struct box *box = box_of(boxes, app->views.flame.path);
    if (box != NULL && (!app->follow_zone || zone_of_path(app, box->row)->key == app->zone)) {
        return;
    }
    const struct box *widest = NULL;
    for (const struct box *other = boxes.items; other < boxes.items + boxes.count; other++) {
        if (zone_of_path(app, other->row)->key == app->zone &&
            (!widest || other->width > widest->width)) {
            widest = other;
        }
    }
    app->views.flame.path = (widest != NULL ? widest : boxes.items)->row->path;
}

/* Depth-first order has the boxes of a level from left to right, and a child after its parent. */
static const struct box *neighbour(struct boxes boxes, const struct box *box, enum gesture gesture)
{
    size_t at = (size_t)(box - boxes.items);
    switch (gesture) {
    case GESTURE_UP:
        return box_of(boxes, box->row->parent_path);
    case GESTURE_DOWN:
        return at + 1 < boxes.count && box[1].level > box->level ? box + 1 : NULL;
    case GESTURE_PAGE_UP:
    case GESTURE_FIRST:
        return boxes.items;
    case GESTURE_PAGE_DOWN:
    case GESTURE_LAST:
        while (at + 1 < boxes.count && boxes.items[at + 1].level > boxes.items[at].level) {
            at++;
        }
        return &boxes.items[at];
    case GESTURE_LEFT:
    case GESTURE_RIGHT:
        while ((at += gesture == GESTURE_LEFT ? (size_t)-1 : 1) < boxes.count) {
            if (boxes.items[at].level == box->level) {
                return &boxes.items[at];
            }
        }
        return NULL;
    default:
        return NULL;
    }
}

static bool act(struct app *app, enum gesture gesture)
{
    struct flame_state *state = &app->views.flame;
    struct boxes boxes = lay_out(app);
    const struct box *box = box_of(boxes, state->path);
    if (gesture == GESTURE_WAITS) {
        state->shows_waits = !state->shows_waits;
        adopt(app);
        return true;
    }
    if (gesture == GESTURE_BACK || box == NULL) {
        bool zoomed = state->root != 0;
        state->root = 0;
        return zoomed;
    }
    if (gesture == GESTURE_ENTER) {
        state->root = state->path;
    } else if (gesture == GESTURE_PARENT && state->root != 0) {
        state->root = boxes.items[0].row->parent_path;
    } else {
        select_box(app, neighbour(boxes, box, gesture == GESTURE_PARENT ? GESTURE_UP : gesture));
        app->zone_chosen = true;
    }
    return true;
}

static void click_box(struct app *app, uint64_t path)
{
    if (app->views.flame.path == path) {
        act(app, GESTURE_ENTER);
    }
    select_box(app, box_of(lay_out(app), path));
    app->zone_chosen = true;
}

static void describe(const struct app *app, struct pen pen, const struct tree_row *row)
{
    const struct figures *figures = &row->figures;
    if (app->views.flame.root != 0) {
        put_right(&pen, INK(COLOR_ACCENT), " zoomed: Esc ");
    }
    pen_split(&pen, 1);
    if (row->depth == 0) {
        put(&pen, STRONG, zone_of_path(app, row)->name);
        putf(&pen, PLAIN, "  %s in zones, %s outside", readout_duration(time_of(row)).text,
             readout_duration(figures->self_ns).text);
        return;
    }
    struct pen name = pen_split(
        &pen, MIN(text_width(zone_of_path(app, row)->name) + 2, MAX(pen_room(&pen) - 50, 24)));
    put_zone(&name, zone_of_path(app, row));
    pen.x = name.x;
    putf(&pen, PLAIN, "  hier %s, %s%%", readout_duration(figures->hier_ns).text,
         readout_percent(share_of(figures->hier_ns, app->answer.summary.scope_ns)).text);
    put_whole(&pen, PLAIN, "  self %s", readout_duration(figures->self_ns).text);
    put_whole(&pen, PLAIN, "  calls %s", readout_count(figures->calls).text);
    put_zone_source(&pen, QUIET, zone_of_path(app, row));
}

/* A tall box has its class and its method on a line each. Returns how many lines that takes. */
static int wrap_name(const struct zone_info *zone, int width, int lines, struct short_name *out)
{
    out[0] = short_name(zone->name, NAME_IN_CLASS);
    out[1] = short_name(zone->name, NAME_ALONE);
    size_t method = strlen(out[0].text) - strlen(out[1].text);
    if (lines > 2 && method > 0 && text_width(out[0].text) > width) {
        out[0].text[method] = '\0';
        return 2;
    }
    out[0] = zone_name_in(zone, width);
    return 1;
}

/* A box of several lines has its time, and in one frame its excess, under its name. */
static void draw_box(struct app *app, struct rect area, const struct box *box, int line, int lines)
{
    const struct tree_row *row = box->row;
    bool selected = row->path == app->views.flame.path;
    int x = column_of(app, box->start);
    area.x += 1 + x;
    area.width = column_of(app, box->start + box->width) - x;
    char figures[96];
    int size = snprintf(figures, sizeof figures, "%s", readout_duration(box->time_ns).text);
    double excess_ns = row->over_median.hier_ns;
    if (app->asked.scope == SCOPE_FRAME && row->depth > 0) {
        snprintf(figures + size, sizeof figures - (size_t)size, " (%s)",
                 readout_signed(readout_duration(excess_ns), excess_ns).text);
    }
    if (text_width(figures) >= area.width) {
        figures[size < area.width ? size : 0] = '\0';
    }
    struct short_name names[2];
    int name_lines = wrap_name(zone_of_path(app, row), area.width - 1, lines, names);
    for (int i = 0; i < lines; i++) {
        struct pen pen = app_pen(app, area, line + i);
        struct style style = zone_box_style(app, zone_of_path(app, row), selected);
        style.attributes |= hotspot_add(app, &pen, click_box, row->path) ? UNDERLINED : 0;
        put_box(pen, style, selected && i == 0,
                i < name_lines    ? names[i].text
                : i == name_lines ? figures
                                  : "");
        if (lines == 1) {
            pen_split(&pen, 1 + text_width(names[0].text));
            put_whole(&pen, style, " %s", figures);
        }
    }
}

/* A blank there would read as the caller's self time. */
static void draw_small_callees(struct app *app, struct rect area, const struct box *box,
                               double shown_ns, int line, int lines)
{
    static const struct zone_info unnamed = {.kind = ZONE_OUTSIDE, .name = ""};
    area.x += 1 + column_of(app, box->small_start);
    area.width = small_columns(app, box, shown_ns);
    struct readout time = readout_duration(box->small_ns);
    for (int i = 0; area.width > 0 && i < lines; i++) {
        const char *label = i == 0 ? "small callees" : i == 1 ? time.text : "";
        put_box(app_pen(app, area, line + i), zone_box_style(app, &unnamed, false), false,
                text_width(label) < area.width ? label : "");
    }
}

static void draw(struct app *app, struct rect area)
{
    struct boxes boxes = lay_out(app);
    struct pen heading = app_pen(app, rect_take_top(&area, 1), 0);
    const struct box *selected = box_of(boxes, app->views.flame.path);
    put_right(&heading, QUIET, boxes.hidden_ns > 0 ? " without waits: i " : "");
    if (boxes.count == 0) {
        put(&heading, QUIET,
            boxes.hidden_ns > 0 ? "   All zones waited." : "   No zone ran at this time.");
        return;
    }
    /* The lines that do not divide evenly go to the upper levels. */
    int lines = MIN(MAX(area.height / boxes.levels, 1), MAX_BOX_LINES);
    int taller = lines < MAX_BOX_LINES ? MAX(area.height - lines * boxes.levels, 0) : 0;
    int hidden = selected != NULL ? selected->level + 2 - area.height : 0;
    hidden = MAX(MIN(hidden, boxes.levels - area.height), 0);
    for (const struct box *box = boxes.items; box < boxes.items + boxes.count; box++) {
        int line = (box->level - hidden) * lines + MIN(box->level, taller);
        int height = lines + (box->level < taller);
        draw_box(app, area, box, line, height);
        draw_small_callees(app, area, box, boxes.shown_ns, line + height,
                           lines + (box->level + 1 < taller));
    }
    const struct box *hovered =
        app->mouse.on_click == click_box ? box_of(boxes, app->mouse.value) : NULL;
    if (hovered != NULL || selected != NULL) {
        describe(app, heading, (hovered != NULL ? hovered : selected)->row);
    }
}

const struct view flame_view = {"Flame", 500, ask, adopt, draw, act, NULL};
