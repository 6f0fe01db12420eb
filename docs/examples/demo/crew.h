/* Worker threads that share each frame's gravity between them. */
#ifndef DEMO_CREW_H
#define DEMO_CREW_H

#include "tree.h"

#include <pthread.h>
#include <stdbool.h>

enum { WORKER_COUNT = 2 };

struct worker {
    struct crew *crew;
    pthread_t thread;
    int index;
};

struct crew {
    struct galaxy *galaxy;
    const struct tree *tree;
    struct worker workers[WORKER_COUNT];
    pthread_barrier_t barrier; /* everyone meets here before and after the work */
    bool stopping;
};

/* After a failure, the program can only exit. */
bool crew_start(struct crew *crew, struct galaxy *galaxy, const struct tree *tree);

/* Returns once every star has been pulled. */
void crew_pull_stars(struct crew *crew);

void crew_stop(struct crew *crew);

#endif
