/* Which function an address is in, and how deep in inlined calls, by the debug information. */
#ifndef CLIENT_SYMBOLS_SCOPES_H
#define CLIENT_SYMBOLS_SCOPES_H

#include "protocol/buffer.h"

#include <elfutils/libdw.h>
#include <stdint.h>

struct scopes {
    void (*show_life)(void);
    struct buffer units;       /* for each compile unit, its scopes once they have been read */
    struct buffer unit_ranges; /* by address */
};

struct scope {
    Dwarf_Die function; /* the compiled one, into which the others were inlined */
    uint32_t depth;
};

/* With a `dwarf` of NULL, it finds nothing. */
void scopes_init(struct scopes *scopes, Dwarf *dwarf, void (*show_life)(void));
bool scopes_find(struct scopes *scopes, uint64_t address, struct scope *scope);

/* The file that defines the function, and its line. NULL if unknown. */
const char *scope_source(struct scope *scope, uint32_t *line);

/* How many start at or before `address`, of sorted items that begin with their 64-bit address. */
size_t count_starting_by(const struct buffer *items, size_t item_size, uint64_t address);

#endif
