/* Lays out a name and columns of figures. A narrow screen loses columns before it cuts names. */
#ifndef VIEWER_TOP_SCREEN_TABLE_H
#define VIEWER_TOP_SCREEN_TABLE_H

#include "viewer/top/screen/pen.h"

enum { MAX_TABLE_COLUMNS = 64 };

struct table_column {
    const char *title;
    int width;    /* with the space before it; 0 for a column that is left out */
    int optional; /* the highest goes first, from the right, and 0 never */
    int growth;   /* how much of the spare width it can use */
    bool sorted;
};

/* The first column is the name, and its width is what the longest name needs. */
struct table {
    struct table_column columns[MAX_TABLE_COLUMNS];
};

void table_fit(struct table *table, int width);
void table_put_header(const struct table *table, struct pen pen);

/* The part of a row's line that belongs to a column. */
struct pen table_cell(const struct table *table, struct pen line, int column);

/* Writes a figure at the right end of its cell. */
void table_put(const struct table *table, struct pen line, int column, struct style style,
               const char *text);

#endif
