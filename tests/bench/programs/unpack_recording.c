/* unpack_recording FILE: the floor of loading. Unpacks each message with msgpack-c, and no more. */
#include "protocol/bounds.h"
#include "protocol/wire.h"

#include <msgpack.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static char chunk[128 << 10];
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file || fseek(file, WIRE_MAGIC_BYTES, SEEK_SET) != 0) {
        return 2;
    }
    /* One zone for all messages, which is the library's fastest way. */
    msgpack_zone zone;
    msgpack_zone_init(&zone, 64 << 10);
    struct buffer held = {0};
    size_t count = 0;
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file)) > 0;) {
        buffer_append(&held, chunk, size);
        struct bytes rest = buffer_bytes(&held);
        struct bytes message;
        while (wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY) {
            msgpack_object object;
            count += msgpack_unpack(message.data, message.size, NULL, &zone, &object) ==
                     MSGPACK_UNPACK_SUCCESS;
            msgpack_zone_clear(&zone);
        }
        buffer_drop_front(&held, held.size - rest.size);
    }
    printf("%zu\n", count);
    msgpack_zone_destroy(&zone);
    buffer_release(&held);
    return fclose(file);
}
