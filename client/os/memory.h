/* Pages of memory. */
#ifndef CLIENT_OS_MEMORY_H
#define CLIENT_OS_MEMORY_H

#include "protocol/buffer.h"

/* Zeroed pages straight from the system, as the program's malloc may itself hold zones. */
void *os_map(size_t size);
void os_unmap(void *pages, size_t size);
/* Gives the memory back, but leaves the addresses valid. */
void os_discard(void *pages, size_t size);
/* Makes the pages resident, and changes no byte even while other threads write. */
void os_prefault(void *pages, size_t size);
/*
 * Makes the client's code and constants resident, and libc's functions for bytes and strings. Linux
 * does it from 5.14. It may change errno.
 */
void os_prefault_code(void);
/* Of an aligned word. It may change errno. */
bool os_is_writable(void *word);
/* For a big table that is read all over. It does nothing to a small one. */
void os_use_large_pages(void *pages, size_t size);
/* A page that holds true, but false in each child that has a copy of the memory. Or NULL. */
bool *os_map_fork_witness(void);
void *os_resize(void *pages, size_t old_size, size_t new_size);

#define MAPPED_BUFFER ((struct buffer){.resize = os_resize})

#endif
