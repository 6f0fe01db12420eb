/* Which functions the user wants left out: IPROF_MIN_SIZE, IPROF_MODULES and IPROF_EXCLUDE. */
#ifndef CLIENT_AUTO_FILTERS_H
#define CLIENT_AUTO_FILTERS_H

#include "client/record/hooks.h"

struct filters {
    uint64_t min_size;
    struct buffer modules, excluded; /* globs, each of which ends in a NUL */
};

/* Adds the globs of a list with commas, each with a NUL. False when memory runs out. */
bool globs_add(struct buffer *globs, const char *list);
bool glob_matches(const char *glob, const char *text);

/* `filters` is zeroed. A bad value is logged and ignored. It calls no malloc. */
void filters_read(struct filters *filters, const struct hook_services *services);

bool filters_keep_module(const struct filters *filters, const char *path);
/* A `size` of 0 is unknown. */
bool filters_keep_function(const struct filters *filters, const struct zone_definition *zone,
                           uint64_t size);

#endif
