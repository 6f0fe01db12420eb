/*
 * A game with a job system, level changes, a bystander and a busy neighbour, in which hitches of
 * known causes are planted. It prints each as "FRAME,CULPRIT,CHANNEL,REASON".
 *
 *     hitch_corpus SEED HITCHES
 *
 * Work is so much CPU time, and not so much elapsed time, so losing the processor lengthens it.
 * Where delays which were not planted came to over half of what was, the cause is not known. That
 * hitch is printed as "FRAME,spoiled", and another planted. The scheduler's own figures show such
 * delays, but for a hypervisor's, which show in the time that work took beyond its CPU time.
 */
#include <fcntl.h>
#include <iprof/iprof.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 2,
    FRAMES_APART = 24,
    MAIN_ZONES = 4,
    JOBS = 4,
    PAGES_A_STEP = 256,
    MOST_TRIES = 3
};
enum reason { COMPUTING, MORE_CALLS, BLOCKED, FAULTS, PREEMPTED, REASONS };

static const char *const REASON_NAMES[] = {"computing", "more_calls", "blocked", "faults",
                                           "preempted"};
static const char *const PLACES[] = {"input", "physics", "ai",   "draw",     "cull",
                                     "skin",  "mix",     "pack", "(outside)"};
static const char *const WORKER_NAMES[WORKERS] = {"worker 1", "worker 2"};
enum { OUTSIDE = MAIN_ZONES + JOBS, NO_PLACE };

/* The main thread writes it while the workers wait. */
static struct {
    double usual_ms[MAIN_ZONES + JOBS];
    int place; /* of this frame's hitch */
    enum reason reason;
    double excess_ms;
    int jobs[JOBS];
    bool signals_in_zone; /* a worker says that it is done before its last zone ends */
    double vsync_ms;
    const char *channel; /* on which the hitch took place */
} plan;

struct order {
    double ms; /* to be busy for at once, or 0 */
    int cpu;
    bool loads; /* from now on, take a quarter of a processor in short bursts */
};

static sem_t job_ready[WORKERS], job_done, bystander_due;
static _Atomic double bystander_ms;
static int to_neighbour;
static _Atomic bool *neighbour_is_busy;
static _Atomic int schedstats[1 + WORKERS]; /* descriptors: the main thread's, then the workers' */
static double planted_delay_ms;
static _Thread_local bool is_of_game;
static _Atomic long lost_in_work_us;

static int open_schedstat(void)
{
    int descriptor = open("/proc/thread-self/schedstat", O_RDONLY);
    if (descriptor < 0) {
        perror("/proc/thread-self/schedstat");
        exit(1);
    }
    return descriptor;
}

/* For how long the game's threads have been ready without a processor, all together. */
static double delay_ms(void)
{
    double sum_ms = 0;
    for (int i = 0; i <= WORKERS; i++) {
        char text[128] = "";
        if (pread(schedstats[i], text, sizeof text - 1, 0) <= 0) {
            abort();
        }
        sum_ms += strtod(strchr(text, ' '), NULL) / 1e6;
    }
    return sum_ms;
}

static double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* `step` may be NULL. */
static void work_for(double ms, void (*step)(void))
{
    double began_ms = clock_ms(CLOCK_MONOTONIC), first_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID),
           used_ms;
    while ((used_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID) - first_ms) < ms) {
        if (step) {
            step();
        }
    }
    lost_in_work_us +=
        is_of_game ? (long)(1e3 * (clock_ms(CLOCK_MONOTONIC) - began_ms - used_ms)) : 0;
}

static void burn(double ms)
{
    work_for(ms, NULL);
}

static void doze(double ms)
{
    usleep((useconds_t)(ms * 1e3));
}

static void touch_pages(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, PAGES_A_STEP * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; pages != MAP_FAILED && i < PAGES_A_STEP; i++) {
        pages[i * page] = 1;
    }
    munmap(pages, PAGES_A_STEP * page);
}

static void fault(double ms)
{
    work_for(ms, touch_pages);
}

static void keep_to(int cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void tell_neighbour(struct order order)
{
    if (write(to_neighbour, &order, sizeof order) != sizeof order) {
        abort();
    }
}

static void lose_processor(double ms)
{
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    int cpu = sched_getcpu();
    keep_to(cpu);
    planted_delay_ms = ms;
    *neighbour_is_busy = true;
    tell_neighbour((struct order){.ms = ms, .cpu = cpu});
    /* A thread that yields stays ready to run. */
    while (*neighbour_is_busy) {
        sched_yield();
    }
    sched_setaffinity(0, sizeof all, &all);
}

static void hitch(const char *channel)
{
    static void (*const CAUSES[REASONS])(double) = {
        [COMPUTING] = burn, [BLOCKED] = doze, [FAULTS] = fault, [PREEMPTED] = lose_processor};
    plan.channel = channel;
    if (CAUSES[plan.reason]) {
        CAUSES[plan.reason](plan.excess_ms);
    }
}

static void run_zone(int place, const char *channel, sem_t *done)
{
    double call_ms = plan.usual_ms[place] / 2;
    bool is_planted = plan.place == place;
    int calls = 2 + (is_planted && plan.reason == MORE_CALLS ? (int)(plan.excess_ms / call_ms) : 0);
    for (int call = 0; call < calls; call++) {
        IPROF_ZONE_DYNAMIC(PLACES[place]);
        burn(call_ms);
        if (is_planted && call == 0) {
            hitch(channel);
        }
        if (done && call + 1 == calls) {
            sem_post(done);
        }
    }
}

static void *work(void *ready)
{
    ptrdiff_t worker = (sem_t *)ready - job_ready;
    iprof_thread_name(WORKER_NAMES[worker]);
    schedstats[1 + worker] = open_schedstat();
    is_of_game = true;
    for (;;) {
        /* One worker says that it waits, and the other does not. */
        if (worker) {
            IPROF_ZONE_WAIT("wait for work");
            sem_wait(ready);
        } else {
            sem_wait(ready);
        }
        bool signals_in_zone = plan.signals_in_zone;
        for (ptrdiff_t job = worker; job < JOBS; job += WORKERS) {
            bool signals = signals_in_zone && job + WORKERS >= JOBS;
            run_zone(plan.jobs[job], WORKER_NAMES[worker], signals ? &job_done : NULL);
        }
        if (!signals_in_zone) {
            sem_post(&job_done);
        }
    }
    return NULL;
}

static void *stand_by(void *unused)
{
    iprof_thread_name("background");
    for (;;) {
        sem_wait(&bystander_due);
        IPROF_ZONE("compress");
        burn(bystander_ms);
    }
    return unused;
}

static void *poll_network(void *unused)
{
    iprof_thread_name("network");
    for (;;) {
        IPROF_ZONE("receive");
        doze(1);
    }
    return unused;
}

static void be_neighbour(int orders)
{
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    bool loads = false;
    for (;;) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(orders, &input);
        struct order order;
        if (select(orders + 1, &input, NULL, NULL,
                   loads ? &(struct timeval){.tv_usec = 900} : NULL) == 0) {
            burn(0.3);
        } else if (read(orders, &order, sizeof order) != sizeof order) {
            return;
        } else if (order.ms > 0) {
            keep_to(order.cpu);
            burn(order.ms);
            *neighbour_is_busy = false;
            sched_setaffinity(0, sizeof all, &all);
        } else {
            loads = order.loads;
        }
    }
}

static void play_frame(void)
{
    for (int job = 0; job < JOBS; job++) {
        int other = (int)(lrand48() % (job + 1));
        plan.jobs[job] = plan.jobs[other];
        plan.jobs[other] = MAIN_ZONES + job;
    }
    {
        IPROF_ZONE("update");
        for (int place = 0; place < MAIN_ZONES - 1; place++) {
            run_zone(place, "main", NULL);
        }
    }
    if (plan.place == OUTSIDE) {
        hitch("main");
    }
    {
        IPROF_ZONE_WAIT("wait for jobs");
        for (int worker = 0; worker < WORKERS; worker++) {
            sem_post(&job_ready[worker]);
        }
        for (int worker = 0; worker < WORKERS; worker++) {
            sem_wait(&job_done);
        }
    }
    run_zone(MAIN_ZONES - 1, "main", NULL);
    if (plan.vsync_ms > 0) {
        IPROF_ZONE_WAIT("vsync");
        doze(plan.vsync_ms);
    }
    iprof_frame();
}

/* Returns whether the cause is known. */
static bool play_up_to_hitch(long *frame)
{
    bool is_new_level = *frame == 0 || drand48() < 0.3;
    for (int place = 0; is_new_level && place < OUTSIDE; place++) {
        plan.usual_ms[place] = 0.1 + 0.3 * drand48();
    }
    if (is_new_level) {
        /* Some levels have their weight in the jobs, which then fill most of the frame. */
        plan.usual_ms[lrand48() % OUTSIDE] += 4 * drand48();
        plan.signals_in_zone = drand48() < 0.5;
    }
    tell_neighbour((struct order){.loads = drand48() < 0.3});
    plan.vsync_ms = drand48() < 0.5 ? 1 + 7 * drand48() : 0;
    plan.place = NO_PLACE;
    for (int i = 1; i < FRAMES_APART; i++, ++*frame) {
        play_frame();
    }
    plan.reason = (enum reason)(lrand48() % REASONS);
    plan.place = (int)(lrand48() % (plan.reason == MORE_CALLS ? OUTSIDE : NO_PLACE));
    plan.excess_ms = 8 + 16 * drand48();
    if (drand48() < 0.4) {
        bystander_ms = plan.excess_ms * (0.5 + 1.5 * drand48());
        sem_post(&bystander_due);
    }
    planted_delay_ms = 0;
    lost_in_work_us = 0;
    double before_ms = delay_ms();
    play_frame();
    bool is_known = delay_ms() - before_ms - planted_delay_ms <= plan.excess_ms / 2 &&
                    (double)lost_in_work_us / 1e3 <= plan.excess_ms / 2;
    if (is_known) {
        printf("%ld,%s,%s,%s\n", *frame, PLACES[plan.place], plan.channel,
               REASON_NAMES[plan.reason]);
    } else {
        printf("%ld,spoiled\n", *frame);
    }
    ++*frame;
    return is_known;
}

int main(int argc, char **argv)
{
    int orders[2];
    if (argc != 3 || pipe(orders) != 0) {
        return 2;
    }
    neighbour_is_busy = mmap(NULL, sizeof *neighbour_is_busy, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (fork() == 0) {
        close(orders[1]);
        be_neighbour(orders[0]);
        return 0;
    }
    to_neighbour = orders[1];

    srand48(strtol(argv[1], NULL, 10));
    pthread_t thread;
    sem_init(&job_done, 0, 0);
    sem_init(&bystander_due, 0, 0);
    for (int worker = 0; worker < WORKERS; worker++) {
        sem_init(&job_ready[worker], 0, 0);
        pthread_create(&thread, NULL, work, &job_ready[worker]);
    }
    pthread_create(&thread, NULL, stand_by, NULL);
    pthread_create(&thread, NULL, poll_network, NULL);
    long frame = 0;
    schedstats[0] = open_schedstat();
    is_of_game = true;
    long wanted = strtol(argv[2], NULL, 10);
    for (long tries = MOST_TRIES * wanted; wanted > 0 && tries > 0; tries--) {
        wanted -= play_up_to_hitch(&frame);
    }
    close(to_neighbour);
    wait(NULL);
    return 0;
}
