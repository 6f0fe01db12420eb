/* Linked with --wrap for clock_gettime and poll, so that it can set the system's clock. */
#include "tests/e2e/programs/scenario.h"

#include <poll.h>
#include <stdatomic.h>

static _Atomic long long offset_ns, frozen_ns;
static _Thread_local long reads;

/* NOLINTBEGIN: the linker chooses these names. */
int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __real_poll(struct pollfd *fds, nfds_t count, int timeout_ms);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = __real_clock_gettime(clock, now);
    if (clock == CLOCK_MONOTONIC) {
        long long ns = frozen_ns;
        ns = ns ? ns : now->tv_sec * 1000000000LL + now->tv_nsec + offset_ns;
        *now = (struct timespec){ns / 1000000000, ns % 1000000000};
        reads++;
    }
    return result;
}

/* While the clock is frozen, only a wait that runs out moves it. */
int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    int ready = __real_poll(fds, count, timeout_ms);
    if (ready == 0 && frozen_ns) {
        frozen_ns += timeout_ms * 1000000LL;
    }
    return ready;
}
/* NOLINTEND */

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void play_frames(void)
{
    for (int frame = 0; frame < 10; frame++) {
        IPROF_BEGIN("work");
        sleep_ms(2);
        IPROF_END();
        iprof_frame();
    }
    iprof_flush();
}

/* A suspend stops every thread and the system's clock, while the processor's counter runs on. */
static void suspend(long long ns)
{
    pid_t parent = getpid();
    frozen_ns = now_ns();
    pid_t child = _Fork();
    if (child == 0) {
        kill(parent, SIGSTOP);
        sleep_ms(ns / 1000000);
        _exit(kill(parent, SIGCONT));
    }
    await_child(child);
    struct timespec real;
    __real_clock_gettime(CLOCK_MONOTONIC, &real);
    offset_ns = frozen_ns - (real.tv_sec * 1000000000LL + real.tv_nsec);
    frozen_ns = 0;
}

/* Prints the length of the run in ms, by the system's clock. */
static void jumps(void)
{
    long long start_ns = now_ns();
    play_frames();
    IPROF_BEGIN("asleep");
    if (number(0) > 0) {
        suspend(number(0) * 1000000);
    } else {
        offset_ns = -number(0) * 1000000;
    }
    IPROF_END();
    play_frames();
    play_frames();
    printf("%lld\n", (now_ns() - start_ns) / 1000000);
}

/* Once its input ends it has more to send, and prints how long the client waits to stop, in ms. */
static void times_its_stop(void)
{
    play_frames();
    dprintf(STDOUT_FILENO, "ready\n");
    CHECK(getchar() == EOF);
    for (int frame = 0; frame < 3000; frame++) {
        for (int zone = 0; zone < 200; zone++) {
            repeat((char[]){(char)('a' + zone / 26), (char)('a' + zone % 26), '\0'}, 1);
        }
        iprof_frame();
    }
    long long start_ns = now_ns();
    frozen_ns = start_ns;
    iprof_stop();
    printf("%lld\n", (frozen_ns - start_ns) / 1000000);
}

static void counts_reads(void)
{
    play_frames();
    reads = 0;
    repeat("counted", 100);
    printf("%ld\n", reads);
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(jumps), SCENARIO(times_its_stop), SCENARIO(counts_reads), {0}},
        argv);
}
