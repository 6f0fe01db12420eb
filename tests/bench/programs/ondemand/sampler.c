/*
 * Linked into a plain build, this samples its stacks. At exit it prints a line for each, with the
 * addresses as they are in the executable.
 */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

enum { INTERVAL_NS = 400000, DEEPEST = 1024, ROOM = 1 << 22 };

extern char __executable_start[]; /* NOLINT(*-reserved-identifier,cert-dcl*): the linker's */

static void *addresses[ROOM]; /* each stack ends with NULL */
static size_t used;
static timer_t timer;

/* The interval begins after the sample, so that deep stacks get no more than their share. */
static void sample(int number)
{
    (void)number;
    if (used + DEEPEST < ROOM) {
        used += (size_t)backtrace(addresses + used, DEEPEST) + 1;
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = INTERVAL_NS}, NULL);
    }
}

__attribute__((constructor)) static void start(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sample, .sa_flags = SA_RESTART}, NULL);
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    sample(0);
}

__attribute__((destructor)) static void print(void)
{
    timer_delete(timer);
    for (size_t i = 0; i < used; i++) {
        if (addresses[i]) {
            fprintf(stderr, "%ld ", (long)((char *)addresses[i] - __executable_start));
        } else {
            fputc('\n', stderr);
        }
    }
}
