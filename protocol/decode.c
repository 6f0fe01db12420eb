/*
 * msgpack to structs, as their schemas say.
 *
 * msgpack-c's ready-made unpacker allocates whatever an array's header claims. Its parser is also a
 * template, which here calls back for each value: nothing is allocated on a peer's word alone, and
 * the client needs no library at run time.
 */
#include "protocol/text.h"
#include "protocol/wire.h"

#include <math.h>
#include <msgpack.h>
#include <msgpack/unpack_define.h>
#include <string.h>

/* The template would have a copy of these for each of msgpack's forms. */
#define APART __attribute__((noinline))
#define RARE __attribute__((noinline, cold))

enum { CONTINUE = 0, STOP = -1, MAX_PACKED_WIDTH = 255 };

/* An array or map that is being read. With neither schema nor field, it is being skipped. */
struct level {
    const struct schema *schema; /* it is a struct */
    const struct field *field;   /* it is a list */
    char *base;
    int64_t index; /* -1 at a message's type */
    int64_t count;
    bool says_width; /* it is the map around a packed list */
};

struct decoder {
    uint64_t *packed; /* where a packed list's next integer goes; outside one, at its end */
    uint64_t *packed_end;
    const struct field *packed_field;
    uint64_t said_width;    /* the key of such a map, once it is read; else 0 */
    struct any_list misfit; /* a packed list whose items still have the width that they came in, */
    size_t misfit_width;    /* which is this */
    struct level *levels;
    size_t depth;
    size_t unclaimed_bytes;      /* every item takes at least one */
    const struct schema *schema; /* NULL to stop after the type */
    void *value;
    uint64_t type;
    struct arena *arena;
    struct failure *failure;
    bool explained;
};

/* Where the next value goes. Without a field, nowhere. */
struct target {
    const struct field *field;
    uint8_t kind;
    void *member;
};

RARE static int refuse(struct decoder *decoder, const struct field *field, const char *reason)
{
    failure_set(decoder->failure, "malformed message: %s %s", field ? field->name : "it", reason);
    decoder->explained = true;
    return STOP;
}

RARE static int run_out_of_memory(struct decoder *decoder)
{
    failure_set(decoder->failure, OUT_OF_MEMORY " for a message");
    decoder->explained = true;
    return STOP;
}

RARE static int wrong_type(struct decoder *decoder, const struct field *field)
{
    return refuse(decoder, field, "has the wrong type or is out of range");
}

static inline bool in_packed_list(const struct decoder *decoder)
{
    return decoder->packed != decoder->packed_end;
}

static struct target next_target(struct decoder *decoder)
{
    static const struct field message = {.name = "the message", .kind = FIELD_STRUCT};
    static const struct field type = {.name = "the type", .kind = FIELD_U64};
    if (in_packed_list(decoder)) {
        return (struct target){decoder->packed_field, FIELD_U64, decoder->packed};
    }
    if (decoder->depth == 0) {
        return (struct target){&message, FIELD_STRUCT, decoder->value};
    }
    const struct level *level = &decoder->levels[decoder->depth - 1];
    if (level->index < 0) {
        return (struct target){&type, FIELD_U64, &decoder->type};
    }
    size_t index = (size_t)level->index;
    if (level->schema && index < level->schema->field_count) {
        const struct field *field = &level->schema->fields[index];
        return (struct target){field, field->kind, level->base + field->offset};
    }
    if (!level->field) {
        return (struct target){0};
    }
    if (level->says_width) {
        return decoder->said_width ? (struct target){level->field, FIELD_PACKED, level->base}
                                   : (struct target){level->field, FIELD_U64, &decoder->said_width};
    }
    if (level->field->kind == FIELD_REAL_ARRAY && index >= level->field->columns) {
        return (struct target){0};
    }
    if (level->field->kind != FIELD_LIST) {
        return (struct target){level->field, FIELD_REAL, level->base + index * sizeof(double)};
    }
    return (struct target){level->field, FIELD_STRUCT,
                           level->base + index * level->field->schema->struct_size};
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the schemas nest, whatever the data. */
APART static void set_empty_texts(const struct schema *schema, char *value)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        void *member = value + field->offset;
        if (field->kind == FIELD_TEXT) {
            *(const char **)member = "";
        } else if (field->kind == FIELD_STRUCT) {
            set_empty_texts(field->schema, member);
        }
    }
}

APART static int store_other_integer(struct decoder *decoder, uint64_t bits, bool negative)
{
    struct target to = next_target(decoder);
    if (!to.field) {
        return CONTINUE;
    }
    if (to.kind == FIELD_U32 && bits <= UINT32_MAX) {
        *(uint32_t *)to.member = (uint32_t)bits;
    } else if ((to.kind == FIELD_U64 && !negative) ||
               (to.kind == FIELD_I64 && negative == (bits > INT64_MAX))) {
        *(uint64_t *)to.member = bits;
    } else if (to.kind == FIELD_REAL) {
        *(double *)to.member = negative ? (double)(int64_t)bits : (double)bits;
    } else {
        return wrong_type(decoder, to.field);
    }
    return decoder->schema ? CONTINUE : STOP;
}

static inline int store_integer(struct decoder *decoder, uint64_t bits, bool negative)
{
    if (in_packed_list(decoder)) {
        *decoder->packed++ = bits;
        return CONTINUE;
    }
    return store_other_integer(decoder, bits, negative);
}

APART static int store_real(struct decoder *decoder, double value)
{
    struct target to = next_target(decoder);
    if (to.field && (to.kind != FIELD_REAL || !isfinite(value))) {
        return wrong_type(decoder, to.field);
    }
    if (to.field) {
        *(double *)to.member = value;
    }
    return CONTINUE;
}

APART static int store_bool(struct decoder *decoder, bool value)
{
    struct target to = next_target(decoder);
    if (to.field && to.kind != FIELD_BOOL) {
        return wrong_type(decoder, to.field);
    }
    if (to.field) {
        *(bool *)to.member = value;
    }
    return CONTINUE;
}

APART static int store_string(struct decoder *decoder, const char *data, size_t size)
{
    struct target to = next_target(decoder);
    if (!to.field) {
        return CONTINUE;
    }
    if (to.kind == FIELD_BYTES) {
        *(struct bytes *)to.member = (struct bytes){data, size};
        return CONTINUE;
    }
    if (to.kind != FIELD_TEXT) {
        return wrong_type(decoder, to.field);
    }
    size_t limit = text_valid_length(data, size);
    limit = to.field->max && to.field->max < limit ? to.field->max : limit;
    char *text = arena_array(decoder->arena, limit + 1, 1);
    if (!text) {
        return run_out_of_memory(decoder);
    }
    text_copy_valid(text, limit, data, size);
    *(const char **)to.member = text;
    return CONTINUE;
}

/* Nil and extensions have no meaning in any field that this version knows. */
RARE static int skip_unknown(struct decoder *decoder)
{
    struct target to = next_target(decoder);
    return to.field ? wrong_type(decoder, to.field) : CONTINUE;
}

static int enter(struct decoder *decoder, struct level level)
{
    if (level.index < level.count) {
        decoder->levels[decoder->depth++] = level;
    }
    return CONTINUE;
}

static int start_list(struct decoder *decoder, struct target to, size_t count)
{
    const struct field *field = to.field;
    bool is_packed = field->kind == FIELD_PACKED;
    size_t width = !is_packed ? 1 : decoder->said_width ? decoder->said_width : field->plain_width;
    if (width > MAX_PACKED_WIDTH) {
        return refuse(decoder, field, "has wider items than the limit");
    }
    if (count % width != 0) {
        return refuse(decoder, field, "ends in the middle of an item");
    }
    if (field->max && count / width > field->max) {
        return refuse(decoder, field, "has more items than the limit");
    }
    decoder->packed_field = field;
    if (count == 0) {
        return CONTINUE;
    }
    size_t item_size = field->kind == FIELD_LIST
                           ? field->schema->struct_size
                           : (width > field->columns ? width : field->columns) * sizeof(uint64_t);
    struct any_list list = {arena_array(decoder->arena, count / width, item_size), count / width};
    if (!list.items) {
        return run_out_of_memory(decoder);
    }
    memcpy(to.member, &list, sizeof list);
    if (!is_packed) {
        return enter(decoder,
                     (struct level){.field = field, .base = list.items, .count = (int64_t)count});
    }
    decoder->packed = list.items;
    decoder->packed_end = decoder->packed + count;
    if (width != field->columns) {
        decoder->misfit = list;
        decoder->misfit_width = width;
    }
    return CONTINUE;
}

static int start_array(struct decoder *decoder, size_t count)
{
    struct target to = next_target(decoder);
    if (count > decoder->unclaimed_bytes) {
        return refuse(decoder, to.field, "claims more items than the message has bytes");
    }
    decoder->unclaimed_bytes -= count;
    struct level level = {.base = to.member, .count = (int64_t)count};
    if (decoder->depth == 0) {
        level = (struct level){decoder->schema, NULL, to.member, -1, (int64_t)count - 1, false};
        return count > 0 ? enter(decoder, level) : refuse(decoder, NULL, "has no type");
    }
    if (!to.field) {
        return enter(decoder, level);
    }
    if (to.kind == FIELD_STRUCT) {
        level.schema = to.field->schema;
        set_empty_texts(level.schema, to.member);
        return enter(decoder, level);
    }
    if (to.kind == FIELD_REAL_ARRAY) {
        level.field = to.field;
        return enter(decoder, level);
    }
    if (to.kind == FIELD_LIST || to.kind == FIELD_PACKED || to.kind == FIELD_REALS) {
        return start_list(decoder, to, count);
    }
    return wrong_type(decoder, to.field);
}

static int open_array(struct decoder *decoder, size_t count, bool *is_packed)
{
    int result = start_array(decoder, count);
    *is_packed = in_packed_list(decoder);
    return result;
}

RARE static int start_map(struct decoder *decoder, size_t pairs)
{
    struct target to = next_target(decoder);
    if (to.field && (to.kind != FIELD_PACKED || pairs != 1 || decoder->said_width)) {
        return wrong_type(decoder, to.field);
    }
    decoder->packed_field = NULL;
    return enter(decoder, (struct level){.field = to.field,
                                         .base = to.member,
                                         .count = (int64_t)pairs,
                                         .says_width = to.field != NULL});
}

/* Drops the columns that the items' struct lacks, or adds as 0 those that the sender's lacked. */
RARE static void fit_items(struct decoder *decoder)
{
    uint64_t *numbers = decoder->misfit.items;
    size_t count = decoder->misfit.count;
    size_t from = decoder->misfit_width;
    size_t to = decoder->packed_field->columns;
    for (size_t i = 0; from > to && i < count; i++) {
        memmove(numbers + i * to, numbers + i * from, to * sizeof *numbers);
    }
    for (size_t i = count; from < to && i--;) {
        memmove(numbers + i * to, numbers + i * from, from * sizeof *numbers);
        memset(numbers + i * to + from, 0, (to - from) * sizeof *numbers);
    }
    decoder->misfit.count = 0;
}

static inline int finish_item(struct decoder *decoder)
{
    if (decoder->misfit.count) {
        fit_items(decoder);
    }
    struct level *level = &decoder->levels[decoder->depth - 1];
    if (++level->index == level->count) {
        decoder->depth--;
    }
    return CONTINUE;
}

RARE static int finish_pair(struct decoder *decoder)
{
    const struct level *level = &decoder->levels[decoder->depth - 1];
    /* With a width of 0, what should be the list is taken for the width again. */
    if (level->says_width && decoder->packed_field != level->field) {
        return wrong_type(decoder, level->field);
    }
    decoder->said_width = 0;
    return finish_item(decoder);
}

/* The template's hooks. Values go straight to their fields, so an object only says whether an array
 * is a packed list. */
#define msgpack_unpack_struct(name) struct parser##name
#define msgpack_unpack_func(result, name) static result parser##name
#define msgpack_unpack_callback(name) ON##name
#define msgpack_unpack_object bool
#define msgpack_unpack_user struct decoder
#define ON_root(decoder) false
#define ON_uint8(decoder, value, object) (*(object) = false, store_integer(decoder, value, false))
#define ON_uint16 ON_uint8
#define ON_uint32 ON_uint8
#define ON_uint64 ON_uint8
#define ON_int8(decoder, value, object)                                                            \
    store_integer(decoder, (uint64_t)(int64_t)(value), (value) < 0)
#define ON_int16 ON_int8
#define ON_int32 ON_int8
#define ON_int64 ON_int8
#define ON_float(decoder, value, object) store_real(decoder, value)
#define ON_double ON_float
#define ON_nil(decoder, object) skip_unknown(decoder)
#define ON_true(decoder, object) store_bool(decoder, true)
#define ON_false(decoder, object) store_bool(decoder, false)
#define ON_str(decoder, message, data, size, object) store_string(decoder, data, size)
#define ON_bin ON_str
#define ON_ext(decoder, message, data, size, object) skip_unknown(decoder)
#define ON_array(decoder, count, object) open_array(decoder, count, object)
#define ON_array_item(decoder, array, item) (*(array) ? CONTINUE : finish_item(decoder))
#define ON_map(decoder, pairs, object) start_map(decoder, pairs)
#define ON_map_item(decoder, map, key, item) finish_pair(decoder)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunused-function"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <msgpack/unpack_template.h>
#pragma GCC diagnostic pop

static bool parse(struct bytes message, struct decoder *decoder)
{
    struct level levels[MSGPACK_EMBED_STACK_SIZE];
    struct parser_context context = {.user = *decoder};
    context.user.levels = levels;
    context.user.unclaimed_bytes = message.size;
    parser_init(&context);
    size_t offset = 0;
    int result = message.size ? parser_execute(&context, message.data, message.size, &offset) : 0;
    decoder->type = context.user.type;
    if (result > 0 && offset == message.size) {
        return true;
    }
    if (!context.user.explained) {
        refuse(decoder, NULL,
               result > 0                             ? "has bytes after its end"
               : result == 0                          ? "ends in the middle of a value"
               : result == MSGPACK_UNPACK_NOMEM_ERROR ? "is nested too deeply"
                                                      : "is not msgpack");
    }
    return false;
}

uint32_t wire_type(struct bytes message)
{
    struct decoder decoder = {0};
    parse(message, &decoder);
    return decoder.type <= UINT32_MAX ? (uint32_t)decoder.type : 0;
}

bool wire_decode(struct bytes message, const struct schema *schema, void *value,
                 struct arena *arena, struct failure *failure)
{
    memset(value, 0, schema->struct_size);
    set_empty_texts(schema, value);
    struct decoder decoder = {.schema = schema, .value = value, .arena = arena, .failure = failure};
    return parse(message, &decoder);
}
