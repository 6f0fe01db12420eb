#include "viewer/top/draw.h"

#include "viewer/top/footer.h"
#include "viewer/top/pages.h"
#include "viewer/top/parts/caption.h"
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/header.h"
#include "viewer/top/parts/layout.h"
#include "viewer/top/parts/panes.h"
#include "viewer/top/parts/waiting.h"
#include "viewer/top/tabs.h"
#include "viewer/top/views/views.h"

enum { MIN_WIDTH = 60, MIN_HEIGHT = 18 };

static void draw_too_small(const struct app *app)
{
    struct rect screen = layout_screen(app);
    struct pen pen = app_pen(app, screen, 0);
    put(&pen, STRONG, "Terminal too small");
    pen = app_pen(app, screen, 1);
    putf(&pen, PLAIN, "%dx%d, needs %dx%d", screen.width, screen.height, MIN_WIDTH, MIN_HEIGHT);
}

static void draw_middle(struct app *app)
{
    const struct layout *layout = &app->layout;
    if (app->page.id != PAGE_NONE) {
        page_draw(app, layout->body);
        return;
    }
    bool has_view = app->answered_view == view_of(app);
    if (app_has_figures(app) || (app->view == VIEW_PROCESSES && app->answer.sessions.count > 0)) {
        if (layout_has_graph(app)) {
            graph_draw(app);
            caption_draw(app, app_pen(app, layout->caption, 0));
            caption_draw_verdict(app, layout->verdict);
        }
        if (has_view) {
            view_of(app)->draw(app, layout->body);
        } else if (!fetcher_is_catching_up(&app->fetcher)) {
            struct pen pen = app_pen(app, layout->body, 1);
            put(&pen, QUIET, "   This view waits for the collector.");
        }
        stall_pane_draw(app, layout->stall);
    } else {
        struct rect area = layout->body;
        area.y = layout->tabs.y + 1;
        area.height += layout->body.y - area.y;
        waiting_draw(app, area);
    }
    output_pane_draw(app, layout->output);
}

void draw_screen(struct app *app)
{
    app->stale_screen = false;
    app->mouse.on_click = NULL;
    layout_update(app);
    graph_ease(app);
    terminal_begin_drawing();
    if (app->terminal.width < MIN_WIDTH || app->terminal.height < MIN_HEIGHT) {
        draw_too_small(app);
    } else {
        header_draw(app, app_pen(app, app->layout.header, 0));
        tabs_draw(app, app_pen(app, app->layout.tabs, 0));
        draw_middle(app);
        status_draw(app, app_pen(app, app->layout.status, 0));
        key_bar_draw(app, app_pen(app, app->layout.keys, 0));
    }
    terminal_end_drawing();
}

void draw_progress(struct app *app, uint64_t done_bytes, uint64_t total_bytes)
{
    struct rect area = layout_screen(app);
    area = (struct rect){2, area.height / 2 - 2, MIN(area.width - 4, 60), 4};
    double share = share_of((double)done_bytes, (double)total_bytes);
    terminal_begin_drawing();
    struct pen pen = app_pen(app, area, 0);
    putf(&pen, STRONG, "Loading: %d%% of %sB", scaled(share, 100),
         readout_short((double)total_bytes).text);
    pen = app_pen(app, area, 1);
    put_bar(&pen, INK(COLOR_ACCENT), share);
    put_rule(&pen);
    pen = app_pen(app, area, 3);
    put(&pen, QUIET, "q quit");
    terminal_end_drawing();
}
