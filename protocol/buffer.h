/* Bytes that grow at the end. */
#ifndef PROTOCOL_BUFFER_H
#define PROTOCOL_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* A view of bytes that someone else owns. */
struct bytes {
    const char *data;
    size_t size;
};

/* All zero is an empty buffer on the heap. */
struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    /* Stands in for realloc and, with a new capacity of 0, for free. */
    void *(*resize)(void *data, size_t old_capacity, size_t new_capacity);
};

/* Makes room for `extra` more bytes. Both leave the buffer as it was when memory runs out. */
bool buffer_reserve(struct buffer *buffer, size_t extra);
bool buffer_append(struct buffer *buffer, const void *data, size_t size);

void buffer_drop_front(struct buffer *buffer, size_t size);

/* Frees the memory. The buffer is then empty and can be used again. */
void buffer_release(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

#endif
