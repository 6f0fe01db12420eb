/* What programs do with their processes: fork, exec and exit. */
#include "tests/e2e/programs/scenario.h"

#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>

static atomic_int spinning;

static void *spin(void *unused)
{
    IPROF_ZONE("spinning");
    repeat("spin", 1);
    spinning++;
    for (;;) {
        repeat("spin", 100);
        sched_yield();
    }
    return unused;
}

static void start_spinning(int threads)
{
    for (int i = 0; i < threads; i++) {
        start_thread(spin, NULL);
    }
    while (spinning < threads) {
        sleep_ms(1);
    }
}

static void *work(void *zone)
{
    repeat(zone, 5000);
    return NULL;
}

static void plain(void)
{
    repeat(arguments[0], 7);
}

static void forks(void)
{
    IPROF_ZONE("around");
    repeat("before", 3);
    iprof_frame();
    pid_t child = fork();
    repeat(child ? "parent" : "child", 5);
    iprof_frame();
    if (child) {
        await_child(child);
    }
}

static pthread_barrier_t around_fork;

static void *stay_bound(void *channel)
{
    iprof_channel_bind(channel);
    pthread_barrier_wait(&around_fork);
    pthread_barrier_wait(&around_fork);
    return NULL;
}

static void child_closes_a_channel_of_another_thread(void)
{
    iprof_channel *channel = iprof_channel_open("audio", 0);
    pthread_barrier_init(&around_fork, NULL, 2);
    pthread_t thread = start_thread(stay_bound, channel);
    pthread_barrier_wait(&around_fork);
    pid_t child = fork();
    if (child == 0) {
        IPROF_BEGIN("around");
        iprof_channel_begin(channel, iprof_zone_register("left open", NULL, 0, 0, 0));
        iprof_channel_close(channel);
        IPROF_END();
        sleep_ms(50);
        _exit(0);
    }
    await_child(child);
    pthread_barrier_wait(&around_fork);
    pthread_join(thread, NULL);
}

static void forks_among_busy_threads(void)
{
    start_spinning(2);
    for (int i = 0; i < 25; i++) {
        pid_t child = fork();
        if (child == 0) {
            work("child");
            exit(0);
        }
        await_child(child);
    }
}

static void child_starts_threads_first(void)
{
    IPROF_ZONE("around");
    pid_t child = fork();
    if (child) {
        await_child(child);
        return;
    }
    pthread_join(start_thread(work, "first"), NULL);
    pthread_t second = start_thread(work, "second");
    work("forker");
    pthread_join(second, NULL);
}

static void *nap(void *unused)
{
    IPROF_ZONE("nap");
    sleep_ms(200);
    return unused;
}

static void child_only_waits_for_a_thread(void)
{
    repeat("parent", 1);
    pid_t child = fork();
    if (child == 0) {
        pthread_join(start_thread(nap, NULL), NULL);
        repeat("done", 1);
        exit(0);
    }
    await_child(child);
}

static void child_runs_no_fork_handlers(void)
{
    repeat("parent", 1);
    iprof_flush();
    pid_t child = _Fork();
    if (child == 0) {
        exit(0);
    }
    await_child(child);
}

/* The worker is busy with the ring as they start, so some inherit its lock. */
static void raw_children_have_zones(void)
{
    for (int i = 0; i < 40; i++) {
        repeat("parent", 100000);
        pid_t child = _Fork();
        if (child == 0) {
            alarm(20);
            repeat("child", number(0));
            _exit(0);
        }
        await_child(child);
    }
}

static void spawns(void)
{
    repeat("parent", 2);
    iprof_flush(); /* the name is taken once the worker has opened the file */
    if (number(0)) {
        iprof_stop();
    }
    pid_t child;
    char *command[] = {"host", "plain", "child", NULL};
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, command, environ) == 0);
    await_child(child);
}

static void execs(void)
{
    repeat("parent", 2);
    iprof_flush();
    execvp(arguments[0], arguments);
    CHECK(!"exec");
}

static void child_names_its_own_file(void)
{
    pid_t child = fork();
    CHECK(iprof_start(&(iprof_options){.file = child ? "parent.iprof" : "child.iprof"}) == 0);
    repeat(child ? "parent" : "child", 1);
    if (child) {
        await_child(child);
    }
}

static void say_exit(void)
{
    repeat("at exit", 1);
    puts("exit ran");
}

static void *outlive_main(void *status)
{
    sleep_ms(300);
    repeat("after main", 4);
    if (status) {
        exit(3);
    }
    return NULL;
}

static void main_ends_first(void)
{
    CHECK(atexit(say_exit) == 0);
    repeat("in main", 1);
    pthread_detach(start_thread(outlive_main, arguments[0]));
    pthread_exit(NULL);
}

static void *block(void *unused)
{
    IPROF_ZONE("blocked");
    spinning++;
    pause();
    return unused;
}

static void exits_among_threads(void)
{
    start_thread(block, NULL);
    while (!spinning) {
        sleep_ms(1);
    }
    spinning = 0;
    start_spinning(3);
    sleep_ms(50);
    if (number(0)) {
        IPROF_ZONE("exiting");
        exit(0);
    }
}

static void dies(void)
{
    for (int frame = 0; frame < 20; frame++) {
        repeat("work", 3);
        iprof_frame();
    }
    iprof_flush();
    signal((int)number(0), SIG_DFL);
    raise((int)number(0));
}

static void restarts_client(void)
{
    for (int round = 0; round < 5; round++) {
        CHECK(iprof_start(NULL) == 0);
        repeat("on", 10);
        iprof_frame();
        iprof_stop();
        repeat("off", 10);
    }
}

static void needs_to_be_alone(void)
{
    for (int round = 0; round < 100; round++) {
        repeat("work", 1);
        iprof_stop();
        CHECK(status_number("Threads:") == 1);
        CHECK(iprof_start(NULL) == 0);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(plain),
            SCENARIO(forks),
            SCENARIO(child_only_waits_for_a_thread),
            SCENARIO(child_closes_a_channel_of_another_thread),
            SCENARIO(forks_among_busy_threads),
            SCENARIO(child_starts_threads_first),
            SCENARIO(child_runs_no_fork_handlers),
            SCENARIO(raw_children_have_zones),
            SCENARIO(spawns),
            SCENARIO(execs),
            SCENARIO(child_names_its_own_file),
            SCENARIO(main_ends_first),
            SCENARIO(exits_among_threads),
            SCENARIO(dies),
            SCENARIO(needs_to_be_alone),
            SCENARIO(restarts_client),
            {0},
        },
        argv);
}
