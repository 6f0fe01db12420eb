/* Flame: the tree as boxes, each under its caller and as wide as its time. */
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/views/view.h"

#include <math.h>

struct box {
    const struct tree_row *row;
    int level;
    double start, width; /* as shares of the screen */
};

struct boxes {
    struct box *items;
    size_t count;
    int levels;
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

/* Only the boxes that are at least one column wide. */
static struct boxes lay_out(struct app *app)
{
    const struct tree_row *rows = app->answer.tree.items;
    size_t count = app->answer.tree.count;
    struct boxes boxes = {.items = arena_array(&app->scratch, count, sizeof(struct box))};
    double next_start[MAX_NODE_DEPTH + 2] = {0};
    double total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        total_ns += rows[i].depth == rows[0].depth ? time_of(&rows[i]) : 0;
    }
    for (size_t i = 0; i < count && boxes.items != NULL; i++) {
        uint32_t level = rows[i].depth - rows[0].depth;
        if (level > MAX_NODE_DEPTH) {
            continue;
        }
        struct box box = {&rows[i], (int)level, next_start[level],
                          share_of(time_of(&rows[i]), total_ns)};
        next_start[level + 1] = box.start;
        next_start[level] += box.width;
        if (column_of(app, box.start + box.width) > column_of(app, box.start)) {
            boxes.items[boxes.count++] = box;
            boxes.levels = MAX(boxes.levels, box.level + 1);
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
    query->min_share = 0.25 / MAX(app->layout.body.width, 1);
}

static void adopt(struct app *app)
{
    struct boxes boxes = lay_out(app);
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
    put_zone(&pen, zone_of_path(app, row));
    putf(&pen, PLAIN, "  hier %s, %s%%", readout_duration(figures->hier_ns).text,
         readout_percent(share_of(figures->hier_ns, app->answer.summary.scope_ns)).text);
    put_whole(&pen, PLAIN, "  self %s", readout_duration(figures->self_ns).text);
    put_whole(&pen, PLAIN, "  calls %s", readout_count(figures->calls).text);
    put_zone_source(&pen, QUIET, zone_of_path(app, row));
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
    int size = snprintf(figures, sizeof figures, "%s", readout_duration(time_of(row)).text);
    double excess_ns = row->over_median.hier_ns;
    if (app->asked.scope == SCOPE_FRAME && row->depth > 0) {
        snprintf(figures + size, sizeof figures - (size_t)size, " (%s)",
                 readout_signed(readout_duration(excess_ns), excess_ns).text);
    }
    char label[MAX_NAME_BYTES + sizeof figures];
    const char *name = zone_of_path(app, row)->name;
    bool in_one_line = lines == 1 && text_width(name) + text_width(figures) + 2 <= area.width;
    snprintf(label, sizeof label, "%s %s", name, figures);
    for (int i = 0; i < lines; i++) {
        struct pen pen = app_pen(app, area, line + i);
        struct style style = zone_box_style(app, zone_of_path(app, row), selected);
        style.attributes |= hotspot_add(app, &pen, click_box, row->path) ? UNDERLINED : 0;
        if (text_width(figures) >= area.width) {
            figures[size < area.width ? size : 0] = '\0';
        }
        put_box(pen, style, selected && i == 0, i > 0 ? figures : in_one_line ? label : name);
    }
}

static void draw(struct app *app, struct rect area)
{
    struct boxes boxes = lay_out(app);
    struct pen heading = app_pen(app, rect_take_top(&area, 1), 0);
    const struct box *selected = box_of(boxes, app->views.flame.path);
    if (boxes.count == 0) {
        put(&heading, QUIET, "   No zone ran at this time.");
        return;
    }
    int lines = boxes.levels * 2 <= area.height ? 2 : 1;
    int hidden = selected != NULL ? selected->level + 2 - area.height : 0;
    hidden = MAX(MIN(hidden, boxes.levels - area.height), 0);
    for (const struct box *box = boxes.items; box < boxes.items + boxes.count; box++) {
        draw_box(app, area, box, (box->level - hidden) * lines, lines);
    }
    const struct box *hovered =
        app->mouse.on_click == click_box ? box_of(boxes, app->mouse.value) : NULL;
    if (hovered != NULL || selected != NULL) {
        describe(app, heading, (hovered != NULL ? hovered : selected)->row);
    }
}

const struct view flame_view = {"Flame", 500, ask, adopt, draw, act, NULL};
