#include "viewer/top/views/zone_label.h"

#include "viewer/top/screen/table.h"

static bool is_muted(const struct zone_info *zone)
{
    return zone->flags & ZONE_WAIT || zone->kind == ZONE_OUTSIDE || zone->kind == ZONE_OWN_COST;
}

uint32_t zone_colour(const struct zone_info *zone)
{
    if (zone->kind == ZONE_OVERFLOW) {
        return COLOUR_WARNING;
    }
    return is_muted(zone) ? COLOUR_QUIET : colour_legible(zone->color);
}

struct style zone_text_style(const struct zone_info *zone)
{
    return is_muted(zone) ? QUIET : zone->kind == ZONE_OVERFLOW ? INK(COLOUR_WARNING) : PLAIN;
}

void put_zone(struct pen *pen, const struct zone_info *zone)
{
    const char *dot = zone->flags & ZONE_WAIT ? "○ " : is_muted(zone) ? "  " : "● ";
    put(pen, INK(zone_colour(zone)), dot);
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
    if (theme->colours < 256 && is_muted(zone)) {
        return (struct style){COLOUR_QUIET, COLOUR_DEFAULT, UNDERLINED};
    }
    return style_filled(theme, is_muted(zone) ? 0x626262 : zone->color);
}

void put_box(struct pen pen, struct style style, bool selected, const char *label)
{
    pen_paint(&pen, style);
    /* The edge parts neighbours of one colour, and boxes that have no colour at all. */
    put(&pen, style, selected ? "▶" : "▏");
    put(&pen, style, pen_room(&pen) > 2 ? label : "");
}

const struct zone_info *zone_at(const struct zone_info *zones, size_t count, uint64_t index)
{
    static const struct zone_info unknown = {.name = "?", .file = ""};
    return index < count ? &zones[index] : &unknown;
}

const char *quantity_name(uint32_t quantity)
{
    return quantity == QUANTITY_SELF ? "self" : quantity == QUANTITY_HIER ? "hier" : "calls";
}

struct readout quantity_text(uint32_t quantity, double value)
{
    return quantity == QUANTITY_CALLS ? readout_count(value) : readout_duration(value);
}

struct readout quantity_cell(uint32_t quantity, double value)
{
    return quantity == QUANTITY_CALLS ? readout_count(value) : readout_ms(value);
}

void put_excess(const struct app *app, const struct table *table, struct pen line, int column,
                uint32_t quantity, const struct figures *over_median)
{
    double excess = diff_quantity(over_median, quantity);
    double excess_ns = quantity == QUANTITY_HIER ? over_median->hier_ns : over_median->self_ns;
    double share = share_of(excess_ns, app->answer.summary.scope_ns);
    struct style style = share > 0.15 ? BOLD_INK(COLOUR_BAD) : share > 0.03 ? PLAIN : QUIET;
    table_put(table, line, column, style,
              readout_signed(quantity_cell(quantity, excess), excess).text);
}

int excess_width(const struct app *app)
{
    return app->asked.scope == SCOPE_FRAME ? 10 : 0;
}
