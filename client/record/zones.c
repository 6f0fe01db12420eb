#include "client/record/zones.h"

#include "client/fold/functions.h"
#include "client/os/stack_pointer.h"
#include "client/runtime/edge.h"
#include "protocol/bounds.h"
#include "protocol/text.h"

#include <string.h>

#define EDGE __attribute__((aligned(CACHE_LINE_BYTES)))

ALWAYS_INLINE struct edge_plan plan_for(bool begins)
{
    return (struct edge_plan){&clock_word, edge_now, edge_put_slowly, .needs_token = begins,
                              .fetches_ahead = begins};
}

/* Whether it is not 0, and the counter is the clock, and no function is instrumented. */
ALWAYS_INLINE bool is_usual(uint64_t zone_or_token)
{
    return LIKELY(zone_or_token > atomic_load_explicit(&clock_detour, memory_order_relaxed));
}

ALWAYS_INLINE uint64_t record_usually(uint64_t body, bool begins)
{
    /* First, so that the loads overlap with reading the counter. */
    struct ring *ring = this_thread.ring;
    return edge_put_exact_in_line(plan_for(begins), ring, cpu_counter(), body);
}

/* Functions that a jump has left must end first, or the zone would be taken for one of theirs. */
__attribute__((noinline)) static uint64_t begin_among_functions(const void *name, const void *stack)
{
    edge_now(this_thread.ring, function_event(EVENT_EXIT, stack, TAG_OF_A_ZONE));
    return edge_now(this_thread.ring, event_about(EVENT_BEGIN, name));
}

ALWAYS_INLINE uint64_t begin_on_any_clock(const void *name, const void *stack)
{
    if (UNLIKELY(functions_source() != NULL)) {
        return begin_among_functions(name, stack);
    }
    return edge_now_in_line(plan_for(true), this_thread.ring, event_about(EVENT_BEGIN, name));
}

__attribute__((noinline)) static uint64_t begin(const void *name, const void *stack)
{
    return is_usual((uintptr_t)name) ? record_usually(event_about(EVENT_BEGIN, name), true)
                                     : begin_on_any_clock(name, stack);
}

static struct name *intern(enum name_use use, const struct iprof_site_ *site)
{
    struct zone_definition wanted = {
        .kind =
            site->flags & (IPROF_SITE_FUNCTION_ | IPROF_SITE_BLOCK_) ? ZONE_FUNCTION : ZONE_NAMED,
        .flags = (site->flags & IPROF_WAIT ? ZONE_WAIT : 0U) |
                 (site->flags & IPROF_SITE_GPU_ ? ZONE_GPU : 0U),
        .name = site->name,
        .signature = site->signature,
        .file = site->file,
        .line = site->line > 0 ? (uint32_t)site->line : 0,
        .color = site->color ? IPROF_RGB(0, 0, 0) | (site->color & 0xffffff) : 0,
    };
    return names_intern(use, &wanted, thread_may_call_system());
}

/* "function (file.c:56)", by hand as snprintf is not for signal handlers. */
__attribute__((cold)) static struct name *intern_block(struct iprof_site_ site)
{
    char name[MAX_NAME_BYTES + 1];
    char digits[sizeof "4294967295)"] = "";
    char *line = digits + sizeof digits - 1;
    *--line = ')';
    for (unsigned rest = (unsigned)site.line; rest > 0; rest /= 10) {
        *--line = (char)('0' + rest % 10);
    }
    const char *slash = strrchr(site.file, '/');
    const char *pieces[] = {site.name, " (", slash ? slash + 1 : site.file, ":", line};
    size_t used = 0;
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        size_t length = text_cut_length(pieces[i], MAX_NAME_BYTES - used);
        memcpy(name + used, pieces[i], length);
        used += length;
    }
    name[used] = '\0';
    site.name = name;
    return intern(NAME_STATIC_ZONE, &site);
}

__attribute__((cold)) static struct name *name_site(struct iprof_site_ *site, const char *text,
                                                    const char *signature)
{
    /* Released below, so that a thread which finds the handle also sees the name. */
    struct name *name = (struct name *)__atomic_load_n(&site->zone, __ATOMIC_ACQUIRE);
    if (name) {
        return name;
    }
    bool is_block = site->flags & IPROF_SITE_BLOCK_;
    struct iprof_site_ copy = {
        NULL, text, is_block ? "" : signature, site->file, site->line, site->color, site->flags};
    name = is_block ? intern_block(copy) : intern(NAME_STATIC_ZONE, &copy);
    __atomic_store_n(&site->zone, (iprof_zone *)name, __ATOMIC_RELEASE);
    return name;
}

struct name *zones_of_site(struct iprof_site_ *site)
{
    return name_site(site, site->name, site->signature);
}

__attribute__((cold, noinline)) static iprof_token begin_first_time(struct iprof_site_ *site,
                                                                    const char *name,
                                                                    const char *signature,
                                                                    const void *stack)
{
    return begin(name_site(site, name, signature), stack);
}

ALWAYS_INLINE iprof_token begin_at_site(struct iprof_site_ *site, const char *const *name,
                                        const char *const *signature, const void *stack)
{
    const iprof_zone *zone = __atomic_load_n(&site->zone, __ATOMIC_ACQUIRE);
    if (is_usual((uintptr_t)zone)) {
        return record_usually(event_about(EVENT_BEGIN, zone), true);
    }
    return LIKELY(zone != NULL) ? begin_on_any_clock(zone, stack)
                                : begin_first_time(site, *name, *signature, stack);
}

EDGE iprof_token iprof_site_begin_(struct iprof_site_ *site)
{
    return begin_at_site(site, &site->name, &site->signature, CALLERS_STACK);
}

EDGE iprof_token iprof_function_begin_(struct iprof_site_ *site, const char *name,
                                       const char *signature)
{
    return begin_at_site(site, &name, &signature, CALLERS_STACK);
}

struct name *zones_of_name(const char *name, const char *file, int line, unsigned color,
                           unsigned flags)
{
    struct iprof_site_ site = {NULL, name, NULL, file, line, color, flags};
    return intern(NAME_DYNAMIC_ZONE, &site);
}

iprof_zone *iprof_zone_register(const char *name, const char *file, int line, unsigned color,
                                unsigned flags)
{
    return (iprof_zone *)zones_of_name(name, file, line, color, flags & IPROF_WAIT);
}

iprof_token iprof_dynamic_begin_(const char *name, const char *file, int line, unsigned color)
{
    return begin(zones_of_name(name, file, line, color, 0), CALLERS_STACK);
}

iprof_token iprof_zone_begin(iprof_zone *zone)
{
    return begin(zone, CALLERS_STACK);
}

void iprof_zone_end(void)
{
    if (is_usual(1)) {
        record_usually(event_body(EVENT_END, 0), false);
    } else {
        edge_now_in_line(plan_for(false), this_thread.ring, event_body(EVENT_END, 0));
    }
}

EDGE void iprof_zone_leave(iprof_token token)
{
    if (is_usual(token)) {
        record_usually(event_leave(token), false);
    } else if (LIKELY(token != 0)) {
        edge_now_in_line(plan_for(false), this_thread.ring, event_leave(token));
    }
}
