#include "protocol/arena.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_BLOCK_BYTES = 4096, MAX_SPARE_BYTES = 1 << 20, ALIGNMENT = alignof(uint64_t) };

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char data[];
};

struct arena arena_within(void *storage, size_t size)
{
    return (struct arena){.limit_bytes = size, .held_bytes = size, .next = storage, .room = size};
}

static bool add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->held_bytes < MAX_SPARE_BYTES ? arena->held_bytes : MAX_SPARE_BYTES;
    size = size < MIN_BLOCK_BYTES ? MIN_BLOCK_BYTES : size;
    size = size < needed ? needed : size;
    if (arena->limit_bytes) {
        size_t left =
            arena->limit_bytes > arena->held_bytes ? arena->limit_bytes - arena->held_bytes : 0;
        if (needed > left) {
            return false;
        }
        size = size > left ? left : size;
    }
    struct arena_block *block = malloc(sizeof *block + size);
    if (!block) {
        return false;
    }
    *block = (struct arena_block){.older = arena->blocks, .size = size};
    arena->blocks = block;
    arena->held_bytes += size;
    arena->next = block->data;
    arena->room = size;
    return true;
}

void *arena_array(struct arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
        return NULL;
    }
    size = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (size > arena->room && !add_block(arena, size)) {
        return NULL;
    }
    void *items = arena->next;
    arena->next += size;
    arena->room -= size;
    return memset(items, 0, size);
}

char *arena_text(struct arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_array(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void arena_reset(struct arena *arena)
{
    if (arena->blocks && arena->blocks->older) {
        /* One block of the same total serves any order of the same requests. */
        size_t size = arena->held_bytes;
        arena_release(arena);
        add_block(arena, size);
    } else if (arena->blocks) {
        arena->next = arena->blocks->data;
        arena->room = arena->blocks->size;
    }
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->older;
        free(block);
    }
    *arena = (struct arena){.limit_bytes = arena->limit_bytes};
}
