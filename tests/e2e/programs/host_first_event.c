/* What linking costs, and first events in places where starting a thread would deadlock. */
#include "tests/e2e/programs/scenario.h"

#include <signal.h>
#include <stdbool.h>

#ifdef THREAD_LOCAL_BYTES
_Thread_local volatile char scratch[THREAD_LOCAL_BYTES];
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*volatile inside_allocator)(void);

#ifdef OWN_ALLOCATOR
/* NOLINTBEGIN: the C library chooses these names. */
void *__libc_malloc(size_t);

__attribute__((noinline)) void *calloc(size_t count, size_t size)
{
    pthread_mutex_lock(&lock);
    void (*call)(void) = inside_allocator;
    inside_allocator = NULL;
    if (call) {
        call();
    }
    void *block = __libc_malloc(count * size);
    pthread_mutex_unlock(&lock);
    return block ? memset(block, 0, count * size) : NULL;
}

#ifdef AS_TCMALLOC
void *__libc_calloc(size_t, size_t) __attribute__((alias("calloc")));
#endif
/* NOLINTEND */
#endif

static void allocate_with(void (*call)(void))
{
    inside_allocator = call;
    void *volatile block = calloc(1, 1);
    free(block);
    CHECK(!inside_allocator && pthread_mutex_trylock(&lock) == 0);
    pthread_mutex_unlock(&lock);
}

static void first_zone(void)
{
    repeat("first", 1);
    iprof_frame();
}

static void on_signal(int number)
{
    (void)number;
    first_zone();
    if (arguments[1]) {
        _exit(0);
    }
}

static void raise_signal(void)
{
    raise(SIGUSR1);
}

static void go_on(void)
{
    CHECK(status_number("Threads:") == 1);
    repeat("second", 1);
    CHECK(status_number("Threads:") == 3);
}

static void in_the_allocator(void)
{
    allocate_with(first_zone);
    go_on();
}

static void handle_signal(void)
{
    const int flags[] = {0, SA_NODEFER, SA_NODEFER | SA_RESETHAND};
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags[number(0)]},
              NULL);
}

static void in_a_handler(void)
{
    handle_signal();
    raise_signal();
    go_on();
}

static void in_a_handler_in_the_allocator(void)
{
    handle_signal();
    allocate_with(raise_signal);
    go_on();
}

/* As in a server's pool of threads. */
static void with_a_handled_signal_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    handle_signal();
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    repeat("first", 1);
    CHECK(status_number("Threads:") == 3);
    repeat("second", 1);
}

/* Prints its threads and its address space in KiB, before and after, and then its variables. */
static void shows_its_footprint(void)
{
    printf("%ld %ld\n", (long)status_number("Threads:"), (long)status_number("VmSize:"));
    for (int frame = 0; frame < number(0); frame++) {
        repeat("work", 10);
        iprof_frame();
        iprof_flush();
    }
    printf("%ld %ld\n", (long)status_number("Threads:"), (long)status_number("VmPeak:"));
    for (char **variable = environ; *variable; variable++) {
        puts(*variable);
    }
}

static void has_many_names(void)
{
    for (int i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %d", i);
        repeat(name, 1);
        if (i % 100 == 0) {
            iprof_frame();
        }
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(in_the_allocator),
            SCENARIO(in_a_handler),
            SCENARIO(in_a_handler_in_the_allocator),
            SCENARIO(with_a_handled_signal_blocked),
            SCENARIO(shows_its_footprint),
            SCENARIO(has_many_names),
            {0},
        },
        argv);
}
