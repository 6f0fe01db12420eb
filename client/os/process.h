/* The process that the client is a guest in. */
#ifndef CLIENT_OS_PROCESS_H
#define CLIENT_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Notes which process this is, and keeps the library in it. */
void os_process_on_load(void);
void os_process_on_fork(void);
void os_set_fork_handlers(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
/* False before the load, and in a child that ran no fork handlers: after vfork, _Fork or clone. */
bool os_knows_process(void);
/* Whether it is such a child. */
bool os_is_unknown_child(void);

/* Keeps dlclose from unloading the library that holds `address`. */
void os_pin_library(const void *address);

uint32_t os_process_id(void);
/* Whether the process that started this one has ended since. */
bool os_is_orphan(void);
/* Whether process `id` lives, and has done so since that time of day. */
bool os_process_has_lived_since(uint32_t id, uint64_t unix_ns);
/* When the library was loaded. */
uint64_t os_load_unix_ns(void);

/* From a destructor: runs `handler` after those of all libraries. */
void os_run_after_destructors(void (*handler)(void));

/* Whether the main thread has ended, and so has every other thread of the program. */
bool os_only_own_threads_left(void);
/* Then, as a status of wait(): not 0 where it was killed, or ended itself by a raw system call. */
int os_main_thread_status(void);
/* Ends the process as it would have ended with its last thread. With 0, that runs exit. */
_Noreturn void os_end_process(int status);

/* NULL where it is unset, and in a set-uid program, whose caller must not choose what it writes. */
const char *os_variable(const char *name);
/* The program's arguments, each ending in a NUL, cut to fit. Returns their size. */
size_t os_arguments(char *out, size_t capacity);
const char *os_program_name(void);
void os_host_name(char *out, size_t capacity);
uint64_t os_random(void);

#endif
