#include "viewer/top/tabs.h"

#include "viewer/top/parts/hotspot.h"
#include "viewer/top/views/views.h"

static void click_tab(struct app *app, uint64_t view)
{
    app_show_view(app, (enum view_id)view);
}

void tabs_draw(struct app *app, struct pen pen)
{
    int full_width = 1;
    for (int view = 0; view < VIEW_COUNT; view++) {
        full_width += text_width(views[view]->name) + 3;
    }
    bool roomy = pen_room(&pen) >= full_width + VIEW_COUNT;
    bool named = pen_room(&pen) >= full_width;
    for (int view = 0; view < VIEW_COUNT; view++) {
        bool current = view == (int)app->view;
        const char *name = named || current ? views[view]->name : "";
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
