#include "protocol/greeting.h"

#include "protocol/bounds.h"

#include <stdalign.h>

enum { MAX_REASON_BYTES = 400 };

SCHEMA(hello, FIELD(hello, version), FIELD(hello, role), FIELD(hello, token), FIELD(hello, session),
       FIELD(hello, parent), TEXT_FIELD(hello, host, MAX_NAME_BYTES), FIELD(hello, pid),
       TEXT_FIELD(hello, command, MAX_COMMAND_BYTES), FIELD(hello, started_unix_ns),
       TEXT_FIELD(hello, name, MAX_NAME_BYTES));
SCHEMA(welcome, FIELD(welcome, version), FIELD(welcome, last_sequence));
SCHEMA(refusal, FIELD(refusal, version), TEXT_FIELD(refusal, reason, MAX_REASON_BYTES));
SCHEMA(sync, FIELD(sync, number));

bool greeting_write_hello(struct buffer *out, const struct hello *hello)
{
    return buffer_append(out, WIRE_MAGIC, WIRE_MAGIC_BYTES) &&
           wire_encode(out, MESSAGE_HELLO, &hello_schema, hello);
}

static bool fail_version(uint32_t version, struct failure *failure)
{
    return FAIL(failure, "it has protocol version %u, and iprof %s has version %d", version,
                IPROF_RELEASE, WIRE_VERSION);
}

bool greeting_read_hello(struct bytes message, struct hello *hello, struct arena *arena,
                         struct failure *failure)
{
    if (wire_type(message) != MESSAGE_HELLO) {
        return FAIL(failure, "the first message is not a greeting");
    }
    /* Another version may lay out all the rest differently, but starts with its number. */
    bool decoded = wire_decode(message, &hello_schema, hello, arena, failure);
    if (hello->version != WIRE_VERSION && (decoded || hello->version != 0)) {
        return fail_version(hello->version, failure);
    }
    if (decoded && hello->role != ROLE_PROGRAM && hello->role != ROLE_VIEWER) {
        return FAIL(failure, "the greeting has the unknown role %u", hello->role);
    }
    if (decoded && hello->role == ROLE_PROGRAM && hello->session == 0) {
        return FAIL(failure, "the greeting has no session id");
    }
    return decoded;
}

bool greeting_read_welcome(struct bytes message, struct welcome *welcome, struct failure *failure)
{
    alignas(max_align_t) char storage[2 * MAX_REASON_BYTES];
    struct arena arena = arena_within(storage, sizeof storage);
    uint32_t type = wire_type(message);
    if (type == MESSAGE_REFUSAL) {
        struct refusal refusal;
        if (!wire_decode(message, &refusal_schema, &refusal, &arena, failure)) {
            return false;
        }
        return refusal.version == WIRE_VERSION ? FAIL(failure, "refused: %s", refusal.reason)
                                               : fail_version(refusal.version, failure);
    }
    if (type != MESSAGE_WELCOME) {
        return FAIL(failure, "the first message is not a welcome");
    }
    return wire_decode(message, &welcome_schema, welcome, &arena, failure) &&
           (welcome->version == WIRE_VERSION || fail_version(welcome->version, failure));
}
