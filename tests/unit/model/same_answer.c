#include "tests/unit/model/rig.h"

static bool same_struct(const struct schema *schema, const char *one, const char *other);

static bool same_real(const void *one, const void *other)
{
    double expected = *(const double *)one;
    return fabs(*(const double *)other - expected) <= 1e-9 * (fabs(expected) + 1);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the schemas nest. */
static bool same_list(const struct field *field, const struct any_list *one,
                      const struct any_list *other)
{
    size_t size = field->kind == FIELD_LIST     ? field->schema->struct_size
                  : field->kind == FIELD_PACKED ? field->columns * sizeof(uint64_t)
                                                : sizeof(double);
    bool same = one->count == other->count;
    for (size_t i = 0; same && i < one->count; i++) {
        const char *first = (const char *)one->items + i * size;
        const char *second = (const char *)other->items + i * size;
        same = field->kind == FIELD_LIST     ? same_struct(field->schema, first, second)
               : field->kind == FIELD_PACKED ? memcmp(first, second, size) == 0
                                             : same_real(first, second);
    }
    return same;
}

static bool same_field(const struct field *field, const void *one, const void *other)
{
    switch (field->kind) {
    case FIELD_BOOL:
        return *(const bool *)one == *(const bool *)other;
    case FIELD_U32:
        return *(const uint32_t *)one == *(const uint32_t *)other;
    case FIELD_U64:
    case FIELD_I64:
        return *(const uint64_t *)one == *(const uint64_t *)other;
    case FIELD_REAL:
        return same_real(one, other);
    case FIELD_REAL_ARRAY:
        for (size_t i = 0; i < field->columns; i++) {
            if (!same_real((const double *)one + i, (const double *)other + i)) {
                return false;
            }
        }
        return true;
    case FIELD_TEXT:
        return strcmp(*(const char *const *)one, *(const char *const *)other) == 0;
    case FIELD_BYTES:
        return ((const struct bytes *)one)->size == ((const struct bytes *)other)->size;
    case FIELD_STRUCT:
        return same_struct(field->schema, one, other);
    default:
        return same_list(field, one, other);
    }
}

static bool same_struct(const struct schema *schema, const char *one, const char *other)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        if (!same_field(field, one + field->offset, other + field->offset)) {
            print_error("they differ in %s\n", field->name);
            return false;
        }
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */

void assert_same_answer(struct rig *one, struct rig *other, struct query query)
{
    assert_true(same_struct(&answer_schema, (const char *)ask(one, query, ANSWER_OK),
                            (const char *)ask(other, query, ANSWER_OK)));
}
