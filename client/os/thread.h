/* Threads and their waits. */
#ifndef CLIENT_OS_THREAD_H
#define CLIENT_OS_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { THREAD_NAME_BYTES = 16 };

/* Sleeps while `*word` is `seen`, until os_wake, a signal or the timeout. */
void os_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns);
/* Adds one to `*word`, with release order, and wakes all who wait on it. */
void os_wake(_Atomic uint32_t *word);

uint32_t os_thread_id(void);
bool os_thread_exists(uint32_t id);
/* False where the program has given the thread no name. For another thread, it opens a file. */
bool os_thread_name(uint32_t id, char name[static THREAD_NAME_BYTES]);

/* The thread blocks the caller's signals, and has neither its priority nor its pinning. */
bool os_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
/* How many CPUs our threads may run on. */
unsigned os_cpu_count(void);
/* For a thread that runs briefly and often: asks that its sleeps end on time. */
void os_want_prompt_wakes(void);
/* The processor time that it has had, or 0. */
uint64_t os_thread_cpu_ns(pthread_t thread);
void os_name_own_thread(const char *name);
bool os_lock_within(pthread_mutex_t *lock, uint64_t timeout_ns);
bool os_join_thread(pthread_t thread, uint64_t timeout_ns);
/* Whether main has ended with pthread_exit, and so has every other thread of the program. */
bool os_only_own_threads_left(void);

/* Gives this thread a descriptor table of its own, which holds none of the program's. */
void os_leave_descriptors(void);
/* The same, except that it keeps stdin, stdout and stderr as they are now. */
void os_copy_standard_descriptors(void);

#endif
