#include "viewer/top/parts/zone_label.h"

static bool is_muted(const struct zone_info *zone)
{
    return zone->flags & ZONE_WAIT || zone->kind == ZONE_OUTSIDE || zone->kind == ZONE_OWN_COST;
}

uint32_t zone_color(const struct zone_info *zone)
{
    if (zone->kind == ZONE_OVERFLOW) {
        return COLOR_WARNING;
    }
    return is_muted(zone) ? COLOR_QUIET : color_legible(zone->color);
}

struct style zone_text_style(const struct zone_info *zone)
{
    return is_muted(zone) ? QUIET : zone->kind == ZONE_OVERFLOW ? INK(COLOR_WARNING) : PLAIN;
}

void put_zone(struct pen *pen, const struct zone_info *zone)
{
    const char *dot = zone->flags & ZONE_WAIT ? "○ " : is_muted(zone) ? "  " : "● ";
    put(pen, INK(zone_color(zone)), dot);
    put(pen, zone_text_style(zone), zone->name);
}

void put_zone_source(struct pen *pen, struct style style, const struct zone_info *zone)
{
    const char *slash = strrchr(zone->file, '/');
    if (*zone->file != '\0' && !put_whole(pen, style, " %s:%u ", zone->file, zone->line)) {
        putf(pen, style, " %s:%u ", slash != NULL ? slash + 1 : zone->file, zone->line);
    }
}

struct style zone_box_style(const struct app *app, const struct zone_info *zone, bool selected)
{
    const struct theme *theme = &app->terminal.theme;
    if (selected) {
        return (struct style){.attributes = REVERSED | BOLD};
    }
    bool muted = is_muted(zone) || !app_filter_passes(app, zone);
    if (theme->colors < 256 && muted) {
        return (struct style){COLOR_QUIET, COLOR_DEFAULT, UNDERLINED};
    }
    return style_filled(theme, muted ? 0x626262 : zone->color);
}

void put_box(struct pen pen, struct style style, bool selected, const char *label)
{
    pen_paint(&pen, style);
    /* The edge parts neighbours of one colour, and boxes that have no colour at all. */
    put(&pen, style, selected ? "▶" : "▏");
    put(&pen, style, pen_room(&pen) > 2 ? label : "");
}

const struct zone_info *zone_of_path(const struct app *app, const struct tree_row *row)
{
    return &app->answer.tree_zones.items[row->zone];
}
