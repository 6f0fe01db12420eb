/* All that the client asks of Linux beyond POSIX. Processors are in cpu.h. */
#ifndef CLIENT_BASE_PLATFORM_H
#define CLIENT_BASE_PLATFORM_H

#include "protocol/buffer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

enum { THREAD_NAME_BYTES = 16 };

uint64_t platform_monotonic_ns(void);
uint64_t platform_unix_ns(void);
uint64_t platform_random(void);

/* Zeroed pages straight from the system, as the program's malloc may itself hold zones. */
void *platform_map(size_t size);
void platform_unmap(void *pages, size_t size);
/* Gives the memory back, but leaves the addresses valid. */
void platform_discard(void *pages, size_t size);
/* Makes the pages resident, and changes no byte even while other threads write. */
void platform_prefault(void *pages, size_t size);
/* For a big table that is read all over. It does nothing to a small one. */
void platform_use_large_pages(void *pages, size_t size);
void *platform_resize(void *pages, size_t old_size, size_t new_size);

#define MAPPED_BUFFER ((struct buffer){.resize = platform_resize})

/* Sleeps while `*word` is `seen`, until platform_wake, a signal or the timeout. */
void platform_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns);
/* Adds one to `*word`, with release order, and wakes all who wait on it. */
void platform_wake(_Atomic uint32_t *word);

uint32_t platform_thread_id(void);
bool platform_thread_exists(uint32_t id);
/* False where the program has given the thread no name. For another thread, it opens a file. */
bool platform_thread_name(uint32_t id, char name[static THREAD_NAME_BYTES]);

/* Call once, as the library loads: notes the process's name and CPUs, and keeps the library in. */
void platform_on_load(void);
/* Keeps dlclose from unloading the library that holds `address`. */
void platform_pin_library(const void *address);
/* Between these none of our threads is starting, which takes locks that a child would inherit. */
void platform_before_fork(void);
void platform_after_fork_in_parent(void);
bool platform_is_forking(void);
void platform_on_fork(void);
/* False in a child that ran no fork handlers, as after vfork, _Fork or clone. */
bool platform_knows_process(void);
/* Whether the process has another copy of this library, which the program's calls go to. */
bool platform_is_spare_copy(void);

/* The thread blocks the caller's signals, and has neither its priority nor its pinning. */
bool platform_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
/* How many CPUs our threads may run on. */
unsigned platform_cpu_count(void);
/* For a thread that runs briefly and often: asks that its sleeps end on time. */
void platform_want_prompt_wakes(void);
/* The processor time that it has had, or 0. */
uint64_t platform_thread_cpu_ns(pthread_t thread);
void platform_name_own_thread(const char *name);
bool platform_lock_within(pthread_mutex_t *lock, uint64_t timeout_ns);
bool platform_join_thread(pthread_t thread, uint64_t timeout_ns);
/* Whether main has ended with pthread_exit, and so has every other thread of the program. */
bool platform_only_own_threads_left(void);

/* Gives this thread a descriptor table of its own, which holds none of the program's. */
void platform_leave_descriptors(void);
/* The same, except that it keeps stdin, stdout and stderr as they are now. */
void platform_copy_standard_descriptors(void);

/* The program's arguments, each ending in a NUL, cut to fit. Returns their size. */
size_t platform_arguments(char *out, size_t capacity);
const char *platform_program_name(void);
/* As strerror, but never translated, which would take locks and the program's malloc. */
const char *platform_error_text(int error);

#endif
