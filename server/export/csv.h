/* Writes RFC 4180 records whose text a spreadsheet takes as text. */
#ifndef SERVER_EXPORT_CSV_H
#define SERVER_EXPORT_CSV_H

#include "protocol/measure.h"

#include <stdio.h>

#define CSV_END "\r\n"

struct csv {
    FILE *out;
    bool on_terminal; /* control characters are then escaped; a file gets names as they are */
};

struct csv csv_open(FILE *out);

/* One field, with no comma around it. */
void csv_write_text(const struct csv *csv, const char *text);

/* A comma and the field, which is empty where the quantity was not measured. */
void csv_write_quantity(const struct csv *csv, const struct figures *figures, uint32_t quantity);

#endif
