#include "crew.h"

#include <iprof/iprof.h>
#include <stdio.h>

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct crew *crew = worker->crew;

    /* Threads of one name would merge into one channel. */
    char name[32];
    snprintf(name, sizeof name, "worker %d", worker->index + 1);
    iprof_thread_name(name);

    for (;;) {
        pthread_barrier_wait(&crew->barrier);
        if (crew->stopping) {
            return NULL;
        }
        int first = crew->galaxy->star_count * worker->index / WORKER_COUNT;
        int end = crew->galaxy->star_count * (worker->index + 1) / WORKER_COUNT;
        tree_pull(crew->tree, crew->galaxy->stars + first, end - first);
        pthread_barrier_wait(&crew->barrier);
    }
}

bool crew_start(struct crew *crew, struct galaxy *galaxy, const struct tree *tree)
{
    *crew = (struct crew){.galaxy = galaxy, .tree = tree};
    bool started = pthread_barrier_init(&crew->barrier, NULL, WORKER_COUNT + 1) == 0;
    for (int i = 0; started && i < WORKER_COUNT; i++) {
        struct worker *worker = &crew->workers[i];
        *worker = (struct worker){.crew = crew, .index = i};
        started = pthread_create(&worker->thread, NULL, work, worker) == 0;
    }
    return started;
}

void crew_pull_stars(struct crew *crew)
{
    /* When a wait zone is slow, the verdict looks at the threads that it waited for. */
    IPROF_ZONE_WAIT("wait for workers");
    pthread_barrier_wait(&crew->barrier);
    pthread_barrier_wait(&crew->barrier);
}

void crew_stop(struct crew *crew)
{
    crew->stopping = true;
    pthread_barrier_wait(&crew->barrier);
    for (int i = 0; i < WORKER_COUNT; i++) {
        pthread_join(crew->workers[i].thread, NULL);
    }
    pthread_barrier_destroy(&crew->barrier);
}
