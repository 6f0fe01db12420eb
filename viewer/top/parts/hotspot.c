#include "viewer/top/parts/hotspot.h"

bool hotspot_add(struct app *app, const struct pen *pen, click_handler *on_click, uint64_t value)
{
    struct mouse *mouse = &app->mouse;
    bool over = mouse->present && mouse->y == pen->y && mouse->x >= pen->x && mouse->x < pen->end;
    if (over) {
        mouse->on_click = on_click;
        mouse->value = value;
    }
    return over;
}

struct pen hotspot_row(struct app *app, struct pen pen, bool selected, click_handler *on_click,
                       uint64_t value)
{
    bool hovered = hotspot_add(app, &pen, on_click, value);
    if (selected) {
        pen_paint(&pen, style_selected(pen.theme));
    } else if (hovered) {
        pen_paint(&pen, (struct style){.attributes = UNDERLINED});
    }
    struct pen marker = pen;
    put(&marker, PLAIN, selected ? "▶" : "");
    return pen;
}
