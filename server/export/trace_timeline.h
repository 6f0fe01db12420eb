/* One timeline as Chrome trace events. */
#ifndef SERVER_EXPORT_TRACE_TIMELINE_H
#define SERVER_EXPORT_TRACE_TIMELINE_H

#include "server/export/trace_tracks.h"

/* False out of memory. */
bool trace_write_timeline(struct trace *trace, const struct answer *answer,
                          const struct timeline_row *timeline);

/* The reading's offset counts from `start_ns`. */
void trace_write_reading(struct json *json, uint32_t pid, uint64_t start_ns,
                         const struct reading_row *reading);

#endif
