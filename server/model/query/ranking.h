/* The one order of rows: largest first, then by name. qsort would allocate on every query. */
#ifndef SERVER_MODEL_QUERY_RANKING_H
#define SERVER_MODEL_QUERY_RANKING_H

#include <stddef.h>
#include <stdint.h>

struct ranked {
    double value;
    const char *name; /* NULL where ties keep their order */
    uint32_t item;
    uint32_t rough_key; /* the sort's own */
};

static inline struct ranked ranking_item(double value, const char *name, uint32_t item)
{
    return (struct ranked){value, name, item, 0};
}

/* A stable sort. `spare` has room for `count` items too. */
void ranking_sort(struct ranked *items, struct ranked *spare, size_t count);

#endif
