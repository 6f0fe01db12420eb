/* OpenGL's timestamp queries, through the functions that the program's loader gives. */
#ifndef CLIENT_GL_DRIVER_H
#define CLIENT_GL_DRIVER_H

#include "protocol/failure.h"

#include <iprof/gl.h>
#include <stdint.h>

struct driver {
    void (*generate)(int count, unsigned *queries);
    void (*destroy)(int count, const unsigned *queries);
    void (*counter)(unsigned query, unsigned target);
    void (*result)(unsigned query, unsigned what, uint64_t *value);
    void (*integer)(unsigned what, int *value);
    void (*flush)(void);
    uint64_t counter_mask;
    uint64_t disjoints;
    bool can_be_disjoint;
    bool needs_flushes;
};

/* For the context that is current. */
bool driver_load(struct driver *driver, iprof_gl_loader load, struct failure *failure);

/* These keep errno as it was. A `query` of 0 is first made. */
void driver_stamp(const struct driver *driver, unsigned *query);
bool driver_is_ready(const struct driver *driver, unsigned query);
uint64_t driver_wait_for_stamp(const struct driver *driver, unsigned query);
void driver_delete(const struct driver *driver, unsigned *queries, int count);

/* Rises whenever the GPU's clock was upset, which spoils every stamp that was then under way. */
uint64_t driver_disjoints(struct driver *driver);

/* The counter can be narrow and wrap. It can also step back, which counts as no time. */
uint64_t driver_elapsed_ns(const struct driver *driver, uint64_t from, uint64_t to);

#endif
