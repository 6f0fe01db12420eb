/* Text for people: columns that line up, and names that are safe on a terminal. */
#ifndef SERVER_EXPORT_TABLE_H
#define SERVER_EXPORT_TABLE_H

#include "protocol/bounds.h"
#include "server/export/quantity.h"

#include <stdbool.h>
#include <stdio.h>

/* No byte of a name takes more than four once it is escaped. */
enum { MAX_PRINTABLE_BYTES = 4 * MAX_NAME_BYTES + 1 };
enum { MAX_OWN_COLUMNS = 10, MAX_TABLE_COLUMNS = MAX_OWN_COLUMNS + QUANTITY_COUNT };

struct table_column {
    const char *title; /* NULL ends the columns */
    bool is_text;      /* text goes to the left, numbers to the right */
};

/* A cell shows `text`, which may hold anything, or where that is NULL, `number`. */
struct table_cell {
    const char *text;
    struct number number;
    unsigned indent;
    bool is_function;              /* whose name may shrink */
    const struct figures *figures; /* in a row's first cell, for the columns of quantities */
    bool hides_self;               /* there too: those without callees are not this row's own */
};

struct table {
    struct table_column columns[MAX_OWN_COLUMNS + 1];
    uint32_t hidden;                 /* a bit for each of those that is left out */
    struct quantity_list quantities; /* columns after those, of each row's figures */
    size_t row_count;
    /* Fills the row's cells, which start empty, or returns false to leave the row out. */
    bool (*fill)(void *context, size_t row, struct table_cell *cells);
    void *context;
    unsigned indent; /* of every line */
};

/* The columns from `first` to `last`, as bits. */
#define TABLE_COLUMNS(first, last) ((2U << (last)) - (1U << (first)))

/* Adds the columns of quantities_added. Where the query lists them, they replace `own_figures`. */
void table_add_quantities(struct table *table, const struct query *query,
                          const struct summary *summary, uint32_t own_figures);

void table_name_zone(struct table_cell *cell, const struct zone_info *zone);

/* Calls `fill` twice for each row. A very long C++ name shrinks; other text pushes its row aside.
 */
void table_write(const struct table *table, FILE *out);

/* Writes a name or a message with its control characters escaped. */
void write_printable(const char *text, FILE *out);
/* In a sentence, as a table would show it. */
void write_zone_name(const struct zone_info *zone, FILE *out);

/* In milliseconds, with a > before one that is only a lower bound. */
struct number table_hier_ms(const struct zone_info *zone, const struct figures *figures);

#endif
