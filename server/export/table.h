/* Text for people: columns that line up, and names that are safe on a terminal. */
#ifndef SERVER_EXPORT_TABLE_H
#define SERVER_EXPORT_TABLE_H

#include "protocol/bounds.h"
#include "server/export/number.h"

#include <stdbool.h>
#include <stdio.h>

/* No byte of a name takes more than four once it is escaped. */
enum { MAX_PRINTABLE_BYTES = 4 * MAX_NAME_BYTES + 1, MAX_TABLE_COLUMNS = 10 };

struct table_column {
    const char *title; /* NULL ends the columns */
    bool is_text;      /* text goes to the left, numbers to the right */
};

/* A cell shows `text`, which may hold anything, or where that is NULL, `number`. */
struct table_cell {
    const char *text;
    struct number number;
    unsigned indent;
};

struct table {
    struct table_column columns[MAX_TABLE_COLUMNS + 1];
    size_t row_count;
    /* Fills the row's cells, which start empty, or returns false to leave the row out. */
    bool (*fill)(void *context, size_t row, struct table_cell *cells);
    void *context;
};

/* Calls `fill` twice for each row. A very long cell is not cut: it pushes its own row aside. */
void table_write(const struct table *table, FILE *out);

/* Writes a name or a message with its control characters escaped. */
void write_printable(const char *text, FILE *out);

#endif
