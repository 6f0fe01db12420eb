#include "client/send/lock_naming.h"

#include "client/base/lock_table.h"
#include "client/base/order.h"
#include "client/os/symbol.h"

#include <stdio.h>
#include <string.h>

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/*
 * Joins the leading names of a C++ symbol, and a local variable's last: _ZZN5store3addEiE5guard is
 * store::add::guard. The library's demangler would call malloc, which the worker may not.
 */
static void write_plainly(const char *symbol, char *out, size_t capacity)
{
    size_t used = 0;
    const char *end = symbol + strcspn(symbol, ".");
    bool is_local = strncmp(symbol, "_ZZ", 3) == 0;
    const char *next = strncmp(symbol, "_Z", 2) == 0 ? symbol + strspn(symbol, "_ZNKL") : end;
    for (bool is_leading = true; next < end && used < capacity;) {
        size_t length = 0;
        for (; is_digit(*next) && length < capacity; next++) {
            length = 10 * length + (size_t)(*next - '0');
        }
        if (length == 0 || length > (size_t)(end - next)) {
            is_leading &= *next++ == 'L';
            continue;
        }
        if ((is_leading || (is_local && next + length == end)) &&
            strncmp(next, "_GLOBAL__N", 10) != 0) {
            used += (size_t)snprintf(out + used, capacity - used, "%s%.*s", used ? "::" : "",
                                     (int)length, next);
        }
        next += length;
        is_leading &= strchr(symbol, 'N') == symbol + 2 + is_local;
    }
    if (used == 0) {
        snprintf(out, capacity, "%.*s", (int)(end - symbol), symbol);
    }
}

/* Without optimisation, every std::mutex is locked from one of these. */
static bool is_of_cxx_library(const char *symbol)
{
    return strncmp(symbol, "_ZNSt", 5) == 0 || strncmp(symbol, "_ZSt", 4) == 0 ||
           strstr(symbol, "__gthread_");
}

static struct name *look_up(struct lock_naming *naming, uintptr_t address, bool is_place)
{
    for (size_t i = 0; i < smaller(naming->count, KNOWN_RANGE_LIMIT); i++) {
        if (address - naming->ranges[i].start < naming->ranges[i].size) {
            return naming->ranges[i].name;
        }
    }
    struct os_symbol symbol;
    if (!os_symbol_at(address, &symbol)) {
        return NULL;
    }
    char plain[sizeof symbol.name], text[sizeof plain + 32];
    write_plainly(symbol.name, plain, sizeof plain);
    snprintf(text, sizeof text, "lock at %s+0x%zx", symbol.size ? plain : symbol.name,
             (size_t)(address - symbol.start));
    struct known_range range = {address, 1, NULL};
    if (is_place && !is_of_cxx_library(symbol.name)) {
        range.name = lock_name_intern(text, true);
    } else if (!is_place && symbol.size > 0) {
        range = (struct known_range){symbol.start, symbol.size, lock_name_intern(plain, true)};
    }
    naming->ranges[naming->count++ % KNOWN_RANGE_LIMIT] = range;
    return range.name;
}

struct name *lock_naming_name(struct lock_naming *naming, const struct lock_attempt *attempt,
                              const char *zone)
{
    struct name *name = attempt->name ? attempt->name : lock_name_of(attempt->address);
    if (name) {
        return name;
    }
    name = look_up(naming, attempt->address, false);
    name = name ? name : look_up(naming, attempt->place, true);
    if (!name) {
        char text[2 * MAX_LOCK_NAME_BYTES];
        snprintf(text, sizeof text, "lock in %s", zone);
        name = lock_name_intern(text, true);
    }
    lock_name_set(attempt->address, name, false, true);
    return name ? name : &overflow_name;
}
