#include "client/os/memory.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/os/time.h"

#include "client/os/descriptor.h"
#include "client/os/sanitizer.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

static pid_t process_id;
static int process_nice;
static cpu_set_t process_cpus;
static char inherited_thread_name[THREAD_NAME_BYTES];
/* Relaxed. It is never more than there are, so a stale count only delays the answer. */
static _Atomic unsigned own_threads;

/* Sequentially consistent, so that of a fork and a start at least one sees the other. */
static _Atomic unsigned forks_under_way, steps_of_starts;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

uint64_t os_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_unix_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t os_random(void)
{
    /* Early in a boot there may be no entropy yet; the time and the pid still tell runs apart. */
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random) {
        random = os_unix_ns() ^ (uint64_t)getpid() << 40;
    }
    return random;
}

void *os_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void os_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

void os_discard(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

void os_prefault(void *pages, size_t size)
{
    enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which Linux has from 5.14 */
    size_t before = (uintptr_t)pages % (size_t)getpagesize();
    if (madvise((char *)pages - before, before + size, POPULATE_WRITE) == 0) {
        return;
    }
    volatile _Atomic uint64_t *words = pages;
    size_t count = size / sizeof *words;
    for (size_t i = 0; i < count; i += SMALLEST_PAGE_BYTES / sizeof *words) {
        atomic_fetch_add_explicit(&words[i], 0, memory_order_relaxed);
    }
    atomic_fetch_add_explicit(&words[count - 1], 0, memory_order_relaxed);
}

void os_use_large_pages(void *pages, size_t size)
{
    if (size >= 2 << 20) {
        madvise(pages, size, MADV_HUGEPAGE);
    }
}

void *os_resize(void *pages, size_t old_size, size_t new_size)
{
    if (new_size == 0) {
        os_unmap(pages, old_size);
        return NULL;
    }
    /*
     * The pages move onto a new mapping, as a program's ThreadSanitizer sees mmap but not mremap,
     * and would take what another thread once did at those addresses for a race. A move that fails
     * can have unmapped its target already, so that is left alone.
     */
    void *target = os_map(new_size);
    if (!pages || !target) {
        return target;
    }
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    return syscall(SYS_mremap, pages, old_size, new_size, flags, target) == -1 ? NULL : target;
}

void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    struct timespec timeout = to_timespec(timeout_ns);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, &timeout, NULL, 0);
}

void os_wake(_Atomic uint32_t *word)
{
    int saved_errno = errno;
    atomic_fetch_add_explicit(word, 1, memory_order_release);
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    errno = saved_errno;
}

uint32_t os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

bool os_thread_exists(uint32_t id)
{
    return syscall(SYS_tgkill, getpid(), id, 0) == 0 || errno != ESRCH;
}

static size_t read_file(const char *path, char *out, size_t capacity)
{
    int fd = descriptor_open(path, O_RDONLY);
    if (fd < 0) {
        return 0;
    }
    ssize_t size = descriptor_read(fd, out, capacity);
    descriptor_close(fd);
    return size > 0 ? (size_t)size : 0;
}

bool os_thread_name(uint32_t id, char name[static THREAD_NAME_BYTES])
{
    name[0] = '\0';
    if (id == os_thread_id()) {
        prctl(PR_GET_NAME, name);
    } else {
        char path[sizeof "/proc/self/task/4294967295/comm"];
        snprintf(path, sizeof path, "/proc/self/task/%u/comm", id);
        size_t size = read_file(path, name, THREAD_NAME_BYTES);
        name[size > 0 ? size - 1 : 0] = '\0';
    }
    return name[0] && inherited_thread_name[0] && strcmp(name, inherited_thread_name) != 0 &&
           strncmp(name, os_program_name(), THREAD_NAME_BYTES - 1) != 0;
}

void os_pin_library(const void *address)
{
    Dl_info info;
    struct link_map *module = NULL;
    if (dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0]) {
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

void os_on_load(void)
{
    prctl(PR_GET_NAME, inherited_thread_name);
    process_id = getpid();
    process_nice = getpriority(PRIO_PROCESS, (id_t)process_id);
    sched_getaffinity(process_id, sizeof process_cpus, &process_cpus);
    /* Our threads and handlers outlive a plug-in that brought this code in, so it must stay. */
    os_pin_library(&process_cpus);
}

bool os_knows_process(void)
{
    return getpid() == process_id;
}

bool os_is_spare_copy(void)
{
    Dl_info ours;
    Dl_info used;
    void *entry = dlsym(RTLD_DEFAULT, "iprof_site_begin_");
    if (!entry) {
        /* The program must not find our message. The second call frees it. */
        dlerror();
        dlerror();
    }
    return entry && dladdr(entry, &used) && dladdr(&process_cpus, &ours) &&
           used.dli_fbase != ours.dli_fbase;
}

/* Not for ever: the other side may be waiting for an allocator's lock that this thread holds. */
static void await_zero(_Atomic unsigned *count)
{
    for (long tries = 1; tries <= 100 && atomic_load_explicit(count, memory_order_seq_cst);
         tries++) {
        nanosleep(&(struct timespec){0, 20000 * tries}, NULL);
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

bool os_is_forking(void)
{
    return atomic_load_explicit(&forks_under_way, memory_order_seq_cst) > 0;
}

/* A start has two steps to finish: the creator's and the new thread's. */
static void announce_start(void)
{
    atomic_fetch_add_explicit(&steps_of_starts, 2, memory_order_seq_cst);
    if (atomic_load_explicit(&forks_under_way, memory_order_seq_cst)) {
        atomic_fetch_sub_explicit(&steps_of_starts, 2, memory_order_seq_cst);
        await_zero(&forks_under_way);
        atomic_fetch_add_explicit(&steps_of_starts, 2, memory_order_seq_cst);
    }
}

struct thread_start {
    void *(*run)(void *);
    void *argument;
};

static void *run_own_thread(void *page)
{
    sanitizer_look_away();
    atomic_fetch_add_explicit(&own_threads, 1, memory_order_relaxed);
    struct thread_start start = *(struct thread_start *)page;
    os_unmap(page, sizeof start);
    setpriority(PRIO_PROCESS, os_thread_id(), process_nice);
    atomic_fetch_sub_explicit(&steps_of_starts, 1, memory_order_seq_cst);
    start.run(start.argument);
    atomic_fetch_sub_explicit(&own_threads, 1, memory_order_relaxed);
    sanitizer_look_back();
    return (void *)(uintptr_t)os_thread_id(); /* NOLINT(performance-no-int-to-ptr): an id */
}

bool os_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    struct thread_start *start = os_map(sizeof *start);
    if (!start) {
        return false;
    }
    *start = (struct thread_start){run, argument};
    announce_start();
    bool created = pthread_create(thread, NULL, run_own_thread, start) == 0;
    atomic_fetch_sub_explicit(&steps_of_starts, created ? 1 : 2, memory_order_seq_cst);
    if (!created) {
        os_unmap(start, sizeof *start);
        return false;
    }
    /* From here, as the new thread may not get to run while it shares a real-time thread's CPU. */
    pthread_setschedparam(*thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_setaffinity_np(*thread, sizeof process_cpus, &process_cpus);
    return true;
}

unsigned os_cpu_count(void)
{
    return (unsigned)CPU_COUNT(&process_cpus);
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

uint64_t os_thread_cpu_ns(pthread_t thread)
{
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) == 0 ? read_clock(clock) : 0;
}

void os_name_own_thread(const char *name)
{
    prctl(PR_SET_NAME, name);
}

bool os_lock_within(pthread_mutex_t *lock, uint64_t timeout_ns)
{
    struct timespec deadline = to_timespec(os_unix_ns() + timeout_ns);
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}

bool os_join_thread(pthread_t thread, uint64_t timeout_ns)
{
    struct timespec deadline = to_timespec(os_unix_ns() + timeout_ns);
    void *id = NULL;
    if (pthread_timedjoin_np(thread, &id, &deadline) != 0) {
        return false;
    }
    /* The kernel counts it a moment longer, which would fail a call that needs a lone thread. */
    for (int tries = 0; tries < 200 && os_thread_exists((uint32_t)(uintptr_t)id); tries++) {
        nanosleep(&(struct timespec){0, 1000L * tries * tries / 8 + 1}, NULL);
    }
    return true;
}

void os_on_fork(void)
{
    atomic_store_explicit(&forks_under_way, 0, memory_order_seq_cst);
    atomic_store_explicit(&steps_of_starts, 0, memory_order_seq_cst);
    process_id = getpid();
    atomic_store_explicit(&own_threads, 0, memory_order_relaxed);
}

bool os_only_own_threads_left(void)
{
    /* An ended main thread keeps its entry but loses its executable. Neither call opens a file. */
    char target;
    struct stat tasks;
    return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink == 2 + 1 + atomic_load_explicit(&own_threads, memory_order_relaxed);
}

/* For kernels before 5.9, and for sandboxes that refuse close_range. */
static bool unshare_and_close_each(void)
{
    if (unshare(CLONE_FILES) != 0) {
        return false;
    }
    descriptor_close(STDIN_FILENO); /* makes room in a full table */
    int listing = descriptor_open("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY);
    for (long fd = 0; listing < 0 && fd < sysconf(_SC_OPEN_MAX); fd++) {
        descriptor_close((int)fd);
    }
    alignas(struct dirent64) char entries[2048];
    long size;
    while ((size = syscall(SYS_getdents64, listing, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            int fd = (int)strtol(entry->d_name, NULL, 10);
            if (fd != listing) {
                descriptor_close(fd);
            }
            at += entry->d_reclen;
        }
    }
    descriptor_close(listing);
    return true;
}

void os_leave_descriptors(void)
{
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) != 0 && !unshare_and_close_each()) {
        return;
    }
    /* So that a library which prints on this thread cannot write into our socket. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        descriptor_open("/dev/null", O_RDWR);
    }
}

void os_copy_standard_descriptors(void)
{
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
}

size_t os_arguments(char *out, size_t capacity)
{
    return read_file("/proc/thread-self/cmdline", out, capacity);
}

const char *os_error_text(int error)
{
    const char *text = strerrordesc_np(error);
    return text ? text : "unknown error";
}

const char *os_program_name(void)
{
    return program_invocation_short_name;
}
