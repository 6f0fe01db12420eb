/*
 * Switches functions on and off a million times, as a request does, while threads run inside them.
 * Then, with all on, it calls each a known number of times.
 */
#include "client/ondemand/choices.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 256, FLIPS = 1000000, THREADS = 2, LAST_CALLS = 7 };

/* Each has several exits, and one with no result, which clang ends with a jump to the hook. */
#define ONE(name)                                                                                  \
    __attribute__((noinline)) static void step_##name(unsigned *value)                             \
    {                                                                                              \
        __asm__ volatile("# " #name);                                                              \
        if (*value % 2) {                                                                          \
            __asm__ volatile("");                                                                  \
            *value = *value * 3 + 1;                                                               \
        } else {                                                                                   \
            *value = *value / 2 + 12345;                                                           \
        }                                                                                          \
    }
#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define QUARTER(each, n)                                                                           \
    SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL(each) QUARTER(each, a) QUARTER(each, b) QUARTER(each, c) QUARTER(each, d)
#define CALL(name) step_##name(&value);

ALL(ONE)

static _Atomic bool is_done;

__attribute__((noinline)) static void run_all(unsigned seed)
{
    unsigned value = seed, expected = seed;
    ALL(CALL)
    for (int i = 0; i < FUNCTIONS; i++) {
        expected = expected % 2 ? expected * 3 + 1 : expected / 2 + 12345;
    }
    if (value != expected) {
        abort();
    }
}

static void *run(void *unused)
{
    for (unsigned seed = 0; !is_done; seed++) {
        run_all(seed);
    }
    return unused;
}

__attribute__((no_instrument_function)) static void select_functions(const char *list)
{
    struct reply reply = {0};
    choices.switching.serve(&(struct request){.kind = REQUEST_FUNCTIONS, .text = list}, &reply);
    if (reply.status != REPLY_DONE) {
        abort();
    }
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, run, NULL);
    }
    for (int flips = 0; flips < FLIPS; flips += FUNCTIONS) {
        select_functions(flips / FUNCTIONS % 2 ? "none" : "step_*");
    }
    is_done = true;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    select_functions("none");
    iprof_flush();
    select_functions("step_*");
    for (unsigned i = 0; i < LAST_CALLS; i++) {
        run_all(i);
    }
    return 0;
}
