/* The children of this process, as /proc lists them. */
#ifndef VIEWER_SOURCE_CHILDREN_H
#define VIEWER_SOURCE_CHILDREN_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid, group;
    char name[16];
};

/* Also true for one that has ended and is not reaped. It does not need /proc, and is quick. */
bool children_exist(void);

/* Stops when `visit` returns false. */
void children_visit(bool (*visit)(void *context, const struct child *child), void *context);

#endif
