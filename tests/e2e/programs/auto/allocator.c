/* An instrumented allocator that holds a lock, and an instrumented handler that interrupts it. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the C library's own names for its allocator. */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile sig_atomic_t ticks;

static void *take(size_t size)
{
    return __libc_malloc(size);
}

void *malloc(size_t size)
{
    pthread_mutex_lock(&lock);
    void *block = take(size);
    pthread_mutex_unlock(&lock);
    return block;
}

static void tick(void)
{
    ticks++;
}

static void on_alarm(int number)
{
    (void)number;
    tick();
}

static void work(void)
{
    void *volatile block = malloc(32);
    __libc_free(block);
}

int main(void)
{
    long rounds = 0;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; ticks < 200; rounds++) {
        work();
    }
    signal(SIGALRM, SIG_IGN);
    fprintf(stderr, "%ld %d\n", rounds, ticks);
    return 0;
}
