#include "viewer/top/tabs.h"

#include "viewer/top/parts/hotspot.h"
#include "viewer/top/views/views.h"

static void click_tab(struct app *app, uint64_t view)
{
    app_show_view(app, (enum view_id)view);
}

static const char *name_of(int view, bool brief)
{
    return !brief                    ? views[view]->name
           : view == VIEW_CALL_GRAPH ? "Calls"
           : view == VIEW_PROCESSES  ? "Procs"
                                     : views[view]->name;
}

static int width_of_all(bool brief)
{
    int width = 1;
    for (int view = 0; view < VIEW_COUNT; view++) {
        width += text_width(name_of(view, brief)) + 3;
    }
    return width;
}

void tabs_draw(struct app *app, struct pen pen)
{
    bool roomy = pen_room(&pen) >= width_of_all(false) + VIEW_COUNT;
    bool named = pen_room(&pen) >= width_of_all(true);
    bool brief = named && pen_room(&pen) < width_of_all(false);
    for (int view = 0; view < VIEW_COUNT; view++) {
        bool current = view == (int)app->view;
        const char *name = current && (app->views.slowest.shown || app->views.locks.shown ||
                                       app->views.zones.shows_heap)
                               ? view_of(app)->name
                           : named || current ? name_of(view, brief)
                                              : "";
        pen_split(&pen, !roomy);
        struct pen tab = pen_split(&pen, text_width(name) + 2 + 2 * roomy);
        bool hovered = hotspot_add(app, &tab, click_tab, (uint64_t)view);
        if (current && app->page.id == PAGE_NONE) {
            pen_paint(&tab, style_selected(tab.theme));
        }
        putf(&tab, BOLD_INK(COLOR_ACCENT), "%s%d ", roomy ? " " : "", view + 1);
        put(&tab, (struct style){.attributes = hovered ? UNDERLINED : 0}, name);
    }
}
