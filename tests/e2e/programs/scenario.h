/* For programs that play one of several scenarios, chosen by their first argument. */
#ifndef TESTS_E2E_PROGRAMS_SCENARIO_H
#define TESTS_E2E_PROGRAMS_SCENARIO_H

#include "tests/support/resident.h"

#include <iprof/iprof.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check(condition, __LINE__, #condition)
#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

struct scenario {
    const char *name;
    void (*play)(void);
};

static char **arguments; /* those after the scenario's name */

static inline void check(int holds, int line, const char *condition)
{
    if (!holds) {
        dprintf(STDERR_FILENO, "line %d: %s\n", line, condition);
        _exit(99);
    }
}

static inline long number(int index)
{
    return strtol(arguments[index], NULL, 10);
}

static inline void repeat(const char *zone, long calls)
{
    for (long i = 0; i < calls; i++) {
        IPROF_ZONE_DYNAMIC(zone);
    }
}

static inline void sleep_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static inline void await_child(pid_t child)
{
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/*
 * Call it after each of `all` steps: it prints the peak size after a tenth of them, and after all.
 * What the client grows to a limit is kept out of that. Its ring grows while the worker lags, and
 * it makes its list of frame marks resident in its first pass after 0.3 s.
 */
static inline void watch_memory(long done, long all)
{
    if (done % 500 == 0) {
        iprof_flush();
    }
    if (done == all / 10 || done == all) {
        /* A pass comes between any two flushes. */
        iprof_flush();
        iprof_flush();
        sleep_ms(300);
        iprof_flush();
        iprof_flush();
        printf("%ld\n", peak_resident_kib());
    }
}

static inline int play(const struct scenario *scenarios, char **argv)
{
    for (; argv[1] && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, argv[1]) == 0) {
            arguments = argv + 2;
            scenarios->play();
            return 0;
        }
    }
    dprintf(STDERR_FILENO, "no such scenario\n");
    return 2;
}

#endif
