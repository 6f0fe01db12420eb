#include "viewer/top/screen/table.h"

#include <sys/param.h>

enum { NAME_STEP = 4, MIN_NAME_WIDTH = 20 };

static int total_width(const struct table *table)
{
    int total = 0;
    for (int i = 0; i < MAX_TABLE_COLUMNS; i++) {
        total += table->columns[i].width;
    }
    return total;
}

static bool drop_column(struct table *table)
{
    struct table_column *least = &table->columns[0];
    for (int i = 1; i < MAX_TABLE_COLUMNS; i++) {
        struct table_column *column = &table->columns[i];
        if (column->width > 0 && column->optional >= least->optional) {
            least = column;
        }
    }
    if (least->optional == 0) {
        return false;
    }
    least->width = 0;
    return true;
}

void table_fit(struct table *table, int width)
{
    struct table_column *name = &table->columns[0];
    width--; /* the right margin */
    /* In steps, so that the columns hold still while rows come and go. */
    name->width = MAX(roundup(name->width, NAME_STEP), MIN_NAME_WIDTH);
    name->width = MIN(name->width, width * 2 / 3);
    while (total_width(table) > width && drop_column(table)) {
    }
    int spare = width - total_width(table);
    if (spare < 0) {
        name->width = MAX(name->width + spare, 1);
    }
    for (int i = 0; i < MAX_TABLE_COLUMNS && spare > 0; i++) {
        struct table_column *column = &table->columns[i];
        int extra = column->width > 0 ? MIN(column->growth, (spare + 1) / 2) : 0;
        column->width += extra;
        spare -= extra;
    }
    for (int i = MAX_TABLE_COLUMNS - 1; i >= 0 && spare > 0; i--) {
        struct table_column *column = &table->columns[i];
        int extra = column->width > 0 && column->growth >= width ? spare : 0;
        column->width += extra;
        spare -= extra;
    }
}

struct pen table_cell(const struct table *table, struct pen line, int column)
{
    for (int i = 0; i < column; i++) {
        pen_split(&line, table->columns[i].width);
    }
    struct pen cell = pen_split(&line, table->columns[column].width);
    pen_split(&cell, column > 0);
    return cell;
}

void table_put(const struct table *table, struct pen line, int column, struct style style,
               const char *text)
{
    struct pen cell = table_cell(table, line, column);
    put_right(&cell, style, text);
}

void table_put_header(const struct table *table, struct pen pen)
{
    for (int i = 0; i < MAX_TABLE_COLUMNS; i++) {
        const struct table_column *column = &table->columns[i];
        struct style style = column->sorted ? BOLD_INK(COLOR_ACCENT) : STRONG;
        struct pen cell = table_cell(table, pen, i);
        if (i == 0 || column->growth > 0) {
            put(&cell, style, column->title);
        } else {
            put_right(&cell, style, column->title);
            put_right(&cell, style, column->sorted ? "▼" : "");
        }
    }
}
