/*
 * Changes messages field by field, through their schemas. Changing bytes alone breaks a length
 * nearly every time, and so seldom gets past the decoder.
 */
#include "protocol/answer.h"
#include "protocol/bounds.h"
#include "protocol/digest.h"
#include "protocol/query.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/target.h"

#include <float.h>
#include <string.h>

enum { MOST_MESSAGES = 1024, MOST_GROWTH = 64 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const struct schema *const SCHEMAS[] = {
    [MESSAGE_HELLO] = &hello_schema,
    [MESSAGE_WELCOME] = &welcome_schema,
    [MESSAGE_REFUSAL] = &refusal_schema,
    [MESSAGE_ZONE] = &zone_definition_schema,
    [MESSAGE_CHANNEL] = &channel_definition_schema,
    [MESSAGE_NODES] = &node_definitions_schema,
    [MESSAGE_COUNTER] = &counter_definition_schema,
    [MESSAGE_FRAME] = &frame_schema,
    [MESSAGE_SNAPSHOT] = &snapshot_schema,
    [MESSAGE_TIMELINE] = &timeline_schema,
    [MESSAGE_HEARTBEAT] = &heartbeat_schema,
    [MESSAGE_GOODBYE] = &goodbye_schema,
    [MESSAGE_DIGEST] = &digest_schema,
    [MESSAGE_DIGEST_SERIES] = &series_digest_schema,
    [MESSAGE_DIGEST_ZONE] = &zone_digest_schema,
    [MESSAGE_DIGEST_NODES] = &nodes_digest_schema,
    [MESSAGE_DIGEST_MESSAGE] = &message_digest_schema,
    [MESSAGE_DIGEST_FRAME] = &frame_digest_schema,
    [MESSAGE_QUERY] = &query_schema,
    [MESSAGE_ANSWER] = &answer_schema,
};

static uint64_t other_integer(struct dice *dice, uint64_t value)
{
    switch (roll(dice, 6)) {
    case 0:
        return roll(dice, 10);
    case 1:
        return value + roll(dice, 7) - 3;
    case 2:
        return value ^ UINT64_C(1) << roll(dice, 8);
    case 3:
        return (UINT64_C(1) << roll(dice, 64)) - roll(dice, 3);
    case 4:
        return one_in(dice, 2) ? MAX_TIME_NS - roll(dice, 2) : UINT64_MAX - roll(dice, 2);
    default:
        LLVMFuzzerMutate((uint8_t *)&value, sizeof value, sizeof value);
        return value;
    }
}

static double other_real(struct dice *dice)
{
    static const double REALS[] = {0, 1, 0.5, 1e-300, DBL_TRUE_MIN, 1e9, 1e19, 1e150, DBL_MAX};
    return one_in(dice, 3) ? -PICK(dice, REALS) : PICK(dice, REALS);
}

/* The result is followed by a NUL. */
static struct bytes other_bytes(struct bytes bytes, struct arena *arena)
{
    size_t room = bytes.size + MOST_GROWTH;
    char *copy = arena_array(arena, room + 1, 1);
    MUST(copy);
    memcpy(copy, bytes.size ? bytes.data : "", bytes.size);
    size_t size = LLVMFuzzerMutate((uint8_t *)copy, bytes.size, room);
    copy[size] = '\0';
    return (struct bytes){copy, size};
}

static void resize_list(struct dice *dice, struct any_list *list, size_t item_size,
                        struct arena *arena)
{
    size_t count = one_in(dice, 2) ? list->count + 1 : roll(dice, 2 * list->count + 1);
    char *items = arena_array(arena, count, item_size);
    MUST(items);
    for (size_t i = 0; list->count && i < count; i++) {
        memcpy(items + i * item_size, (char *)list->items + i % list->count * item_size, item_size);
    }
    *list = (struct any_list){items, count};
}

/* Returns the struct to go on into, or NULL once it has made its change. */
static void *change_list(struct dice *dice, const struct field *field, struct any_list *list,
                         struct arena *arena)
{
    size_t item_size = field->kind == FIELD_LIST     ? field->schema->struct_size
                       : field->kind == FIELD_PACKED ? field->columns * sizeof(uint64_t)
                                                     : sizeof(double);
    if (list->count == 0 || one_in(dice, 5)) {
        resize_list(dice, list, item_size, arena);
        return NULL;
    }
    void *item = (char *)list->items + roll(dice, list->count) * item_size;
    if (field->kind == FIELD_PACKED) {
        uint64_t *number = (uint64_t *)item + roll(dice, field->columns);
        *number = other_integer(dice, *number);
    } else if (field->kind == FIELD_REALS) {
        *(double *)item = other_real(dice);
    }
    return field->kind == FIELD_LIST ? item : NULL;
}

static void *change_field(struct dice *dice, const struct field *field, void *value,
                          struct arena *arena)
{
    const char **text = value;
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)value = !*(bool *)value;
        return NULL;
    case FIELD_U32:
        *(uint32_t *)value = (uint32_t)other_integer(dice, *(uint32_t *)value);
        return NULL;
    case FIELD_U64:
    case FIELD_I64:
        *(uint64_t *)value = other_integer(dice, *(uint64_t *)value);
        return NULL;
    case FIELD_REAL:
        *(double *)value = other_real(dice);
        return NULL;
    case FIELD_REAL_ARRAY:
        ((double *)value)[roll(dice, field->columns)] = other_real(dice);
        return NULL;
    case FIELD_TEXT:
        *text = other_bytes((struct bytes){*text, *text ? strlen(*text) : 0}, arena).data;
        return NULL;
    case FIELD_BYTES:
        *(struct bytes *)value = other_bytes(*(struct bytes *)value, arena);
        return NULL;
    case FIELD_STRUCT:
        return value;
    default:
        return change_list(dice, field, value, arena);
    }
}

static void append_changed(struct dice *dice, struct bytes message, struct buffer *out)
{
    struct arena arena = {0};
    uint32_t type = wire_type(message);
    const struct schema *schema = type <= MESSAGE_ANSWER ? SCHEMAS[type] : NULL;
    void *value = schema ? arena_array(&arena, 1, schema->struct_size) : NULL;
    if (value && !one_in(dice, 8) && wire_decode(message, schema, value, &arena, NULL)) {
        const struct schema *inner = schema;
        for (char *within = value; within;) {
            const struct field *field = &inner->fields[roll(dice, inner->field_count)];
            within = change_field(dice, field, within + field->offset, &arena);
            inner = field->schema;
        }
        MUST(wire_encode(out, type, schema, value));
    } else {
        MUST(wire_append(out, other_bytes(message, &arena)));
    }
    arena_release(&arena);
}

static size_t list_messages(struct bytes input, struct bytes *messages)
{
    size_t count = 0;
    while (count < MOST_MESSAGES && input.size > 0 &&
           (input.data[0] != WIRE_MAGIC[0] || wire_take_magic(&input, NULL) == WIRE_READY) &&
           wire_take_message(&input, input.size, &messages[count], NULL) == WIRE_READY) {
        count++;
    }
    return count;
}

/* One message is changed, left out, or gets a copy of another one put before it. */
static size_t change_one(struct dice dice, uint8_t *data, size_t size, size_t max_size)
{
    struct bytes messages[MOST_MESSAGES];
    const char *input = (const char *)data;
    size_t count = list_messages((struct bytes){input, size}, messages);
    if (count == 0 || one_in(&dice, 32)) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    struct bytes chosen = messages[roll(&dice, count)];
    const char *end = chosen.data + chosen.size;
    struct buffer out = {0};
    MUST(buffer_append(&out, input, (size_t)(chosen.data - input) - WIRE_LENGTH_BYTES));
    if (one_in(&dice, 10)) {
        MUST(wire_append(&out, messages[roll(&dice, count)]) && wire_append(&out, chosen));
    } else if (count == 1 || !one_in(&dice, 10)) {
        append_changed(&dice, chosen, &out);
    }
    MUST(buffer_append(&out, end, (size_t)(input + size - end)));
    if (out.size > 0 && out.size <= max_size) {
        size = out.size;
        memcpy(data, out.data, size);
    }
    buffer_release(&out);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct dice dice = {.seed = seed};
    do {
        size = change_one((struct dice){.seed = roll(&dice, UINT64_MAX)}, data, size, max_size);
    } while (!one_in(&dice, 3));
    return size;
}
