/* Zones in awkward places, and zones that are used wrongly. */
#include "tests/e2e/programs/automatic_frames.h"
#include "tests/e2e/programs/scenario.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;
static sigjmp_buf escape;

static void interrupt_often(void (*handler)(int))
{
    long us = handler ? 100 : 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler ? handler : SIG_IGN}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, us}, {0, us}}, NULL);
}

static void handle(int signal)
{
    (void)signal;
    IPROF_ZONE("handler");
    handled++;
}

static void handles_signals(void)
{
    long calls = 0;
    interrupt_often(handle);
    for (; handled < 500; calls++) {
        IPROF_ZONE("loop");
    }
    interrupt_often(NULL);
    printf("%ld %d\n", calls, handled);
}

static void handle_and_jump(int signal)
{
    handle(signal);
    siglongjmp(escape, 1);
}

static void jumps_out_of_handlers(void)
{
    static sigset_t alarm_only;
    sigaddset(&alarm_only, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm_only, NULL);
    interrupt_often(handle_and_jump);
    while (handled < 300) {
        IPROF_ZONE("round");
        if (sigsetjmp(escape, 1) == 0) {
            pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
            for (;;) {
                IPROF_ZONE("loop");
            }
        }
    }
    interrupt_often(NULL);
    repeat("after", 10);
}

static void descend_and_jump(int depth) /* NOLINT(misc-no-recursion) */
{
    IPROF_ZONE("inner");
    if (depth > 0) {
        descend_and_jump(depth - 1);
    } else if (arguments) {
        siglongjmp(escape, 1);
    }
}

static void jumps(void)
{
    for (volatile int round = 0; round < 2000; round++) {
        IPROF_ZONE("outer");
        if (sigsetjmp(escape, 0) == 0) {
            descend_and_jump(2);
        }
    }
    repeat("after", 1);
}

static void ends_too_often(void)
{
    repeat("before", 1);
    IPROF_END();
    dprintf(STDOUT_FILENO, "went on\n");
    IPROF_END();
    repeat("after", 1);
}

static void never_ends(void)
{
    stop_automatic_frames();
    IPROF_BEGIN("forever");
    for (int frame = 0; frame < 5; frame++) {
        sleep_ms(1);
        iprof_frame();
    }
    iprof_flush();
    _exit(0);
}

static void *be_short(void *unused)
{
    IPROF_ZONE("short");
    return unused;
}

static void starts_short_threads(void)
{
    for (long i = 1; i <= number(0); i++) {
        pthread_join(start_thread(be_short, NULL), NULL);
        watch_memory(i, number(0));
    }
}

static void uses_names(void)
{
    stop_automatic_frames();
    iprof_thread_name(arguments[0]);
    for (char **name = arguments; *name; name++) {
        IPROF_ZONE_DYNAMIC(*name);
        sleep_ms(1);
    }
    iprof_frame();
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(handles_signals),
            SCENARIO(jumps_out_of_handlers),
            SCENARIO(jumps),
            SCENARIO(ends_too_often),
            SCENARIO(never_ends),
            SCENARIO(starts_short_threads),
            SCENARIO(uses_names),
            {0},
        },
        argv);
}
