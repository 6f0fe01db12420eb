/* A buffer as an array of structs. Its memory is aligned for any of them. */
#ifndef CLIENT_BASE_ARRAY_H
#define CLIENT_BASE_ARRAY_H

#include "protocol/buffer.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define ITEMS(type, buffer) ((type *)(void *)(buffer).data)
#define COUNT(type, buffer) ((buffer).size / sizeof(type))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds `size` bytes at the end, for the caller to fill. NULL when memory runs out. */
static inline void *array_extend(struct buffer *buffer, size_t size)
{
    if (size > buffer->capacity - buffer->size && !buffer_reserve(buffer, size)) {
        return NULL;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

/* Empties it, and gives back the memory that a rare burst left it with. */
static inline void array_clear(struct buffer *buffer)
{
    enum { KEPT_BYTES = 4 << 20 };
    buffer->size = 0;
    if (buffer->capacity > KEPT_BYTES) {
        buffer_release(buffer);
    }
}

#endif
