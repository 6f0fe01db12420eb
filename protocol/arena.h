/* Memory that is freed all at once: what a decoded message or an answer points into. */
#ifndef PROTOCOL_ARENA_H
#define PROTOCOL_ARENA_H

#include <stddef.h>

/* All zero is an empty arena with no limit. */
struct arena {
    size_t limit_bytes; /* the most that it takes from the heap; 0 for no limit */
    size_t held_bytes;
    struct arena_block *blocks;
    char *next;
    size_t room;
};

/* An arena inside `storage` (aligned as for malloc) that never touches the heap. One use only. */
struct arena arena_within(void *storage, size_t size);

/* `count` zeroed items, or NULL past the limit or out of memory. A count of 0 succeeds. */
void *arena_array(struct arena *arena, size_t count, size_t item_size);
char *arena_text(struct arena *arena, const char *text);

/* Forgets every allocation but keeps the memory, so that the same work again allocates nothing. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);

#endif
