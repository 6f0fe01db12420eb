#include "viewer/top/parts/layout.h"

#include "viewer/top/parts/panes.h"

enum { MAX_AXIS_COLUMNS = 1000 };

struct rect layout_screen(const struct app *app)
{
    return (struct rect){0, 0, app->terminal.width, app->terminal.height};
}

bool layout_has_graph(const struct app *app)
{
    return app->page.id == PAGE_NONE && app->view != VIEW_PROCESSES;
}

static int count_lines(const char *rest, int width)
{
    int lines = 1;
    for (size_t length; (length = text_words_within(rest, width)) > 0 && rest[length] != '\0';
         lines++) {
        rest += length + 1;
    }
    return lines;
}

/* Most sentences get the same, so that rows stay put from frame to frame. */
static int verdict_height(const struct app *app, struct rect rest, int spare_lines)
{
    const char *sentence = app->answer.summary.verdict.sentence;
    if (app->asked.scope != SCOPE_FRAME) {
        return spare_lines;
    }
    int needed = count_lines(sentence ? sentence : "", rest.width);
    return MIN(MAX(needed, (rest.width >= 150 ? 1 : 2) + spare_lines), rest.height / 4);
}

void layout_update(struct app *app)
{
    struct rect rest = layout_screen(app);
    int height = rest.height;
    struct layout layout = {.gutter = MIN(MAX(rest.width / (rest.width >= 132 ? 4 : 5), 20), 44)};
    layout.columns = MIN(MAX(rest.width - layout.gutter - 1, 8), MAX_AXIS_COLUMNS);
    layout.header = rect_take_top(&rest, 1);
    layout.tabs = rect_take_top(&rest, 1);
    layout.keys = rect_take_bottom(&rest, 1);
    layout.status = rect_take_bottom(&rest, 1);
    if (layout_has_graph(app)) {
        layout.graph = rect_take_top(&rest, MIN(MAX(height / 8, 3), 10));
        layout.zone_graph = rect_take_top(&rest, height >= 40 ? 2 : 1);
        layout.axis = rect_take_top(&rest, 1);
        int verdict = verdict_height(app, rest, height >= 40);
        layout.caption = rect_take_top(&rest, 1);
        layout.verdict = rect_take_top(&rest, verdict);
    }
    if (app->page.id == PAGE_NONE) {
        layout.stall = rect_take_bottom(&rest, MIN(stall_pane_height(app), rest.height / 2));
        layout.output = rect_take_bottom(&rest, MIN(output_pane_height(app), rest.height / 4));
    }
    layout.body = rest;
    app->layout = layout;
}
