/* Framing: the magic word, then messages that each follow their length. See docs/protocol.md. */
#ifndef PROTOCOL_WIRE_H
#define PROTOCOL_WIRE_H

#include "protocol/arena.h"
#include "protocol/buffer.h"
#include "protocol/failure.h"
#include "protocol/schema.h"

#define WIRE_MAGIC "\x89iprof\r\n"

enum {
    WIRE_VERSION = 1,
    WIRE_MAGIC_BYTES = sizeof WIRE_MAGIC - 1,
    WIRE_LENGTH_BYTES = 4,
};

enum wire_step { WIRE_READY, WIRE_INCOMPLETE, WIRE_INVALID };

/* Takes the magic word off the front of `input`. The first wrong byte makes it invalid. */
enum wire_step wire_take_magic(struct bytes *input, struct failure *failure);

/* Takes one message off the front of `input`. A length over `max_bytes` is invalid at once. */
enum wire_step wire_take_message(struct bytes *input, size_t max_bytes, struct bytes *message,
                                 struct failure *failure);

/* The bytes of a message that has only its type, after its length. */
#define WIRE_BARE_MESSAGE(type)                                                                    \
    {                                                                                              \
        0, 0, 0, 2, (char)0x91, type                                                               \
    }

/* Appends a message that is already encoded, after its length. */
bool wire_append(struct buffer *out, struct bytes message);

/* Appends the length and `[type, fields...]`. Out of memory, it leaves `out` as it was. */
bool wire_encode(struct buffer *out, uint32_t type, const struct schema *schema, const void *value);

/* The type of a message, or 0 where it does not start as one. */
uint32_t wire_type(struct bytes message);

/*
 * Fills `value`, with its texts and lists in `arena`. No count is believed before it is checked
 * against the bytes that are there. After a failure, the fields before the bad one are set.
 */
bool wire_decode(struct bytes message, const struct schema *schema, void *value,
                 struct arena *arena, struct failure *failure);

#endif
