/* Tracy's texts come with a size, and iprof's end in a NUL. */
#ifndef CLIENT_TRACY_TEXT_H
#define CLIENT_TRACY_TEXT_H

#include "protocol/bounds.h"

#include <string.h>

/* It holds a character more than the client keeps, so that the client cuts between characters. */
struct ended_text {
    char bytes[MAX_NAME_BYTES + 4 + 1];
};

static inline const char *end_text(struct ended_text *out, const char *text, size_t size)
{
    size = !text ? 0 : size < sizeof out->bytes ? size : sizeof out->bytes - 1;
    memcpy(out->bytes, text ? text : "", size);
    out->bytes[size] = '\0';
    return out->bytes;
}

#endif
