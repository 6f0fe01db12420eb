#include "client/os/process.h"

#include "client/os/file.h"
#include "client/os/thread.h"
#include "client/os/time.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t process_id, parent_id;
static uint64_t load_unix_ns;

/* musl never unloads a library. */
void os_pin_library(const void *address)
{
#ifdef __GLIBC__
    Dl_info info;
    struct link_map *module = NULL;
    if (dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0]) {
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
#else
    (void)address;
#endif
}

void os_process_on_load(void)
{
    os_process_on_fork();
    parent_id = getppid();
    load_unix_ns = os_unix_ns();
    /* Our threads and handlers outlive a plug-in that brought this code in, so it must stay. */
    os_pin_library(&process_id);
}

void os_process_on_fork(void)
{
    process_id = getpid();
}

void os_set_fork_handlers(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}

bool os_knows_process(void)
{
    return getpid() == process_id;
}

bool os_is_unknown_child(void)
{
    return process_id != 0 && !os_knows_process();
}

uint32_t os_process_id(void)
{
    return (uint32_t)getpid();
}

bool os_is_orphan(void)
{
    /* Where that was before the load, whoever took it in is as a rule in another session. */
    return getppid() != parent_id || (getsid(0) != getpid() && getsid(0) != getsid(parent_id));
}

uint64_t os_load_unix_ns(void)
{
    return load_unix_ns;
}

/* Fields of a process's stat file, numbered as in proc(5). */
enum stat_field { STAT_STATE = 3, STAT_START_TICKS = 22, STAT_EXIT_CODE = 52 };
enum { STAT_BYTES = 1536 };

/* An empty text where there is no such field. */
static const char *stat_field(char text[static STAT_BYTES], enum stat_field wanted)
{
    const char *at = strrchr(text, ')');
    for (unsigned field = STAT_STATE; at && field <= wanted; field++) {
        at = strchr(at + 1, ' ');
    }
    return at ? at + 1 : "";
}

bool os_process_has_lived_since(uint32_t id, uint64_t unix_ns)
{
    char path[sizeof "/proc/4294967295/stat"];
    char text[STAT_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%u/stat", id);
    if (os_read_file(path, text, sizeof text - 1) == 0 || *stat_field(text, STAT_STATE) == 'Z') {
        return false;
    }
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t start_ns = strtoull(stat_field(text, STAT_START_TICKS), NULL, 10) * tick_ns;
    return os_unix_ns() - (os_read_clock(CLOCK_BOOTTIME) - start_ns) <= unix_ns;
}

#ifdef __GLIBC__
static void (*after_destructors)(void);

static void run_after_destructors(int status, void *unused)
{
    (void)status, (void)unused;
    after_destructors();
}
#endif

/* glibc runs a handler that is added this late. musl does not, but ends our users before us. */
void os_run_after_destructors(void (*handler)(void))
{
#ifdef __GLIBC__
    after_destructors = handler;
    if (on_exit(run_after_destructors, NULL) == 0) {
        return;
    }
#endif
    handler();
}

bool os_only_own_threads_left(void)
{
    /* An ended main thread keeps its entry but loses its executable. Neither call opens a file. */
    char target;
    struct stat tasks;
    return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT &&
           fstatat(AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 &&
           tasks.st_nlink == 2 + 1 + os_own_thread_count();
}

int os_main_thread_status(void)
{
    char text[STAT_BYTES] = "";
    os_read_file("/proc/self/stat", text, sizeof text - 1);
    return (int)strtoull(stat_field(text, STAT_EXIT_CODE), NULL, 10);
}

void os_end_process(int status)
{
    if (status == 0) {
        exit(0);
    }
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        signal(WTERMSIG(status), SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
        raise(WTERMSIG(status));
    }
    for (;;) {
        syscall(SYS_exit_group, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
}

const char *os_variable(const char *name)
{
    return secure_getenv(name);
}

size_t os_arguments(char *out, size_t capacity)
{
    return os_read_file("/proc/thread-self/cmdline", out, capacity);
}

const char *os_program_name(void)
{
    return program_invocation_short_name;
}

void os_host_name(char *out, size_t capacity)
{
    gethostname(out, capacity - 1);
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
