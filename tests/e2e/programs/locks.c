/* Scenarios of contended locks. A holder lets go only once its waiter sleeps, so nothing is timed.
 */
#include <errno.h>
#include <iprof/iprof.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts(#condition), exit(1)))

static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER, index_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t *mutex = &cache;
static atomic_int own_lock, is_held, is_wanted, is_done;
static unsigned hold_us = 10000;

static void await(atomic_int *flag)
{
    while (!atomic_load(flag)) {
        usleep(200);
    }
}

static void await_main_asleep(void)
{
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
    await(&is_wanted);
    for (int seen = 0; seen < 3; usleep(1000)) {
        FILE *file = fopen(path, "r");
        CHECK(file && fgets(text, sizeof text, file));
        fclose(file);
        seen = strstr(text, ") S ") ? seen + 1 : 0;
    }
}

static void decode(void)
{
    IPROF_ZONE("decode");
    atomic_store(&is_held, 1);
    await_main_asleep();
    usleep(hold_us);
}

static void *hold_mutex(void *unused)
{
    iprof_thread_name("loader");
    IPROF_ZONE("job");
    pthread_mutex_lock(mutex);
    decode();
    pthread_mutex_unlock(mutex);
    return unused;
}

static void *hold_to_read(void *unused)
{
    iprof_thread_name("reader");
    pthread_rwlock_rdlock(&table);
    decode();
    pthread_rwlock_unlock(&table);
    return unused;
}

static void take_own(void)
{
    iprof_lock_wait(&own_lock);
    while (atomic_exchange(&own_lock, 1)) {
        usleep(5000);
    }
    iprof_lock_taken(&own_lock);
}

static void release_own(void)
{
    iprof_lock_released(&own_lock);
    atomic_store(&own_lock, 0);
}

static void *hold_own(void *unused)
{
    iprof_thread_name("spinner");
    take_own();
    decode();
    release_own();
    return unused;
}

static void *hold_until_condition(void *unused)
{
    iprof_thread_name("consumer");
    pthread_mutex_lock(mutex);
    decode();
    while (!atomic_load(&is_done)) {
        pthread_cond_wait(&changed, mutex);
    }
    pthread_mutex_unlock(mutex);
    return unused;
}

static void *hold_until_done(void *unused)
{
    iprof_thread_name("hog");
    IPROF_ZONE("hoard");
    pthread_mutex_lock(mutex);
    atomic_store(&is_held, 1);
    await(&is_done);
    iprof_flush();
    pthread_mutex_unlock(mutex);
    return unused;
}

static void *die_holding(void *unused)
{
    pthread_mutex_lock(mutex);
    return unused;
}

static pthread_t start(void *(*holder)(void *))
{
    pthread_t thread;
    is_held = is_wanted = is_done = 0;
    CHECK(pthread_create(&thread, NULL, holder, NULL) == 0);
    return thread;
}

__attribute__((noinline)) static void contend(void *(*holder)(void *))
{
    pthread_t thread = start(holder);
    await(&is_held);
    IPROF_BEGIN("load");
    atomic_store(&is_wanted, 1);
    errno = EDOM;
    if (holder == hold_own) {
        take_own();
        release_own();
    } else if (holder == hold_to_read) {
        CHECK(pthread_rwlock_wrlock(&table) == 0 && pthread_rwlock_unlock(&table) == 0);
    } else {
        CHECK(pthread_mutex_lock(mutex) == 0 && errno == EDOM);
        atomic_store(&is_done, 1);
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(mutex);
    }
    IPROF_END();
    pthread_join(thread, NULL);
}

static pthread_mutex_t *make(int type, int robustness, const char *name)
{
    static pthread_mutex_t *made[8]; /* so that none leaks */
    static size_t count;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    made[count] = malloc(sizeof(pthread_mutex_t));
    CHECK(made[count] && pthread_mutex_init(made[count], &attributes) == 0);
    iprof_lock_name(made[count], name);
    return made[count++];
}

static void contend_for_each(void)
{
    contend(hold_mutex);
    iprof_frame();
    contend(hold_mutex);
    contend(hold_to_read);
    contend(hold_own);
    mutex = make(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ROBUST, "asset cache");
    contend(hold_mutex);
    mutex = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, "queue");
    contend(hold_until_condition);
    mutex = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, NULL);
    contend(hold_mutex);
    IPROF_ZONE("alone");
    for (int i = 0; i < 1000; i++) {
        take_own();
        release_own();
        pthread_mutex_lock(&cache);
        pthread_mutex_unlock(&cache);
    }
}

static struct timespec soon(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_nsec += 5000000;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

static void behave(void)
{
    IPROF_ZONE("behave");
    mutex = make(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, "checked");
    CHECK(pthread_mutex_lock(mutex) == 0);
    CHECK(pthread_mutex_lock(mutex) == EDEADLK);
    struct timespec deadline = soon(CLOCK_REALTIME);
    CHECK(pthread_cond_timedwait(&changed, mutex, &deadline) == ETIMEDOUT);
    CHECK(pthread_mutex_unlock(mutex) == 0);
    CHECK(pthread_mutex_unlock(mutex) == EPERM);
    CHECK(pthread_mutex_clocklock(mutex, CLOCK_THREAD_CPUTIME_ID, &deadline) == EINVAL);

    mutex = make(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, "recursive");
    CHECK(pthread_mutex_lock(mutex) + pthread_mutex_timedlock(mutex, &deadline) == 0);
    CHECK(pthread_mutex_unlock(mutex) == 0);
    CHECK(pthread_mutex_unlock(mutex) == 0);

    CHECK(pthread_rwlock_wrlock(&table) == 0 && pthread_rwlock_rdlock(&table) == EDEADLK);
    CHECK(pthread_rwlock_unlock(&table) == 0);
    CHECK(pthread_rwlock_timedrdlock(&table, &(struct timespec){0, -1}) == EINVAL);

    mutex = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, "robust");
    pthread_join(start(die_holding), NULL);
    CHECK(pthread_mutex_lock(mutex) == EOWNERDEAD && pthread_mutex_unlock(mutex) == 0);
    CHECK(pthread_mutex_lock(mutex) == ENOTRECOVERABLE);
    CHECK(pthread_mutex_timedlock(mutex, &deadline) == ENOTRECOVERABLE);

    mutex = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, "timed");
    pthread_t hog = start(hold_until_done);
    await(&is_held);
    deadline = soon(CLOCK_MONOTONIC);
    CHECK(pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT);
    atomic_store(&is_done, 1);
    pthread_join(hog, NULL);
}

static void *take_in_other_order(void *unused)
{
    iprof_thread_name("indexer");
    IPROF_ZONE("reindex");
    pthread_rwlock_rdlock(&table);
    atomic_store(&is_held, 1);
    pthread_mutex_lock(&cache);
    return unused;
}

static void *queue_behind(void *unused)
{
    iprof_thread_name("bystander");
    pthread_mutex_lock(&index_lock);
    return unused;
}

static void deadlock(void)
{
    contend(hold_mutex);
    iprof_frame();
    IPROF_ZONE("save");
    pthread_mutex_lock(&cache);
    pthread_mutex_lock(&index_lock);
    start(queue_behind);
    start(take_in_other_order);
    await(&is_held);
    pthread_rwlock_wrlock(&table);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* The addresses are only keys. */
static void name_a_million(void)
{
    iprof_lock_name(&cache, "first");
    iprof_frame();
    long before_kib = peak_kib();
    for (size_t i = 1; i <= 1000000; i++) {
        iprof_lock_name((void *)(64 * i), "connection"); /* NOLINT(performance-no-int-to-ptr) */
    }
    fprintf(stderr, "%ld\n", peak_kib() - before_kib);
    iprof_lock_name(&index_lock, "last");
    contend(hold_mutex);
    mutex = &index_lock;
    contend(hold_mutex);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    if (strcmp(scenario, "each") == 0) {
        contend_for_each();
    } else if (strcmp(scenario, "behave") == 0) {
        behave();
    } else if (strcmp(scenario, "deadlock") == 0) {
        deadlock();
    } else if (strcmp(scenario, "million") == 0) {
        name_a_million();
    } else if (strcmp(scenario, "fork") == 0) {
        contend(hold_mutex);
        if (fork() == 0) {
            contend(hold_to_read);
        }
        wait(NULL);
    } else {
        hold_us = 400000;
        for (int frame = 0; frame < 12; frame++) {
            if (frame == 10) {
                iprof_task request = IPROF_TASK_BEGIN("request");
                iprof_task_enter(request);
                contend(hold_mutex);
                iprof_task_leave(request);
                iprof_task_end(request);
            }
            iprof_frame();
        }
    }
    return 0;
}
