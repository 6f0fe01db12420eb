/* Instrumented as it is. Its argument picks one way of calling and of leaving functions. */
#include <iprof/iprof.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(misc-no-recursion): recursion is among what is tested. */

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static volatile int sink;
static volatile int three = 3;
static sigjmp_buf target;

static void leaf(void)
{
    sink++;
}

INLINED void inlined(void)
{
    leaf();
}

APART static void branch(void)
{
    leaf();
    inlined();
}

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void called_back(void)
{
    sink++;
}

APART static void with_alloca(int size)
{
    volatile char *bytes = __builtin_alloca(size);
    bytes[0] = 1;
    inlined();
}

APART static void aligned(void)
{
    _Alignas(64) volatile char bytes[64] = {0};
    sink += bytes[three];
    leaf();
}

APART static void shifted(int size)
{
    volatile char *bytes = __builtin_alloca(size);
    bytes[0] = 1;
    aligned();
    with_alloca(7900 - 64 * size);
}

APART static void plain(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    for (int i = 0; i < three; i++) {
        branch();
    }
    sink = fibonacci(7 + three);
    pthread_once(&once, called_back);
    for (int size = 1; size < 40 * three; size += 12) {
        shifted(size);
    }
}

APART static void jumper(void)
{
    siglongjmp(target, 1);
}

APART static void middle(void)
{
    jumper();
}

INLINED void inlined_middle(void)
{
    middle();
}

/* Its frame reaches further down than those that the jump has left. */
APART static void after(void)
{
    volatile char bytes[1000];
    bytes[three] = 1;
    sink += bytes[three];
}

APART static void catcher(void)
{
    if (!sigsetjmp(target, 0)) {
        inlined_middle();
    }
    after();
}

APART static void recurse(int depth)
{
    if (depth == 2 && sigsetjmp(target, 0)) {
        after();
        return;
    }
    if (depth == 5) {
        jumper();
    }
    recurse(depth + 1);
    leaf();
}

APART static void jumps(void)
{
    for (int i = 0; i < three; i++) {
        catcher();
    }
    recurse(0);
    leaf();
}

APART static void quit(void)
{
    exit(0);
}

APART static void other_middle(void)
{
    jumper();
}

APART static void main_loop(void)
{
    static void (*volatile const tasks[])(void) = {middle, other_middle, after};
    static volatile int turn;
    sigsetjmp(target, 0);
    while (turn < 3000) {
        tasks[turn++ % 3]();
    }
    quit();
}

APART static void end_thread(void)
{
    pthread_exit(NULL);
}

static void *run_thread(void *unused)
{
    leaf();
    end_thread();
    return unused;
}

APART static void threads(void)
{
    for (int i = 0; i < three; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_thread, NULL);
        pthread_join(thread, NULL);
    }
}

static void handler(int number)
{
    leaf();
    if (number == SIGUSR2) {
        jumper();
    }
}

APART static void interrupted(int number)
{
    raise(number);
    after();
}

/* The handler's stack is in this frame, and so above the function that it interrupts. */
APART static void signals(void)
{
    char stack[256 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (volatile int round = 0; round < 2; round++) {
        struct sigaction action = {.sa_handler = handler, .sa_flags = round ? SA_ONSTACK : 0};
        sigaction(SIGUSR1, &action, NULL);
        sigaction(SIGUSR2, &action, NULL);
        interrupted(SIGUSR1);
        if (!sigsetjmp(target, 1)) {
            interrupted(SIGUSR2);
        }
        branch();
    }
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

APART static void open_zone(void)
{
    IPROF_BEGIN("between");
}

APART static void close_zone(void)
{
    IPROF_END();
    leaf();
}

APART static void zones(void)
{
    {
        IPROF_ZONE("scoped");
        branch();
    }
    open_zone();
    after();
    close_zone();
    if (!sigsetjmp(target, 0)) {
        middle();
    }
    IPROF_ZONE("recover");
    leaf();
}

APART static void in_child(void)
{
    leaf();
}

APART static void forks(void)
{
    branch();
    for (int i = 0; i < three; i++) {
        if (fork() == 0) {
            in_child();
            exit(0);
        }
        wait(NULL);
    }
}

APART static void descend(int depth)
{
    if (depth > 1) {
        descend(depth - 1);
    }
    sink++;
}

static void pong(int depth);

APART static void ping(int depth)
{
    pong(depth);
    sink++;
}

APART static void pong(int depth)
{
    if (depth > 1) {
        ping(depth - 1);
    }
    sink++;
}

APART static void deep(void)
{
    descend(20000);
    ping(2000);
    leaf();
}

APART static void tiny(void)
{
    leaf();
}

APART static void many(void)
{
    for (int i = 0; i < 1000000; i++) {
        tiny();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"plain", plain},     {"jumps", jumps},     {"main_loop", main_loop},
        {"threads", threads}, {"signals", signals}, {"zones", zones},
        {"forks", forks},     {"deep", deep},       {"many", many},
    };
    for (int argument = 1; argument < argc; argument++) {
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            if (strcmp(argv[argument], cases[i].name) == 0) {
                cases[i].run();
            }
        }
    }
    return 0;
}

/* NOLINTEND(misc-no-recursion) */
