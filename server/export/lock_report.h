/* Contended locks in the text and the JSON report. */
#ifndef SERVER_EXPORT_LOCK_REPORT_H
#define SERVER_EXPORT_LOCK_REPORT_H

#include "protocol/bounds.h"
#include "server/export/export.h"

/* "decode on loader", or "unknown". It may hold anything, and lasts to the end of the statement. */
struct party_text {
    char text[2 * MAX_NAME_BYTES + 8];
};

/* The first shortens a long C++ name, for people to read. */
struct party_text lock_party_text(const struct lock_party *party);
struct party_text lock_party_whole_text(const struct lock_party *party);

void lock_report_write_text(const struct answer *answer, FILE *out);

#endif
