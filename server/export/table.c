#include "server/export/table.h"

#include "protocol/short_name.h"
#include "protocol/text.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { COLUMN_GAP = 2, WIDEST_COLUMN = 80 };

struct layout {
    struct table_column columns[MAX_TABLE_COLUMNS];
    size_t column_count;
    size_t indent;
    size_t widths[MAX_TABLE_COLUMNS];
    locale_t unicode; /* reports are UTF-8, whatever the host's locale; loaded at first need */
};

static size_t character_width(uint32_t code_point, locale_t *unicode)
{
    if (code_point >= 0x80 && !*unicode) {
        *unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    }
    if (code_point < 0x80 || !*unicode) {
        return 1;
    }
    locale_t previous = uselocale(*unicode);
    int width = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

static size_t text_width(const char *text, locale_t *unicode)
{
    size_t width = 0;
    for (size_t left = strlen(text); left > 0;) {
        uint32_t code_point = 0;
        size_t length = text_decode(text, left, &code_point);
        length = length > 0 ? length : 1;
        width += character_width(code_point, unicode);
        text += length;
        left -= length;
    }
    return width;
}

static const char *shown_text(const struct table_cell *cell, char storage[MAX_PRINTABLE_BYTES])
{
    if (!cell->text) {
        return cell->number.text;
    }
    size_t room = cell->indent < WIDEST_COLUMN ? WIDEST_COLUMN - cell->indent : 0;
    if (cell->is_function) {
        return text_printable(storage, MAX_PRINTABLE_BYTES,
                              short_name_in_list(cell->text, room).text);
    }
    return text_printable(storage, MAX_PRINTABLE_BYTES, cell->text);
}

static void measure_row(struct layout *layout, const struct table_cell *cells)
{
    char storage[MAX_PRINTABLE_BYTES];
    for (size_t i = 0; i < layout->column_count; i++) {
        size_t width =
            cells[i].indent + text_width(shown_text(&cells[i], storage), &layout->unicode);
        if (width > layout->widths[i] && width <= WIDEST_COLUMN) {
            layout->widths[i] = width;
        }
    }
}

static void write_row(struct layout *layout, const struct table_cell *cells, FILE *out)
{
    char storage[MAX_PRINTABLE_BYTES];
    size_t spaces =
        layout->indent; /* written only before more text, so that no line ends in them */
    for (size_t i = 0; i < layout->column_count; i++) {
        const char *text = shown_text(&cells[i], storage);
        size_t width = cells[i].indent + text_width(text, &layout->unicode);
        size_t padding = width < layout->widths[i] ? layout->widths[i] - width : 0;
        bool is_text = layout->columns[i].is_text;
        spaces += cells[i].indent + (is_text ? 0 : padding);
        if (*text != '\0') {
            fprintf(out, "%*s%s", (int)spaces, "", text);
            spaces = 0;
        }
        spaces += COLUMN_GAP + (is_text ? padding : 0);
    }
    fputc('\n', out);
}

static bool fill_row(const struct table *table, size_t row, struct table_cell *cells)
{
    struct table_cell own[MAX_OWN_COLUMNS] = {0};
    if (!table->fill(table->context, row, own)) {
        return false;
    }
    for (size_t i = 0; table->columns[i].title; i++) {
        if (!(table->hidden >> i & 1)) {
            *cells++ = own[i];
        }
    }
    for (size_t i = 0; i < table->quantities.count; i++) {
        uint32_t quantity = table->quantities.items[i];
        bool shows = figures_have(own->figures, quantity) &&
                     !(own->hides_self && quantity_is_self(quantity));
        cells[i] =
            (struct table_cell){.text = shows ? NULL : "-",
                                .number = quantity_rounded(quantity, own->figures->of[quantity])};
    }
    return true;
}

void table_add_quantities(struct table *table, const struct query *query,
                          const struct summary *summary, uint32_t own_figures)
{
    table->quantities = quantities_added(query, summary);
    table->hidden |= query->quantities.count > 0 ? own_figures : 0;
}

void table_write(const struct table *table, FILE *out)
{
    struct layout layout = {.indent = table->indent};
    for (size_t i = 0; table->columns[i].title; i++) {
        if (!(table->hidden >> i & 1)) {
            layout.columns[layout.column_count++] = table->columns[i];
        }
    }
    struct quantity_label labels[QUANTITY_COUNT];
    for (size_t i = 0; i < table->quantities.count; i++) {
        labels[i] = quantity_title(table->quantities.items[i], " ms");
        layout.columns[layout.column_count++].title = labels[i].text;
    }
    struct table_cell titles[MAX_TABLE_COLUMNS] = {0};
    for (size_t i = 0; i < layout.column_count; i++) {
        titles[i].text = layout.columns[i].title;
    }

    struct table_cell cells[MAX_TABLE_COLUMNS];
    measure_row(&layout, titles);
    for (size_t row = 0; row < table->row_count; row++) {
        if (fill_row(table, row, cells)) {
            measure_row(&layout, cells);
        }
    }
    write_row(&layout, titles, out);
    for (size_t row = 0; row < table->row_count && !ferror(out); row++) {
        if (fill_row(table, row, cells)) {
            write_row(&layout, cells, out);
        }
    }
    if (layout.unicode) {
        freelocale(layout.unicode);
    }
}

void write_printable(const char *text, FILE *out)
{
    char printable[MAX_PRINTABLE_BYTES];
    fputs(text_printable(printable, sizeof printable, text), out);
}

void write_zone_name(const struct zone_info *zone, FILE *out)
{
    size_t room = zone->kind == ZONE_FUNCTION ? WIDEST_COLUMN : MAX_NAME_BYTES;
    write_printable(short_name_in_list(zone->name, room).text, out);
}

struct number table_hier_ms(const struct zone_info *zone, const struct figures *figures)
{
    struct number marked;
    snprintf(marked.text, sizeof marked.text, "%s%.46s",
             zone->flags & ZONE_HIER_IS_LOWER_BOUND ? ">" : "",
             number_fixed(figures->hier_ns / 1e6, 3).text);
    return marked;
}

void table_name_zone(struct table_cell *cell, const struct zone_info *zone)
{
    cell->text = zone->name;
    cell->is_function = zone->kind == ZONE_FUNCTION;
}
