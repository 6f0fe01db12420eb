/*
 * An audio callback on a real-time channel, under watch. It is linked with --wrap for malloc and
 * pthread_mutex_lock. With "full", the client's worker is held up meanwhile.
 */
#include <assert.h>
#include <iprof/iprof.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char __data_start[], _edata[];
void *__real_malloc(size_t size);
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);

static _Thread_local int watched;
static atomic_int hold_worker, done;                              /* sequentially consistent */
static volatile int allocations = 1, locks = 1, system_calls = 1; /* so that they lie in .data */
static long faults;
static int buffers;

void *__wrap_malloc(size_t size)
{
    allocations += watched;
    return __real_malloc(size);
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks += watched;
    while (!watched && hold_worker) {
        usleep(1000);
    }
    return __real_pthread_mutex_lock(mutex);
}

static void count_system_call(int number)
{
    system_calls += number == SIGSYS;
}

static void trap_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    assert(sigaction(SIGSYS, &(struct sigaction){.sa_handler = count_system_call}, NULL) == 0);
    assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

/*
 * A fault maps the neighbouring pages of a file too, so luck would hide most pages that the client
 * forgets. This drops all code and constants, and gives each page a mapping of its own.
 */
static int make_code_absent(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t page = getauxval(AT_PAGESZ);
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_W) ||
            module->dlpi_addr == getauxval(AT_SYSINFO_EHDR)) {
            continue;
        }
        for (uintptr_t at = start - start % page; at < start + segment->p_memsz; at += page) {
            assert(syscall(SYS_madvise, at, page, at / page % 2 ? MADV_DONTDUMP : MADV_DODUMP) ==
                   0);
            assert(syscall(SYS_madvise, at, page, MADV_DONTNEED) == 0);
        }
    }
    return 0;
}

/* The program's stack and variables are its own to make resident. */
__attribute__((noinline, no_sanitize("address"))) static void touch_own_memory(void)
{
    volatile char stack[32 << 10];
    for (size_t i = 0; i < sizeof stack; i++) {
        stack[i] = 0;
    }
    for (char *byte = __data_start; byte < _edata; byte += 8) {
        __atomic_fetch_add(byte, 0, __ATOMIC_RELAXED);
    }
}

static long count_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void fill_buffer(int buffer)
{
    IPROF_FUNCTION();
    char name[] = {'v', (char)('a' + buffer % 20), '\0'};
    IPROF_ZONE_DYNAMIC(name);
    IPROF_BEGIN("filter");
    IPROF_END();
    IPROF_SCOPE();
    if (buffer == 0) {
        IPROF_COUNTER("voices", 20);
        IPROF_ZONE_TEXT("first buffer");
        iprof_message("audio started");
        iprof_task task = IPROF_TASK_BEGIN("fade");
        iprof_task_text(task, "to silence");
        iprof_task_enter(task);
        iprof_task_leave(task);
        iprof_task_end(task);
    }
}

static void *play(void *channel)
{
    touch_own_memory();
    trap_system_calls();
    watched = 1;
    /* Each watch shows that it works, and is then set back. */
    pthread_mutex_lock(&(pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER);
    syscall(SYS_getpid);
    assert(locks == 2 && system_calls == 2);
    allocations = locks = system_calls = 0;
    count_faults(); /* its own code is absent too */
    long before = count_faults();
    for (int buffer = 0; buffer < buffers; buffer++) {
        iprof_channel_bind(channel);
        fill_buffer(buffer);
        iprof_channel_frame(channel);
        iprof_channel_bind(NULL);
    }
    faults = count_faults() - before;
    done = 1;
    return (void *)syscall(SYS_exit, 0); /* NOLINT(performance-no-int-to-ptr): it does not return */
}

int main(int argc, char **argv)
{
    int full = strcmp(argv[argc - 1], "full") == 0;
    dl_iterate_phdr(make_code_absent, NULL);
    iprof_channel *channel = iprof_channel_open("audio", IPROF_REALTIME);
    pthread_t thread;
    buffers = full ? 20000 : 2000;
    hold_worker = full;
    assert(pthread_create(&thread, NULL, play, channel) == 0);
    while (!done) {
        usleep(1000);
    }
    hold_worker = 0;
    iprof_flush();
    iprof_channel_bind(channel);
    IPROF_BEGIN("afterwards");
    IPROF_END();
    iprof_channel_close(channel);
    printf("%d allocations, %d locks, %d system calls, %ld faults\n", allocations, locks,
           system_calls, faults);
    return 0;
}
