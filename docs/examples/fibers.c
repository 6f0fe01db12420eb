/*
 * Fibers that move between threads, each with a channel and so a stack of zones of its own.
 *
 *     cc -pthread fibers.c $(pkg-config --cflags --libs iprof) -o fibers
 *     iprof-report --format tree -- ./fibers
 */
#include <iprof/iprof.h>

#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>

enum { FIBERS = 3, STEPS = 4, STACK_BYTES = 256 << 10 };

struct fiber {
    iprof_channel *channel;
    ucontext_t context;
    ucontext_t scheduler; /* of the thread that runs it now */
    char stack[STACK_BYTES];
};

static struct fiber fibers[FIBERS];

/* The zone "request" stays open across each yield, and earns no time while the fiber is parked. */
static void serve(int index)
{
    struct fiber *fiber = &fibers[index];
    IPROF_ZONE("request");
    for (int step = 0; step < STEPS; step++) {
        {
            IPROF_ZONE("step");
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        }
        swapcontext(&fiber->context, &fiber->scheduler);
    }
}

/* All that a scheduler adds is one bind before it switches to a fiber, and one after. */
static void resume(struct fiber *fiber)
{
    iprof_channel *before = iprof_channel_bind(fiber->channel);
    swapcontext(&fiber->scheduler, &fiber->context);
    iprof_channel_bind(before);
}

static void *run_each_once(void *unused)
{
    iprof_thread_name("scheduler");
    IPROF_ZONE("schedule");
    for (int i = 0; i < FIBERS; i++) {
        resume(&fibers[i]);
    }
    return unused;
}

static void create(struct fiber *fiber)
{
    fiber->channel = iprof_channel_open("fiber", 0);
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
    fiber->context.uc_link = &fiber->scheduler;
    makecontext(&fiber->context, (void (*)(void))serve, 1, (int)(fiber - fibers));
}

int main(void)
{
    for (int i = 0; i < FIBERS; i++) {
        create(&fibers[i]);
    }
    /* Each round is on a new thread. The last lets the fibers return. */
    for (int round = 0; round <= STEPS; round++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_each_once, NULL) != 0) {
            return EXIT_FAILURE;
        }
        pthread_join(thread, NULL);
        iprof_frame();
    }
    for (int i = 0; i < FIBERS; i++) {
        iprof_channel_close(fibers[i].channel);
    }
    return EXIT_SUCCESS;
}
