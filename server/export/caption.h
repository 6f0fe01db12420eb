/* The lines above and below a text report's table: what it shows, and how far to trust it. */
#ifndef SERVER_EXPORT_CAPTION_H
#define SERVER_EXPORT_CAPTION_H

#include "server/export/export.h"

/* "game 4182", or "game and 3 more processes". */
void caption_write_processes(const struct summary *summary, FILE *out);

/* One line: the processes, the channel, the time that the figures cover, and the clock. */
void caption_write_title(const struct query *query, const struct summary *summary, FILE *out);

/* A line for each gap, problem and unclean end, if there are any. */
void caption_write_warnings(const struct summary *summary, FILE *out);

/* "s" unless `count` is 1. */
const char *plural(uint64_t count);

/*
 * A line on the functions on demand that are off, or on those that came on late. Empty if there
 * are none. Names are not yet made printable.
 */
struct failure caption_functions(const struct summary *summary, bool are_off);
/* Both lines, each after `prefix`. The warnings have them. */
void caption_write_functions(const struct summary *summary, const char *prefix, FILE *out);
/* "2026-12-25 14:02:00.004 to 14:07:00.011 CET". */
void caption_write_stretch(const struct summary *summary, FILE *out);

/* Warns of what summary_missing has found, if anything. */
void caption_write_missing(const char *subject, const char *missing, FILE *out);

#endif
