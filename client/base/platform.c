#include "client/base/platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

static cpu_set_t process_cpus;
static char inherited_thread_name[THREAD_NAME_BYTES];
static _Atomic unsigned own_threads; /* relaxed: a stale count only delays the answer */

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

uint64_t platform_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t platform_unix_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t platform_random(void)
{
    /* Early in a boot there may be no entropy yet; the time and the pid still tell runs apart. */
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random) {
        random = platform_unix_ns() ^ (uint64_t)getpid() << 40;
    }
    return random;
}

void *platform_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void platform_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

void platform_discard(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

void platform_prefault(void *pages, size_t size)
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

void *platform_resize(void *pages, size_t old_size, size_t new_size)
{
    if (new_size == 0) {
        platform_unmap(pages, old_size);
        return NULL;
    }
    /*
     * The pages move onto a new mapping, as a program's ThreadSanitizer sees mmap but not mremap,
     * and would take what another thread once did at those addresses for a race. A move that fails
     * can have unmapped its target already, so that is left alone.
     */
    void *target = platform_map(new_size);
    if (!pages || !target) {
        return target;
    }
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    return syscall(SYS_mremap, pages, old_size, new_size, flags, target) == -1 ? NULL : target;
}

void platform_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    struct timespec timeout = to_timespec(timeout_ns);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, &timeout, NULL, 0);
}

void platform_wake(_Atomic uint32_t *word)
{
    int saved_errno = errno;
    atomic_fetch_add_explicit(word, 1, memory_order_release);
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    errno = saved_errno;
}

uint32_t platform_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

bool platform_thread_exists(uint32_t id)
{
    return syscall(SYS_tgkill, getpid(), id, 0) == 0 || errno != ESRCH;
}

void platform_thread_name(char name[static THREAD_NAME_BYTES])
{
    name[0] = '\0';
    prctl(PR_GET_NAME, name);
    bool inherited = !inherited_thread_name[0] || strcmp(name, inherited_thread_name) == 0 ||
                     strncmp(name, platform_program_name(), THREAD_NAME_BYTES - 1) == 0;
    if (inherited || !name[0]) {
        bool first = platform_thread_id() == (uint32_t)getpid();
        snprintf(name, THREAD_NAME_BYTES, "%s", first ? "main" : "thread");
    }
}

/* Our threads and handlers outlive a plug-in that brought this code in, so it must stay. */
static void pin_library(void)
{
    Dl_info info;
    struct link_map *module = NULL;
    if (dladdr1(&process_cpus, &info, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0]) {
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

void platform_on_load(void)
{
    prctl(PR_GET_NAME, inherited_thread_name);
    sched_getaffinity(getpid(), sizeof process_cpus, &process_cpus);
    pin_library();
}

bool platform_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    if (pthread_create(thread, NULL, run, argument) != 0) {
        return false;
    }
    /* From here, as the new thread may not get to run while it shares a real-time thread's CPU. */
    pthread_setschedparam(*thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_setaffinity_np(*thread, sizeof process_cpus, &process_cpus);
    atomic_fetch_add_explicit(&own_threads, 1, memory_order_relaxed);
    return true;
}

unsigned platform_cpu_count(void)
{
    return (unsigned)CPU_COUNT(&process_cpus);
}

void platform_want_prompt_wakes(void)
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

void platform_name_own_thread(const char *name)
{
    prctl(PR_SET_NAME, name);
}

bool platform_join_thread(pthread_t thread, uint64_t timeout_ns)
{
    struct timespec deadline = to_timespec(platform_unix_ns() + timeout_ns);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
        return false;
    }
    atomic_fetch_sub_explicit(&own_threads, 1, memory_order_relaxed);
    return true;
}

void platform_on_fork(void)
{
    atomic_store_explicit(&own_threads, 0, memory_order_relaxed);
}

bool platform_only_own_threads_left(void)
{
    /* An ended main thread keeps its entry but loses its executable. Neither call opens a file. */
    char target;
    struct stat tasks;
    return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink == 2 + 1 + atomic_load_explicit(&own_threads, memory_order_relaxed);
}

void platform_leave_descriptors(void)
{
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) != 0) {
        return;
    }
    /* So that a library which prints on this thread cannot write into our socket. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR | O_CLOEXEC);
    }
}

size_t platform_arguments(char *out, size_t capacity)
{
    int fd = open("/proc/thread-self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return 0;
    }
    ssize_t size = read(fd, out, capacity);
    close(fd);
    return size > 0 ? (size_t)size : 0;
}

const char *platform_program_name(void)
{
    return program_invocation_short_name;
}
