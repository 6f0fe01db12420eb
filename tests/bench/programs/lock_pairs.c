/* Prints the ns of one uncontended lock and unlock: of a mutex, or for reading or writing. */
#include <iprof/iprof.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 40, PAIRS = 100000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void lock_pairs(const char *kind)
{
    int (*take)(pthread_rwlock_t *) =
        strcmp(kind, "read") == 0 ? pthread_rwlock_rdlock : pthread_rwlock_wrlock;
    if (strcmp(kind, "mutex") == 0) {
        for (int i = 0; i < PAIRS; i++) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
        return;
    }
    for (int i = 0; i < PAIRS; i++) {
        take(&rwlock);
        pthread_rwlock_unlock(&rwlock);
    }
}

int main(int argc, char **argv)
{
    double best_ns = 1e18;
    for (int round = 0; round < ROUNDS && argc > 1; round++) {
        IPROF_ZONE("pairs");
        double start_ns = now_ns();
        lock_pairs(argv[1]);
        double length_ns = now_ns() - start_ns;
        best_ns = length_ns < best_ns ? length_ns : best_ns;
    }
    printf("%f\n", best_ns / PAIRS);
    return 0;
}
