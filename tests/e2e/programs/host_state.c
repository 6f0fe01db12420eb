/* What programs count on staying as they left it: descriptors, signals, scheduling and errno. */
#include "tests/e2e/programs/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>

/* Lets the test look at the process while the client runs. */
static void hold_still(void)
{
    repeat("work", 1);
    iprof_flush();
    dprintf(STDOUT_FILENO, "ready\n");
    while (getchar() != EOF) {
    }
}

static void refuse_close_range(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_close_range, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  &(struct sock_fprog){4, filter}) == 0);
}

static void holds_a_pipe(void)
{
    if (number(0)) {
        refuse_close_range();
    }
    int ends[2];
    char byte;
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    repeat("work", 1);
    iprof_flush();
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 0);
    close(ends[0]);
    hold_still();
}

static void close_all_and_open(const char *path)
{
    closefrom(0);
    for (int fd = 0; fd < 8; fd++) {
        CHECK(open(path, O_WRONLY | O_APPEND | O_CREAT, 0600) == fd);
    }
}

static void closes_every_descriptor(void)
{
    for (int round = 1; round <= 5000; round++) {
        close_all_and_open(arguments[0]);
        repeat("work", 1);
        iprof_frame();
        if (round % 100 == 0) {
            iprof_flush();
        }
    }
}

static void replaces_stderr(void)
{
    usleep((useconds_t)number(1));
    close_all_and_open(arguments[0]);
}

/* A user may not be allowed a real-time priority. The batch policy is inherited in the same way. */
static void pins_itself(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    (void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - 1);
    CHECK(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) == 0 ||
          sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    if (number(0)) {
        iprof_stop();
        CHECK(iprof_start(NULL) == 0);
    }
    hold_still();
}

static void on_alarm(int signal)
{
    (void)signal;
}

static void counts_on_signals(void)
{
    struct sigaction before[NSIG] = {0};
    for (int signal = 1; signal < NSIG; signal++) {
        sigaction(signal, NULL, &before[signal]);
    }
    repeat("work", 10000);
    iprof_flush();
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction now = {0};
        sigaction(signal, NULL, &now);
        CHECK(now.sa_handler == before[signal].sa_handler && sigismember(&set, signal) != 1);
    }

    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, 0);
    struct signalfd_siginfo info;
    kill(getpid(), SIGUSR1);
    sleep_ms(20);
    CHECK(read(fd, &info, sizeof info) == sizeof info && info.ssi_signo == SIGUSR1);

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    CHECK(poll(NULL, 0, 30000) == -1 && errno == EINTR);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    close(fd);
    hold_still();
}

#define KEEPS_ERRNO(statement)                                                                     \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        statement;                                                                                 \
        CHECK(errno == EDOM);                                                                      \
    } while (0)

static void *use_everything(void *unused)
{
    char name[32];
    for (int i = 0; i < 3000; i++) {
        snprintf(name, sizeof name, "zone %d", i);
        KEEPS_ERRNO(repeat(name, 20));
    }
    iprof_channel *channel;
    KEEPS_ERRNO(iprof_thread_name("named"));
    KEEPS_ERRNO(IPROF_COUNTER("counter", 1));
    KEEPS_ERRNO(iprof_message("message"));
    KEEPS_ERRNO(channel = iprof_channel_open("channel", IPROF_REALTIME));
    KEEPS_ERRNO(iprof_channel_bind(channel));
    KEEPS_ERRNO(iprof_channel_close(channel));
    /* A timer works out a number for the program, which can be inexact. */
    if (fegetexcept() <= 0) {
        KEEPS_ERRNO(IPROF_MEASURE_LOG("logged"){});
    }
    KEEPS_ERRNO(iprof_frame());
    KEEPS_ERRNO(iprof_flush());
    return unused;
}

static void reads_errno(void)
{
    CHECK(errno == 0 || number(0)); /* a sanitizer leaves its own behind as it starts */
    use_everything(NULL);
    pthread_join(start_thread(use_everything, NULL), NULL);
    KEEPS_ERRNO(iprof_stop());
    KEEPS_ERRNO(iprof_start(NULL));
}

static void traps_floating_point(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    for (int frame = 0; frame < 20; frame++) {
        IPROF_ZONE("sleep");
        sleep_ms(1);
        iprof_frame();
    }
    use_everything(NULL);
    iprof_stop();
    CHECK(fegetexcept() == traps && fetestexcept(FE_ALL_EXCEPT) == 0);
}

static void uses_a_decimal_comma(void)
{
    CHECK(setlocale(LC_ALL, "") != NULL);
    CHECK(iprof_start(&(iprof_options){.timeline = "0.5"}) == 0);
    IPROF_MEASURE_LOG("load") {
        IPROF_COUNTER("share", 0.75);
    }
    printf("%.1f\n", 0.5);
}

static void fills_the_disk(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0);
    for (int frame = 1; frame <= 2000; frame++) {
        repeat("work", 1);
        iprof_frame();
        if (frame % 50 == 0) {
            iprof_flush();
        }
    }
    puts("done");
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(holds_a_pipe),
            SCENARIO(closes_every_descriptor),
            SCENARIO(replaces_stderr),
            SCENARIO(pins_itself),
            SCENARIO(counts_on_signals),
            SCENARIO(reads_errno),
            SCENARIO(traps_floating_point),
            SCENARIO(uses_a_decimal_comma),
            SCENARIO(fills_the_disk),
            {0},
        },
        argv);
}
