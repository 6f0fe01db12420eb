/* Structs to msgpack, as their schemas say. */
#include "protocol/wire.h"

#include <arpa/inet.h>
#include <math.h>
#include <msgpack.h>
#include <string.h>

enum { MAX_NUMBER_BYTES = 9 };

static int append(void *buffer, const char *data, size_t size)
{
    return buffer_append(buffer, data, size) ? 0 : -1;
}

static int append_reserved(void *cursor, const char *data, size_t size)
{
    char **next = cursor;
    memcpy(*next, data, size);
    *next += size;
    return 0;
}

/* The bulk of all traffic: one check for room, and a packer that the compiler can inline. */
__attribute__((flatten)) static bool pack_integers(struct buffer *out, const int64_t *values,
                                                   size_t count)
{
    if (!buffer_reserve(out, (count + 1) * MAX_NUMBER_BYTES)) {
        return false;
    }
    char *next = out->data + out->size;
    msgpack_packer packer = {&next, append_reserved};
    msgpack_pack_array(&packer, count);
    for (size_t i = 0; i < count; i++) {
        msgpack_pack_int64(&packer, values[i]);
    }
    out->size = (size_t)(next - out->data);
    return true;
}

/* msgpack's packers are inline, and these two would be copied to a dozen places. */
__attribute__((noinline)) static bool pack_unsigned(msgpack_packer *packer, uint64_t value)
{
    return msgpack_pack_uint64(packer, value) == 0;
}

__attribute__((noinline)) static bool pack_array_head(msgpack_packer *packer, size_t count)
{
    return msgpack_pack_array(packer, count) == 0;
}

/* Most figures are whole and many are 0, which take one byte as an integer and nine as a double. */
static bool pack_real(msgpack_packer *packer, double value)
{
    if (!isfinite(value)) {
        value = 0;
    }
    if (value >= 0 && value < 0x1p53 && value == (double)(uint64_t)value) {
        return pack_unsigned(packer, (uint64_t)value);
    }
    return msgpack_pack_double(packer, value) == 0;
}

static bool pack_real_array(msgpack_packer *packer, const double *values, size_t count)
{
    while (count > 0 && values[count - 1] == 0) {
        count--;
    }
    bool ok = pack_array_head(packer, count);
    for (size_t i = 0; ok && i < count; i++) {
        ok = pack_real(packer, values[i]);
    }
    return ok;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the schemas nest, whatever the data. */

static bool pack_fields(msgpack_packer *packer, const struct schema *schema, const char *value);

static bool pack_struct(msgpack_packer *packer, const struct schema *schema, const char *value)
{
    return pack_array_head(packer, schema->field_count) && pack_fields(packer, schema, value);
}

static bool pack_list(msgpack_packer *packer, const struct field *field, const void *member)
{
    struct any_list list;
    memcpy(&list, member, sizeof list);
    if (field->kind == FIELD_PACKED) {
        bool says_width = list.count && field->columns != field->plain_width;
        return (!says_width ||
                (msgpack_pack_map(packer, 1) == 0 && pack_unsigned(packer, field->columns))) &&
               pack_integers(packer->data, list.items, list.count * field->columns);
    }
    bool ok = pack_array_head(packer, list.count);
    for (size_t i = 0; ok && i < list.count; i++) {
        ok = field->kind == FIELD_REALS
                 ? pack_real(packer, ((const double *)list.items)[i])
                 : pack_struct(packer, field->schema,
                               (const char *)list.items + i * field->schema->struct_size);
    }
    return ok;
}

static bool pack_field(msgpack_packer *packer, const struct field *field, const void *member)
{
    switch (field->kind) {
    case FIELD_BOOL:
        return (*(const bool *)member ? msgpack_pack_true(packer) : msgpack_pack_false(packer)) ==
               0;
    case FIELD_U32:
        return pack_unsigned(packer, *(const uint32_t *)member);
    case FIELD_U64:
        return pack_unsigned(packer, *(const uint64_t *)member);
    case FIELD_I64:
        return msgpack_pack_int64(packer, *(const int64_t *)member) == 0;
    case FIELD_REAL:
        return pack_real(packer, *(const double *)member);
    case FIELD_TEXT: {
        const char *text = *(const char *const *)member;
        return msgpack_pack_str_with_body(packer, text, text ? strlen(text) : 0) == 0;
    }
    case FIELD_BYTES: {
        const struct bytes *bytes = member;
        return msgpack_pack_bin_with_body(packer, bytes->data, bytes->size) == 0;
    }
    case FIELD_REAL_ARRAY:
        return pack_real_array(packer, member, field->columns);
    case FIELD_STRUCT:
        return pack_struct(packer, field->schema, member);
    default:
        return pack_list(packer, field, member);
    }
}

static bool pack_fields(msgpack_packer *packer, const struct schema *schema, const char *value)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        if (!pack_field(packer, &schema->fields[i], value + schema->fields[i].offset)) {
            return false;
        }
    }
    return true;
}

/* NOLINTEND(misc-no-recursion) */

bool wire_encode(struct buffer *out, uint32_t type, const struct schema *schema, const void *value)
{
    size_t start = out->size;
    uint32_t length = 0;
    msgpack_packer packer = {out, append};
    if (!buffer_append(out, &length, sizeof length) ||
        !pack_array_head(&packer, 1 + schema->field_count) || !pack_unsigned(&packer, type) ||
        !pack_fields(&packer, schema, value)) {
        out->size = start;
        return false;
    }
    length = htonl((uint32_t)(out->size - start - sizeof length));
    memcpy(out->data + start, &length, sizeof length);
    return true;
}
