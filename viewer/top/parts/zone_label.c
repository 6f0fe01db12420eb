#include "viewer/top/parts/zone_label.h"

#include "protocol/text.h"

#include <limits.h>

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

/* The instances of a template would read alike, so their arguments go last: after the class. */
static struct short_name instance_or(const struct zone_info *zone, struct short_name plain,
                                     int width)
{
    enum { LEAST_OF_METHOD = 6 };
    if (!short_name_is_instance(zone->name)) {
        return plain;
    }
    struct short_name instance = short_name_of_instance(zone->name), folded;
    size_t in_class = strlen(short_name(zone->name, NAME_IN_CLASS).text);
    const char *method = instance.text + in_class - strlen(short_name(zone->name, NAME_ALONE).text);
    if (text_width(instance.text) <= width) {
        return instance;
    }
    if (short_name_fold(method, (size_t)MAX(width, 0), &folded) &&
        strchr(folded.text, '<') != strstr(folded.text, "<...>")) {
        return folded;
    }
    const char *arguments = instance.text + in_class;
    int spare = width - text_width(arguments) - text_width("…");
    if (spare < LEAST_OF_METHOD || spare >= arguments - method) {
        return text_width(short_name(zone->name, NAME_IN_CLASS).text) <= width ? instance : plain;
    }
    snprintf(folded.text, sizeof folded.text, "%.*s…%.*s",
             (int)text_cut_length(method, (size_t)MIN(spare, MAX_NAME_BYTES / 4)), method,
             MAX_NAME_BYTES / 2, arguments);
    return folded;
}

struct short_name zone_name_in(const struct zone_info *zone, int width)
{
    enum { LEAST_OF_CLASS = 4 };
    struct short_name name;
    for (enum name_form form = NAME_WHOLE; form <= NAME_IN_CLASS; form++) {
        name = short_name(zone->name, form);
        if (text_width(name.text) <= width) {
            return form == NAME_WHOLE ? name : instance_or(zone, name, width);
        }
    }
    /* The method says more than the class, so the class is cut first. Both are ASCII. */
    struct short_name alone = short_name(zone->name, NAME_ALONE);
    int spare = width - text_width(alone.text) - text_width("…::");
    if (spare < LEAST_OF_CLASS) {
        return instance_or(zone, alone, width);
    }
    snprintf(name.text + spare, sizeof name.text - (size_t)spare, "…::%.*s", MAX_NAME_BYTES / 2,
             alone.text);
    return instance_or(zone, name, width);
}

int zone_name_width(const struct zone_info *zone)
{
    enum { AMPLE = 44, WITH_ARGUMENTS = 60 };
    return MIN(text_width(zone_name_in(zone, AMPLE).text),
               strstr(zone->name, " = ") ? WITH_ARGUMENTS : INT_MAX);
}

void put_zone(struct pen *pen, const struct zone_info *zone)
{
    const char *dot = zone->flags & ZONE_WAIT   ? "○ "
                      : zone->flags & ZONE_TASK ? "◆ "
                      : is_muted(zone)          ? "  "
                      : zone_is_partial(zone)   ? "◐ "
                                                : "● ";
    put(pen, INK(zone_color(zone)), dot);
    put(pen, zone_text_style(zone), zone_name_in(zone, pen_room(pen)).text);
}

void put_zone_source(struct pen *pen, struct style style, const struct zone_info *zone)
{
    const char *slash = strrchr(zone->file, '/');
    const char *colon = zone->line ? ":" : ""; /* the precision leaves out a line of 0 */
    if (*zone->file != '\0' &&
        !put_whole(pen, style, " %s%s%.0u ", zone->file, colon, zone->line)) {
        putf(pen, style, " %s%s%.0u ", slash != NULL ? slash + 1 : zone->file, colon, zone->line);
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

void put_share(const struct table *table, struct pen line, int column, const struct zone_info *zone,
               struct style style, double share)
{
    struct pen bar = table_cell(table, line, column + 1);
    if (is_muted(zone) && share > 1.005) {
        struct pen both = table_cell(table, line, column);
        both.end = bar.end;
        put_whole(&both, QUIET, "%.*f threads", share < 9.95, share);
        return;
    }
    table_put(table, line, column, style, readout_percent(share).text);
    put_bar(&bar, INK(zone_color(zone)), share);
}

const struct zone_info *zone_of_path(const struct app *app, const struct tree_row *row)
{
    return &app->answer.tree_zones.items[row->zone];
}

void put_hier_ms(const struct table *table, struct pen line, int column,
                 const struct zone_info *zone, struct style style, double hier_ns)
{
    char text[sizeof(struct readout) + 1];
    snprintf(text, sizeof text, "%s%s", zone->flags & ZONE_HIER_IS_LOWER_BOUND ? ">" : "",
             readout_ms(hier_ns).text);
    table_put(table, line, column, style, text);
}
