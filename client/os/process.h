/* The process that the client is a guest in. */
#ifndef CLIENT_OS_PROCESS_H
#define CLIENT_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call once, as the library loads: notes the process's name and CPUs, and keeps the library in. */
void os_on_load(void);
/* Keeps dlclose from unloading the library that holds `address`. */
void os_pin_library(const void *address);
/* Between these none of our threads is starting, which takes locks that a child would inherit. */
void os_before_fork(void);
void os_after_fork_in_parent(void);
bool os_is_forking(void);
void os_on_fork(void);
/* False in a child that ran no fork handlers, as after vfork, _Fork or clone. */
bool os_knows_process(void);
/* Whether the process has another copy of this library, which the program's calls go to. */
bool os_is_spare_copy(void);

uint64_t os_random(void);

/* The program's arguments, each ending in a NUL, cut to fit. Returns their size. */
size_t os_arguments(char *out, size_t capacity);
const char *os_program_name(void);
/* As strerror, but never translated, which would take locks and the program's malloc. */
const char *os_error_text(int error);

#endif
