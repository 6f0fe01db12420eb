#include "client/auto/frameless.h"

#include "client/base/order.h"

#include <dwarf.h>

enum { OPERAND_MASK = 0x3f, STACK_POINTER = 7 };
enum { OTHER_REGISTER = 1 << 0, OTHER_OFFSET = 1 << 1, RULE_BITS = 2, RULE_MASK = 3 };

static uint64_t take_number(struct frameless_walk *walk)
{
    if (walk->next < walk->end && *walk->next < 0x80) {
        return *walk->next++;
    }
    uint64_t number = 0;
    for (unsigned shift = 0; walk->next < walk->end && shift < 64; shift += 7) {
        number |= (uint64_t)(*walk->next & 0x7f) << shift;
        if (*walk->next++ < 0x80) {
            break;
        }
    }
    return number;
}

static size_t take_bytes(struct frameless_walk *walk, unsigned count)
{
    size_t number = 0;
    for (unsigned i = 0; i < count && walk->next < walk->end; i++) {
        number |= (size_t)*walk->next++ << 8 * i;
    }
    return number;
}

static void set_rule(struct frameless_walk *walk, uint64_t bit, bool is_set)
{
    walk->frames = is_set ? walk->frames | bit : walk->frames & ~bit;
}

struct frameless_walk frameless_begin(struct code_range range)
{
    struct frameless_walk walk = {range.rules, range.rules + range.rule_bytes, .size = range.size};
    uint64_t augmentation_bytes = take_number(&walk);
    walk.next += smaller(augmentation_bytes, (size_t)(walk.end - walk.next));
    return walk;
}

/* Takes operations up to one that moves on in the code, and returns by how much. */
static size_t take_row(struct frameless_walk *walk)
{
    while (walk->next < walk->end) {
        unsigned operation = *walk->next++;
        switch (operation > OPERAND_MASK ? operation & ~(unsigned)OPERAND_MASK : operation) {
        case DW_CFA_advance_loc:
            return operation & OPERAND_MASK;
        case DW_CFA_advance_loc1:
        case DW_CFA_advance_loc2:
        case DW_CFA_advance_loc4:
            return take_bytes(walk, 1U << (operation - DW_CFA_advance_loc1));
        case DW_CFA_def_cfa:
            set_rule(walk, OTHER_REGISTER, take_number(walk) != STACK_POINTER);
            /* fall through */
        case DW_CFA_def_cfa_offset:
            set_rule(walk, OTHER_OFFSET, take_number(walk) != sizeof(void *));
            break;
        case DW_CFA_def_cfa_register:
            set_rule(walk, OTHER_REGISTER, take_number(walk) != STACK_POINTER);
            break;
        case DW_CFA_remember_state:
            walk->frames = walk->frames << RULE_BITS | (walk->frames & RULE_MASK);
            break;
        case DW_CFA_restore_state:
            walk->frames >>= RULE_BITS;
            break;
        case DW_CFA_offset:
        case DW_CFA_GNU_args_size:
            take_number(walk);
            break;
        case DW_CFA_restore:
        case DW_CFA_nop:
            break;
        default:
            walk->frames = 0;
            walk->next = walk->end;
        }
    }
    return walk->size;
}

/* Most rows are a push or a pop: a short step, then a new offset, and maybe a saved register. */
static void pass_pushes(struct frameless_walk *walk)
{
    enum { LONGEST_ROW = 5, ONE_BYTE = 0x80 };
    const unsigned char *at = walk->next;
    while (walk->end - at >= LONGEST_ROW && at[0] == DW_CFA_def_cfa_offset &&
           at[1] > sizeof(void *) && at[1] < ONE_BYTE) {
        const unsigned char *step =
            at + ((at[2] & ~OPERAND_MASK) == DW_CFA_offset && at[3] < ONE_BYTE ? 4 : 2);
        if ((*step & ~OPERAND_MASK) != DW_CFA_advance_loc) {
            break;
        }
        walk->frames |= OTHER_OFFSET;
        walk->to += *step & OPERAND_MASK;
        at = step + 1;
    }
    walk->next = at;
}

__attribute__((flatten)) bool frameless_next(struct frameless_walk *place)
{
    struct frameless_walk walk = *place; /* which can stay in registers */
    for (pass_pushes(&walk); walk.to < walk.size; pass_pushes(&walk)) {
        walk.from = walk.to;
        walk.to = smaller(walk.from + take_row(&walk), walk.size);
        if (!(walk.frames & RULE_MASK)) {
            *place = walk;
            return true;
        }
    }
    return false;
}
