/* Code that is hard to instrument, for both builds. The argument picks a case. */
#include <iprof/iprof.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) static

static volatile int sink;

KEPT void leaf(void)
{
    sink++;
}

#ifdef WITH_IFUNC
__attribute__((used)) static void (*pick(void))(void)
{
    return leaf;
}
static void picked(void) __attribute__((ifunc("pick")));
#else
#define picked leaf
#endif

KEPT void marked(void)
{
    IPROF_FUNCTION();
    leaf();
}

/* The worker has had time to send the function before its marker first runs. */
KEPT void marked_late(void)
{
    static int calls;
    if (calls++ == 0) {
        nanosleep(&(struct timespec){.tv_nsec = 300 * 1000 * 1000}, NULL);
    }
    IPROF_FUNCTION();
    leaf();
}

enum { FIBERS = 3, STACK_BYTES = 32 << 10, ROUNDS = 100 };
static ucontext_t home, contexts[FIBERS];
static int running;

KEPT void yield(void)
{
    int from = running++;
    swapcontext(&contexts[from], running < FIBERS ? &contexts[running] : &home);
    leaf();
    sink++; /* or that call would be a jump */
}

KEPT void job(void)
{
    for (;;) {
        yield();
    }
}

KEPT void draw(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 500 * 1000}, NULL);
    sink++;
}

/* Their stacks lie side by side, and inside this function's frame. */
KEPT void fibers(iprof_channel *channel)
{
    char stacks[FIBERS][STACK_BYTES];
    for (volatile int i = 0; i < FIBERS; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        makecontext(&contexts[i], job, 0);
    }
    for (volatile int i = 0; i < ROUNDS; i++) {
        running = 0;
        iprof_channel_bind(channel);
        swapcontext(&home, &contexts[0]);
        iprof_channel_bind(NULL);
        draw();
    }
}

/* No fork handler runs for these. Each fills its ring several times. */
KEPT void children(void)
{
    for (int i = 0; i < 4; i++) {
        leaf();
        pid_t child = i % 2 ? _Fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            for (int call = 0; call < 300000; call++) {
                leaf();
            }
            (i / 2 ? exit : _exit)(0);
        }
        int status = 1;
        if (waitpid(child, &status, 0) != child || status != 0) {
            abort();
        }
    }
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    for (int i = 0; i < ROUNDS; i++) {
        if (strcmp(name, "picked") == 0) {
            picked();
        } else if (strcmp(name, "marked") == 0) {
            marked();
        } else if (strcmp(name, "marked_late") == 0) {
            marked_late();
        }
    }
    if (strcmp(name, "fibers") == 0) {
        fibers(NULL);
    } else if (strcmp(name, "bound_fibers") == 0) {
        fibers(iprof_channel_open("fiber", 0));
    } else if (strcmp(name, "children") == 0) {
        children();
    } else if (strcmp(name, "jailed") == 0 && chroot(".") == 0) {
        leaf();
    }
    return 0;
}
