/* A program without a race, for ThreadSanitizer. Its threads share nothing but iprof. */
#include "tests/e2e/programs/scenario.h"

#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 300 };

static int ends[2];
static int handed_over;

static void *use_everything(void *unused)
{
    char name[32];
    iprof_thread_name("busy");
    for (int round = 0; round < ROUNDS; round++) {
        snprintf(name, sizeof name, "a shared name %d", round);
        IPROF_ZONE("round");
        IPROF_SCOPE();
        IPROF_ZONE_TEXT(name);
        IPROF_COUNTER(name, round);
        iprof_message(name);
        IPROF_SCOPED_CHANNEL(channel, name, round % 2);
        repeat(name, 50);
        iprof_frame();
        if (round % 100 == 0) {
            iprof_flush();
        }
    }
    return unused;
}

static void *hand_over(void *unused)
{
    handed_over = 1;
    CHECK(write(ends[1], "", 1) == 1);
    return unused;
}

/* Only the pipe orders the two threads, and it has the number that the worker's socket gets. */
static void shares_a_pipe(void)
{
    char byte;
    CHECK(pipe(ends) == 0);
    pthread_t thread = start_thread(hand_over, NULL);
    sleep_ms(50);
    repeat("round", 1);
    sleep_ms(300);
    CHECK(read(ends[0], &byte, 1) == 1 && handed_over);
    pthread_join(thread, NULL);
}

static void shares_names(void)
{
    for (int wave = 0; wave < 2; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = start_thread(use_everything, NULL);
        }
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
        }
        iprof_stop();
        CHECK(iprof_start(NULL) == 0);
    }
}

static void forks(void)
{
    repeat("round", 1);
    pid_t child = fork();
    repeat("round", 1);
    if (child) {
        await_child(child);
    }
}

/* Relaxed, so that it puts the threads in order without telling ThreadSanitizer. */
static void take_turn(int turn)
{
    static atomic_int turns_taken;
    while (atomic_load_explicit(&turns_taken, memory_order_relaxed) < turn) {
        sleep_ms(1);
    }
    if (turn > 0) {
        handed_over++;
    }
    atomic_fetch_add_explicit(&turns_taken, 1, memory_order_relaxed);
}

static void *race(void *unused)
{
    repeat("round", 1);
    take_turn(1);
    return unused;
}

static void races(void)
{
    pthread_t thread = start_thread(race, NULL);
    repeat("round", 1);
    take_turn(0);
    take_turn(2);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(shares_a_pipe),
            SCENARIO(shares_names),
            SCENARIO(forks),
            SCENARIO(races),
            {0},
        },
        argv);
}
