#include "protocol/wire.h"

#include <arpa/inet.h>
#include <string.h>

static void skip(struct bytes *input, size_t size)
{
    input->data += size;
    input->size -= size;
}

enum wire_step wire_take_magic(struct bytes *input, struct failure *failure)
{
    size_t present = input->size < WIRE_MAGIC_BYTES ? input->size : WIRE_MAGIC_BYTES;
    if (present > 0 && memcmp(input->data, WIRE_MAGIC, present) != 0) {
        failure_set(failure, "not the iprof protocol");
        return WIRE_INVALID;
    }
    if (present < WIRE_MAGIC_BYTES) {
        return WIRE_INCOMPLETE;
    }
    skip(input, WIRE_MAGIC_BYTES);
    return WIRE_READY;
}

enum wire_step wire_take_message(struct bytes *input, size_t max_bytes, struct bytes *message,
                                 struct failure *failure)
{
    if (input->size < WIRE_LENGTH_BYTES) {
        return WIRE_INCOMPLETE;
    }
    uint32_t length;
    memcpy(&length, input->data, sizeof length);
    length = ntohl(length);
    if (length == 0 || length > max_bytes) {
        failure_set(failure, "a message length of %u bytes is outside the limit of 1 to %zu",
                    length, max_bytes);
        return WIRE_INVALID;
    }
    if (input->size - WIRE_LENGTH_BYTES < length) {
        return WIRE_INCOMPLETE;
    }
    *message = (struct bytes){input->data + WIRE_LENGTH_BYTES, length};
    skip(input, WIRE_LENGTH_BYTES + (size_t)length);
    return WIRE_READY;
}

bool wire_append(struct buffer *out, struct bytes message)
{
    uint32_t length = htonl((uint32_t)message.size);
    return buffer_reserve(out, sizeof length + message.size) &&
           buffer_append(out, &length, sizeof length) &&
           buffer_append(out, message.data, message.size);
}
