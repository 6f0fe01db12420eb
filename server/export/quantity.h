/* Quantities as reports name and show them, all from the table of measures. */
#ifndef SERVER_EXPORT_QUANTITY_H
#define SERVER_EXPORT_QUANTITY_H

#include "protocol/answer.h"
#include "protocol/query.h"
#include "server/export/number.h"

/* Returned by value, like a struct number. */
struct quantity_label {
    char text[40];
};

static inline bool quantity_is_time(uint32_t quantity)
{
    return MEASURES[quantity_measure(quantity)].unit == IN_NS;
}

/* As options take it: "self", "hier", "cpu", "hier_cpu". */
struct quantity_label quantity_name(uint32_t quantity);

/* In words, and for a time followed by `time_unit`: "hier cpu (ms)". */
struct quantity_label quantity_title(uint32_t quantity, const char *time_unit);

/* To read: a time in ms to the microsecond. */
struct number quantity_rounded(uint32_t quantity, double value);

/* For programs: a time in ms to the nanosecond. */
struct number quantity_precise(uint32_t quantity, double value);

struct quantity_list {
    size_t count;
    uint32_t items[QUANTITY_COUNT];
};

/* Those that the query lists, each once; where it lists none, self, hier and calls. */
struct quantity_list quantities_listed(const struct query *query);

/*
 * What a table shows after its own columns: the quantities that the query lists, which then take
 * the place of its own figures; or else each further measure that was taken, and the sorted-by one.
 */
struct quantity_list quantities_added(const struct query *query, const struct summary *summary);

#endif
