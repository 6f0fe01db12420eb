/* How an add-on finds the functions that it wraps, and the client. It is not part of libiprof. */
#ifndef CLIENT_OS_ADDON_LINKING_H
#define CLIENT_OS_ADDON_LINKING_H

#include <stdbool.h>
#include <stddef.h>

/* Weak, so that a program's own definition wins, and so does a sanitizer's. */
#define OS_WRAPPER __attribute__((weak, visibility("default")))
/* NULL where nothing defines it. */
#define OS_IF_LINKED __attribute__((weak, visibility("default")))

/* None of these changes errno. */

/* The definition that the add-on hides, or NULL. Only a search that fails calls malloc. */
void *os_next_function(const char *name);
/* The same where the C library also keeps an older one, which `version` then tells it from. */
void *os_next_function_at(const char *name, const char *version);
/* A function of that library, if it is loaded, even for a plug-in alone. Else NULL. */
void *os_library_function(const char *library, const char *name);
bool os_is_same_library(const void *one, const void *other);

/* Not 0 while the process has never had a second thread. */
extern const char *const os_single_thread_flag __attribute__((visibility("hidden")));

/* Whether the C library has started. Only a sanitizer or the loader runs before that. */
bool os_has_started(void);

/*
 * The struct addon_api of the client that the program's zones go to: that in the program itself,
 * or else in the first library that has one. Only those of this release count.
 */
const void *os_find_client(void);
/* It and the others. Preloading brings libiprof.so along, also where the program has its own. */
size_t os_find_clients(const void **clients, size_t most);

#endif
