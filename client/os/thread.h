/* The program's threads and the client's own, and how they wait for each other. */
#ifndef CLIENT_OS_THREAD_H
#define CLIENT_OS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Storage that a signal handler or an allocator may be the first to touch. glibc takes it from a
 * small reserve where the library comes in by dlopen, so every byte counts.
 */
#ifdef __GLIBC__
#define OS_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local
#else
#define OS_THREAD_LOCAL _Thread_local
#endif

enum { THREAD_NAME_BYTES = 16 };

/* Sleeps while `*word` is `seen`, until os_wake, a signal or the timeout. */
void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns);
/* Adds one to `*word`, with release order, and wakes all who wait on it. */
void os_wake(_Atomic uint32_t *word);

/* What can make a thread leave the client's code half way: signals, and its cancellation. */
struct os_interruptions {
    sigset_t blocked_signals;
    int cancel_state;
};

void os_hold_interruptions(struct os_interruptions *before);
void os_restore_interruptions(const struct os_interruptions *before);

uint32_t os_thread_id(void);
bool os_thread_exists(uint32_t id);
/* False where the program has given the thread no name. For another thread, it opens a file. */
bool os_thread_name(uint32_t id, char name[static THREAD_NAME_BYTES]);

/* Only the first call counts. Make it at load, before the program has used up the cheap slots. */
void os_set_thread_exit_handler(void (*handler)(void *));
/* Asks for that handler to run as this thread ends. False where it will not. */
bool os_watch_thread_exit(bool may_allocate);

/* A thread of the client's. One caller at a time may start it. Nobody joins it. */
struct os_thread {
    const char *name;
    void (*run)(void);
    size_t stack_bytes; /* beside the program's thread-local data; 0 for the program's default */

    /* Relaxed, except that the thread releases `returns` to the acquire in os_thread_runs. */
    _Atomic uint32_t id, starts, returns;
};

/*
 * The thread blocks the caller's signals, and has neither its priority nor its pinning. This calls
 * the program's allocator: on a thread of ours, that would reserve 64 MiB for an arena.
 */
bool os_thread_start(struct os_thread *thread);
bool os_thread_runs(struct os_thread *thread);
/* Returns whether it has returned and is gone. Safe in a signal handler. */
bool os_thread_await(struct os_thread *thread, uint64_t timeout_ns);
/* The processor time that it has had, or 0. */
uint64_t os_thread_cpu_ns(struct os_thread *thread);
/* In a forked child, which does not have it. */
void os_thread_forget(struct os_thread *thread);
/* How many of ours run. It is never more than there are. */
unsigned os_own_thread_count(void);
/* The processor time of all of ours, also those that have ended. */
uint64_t os_own_threads_cpu_ns(void);

/* How many CPUs our threads may run on. */
unsigned os_cpu_count(void);
/* For a thread that runs briefly and often: asks that its sleeps end on time. */
void os_want_prompt_wakes(void);
/* Gives up the capabilities that the main thread has lost for good, as by a raw system call. */
void os_follow_capabilities(void);

/* Notes the name, the CPUs and the priority that the program starts with. */
void os_threads_on_load(void);
/* Between these none of our threads is starting, which takes locks that a child would inherit. */
void os_before_fork(void);
void os_after_fork_in_parent(void);
void os_after_fork_in_child(void);
bool os_is_forking(void);

#endif
