#include "client/os/thread.h"

#include "client/os/file.h"
#include "client/os/sanitizer.h"
#include "client/os/time.h"
#include "client/os/usage.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's, as musl comes without its headers. */
enum { FUTEX_WAIT_IN_PROCESS = 128, FUTEX_WAKE_IN_PROCESS = 129, CAPABILITIES_V3 = 0x20080522 };

static struct {
    char thread_name[THREAD_NAME_BYTES];
    int nice;
    cpu_set_t cpus;
    size_t thread_local_bytes;
} at_load;

static pthread_key_t exit_key;
static bool has_exit_key;
static void (*_Atomic exit_handler)(void *); /* relaxed: all callers give the same */

/* All relaxed. */
static _Atomic unsigned own_threads;
static _Atomic uint32_t own_ids[4]; /* of those that run */
static _Atomic uint64_t ended_cpu_ns;

/* Sequentially consistent, so that of a fork and a start at least one sees the other. */
static _Atomic unsigned forks_under_way, steps_of_starts;

void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    struct timespec timeout = os_timespec(timeout_ns);
    syscall(SYS_futex, word, FUTEX_WAIT_IN_PROCESS, seen, &timeout, NULL, 0);
}

void os_wake(_Atomic uint32_t *word)
{
    int saved_errno = errno;
    atomic_fetch_add_explicit(word, 1, memory_order_release);
    syscall(SYS_futex, word, FUTEX_WAKE_IN_PROCESS, INT_MAX, NULL, NULL, 0);
    errno = saved_errno;
}

void os_hold_interruptions(struct os_interruptions *before)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before->blocked_signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before->cancel_state);
}

void os_restore_interruptions(const struct os_interruptions *before)
{
    pthread_setcancelstate(before->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before->blocked_signals, NULL);
}

uint32_t os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

bool os_thread_exists(uint32_t id)
{
    return syscall(SYS_tgkill, getpid(), id, 0) == 0 || errno != ESRCH;
}

bool os_thread_name(uint32_t id, char name[static THREAD_NAME_BYTES])
{
    name[0] = '\0';
    if (id == os_thread_id()) {
        prctl(PR_GET_NAME, name);
    } else {
        char path[sizeof "/proc/self/task/4294967295/comm"];
        snprintf(path, sizeof path, "/proc/self/task/%u/comm", id);
        size_t size = os_read_file(path, name, THREAD_NAME_BYTES);
        name[size > 0 ? size - 1 : 0] = '\0';
    }
    return name[0] && at_load.thread_name[0] && strcmp(name, at_load.thread_name) != 0 &&
           strncmp(name, program_invocation_short_name, THREAD_NAME_BYTES - 1) != 0;
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(
                       &exit_key, atomic_load_explicit(&exit_handler, memory_order_relaxed)) == 0;
}

void os_set_thread_exit_handler(void (*handler)(void *))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    atomic_store_explicit(&exit_handler, handler, memory_order_relaxed);
    pthread_once(&once, create_exit_key);
}

bool os_watch_thread_exit(bool may_allocate)
{
    /* Past this many keys, the C library allocates to set one. */
    enum { KEYS_IN_PLACE = 32 };
    return has_exit_key && (may_allocate || exit_key < KEYS_IN_PLACE) &&
           pthread_setspecific(exit_key, &exit_key) == 0;
}

/* Not for ever: the other side may be waiting for an allocator's lock that this thread holds. */
static void await_zero(_Atomic unsigned *count)
{
    for (uint64_t tries = 1; tries <= 100 && atomic_load_explicit(count, memory_order_seq_cst);
         tries++) {
        os_sleep(20000 * tries);
    }
}

void os_before_fork(void)
{
    atomic_fetch_add_explicit(&forks_under_way, 1, memory_order_seq_cst);
    await_zero(&steps_of_starts);
}

void os_after_fork_in_parent(void)
{
    atomic_fetch_sub_explicit(&forks_under_way, 1, memory_order_seq_cst);
}

void os_after_fork_in_child(void)
{
    atomic_store_explicit(&forks_under_way, 0, memory_order_seq_cst);
    atomic_store_explicit(&steps_of_starts, 0, memory_order_seq_cst);
    atomic_store_explicit(&own_threads, 0, memory_order_relaxed);
    atomic_store_explicit(&ended_cpu_ns, 0, memory_order_relaxed);
    for (size_t i = 0; i < sizeof own_ids / sizeof *own_ids; i++) {
        atomic_store_explicit(&own_ids[i], 0, memory_order_relaxed);
    }
}

bool os_is_forking(void)
{
    return atomic_load_explicit(&forks_under_way, memory_order_seq_cst) > 0;
}

/* A start has two steps to finish: the creator's and the new thread's. */
static void announce_start(void)
{
    atomic_fetch_add_explicit(&steps_of_starts, 2, memory_order_seq_cst);
    if (os_is_forking()) {
        atomic_fetch_sub_explicit(&steps_of_starts, 2, memory_order_seq_cst);
        await_zero(&forks_under_way);
        atomic_fetch_add_explicit(&steps_of_starts, 2, memory_order_seq_cst);
    }
}

static void replace_own_id(uint32_t old_id, uint32_t id)
{
    for (size_t i = 0; i < sizeof own_ids / sizeof *own_ids; i++) {
        uint32_t expected = old_id;
        if (atomic_compare_exchange_strong_explicit(&own_ids[i], &expected, id,
                                                    memory_order_relaxed, memory_order_relaxed)) {
            return;
        }
    }
}

uint64_t os_own_threads_cpu_ns(void)
{
    uint64_t ns = atomic_load_explicit(&ended_cpu_ns, memory_order_relaxed);
    for (size_t i = 0; i < sizeof own_ids / sizeof *own_ids; i++) {
        uint32_t id = atomic_load_explicit(&own_ids[i], memory_order_relaxed);
        ns += id ? os_cpu_ns_of_thread(id) : 0;
    }
    return ns;
}

static void *run_own_thread(void *argument)
{
    struct os_thread *thread = argument;
    sanitizer_look_away();
    atomic_fetch_add_explicit(&own_threads, 1, memory_order_relaxed);
    atomic_store_explicit(&thread->id, os_thread_id(), memory_order_relaxed);
    setpriority(PRIO_PROCESS, os_thread_id(), at_load.nice);
    /* Last, so that a thread that bears our name is all set up. */
    prctl(PR_SET_NAME, thread->name);
    atomic_fetch_sub_explicit(&steps_of_starts, 1, memory_order_seq_cst);
    replace_own_id(0, os_thread_id());
    thread->run();
    replace_own_id(os_thread_id(), 0);
    atomic_fetch_add_explicit(&ended_cpu_ns, os_own_cpu_ns(), memory_order_relaxed);
    atomic_fetch_sub_explicit(&own_threads, 1, memory_order_relaxed);
    sanitizer_look_back();
    os_wake(&thread->returns);
    return NULL;
}

bool os_thread_start(struct os_thread *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (thread->stack_bytes) {
        pthread_attr_setstacksize(&attributes, thread->stack_bytes + at_load.thread_local_bytes);
    }
    announce_start();
    atomic_store_explicit(&thread->id, 0, memory_order_relaxed);
    atomic_fetch_add_explicit(&thread->starts, 1, memory_order_relaxed);
    pthread_t handle;
    bool created = pthread_create(&handle, &attributes, run_own_thread, thread) == 0;
    if (created) {
        /* From here, as the new thread may not get to run on a real-time thread's CPU. */
        pthread_setschedparam(handle, SCHED_OTHER, &(struct sched_param){0});
        pthread_setaffinity_np(handle, sizeof at_load.cpus, &at_load.cpus);
        pthread_detach(handle);
    } else {
        atomic_fetch_sub_explicit(&thread->starts, 1, memory_order_relaxed);
    }
    atomic_fetch_sub_explicit(&steps_of_starts, created ? 1 : 2, memory_order_seq_cst);
    pthread_attr_destroy(&attributes);
    return created;
}

bool os_thread_runs(struct os_thread *thread)
{
    return atomic_load_explicit(&thread->returns, memory_order_acquire) !=
           atomic_load_explicit(&thread->starts, memory_order_relaxed);
}

bool os_thread_await(struct os_thread *thread, uint64_t timeout_ns)
{
    uint64_t deadline_ns = os_monotonic_ns() + timeout_ns;
    while (os_thread_runs(thread)) {
        uint64_t now_ns = os_monotonic_ns();
        if (now_ns >= deadline_ns ||
            atomic_load_explicit(&thread->id, memory_order_relaxed) == os_thread_id()) {
            return false;
        }
        uint32_t running = atomic_load_explicit(&thread->starts, memory_order_relaxed) - 1;
        os_wait(&thread->returns, running, deadline_ns - now_ns);
    }
    /* The kernel counts it a moment longer, which would fail a call that needs a lone thread. */
    uint32_t id = atomic_exchange_explicit(&thread->id, 0, memory_order_relaxed);
    for (uint64_t tries = 0; id && tries < 300 && os_thread_exists(id); tries++) {
        os_sleep(125 * tries * tries + 1);
    }
    return true;
}

uint64_t os_thread_cpu_ns(struct os_thread *thread)
{
    uint32_t id = atomic_load_explicit(&thread->id, memory_order_relaxed);
    return id ? os_cpu_ns_of_thread(id) : 0;
}

void os_thread_forget(struct os_thread *thread)
{
    atomic_store_explicit(&thread->id, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->starts, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->returns, 0, memory_order_relaxed);
}

unsigned os_own_thread_count(void)
{
    return atomic_load_explicit(&own_threads, memory_order_relaxed);
}

unsigned os_cpu_count(void)
{
    return (unsigned)CPU_COUNT(&at_load.cpus);
}

void os_want_prompt_wakes(void)
{
    /* From Linux 6.12, a thread that asks for short turns goes ahead of those with longer ones. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0) {
        attributes.policy = SCHED_OTHER;
        attributes.priority = 0;
        attributes.runtime_ns = NS_PER_MS / 10;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
    prctl(PR_SET_TIMERSLACK, 1UL);
}

void os_follow_capabilities(void)
{
    struct {
        uint32_t version;
        int32_t thread;
    } self = {CAPABILITIES_V3, 0}, main_thread = {CAPABILITIES_V3, getpid()};
    struct {
        uint32_t effective, permitted, inheritable;
    } ours[2] = {0}, mains[2] = {0};
    if (syscall(SYS_capget, &self, ours) != 0 || !(ours[0].permitted | ours[1].permitted) ||
        syscall(SYS_capget, &main_thread, mains) != 0) {
        return;
    }
    uint32_t surplus = 0;
    for (size_t i = 0; i < 2; i++) {
        surplus |= ours[i].permitted & ~mains[i].permitted;
        ours[i].permitted &= mains[i].permitted;
        ours[i].effective &= mains[i].permitted;
        ours[i].inheritable &= mains[i].inheritable;
    }
    if (surplus) {
        syscall(SYS_capset, &self, ours);
    }
}

/* glibc takes a thread's thread-local data out of its stack. */
static int add_thread_local_bytes(struct dl_phdr_info *module, size_t size, void *sum)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == PT_TLS) {
            *(size_t *)sum += module->dlpi_phdr[i].p_memsz + 2 * module->dlpi_phdr[i].p_align;
        }
    }
    return 0;
}

void os_threads_on_load(void)
{
    prctl(PR_GET_NAME, at_load.thread_name);
    at_load.nice = getpriority(PRIO_PROCESS, (id_t)getpid());
    sched_getaffinity(getpid(), sizeof at_load.cpus, &at_load.cpus);
    dl_iterate_phdr(add_thread_local_bytes, &at_load.thread_local_bytes);
}
