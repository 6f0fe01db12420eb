/* Programs that give up rights, or enter namespaces. Those that need root say so. */
#include "tests/e2e/programs/scenario.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { NOBODY = 65534, MAY_SET_GROUPS = 1 << 6 };

static void work(void)
{
    repeat("work", 50);
    iprof_frame();
}

/* The lines of a thread's status that say what it may do. */
static void read_rights(const char *thread, char out[static 2048])
{
    char line[512];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(line, "r");
    out[0] = '\0';
    while (status && fgets(line, sizeof line, status)) {
        if (!strncmp(line, "Uid", 3) || !strncmp(line, "Gid", 3) || !strncmp(line, "Groups", 6) ||
            !strncmp(line, "CapPrm", 6)) {
            strncat(out, line, 128);
        }
    }
    CHECK(status && fclose(status) == 0);
}

static bool all_threads_are_like_main(void)
{
    char main_thread[16];
    char mains[2048];
    char others[2048];
    snprintf(main_thread, sizeof main_thread, "%d", getpid());
    read_rights(main_thread, mains);
    bool alike = true;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        if (task->d_name[0] != '.') {
            read_rights(task->d_name, others);
            alike &= strcmp(mains, others) == 0;
        }
    }
    CHECK(tasks && closedir(tasks) == 0 && status_number("Threads:") >= 3);
    return alike;
}

static void keep_only(uint32_t capabilities)
{
    uint32_t head[2] = {0x20080522, 0};
    uint32_t sets[6] = {capabilities, capabilities};
    CHECK(syscall(SYS_capset, head, sets) == 0);
}

static void *sleep_for_ever(void *unused)
{
    for (;;) {
        pause();
    }
    return unused;
}

/* As root. */
static void drops_root(void)
{
    work();
    start_thread(sleep_for_ever, NULL);
    CHECK(initgroups("nobody", NOBODY) == 0 && setegid(NOBODY) == 0 && setgid(NOBODY) == 0);
    CHECK(seteuid(NOBODY) == 0 && seteuid(0) == 0 && setuid(NOBODY) == 0);
    CHECK(setuid(0) == -1 && errno == EPERM);
    CHECK(all_threads_are_like_main());
    work();
}

/* As root. */
static void keeps_one_capability(void)
{
    work();
    CHECK(prctl(PR_SET_KEEPCAPS, 1) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0);
    keep_only(MAY_SET_GROUPS);
    CHECK(setresgid(NOBODY, NOBODY, NOBODY) == 0 && all_threads_are_like_main());
    keep_only(0);
    while (!all_threads_are_like_main()) {
        sleep_ms(10);
    }
    work();
}

/* As root. */
static void locks_its_memory(void)
{
    work();
    iprof_flush();
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    CHECK(setuid(NOBODY) == 0 && mlockall(MCL_CURRENT) == 0);
    work();
}

static int count_descriptors(void)
{
    int open_ones = 0;
    for (int fd = 0; fd < 100; fd++) {
        open_ones += fcntl(fd, F_GETFD) >= 0;
    }
    return open_ones;
}

/* With no network left, only a connection that was kept leads to the collector. */
static void enters_namespaces(void)
{
    int descriptors = count_descriptors();
    work();
    CHECK(unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS) == 0);
    int mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    CHECK(setns(mounts, CLONE_NEWNS) == 0 && close(mounts) == 0);
    CHECK(count_descriptors() == descriptors);
    work();
}

/* From then on the kernel lets the process start no thread. */
static void enters_a_pid_namespace(void)
{
    work();
    CHECK(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    repeat("work", 25);
    iprof_flush();
    repeat("work", 25);
}

/* Strict mode would also forbid reading the processor's counter. */
static void is_killed_alone(void)
{
    struct {
        uint16_t code;
        uint8_t yes, no;
        uint32_t value;
    } filter[] = {{0x20, 0, 0, 0}, {0x15, 0, 1, SYS_getpgid}, {6, 0, 0, 0}, {6, 0, 0, 0x7fff0000}};
    struct {
        uint16_t length;
        void *filter;
    } program = {4, filter};
    work();
    work();
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, 2, &program) == 0);
    syscall(SYS_getpgid, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(drops_root),
            SCENARIO(keeps_one_capability),
            SCENARIO(locks_its_memory),
            SCENARIO(enters_namespaces),
            SCENARIO(enters_a_pid_namespace),
            SCENARIO(is_killed_alone),
            {0},
        },
        argv);
}
