/* The percentiles of zones' calls, as reports show them. */
#ifndef SERVER_EXPORT_PER_CALL_H
#define SERVER_EXPORT_PER_CALL_H

#include "server/export/export.h"
#include "server/export/number.h"

/* "-" where they are absent. */
struct number per_call_shown(const struct call_percentiles *percentiles, size_t which);

/* A table of the answer's zones that have them, after an empty line; or nothing. */
void per_call_write_table(const struct query *query, const struct answer *answer, FILE *out);

#endif
