/*
 * cpu_time alone|crowded|beside|fibers|realtime ROUNDS [LONGEST_SLEEP_MS]
 *
 * Runs zones that compute, sleep, fault and wait on a mutex. It also reads the thread's CPU clock
 * and counts at every edge, and prints what that gives for each zone as JSON.
 *
 *   crowded  a busy process shares its core
 *   beside   another thread marks the frames, so that marks fall inside the zones
 *   fibers   each zone is on a channel of its own, which the thread binds in turn
 *   realtime the same, with real-time channels
 */
#include <iprof/iprof.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct reading {
    double wall_ms, cpu_ms;
    long blocks, faults;
};

struct zone {
    const char *name;
    void (*work)(double ms);
    double ms;
    int calls; /* in a round */
    iprof_channel *fiber;
    double self_ms, blocked_ms, preempted_ms;
    long faults;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, held;
static atomic_bool done;
static bool has_fibers, marks_itself;
static long rounds;

static double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static struct reading take_reading(void)
{
    struct rusage usage;
    double wall_ms = clock_ms(CLOCK_MONOTONIC);
    getrusage(RUSAGE_THREAD, &usage);
    return (struct reading){wall_ms, clock_ms(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw,
                            usage.ru_minflt + usage.ru_majflt};
}

static void compute(double ms)
{
    for (double end_ms = clock_ms(CLOCK_MONOTONIC) + ms; clock_ms(CLOCK_MONOTONIC) < end_ms;) {
    }
}

static void sleep_for(double ms)
{
    long ns = (long)(ms * 1e6);
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static void compute_and_sleep(double ms)
{
    compute(ms / 4);
    sleep_for(ms);
}

static void fault(double ms)
{
    size_t page = (size_t)getpagesize(), size = (size_t)(ms * 1000) * page;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page) {
        pages[at] = 1;
    }
    munmap(pages, size);
}

static void *hold_when_asked(void *unused)
{
    while (sem_wait(&wanted) == 0) {
        pthread_mutex_lock(&mutex);
        sem_post(&held);
        sleep_for(2);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *wait_for_ever(void *unused)
{
    IPROF_ZONE("wait for ever");
    sem_post(&held);
    pause();
    return unused;
}

static void wait_on_mutex(double ms)
{
    (void)ms;
    sem_post(&wanted);
    sem_wait(&held);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

/* A short sleep just before a long computation is what a coarse method gets wrong. */
static struct zone zones[] = {
    {.name = "sleep briefly", .work = sleep_for, .ms = 0.06, .calls = 3},
    {.name = "compute", .work = compute, .ms = 6, .calls = 1},
    {.name = "compute briefly", .work = compute, .ms = 0.02, .calls = 200},
    {.name = "fault", .work = fault, .ms = 1, .calls = 1},
    {.name = "mutex", .work = wait_on_mutex, .calls = 1},
    {.name = "compute and sleep", .work = compute_and_sleep, .ms = 4, .calls = 1},
    {.name = "sleep long", .work = sleep_for, .ms = 20},
};
enum { ZONES = sizeof zones / sizeof *zones };

/* Readings come just after an edge, as the scheduler may preempt just after a reading. */
static void call(struct zone *zone)
{
    if (has_fibers) {
        iprof_channel_bind(zone->fiber);
    }
    iprof_zone_begin(iprof_zone_register(zone->name, __FILE__, __LINE__, 0, 0));
    struct reading before = take_reading();
    zone->work(zone->ms);
    iprof_zone_end();
    struct reading after = take_reading();
    double off_ms = after.wall_ms - before.wall_ms - (after.cpu_ms - before.cpu_ms);
    zone->self_ms += after.wall_ms - before.wall_ms;
    *(after.blocks > before.blocks ? &zone->blocked_ms : &zone->preempted_ms) += off_ms;
    zone->faults += after.faults - before.faults;
}

static void *run_rounds(void *unused)
{
    for (long round = 0; round < rounds; round++) {
        for (struct zone *zone = zones; zone < zones + ZONES; zone++) {
            for (int i = 0; i < zone->calls; i++) {
                call(zone);
            }
        }
        if (marks_itself) {
            iprof_frame();
        }
    }
    call(&zones[ZONES - 1]);
    iprof_channel_bind(NULL);
    done = true;
    return unused;
}

static pid_t share_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pid_t parent = getpid();
    pid_t child = fork();
    while (child == 0) {
        compute(1);
        if (getppid() != parent) {
            _exit(0);
        }
    }
    return child;
}

int main(int count, char **words)
{
    rounds = strtol(words[2], NULL, 10);
    zones[ZONES - 1].ms = count > 3 ? strtod(words[3], NULL) : zones[ZONES - 1].ms;
    unsigned flags = strcmp(words[1], "realtime") == 0 ? IPROF_REALTIME : 0;
    has_fibers = flags || strcmp(words[1], "fibers") == 0;
    marks_itself = strcmp(words[1], "beside") != 0;
    pid_t neighbour = strcmp(words[1], "crowded") == 0 ? share_core() : 0;
    prctl(PR_SET_TIMERSLACK, 1);
    sem_init(&wanted, 0, 0);
    sem_init(&held, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    pthread_detach(thread);
    sem_wait(&held);
    pthread_create(&thread, NULL, hold_when_asked, NULL);
    pthread_detach(thread);
    for (int i = 0; has_fibers && i < ZONES; i++) {
        zones[i].fiber = iprof_channel_open(zones[i].name, flags);
    }
    pthread_create(&thread, NULL, run_rounds, NULL);
    while (!marks_itself && !done) {
        sleep_for(1.5);
        iprof_frame();
    }
    pthread_join(thread, NULL);
    if (neighbour > 0) {
        kill(neighbour, SIGKILL);
        waitpid(neighbour, NULL, 0);
    }
    for (const struct zone *zone = zones; zone < zones + ZONES; zone++) {
        printf("{\"name\": \"%s\", \"self_ms\": %f, \"blocked_ms\": %f, \"preempted_ms\": %f, "
               "\"faults\": %ld}\n",
               zone->name, zone->self_ms, zone->blocked_ms, zone->preempted_ms, zone->faults);
    }
    return 0;
}
