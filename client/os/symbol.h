/* The symbols of the program and its libraries, and its memory. For the worker: no malloc. */
#ifndef CLIENT_OS_SYMBOL_H
#define CLIENT_OS_SYMBOL_H

#include <stdbool.h>
#include <stdint.h>

struct os_symbol {
    uintptr_t start, size; /* the size is 0 where no symbol holds the address */
    char name[256];        /* then it is the file's, and `start` is what its addresses count from */
};

/* False for an address that is in no loaded file. It takes the loader's lock, and reads the file.
 */
bool os_symbol_at(uintptr_t address, struct os_symbol *symbol);

/* Reads a word that may have been unmapped. False where the system refuses. */
bool os_peek(uintptr_t address, uint32_t *word);

#endif
