/* Each argument names a way in which control, or the work, goes through functions on demand. */
#include <iprof/iprof.h>

#include <complex.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FUNCTION __attribute__((noinline)) static
#else
#define FUNCTION __attribute__((noipa)) static
#endif
#define UNSEEN __attribute__((no_instrument_function)) FUNCTION
/* Keeps the call before it from being a tail call. */
#define GO_ON() __asm__ volatile("" ::: "memory")
#define CHECK(condition) ((condition) ? (void)0 : abort())

static volatile unsigned sink;
static sigjmp_buf landing;

FUNCTION void leaf(void)
{
    GO_ON();
}

FUNCTION void after(void)
{
    GO_ON();
}

FUNCTION void tail_caller(void)
{
    sink = 1;
    leaf();
}

FUNCTION void jumper(void)
{
    siglongjmp(landing, 1);
}

FUNCTION void middle(void)
{
    jumper();
    GO_ON();
}

/* What it calls is deeper on the stack than the functions that the jump has left. */
UNSEEN void from_deep_down(void)
{
    volatile char room[4096];
    room[0] = 0;
    after();
    sink = (unsigned char)room[0];
}

FUNCTION void jumps(void)
{
    for (volatile int i = 0; i < 3; i++) {
        if (!sigsetjmp(landing, 0)) {
            middle();
        }
        from_deep_down();
        tail_caller();
    }
}

FUNCTION void handler(int number)
{
    (void)number;
    leaf();
    GO_ON();
}

FUNCTION void signals(void)
{
    static char stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (int i = 0; i < 4; i++) {
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_handler = handler, .sa_flags = i % 2 * SA_ONSTACK}, NULL);
        raise(SIGUSR1);
        after();
    }
    GO_ON();
}

FUNCTION void *run_thread(void *unused)
{
    leaf();
    return unused;
}

FUNCTION void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
}

FUNCTION void in_child(void)
{
    GO_ON();
}

FUNCTION void vforks(void)
{
    int status = 0;
    pid_t child = vfork(); /* NOLINT(*.vfork) */
    if (child == 0) {
        in_child(); /* NOLINT(*.Vfork) */
        _exit(7);
    }
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

static ucontext_t saved;

FUNCTION void go_back(void)
{
    setcontext(&saved);
}

/* Each pass writes over the stack below the call that saved the context. */
FUNCTION void resumes(void)
{
    static char stack[1 << 16];
    static volatile int passes;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, go_back, 0);
    CHECK(swapcontext(&saved, &fiber) == 0);
    printf("pass %d\n", ++passes);
    if (passes < 3) {
        go_back();
    }
}

FUNCTION void forks(void)
{
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(NULL);
}

FUNCTION double mix(long a, long b, long c, long d, long e, long f, double x, double y, ...)
{
    va_list rest;
    va_start(rest, y);
    double z = va_arg(rest, double);
    va_end(rest);
    return (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f) + x * y + z;
}

FUNCTION long double complex turn(long double complex value)
{
    return value * I;
}

FUNCTION ldiv_t divide(long a, long b)
{
    return (ldiv_t){a / b, a % b};
}

/* Enough calls to take every slow path. */
FUNCTION void registers(void)
{
    for (long i = 0; i < 20000; i++) {
        errno = EDOM;
        CHECK(mix(i, 1, 2, 3, 4, 5, 0.5, 8, 0.25) == (double)i + 74.25);
        CHECK(turn(i + 2 * I) == -2 + i * I);
        ldiv_t parts = divide(7 * i + 3, 7);
        CHECK(parts.quot == i && parts.rem == 3 && errno == EDOM);
    }
}

/* One instruction that holds the bytes of a call of the entry hook, as a scan would see them. */
FUNCTION void decoy(void)
{
#ifdef __x86_64__
    unsigned long value;
    __asm__ volatile(".byte 0x48, 0xb8, 0xe8\n.long __cyg_profile_func_enter - . - 4\n.byte 0, 0, 0"
                     : "=a"(value));
    CHECK((value & 0xff) == 0xe8);
#else
    unsigned value;
    __asm__ volatile("ldr %w0, 1f\nb 2f\n1: bl __cyg_profile_func_enter\n.skip 12\n2:"
                     : "=r"(value));
    CHECK(value >> 26 == 0x25);
#endif
}

FUNCTION int add_plainly(int a, int b)
{
    return a + b;
}

/* The loader runs it before any constructor. */
__attribute__((used, no_sanitize("address", "thread"))) static int (*pick_add(void))(int, int)
{
    return add_plainly;
}

int add(int a, int b) __attribute__((ifunc("pick_add")));

UNSEEN double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Whether any of its first bytes differ from when this was first asked. */
UNSEEN int is_patched(void (*function)(void), unsigned char first[static 64])
{
    const volatile unsigned char *code = __extension__(const void *) function;
    int differs = 0;
    for (int i = 0; i < 63; i++) {
        differs |= first[63] && first[i] != code[i];
        first[i] = first[63] ? first[i] : code[i];
    }
    first[63] = 1;
    return differs;
}

#define TINY(name)                                                                                 \
    __attribute__((aligned(256))) FUNCTION void name(void)                                         \
    {                                                                                              \
        sink = __LINE__;                                                                           \
    }

TINY(tiny_early)
TINY(tiny_late)

__attribute__((aligned(256))) FUNCTION void rare(void)
{
    GO_ON();
}

FUNCTION void between(int calls_rare)
{
    if (calls_rare) {
        rare();
    }
    GO_ON();
}

FUNCTION void coarse(void (*tiny)(void))
{
    for (int i = 0; i < 20000; i++) {
        tiny();
        between(i == 0);
    }
    GO_ON();
}

/* The work changes once the first tiny function is patched out. Prints the calls of `coarse`. */
FUNCTION void phases(void)
{
    void (*const tiny[])(void) = {tiny_early, tiny_late};
    unsigned char code[2][64] = {{0}};
    long calls = 0;
    for (int phase = 0; phase < 2; phase++) {
        while (!is_patched(tiny[phase], code[phase])) {
            coarse(tiny[phase]);
            calls++;
        }
        for (double end = cpu_seconds() + 0.15; cpu_seconds() < end; calls++) {
            coarse(tiny[phase]);
        }
    }
    printf("%ld\n", calls);
}

FUNCTION void busy(void)
{
    for (int i = 0; i < 20; i++) {
        coarse(tiny_early);
    }
    GO_ON();
}

/* Looks in a function for what a call of a hook begins with. */
UNSEEN void off(void)
{
    const volatile unsigned char *code = __extension__(const void *) tiny_early;
    int calls = 0;
    for (int i = 0; i < 32; i++) {
#ifdef __x86_64__
        int distance = code[i + 1] | code[i + 2] << 8 | code[i + 3] << 16;
        calls += code[i] == 0xe8 && code[i + 4] == 0 && distance > 32;
#else
        calls += i % 4 == 3 && code[i] >> 2 == 0x25;
#endif
    }
    puts(calls ? "calls left" : "no calls left");
}

FUNCTION void inner(void)
{
    leaf();
    GO_ON();
}

FUNCTION void outer(void)
{
    inner();
    GO_ON();
}

FUNCTION void elsewhere(void)
{
    GO_ON();
}

FUNCTION void on_request(void)
{
    GO_ON();
}

/* Runs frames until its input ends, and calls `on_request` once for each byte of that. */
FUNCTION void frames(void)
{
    void (*volatile indirect)(void) = outer;
    for (char byte;;) {
        if (poll(&(struct pollfd){.events = POLLIN}, 1, 5) > 0) {
            if (read(0, &byte, 1) != 1) {
                return;
            }
            if (byte != 'f') {
                on_request();
            } else if (fork() == 0) {
                on_request();
                _exit(0);
            } else {
                wait(NULL);
            }
            CHECK(write(1, &byte, 1) == 1);
        }
        IPROF_BEGIN("update");
        indirect();
        IPROF_END();
        elsewhere();
        iprof_frame();
    }
}

/* As systemd's MemoryDenyWriteExecute does, to all threads. */
FUNCTION void refuse(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
}

FUNCTION void plug_in(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*run)(void);
    *(void **)&run = dlsym(plugin, "run");
    run();
    dlclose(plugin);
    GO_ON();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {
        {"jumps", jumps},         {"signals", signals}, {"threads", threads}, {"forks", forks},
        {"registers", registers}, {"decoy", decoy},     {"phases", phases},   {"busy", busy},
        {"frames", frames},       {"refuse", refuse},   {"off", off},         {"vforks", vforks},
        {"resumes", resumes}};
    for (int i = 1; i < argc; i++) {
        for (size_t k = 0; k < sizeof CASES / sizeof *CASES; k++) {
            if (strcmp(argv[i], CASES[k].name) == 0) {
                CASES[k].run();
            }
        }
        if (strcmp(argv[i], "again") == 0) {
            argv[i] = argv[0];
            execv(argv[0], argv + i);
        } else if (strchr(argv[i], '/')) {
            plug_in(argv[i]);
        }
    }
    return add(2, -2);
}
