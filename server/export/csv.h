/* Writes RFC 4180 records whose text a spreadsheet takes as text. */
#ifndef SERVER_EXPORT_CSV_H
#define SERVER_EXPORT_CSV_H

#include <stdbool.h>
#include <stdio.h>

#define CSV_END "\r\n"

struct csv {
    FILE *out;
    bool on_terminal; /* control characters are then escaped; a file gets names as they are */
};

struct csv csv_open(FILE *out);

/* One field, with no comma around it. */
void csv_write_text(const struct csv *csv, const char *text);

#endif
