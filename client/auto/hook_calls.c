#include "client/auto/hook_calls.h"

#include "client/auto/frameless.h"
#include "client/auto/instructions.h"
#include "client/base/array.h"
#include "client/base/order.h"
#include "client/os/auto/loader.h"

#include <string.h>

enum { SMALLEST_PAGE_BYTES = 4096, WIDEST_LITERAL_BYTES = 16 };

/* What is known of a byte of the function. */
enum mark { MARK_IS_TARGET = 1 << 0, MARK_IS_DATA = 1 << 1, MARK_SETS_ARGUMENT = 1 << 2 };

static bool is_readable(struct hook_search *search, const void *address)
{
    uintptr_t page = (uintptr_t)address / SMALLEST_PAGE_BYTES;
    const char *word = (const char *)address - (uintptr_t)address % sizeof(void *);
    if (page != search->readable_page && !os_is_readable((const void *)word)) {
        return false;
    }
    search->readable_page = page;
    return true;
}

/* The loader may be binding that pointer. */
__attribute__((no_sanitize("address", "thread"))) static const void *
follow(struct hook_search *search, const void *pointer)
{
    bool is_aligned = (uintptr_t)pointer % sizeof pointer == 0;
    return pointer && is_aligned && is_readable(search, pointer)
               ? *(const void *const volatile *)pointer
               : NULL;
}

static bool is_among(const void *const hooks[2], const void *target)
{
    return target && (target == hooks[0] || target == hooks[1]);
}

static bool is_hook(const struct hook_addresses *hooks, const void *target)
{
    return is_among(hooks->entries, target) || is_among(hooks->exits, target);
}

static const void *destination(struct hook_search *search, const unsigned char *code,
                               struct instruction instruction)
{
    const unsigned char *target = code + instruction.target;
    if (instruction.is_through) {
        return follow(search, target);
    }
    bool may_be_stub = search->hooks->are_imported && !is_hook(search->hooks, target) &&
                       is_readable(search, target) &&
                       is_readable(search, target + INSTRUCTION_READ_BYTES - 1);
    return may_be_stub ? follow(search, instruction_stub_pointer(target)) : target;
}

/* Returns false only where memory has run out. */
static bool add_if_hook(struct hook_search *search, unsigned char *code,
                        struct instruction instruction, struct buffer *calls)
{
    const void *target = destination(search, code, instruction);
    struct hook_call call = {.at = (void *)(code + instruction.opcode),
                             .bytes_to_end = (uint8_t)(instruction.size - instruction.opcode),
                             .is_exit = is_among(search->hooks->exits, target),
                             .is_jump = instruction.kind == INSTRUCTION_JUMP};
    if (!is_hook(search->hooks, target) ||
        !instruction_switched_off(code, instruction, search->hooks->a_return, &call.off)) {
        return true;
    }
    call.on = *call.at;
    return buffer_append(calls, &call, sizeof call);
}

/* Nothing is read from the page after the function's last, which may not be there. */
static struct instruction decode_within(const unsigned char *code, const unsigned char *end)
{
    size_t left = (size_t)(end - code);
    if (left + -(uintptr_t)end % SMALLEST_PAGE_BYTES >= INSTRUCTION_READ_BYTES) {
        return instruction_decode(code);
    }
    unsigned char copy[INSTRUCTION_READ_BYTES] = {0};
    memcpy(copy, code, left);
    return instruction_decode(copy);
}

static bool decode(struct hook_search *search, struct code_range range, size_t at, size_t end,
                   struct buffer *calls)
{
    unsigned char *marks = (unsigned char *)search->marks.data;
    while (at < end) {
        struct instruction found = decode_within(range.start + at, range.start + range.size);
        size_t target = at + (size_t)found.target;
        if (found.size == 0) {
            return false;
        }
        if (found.kind == INSTRUCTION_OTHER || (marks[at] & MARK_IS_DATA)) {
            at += found.size;
            continue;
        }
        if (found.kind == INSTRUCTION_SETS_ARGUMENT) {
            marks[at] |= MARK_SETS_ARGUMENT;
        } else if (target < range.size && found.kind == INSTRUCTION_READS_DATA) {
            memset(marks + target, MARK_IS_DATA,
                   smaller(WIDEST_LITERAL_BYTES, range.size - target));
        } else if (target < range.size) {
            marks[target] |= MARK_IS_TARGET;
        } else if ((found.kind == INSTRUCTION_CALL || found.kind == INSTRUCTION_JUMP) &&
                   !add_if_hook(search, range.start + at, found, calls)) {
            return false;
        }
        at += found.size;
    }
    return at == end;
}

/* It comes first, or after the instruction that indirect branches land on. */
static bool has_entry_at_return(const struct hook_search *search, struct code_range range)
{
    struct instruction found = {0};
    size_t at = 0;
    for (int i = 0; i < 2 && found.kind != INSTRUCTION_CALL && at + found.size < range.size; i++) {
        at += found.size;
        found = decode_within(range.start + at, range.start + range.size);
    }
    return found.kind == INSTRUCTION_CALL && !found.is_through &&
           range.start + at + found.target == search->hooks->entries[HOOK_AT_RETURN];
}

static bool decode_frameless(struct hook_search *search, struct code_range range,
                             struct buffer *calls)
{
    bool is_proven = true;
    for (struct frameless_walk walk = frameless_begin(range); is_proven && frameless_next(&walk);) {
        is_proven = decode(search, range, walk.from, walk.to, calls);
    }
    return is_proven;
}

/* Compilers merge the ends of paths that differ only in the function that they pass to a hook. */
static bool is_shared(const unsigned char *marks, size_t call)
{
    size_t at = call;
    while (at > 0 && !marks[at]) {
        at--;
    }
    return !(marks[at] & MARK_SETS_ARGUMENT);
}

bool hook_calls_find(struct hook_search *search, struct code_range range, struct buffer *calls)
{
    size_t before = COUNT(struct hook_call, *calls);
    if (range.size == 0 || !buffer_reserve(&search->marks, range.size)) {
        return false;
    }
    unsigned char *marks = memset(search->marks.data, 0, range.size);
    bool is_at_return =
        search->hooks->entries[HOOK_AT_RETURN] && has_entry_at_return(search, range);
    bool is_proven = is_at_return ? decode_frameless(search, range, calls)
                                  : decode(search, range, 0, range.size, calls);
    size_t kept = before;
    for (size_t i = before; is_proven && i < COUNT(struct hook_call, *calls); i++) {
        struct hook_call call = ITEMS(struct hook_call, *calls)[i];
        size_t offset = (size_t)((unsigned char *)call.at - range.start);
        call.is_shared = !is_at_return && is_shared(marks, offset);
        if (!(marks[offset] & MARK_IS_DATA)) {
            ITEMS(struct hook_call, *calls)[kept++] = call;
        }
    }
    calls->size = kept * sizeof(struct hook_call);
    return is_proven;
}
