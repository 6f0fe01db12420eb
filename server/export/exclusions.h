/* Picks the tiny, hot functions that an automatically instrumented program should leave out. */
#ifndef SERVER_EXPORT_EXCLUSIONS_H
#define SERVER_EXPORT_EXCLUSIONS_H

#include "server/export/export.h"

enum { MAX_EXCLUSIONS = 8 };

struct exclusions {
    const struct zone_row *rows[MAX_EXCLUSIONS]; /* the most called first */
    size_t count;
};

struct exclusions exclusions_pick(const struct answer *answer);

/* Writes the advice, with a setting of IPROF_EXCLUDE that is safe to paste into a shell. */
void exclusions_write(const struct answer *answer, FILE *out);

#endif
