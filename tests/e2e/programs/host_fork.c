/*
 * To its own mind it has one thread, so its allocator is not ready for a fork. It forks while the
 * client's thread that HOLD names is in there, and the child must not find it so.
 */
#include "tests/e2e/programs/scenario.h"

#include <stdatomic.h>
#include <sys/prctl.h>

#define UNSEEN __attribute__((no_instrument_function))

enum { LEAST_PATIENCE_MS = 100 };

static atomic_int inside, forking; /* sequentially consistent */

UNSEEN static void hold_until_the_fork(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    const char *held = getenv("HOLD");
    if (!forking && held && strcmp(name, held) == 0) {
        inside = 1;
        while (!forking) {
            usleep(1000);
        }
        usleep(10000);
        inside = 0;
    }
}

/* NOLINTBEGIN: the C library chooses these names. */
void *__libc_calloc(size_t, size_t);

UNSEEN void *calloc(size_t count, size_t size)
{
    hold_until_the_fork();
    return __libc_calloc(count, size);
}
/* NOLINTEND */

static void before_fork(void)
{
    forking = 1;
}

int main(void)
{
    CHECK(pthread_atfork(before_fork, NULL, NULL) == 0);
    repeat("first", 1);
    while (!inside) {
        sleep_ms(1);
    }
    iprof_timer timer;
    iprof_timer_start(&timer);
    pid_t child = fork();
    if (child == 0) {
        /* A fork waits only so long for a thread that gets no processor. */
        CHECK(!inside || iprof_timer_elapsed_ms(&timer) >= LEAST_PATIENCE_MS);
        _exit(0);
    }
    await_child(child);
    return 0;
}
