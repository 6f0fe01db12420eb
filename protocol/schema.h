/*
 * Describes a struct once, so that one encoder and one decoder serve every message.
 *
 * A struct travels as a msgpack array of its fields, in the order of its table. New fields go at
 * the end: a decoder skips those that it does not know, and leaves missing ones zero or "".
 *
 * The items of a packed list grow at their end too. The list is a plain array while they have the
 * width that they were released with, and the map {width: array} once they have another.
 */
#ifndef PROTOCOL_SCHEMA_H
#define PROTOCOL_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names. */

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* What every LIST looks like to the encoder and the decoder. */
struct any_list {
    void *items;
    size_t count;
};

enum field_kind {
    FIELD_BOOL,
    FIELD_U32,
    FIELD_U64,
    FIELD_I64,
    FIELD_REAL,       /* double; always finite */
    FIELD_TEXT,       /* const char *; NULL is sent as "", and a decoded one is valid UTF-8 */
    FIELD_BYTES,      /* struct bytes; a decoded one points into the message */
    FIELD_STRUCT,     /* a nested array */
    FIELD_LIST,       /* LIST of structs: an array of arrays */
    FIELD_PACKED,     /* LIST of 64-bit integers, or of structs of only those: one flat array */
    FIELD_REALS,      /* LIST(double) */
    FIELD_REAL_ARRAY, /* double[]; the zeros at its end are not sent */
};

struct field {
    const struct schema *schema; /* of a struct, or of a list's items */
    uint32_t max;                /* items of a list, bytes of a text; 0 for what a message holds */
    uint16_t offset;
    uint8_t kind;
    uint8_t columns;     /* integers in each item of a packed list; reals in an array of them */
    uint8_t plain_width; /* integers in each item of a packed list that does not say its width */
    char name[23];       /* a pointer would be one more for each program to relocate as it loads */
};

struct schema {
    const struct field *fields;
    size_t field_count;
    size_t struct_size;
};

#define FIELD_KIND_OF(value)                                                                       \
    _Generic((value), bool                                                                         \
             : FIELD_BOOL, uint32_t                                                                \
             : FIELD_U32, uint64_t                                                                 \
             : FIELD_U64, int64_t                                                                  \
             : FIELD_I64, double                                                                   \
             : FIELD_REAL, const char *                                                            \
             : FIELD_TEXT)

#define FIELD_OF(type, member, kind, schema, max, columns, plain_width)                            \
    {                                                                                              \
        schema, max, offsetof(struct type, member), kind, columns, plain_width, "" #member         \
    }
#define FIELD(type, member)                                                                        \
    FIELD_OF(type, member, FIELD_KIND_OF(((struct type *)0)->member), NULL, 0, 0, 0)
#define TEXT_FIELD(type, member, max) FIELD_OF(type, member, FIELD_TEXT, NULL, max, 0, 0)
#define BYTES_FIELD(type, member) FIELD_OF(type, member, FIELD_BYTES, NULL, 0, 0, 0)
#define STRUCT_FIELD(type, member, of) FIELD_OF(type, member, FIELD_STRUCT, &of##_schema, 0, 0, 0)
#define LIST_FIELD(type, member, of, max)                                                          \
    FIELD_OF(type, member, FIELD_LIST, &of##_schema, max, 0, 0)
#define REALS_FIELD(type, member) FIELD_OF(type, member, FIELD_REALS, NULL, 0, 0, 0)
#define REAL_ARRAY_FIELD(type, member)                                                             \
    FIELD_OF(type, member, FIELD_REAL_ARRAY, NULL, 0, sizeof(((struct type *)0)->member) / 8, 0)
/* `plain_width` never changes once it is released. */
#define PACKED_FIELD(type, member, plain_width, max)                                               \
    FIELD_OF(type, member, FIELD_PACKED, NULL, max, sizeof(*((struct type *)0)->member.items) / 8, \
             plain_width)

/* Defines `type`_schema for struct `type`. An inner one is known only to its file. */
#define SCHEMA(type, ...) SCHEMA_OF(, type, __VA_ARGS__)
#define INNER_SCHEMA(type, ...) SCHEMA_OF(static, type, __VA_ARGS__)
#define SCHEMA_OF(linkage, type, ...)                                                              \
    static const struct field type##_fields[] = {__VA_ARGS__};                                     \
    linkage const struct schema type##_schema = {                                                  \
        type##_fields, sizeof type##_fields / sizeof type##_fields[0], sizeof(struct type)}

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
