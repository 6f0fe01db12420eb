/* Measures as people type them, in --sort, --columns and --budget. */
#ifndef VIEWER_COMMON_MEASURE_NAMES_H
#define VIEWER_COMMON_MEASURE_NAMES_H

#include "server/export/quantity.h"

#include <stddef.h>

/*
 * Reads "self", "hier", "cpu", "self_cpu", "hier_cpu" or a key of the JSON report, "cpu_ms". With
 * `with_callees`, a further measure's bare name stands for its hier form where it has one.
 */
bool quantity_parse(const char *text, size_t size, bool with_callees, uint32_t *quantity);

struct measure_names {
    char text[MEASURE_COUNT * 16];
};

/* For a message: "self, hier, calls, ... or faults". */
struct measure_names measure_names(void);

/* "call_p99", or "call_p99.9". Gives CALL_PERCENTILES for any other word. */
size_t call_percentile_parse(const char *typed, size_t size);

#endif
