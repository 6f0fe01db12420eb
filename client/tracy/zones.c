/* Tracy's C functions for zones. */
#include "client/tracy/text.h"

#include <stdbool.h>
#include <tracy/TracyC.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-int-to-ptr,misc-unused-*): Tracy's interface. */

enum { RENAMED_DEPTH = 32 };

int iprof_tracy_has_renamed_;

/* A context is passed by value, so it cannot hold the zone that a name has opened inside it. */
static _Thread_local struct {
    unsigned count;
    struct {
        iprof_token outer, inner;
    } calls[RENAMED_DEPTH];
} renamed;

uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                    const char *function, size_t function_size, const char *name,
                                    size_t name_size, uint32_t color)
{
    struct ended_text zone;
    struct ended_text path;
    bool is_named = name && name_size > 0;
    end_text(&zone, is_named ? name : function, is_named ? name_size : function_size);
    return (uintptr_t)iprof_zone_register(zone.bytes, end_text(&path, file, file_size), (int)line,
                                          color, 0);
}

uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                               const char *function, size_t function_size, uint32_t color)
{
    return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, NULL, 0,
                                      color);
}

/* By its text and not its address, which a plug-in that is loaded later can have too. */
TracyCZoneCtx ___tracy_emit_zone_begin(const iprof_tracy_place_ *place, int32_t active)
{
    return iprof_tracy_context_(
        active && IPROF_ON_ ? iprof_dynamic_begin_(place->name ? place->name : place->function,
                                                   place->file, (int)place->line, place->color)
                            : 0);
}

TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const iprof_tracy_place_ *place, int32_t depth,
                                                 int32_t active)
{
    return ___tracy_emit_zone_begin(place, active);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t active)
{
    return iprof_tracy_context_(
        active && IPROF_ON_ ? iprof_zone_begin((iprof_zone *)(uintptr_t)place) : 0);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t place, int32_t depth,
                                                       int32_t active)
{
    return ___tracy_emit_zone_begin_alloc(place, active);
}

/* Its index, or the count. Fibers make a thread's calls end in any order. */
static unsigned find_renamed(iprof_token outer)
{
    unsigned index = 0;
    while (index < renamed.count && renamed.calls[index].outer != outer) {
        index++;
    }
    return index;
}

void ___tracy_emit_zone_end(TracyCZoneCtx zone)
{
    iprof_token token = iprof_tracy_token_(zone);
    if (__atomic_load_n(&iprof_tracy_has_renamed_, __ATOMIC_RELAXED)) {
        unsigned index = find_renamed(token);
        if (index < renamed.count) {
            iprof_zone_leave(renamed.calls[index].inner);
            renamed.calls[index] = renamed.calls[--renamed.count];
        }
    }
    iprof_zone_leave(token);
}

iprof_token iprof_tracy_begin_named_(const char *name, size_t size)
{
    struct ended_text text;
    return size > 0 && IPROF_ON_ ? iprof_dynamic_begin_(end_text(&text, name, size), "", 0, 0) : 0;
}

void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size)
{
    iprof_token token = iprof_tracy_token_(zone);
    if (!token || find_renamed(token) < renamed.count) {
        return;
    }
    if (!__atomic_load_n(&iprof_tracy_has_renamed_, __ATOMIC_RELAXED)) {
        __atomic_store_n(&iprof_tracy_has_renamed_, 1, __ATOMIC_RELAXED);
    }
    /* Calls that a jump has left, or that ended on another thread, are never taken off. */
    renamed.count %= RENAMED_DEPTH;
    unsigned index = renamed.count++;
    renamed.calls[index].outer = token;
    renamed.calls[index].inner = iprof_tracy_begin_named_(text, size);
}

void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size)
{
    struct ended_text note;
    if (iprof_tracy_token_(zone)) {
        iprof_zone_text(end_text(&note, text, size));
    }
}

/* By hand, as snprintf is not for signal handlers. */
void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    ___tracy_emit_zone_text(zone, digits + first, sizeof digits - first);
}

void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color)
{
}

/* NOLINTEND(*-reserved-identifier,cert-dcl*,*-int-to-ptr,misc-unused-*) */
