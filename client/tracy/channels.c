/* Fibers and named frames, each on a channel. Tracy knows them by the address of their name. */
#include <stdatomic.h>
#include <stdbool.h>
#include <tracy/TracyC.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): Tracy's names. */

enum { SLOT_BITS = 13, MOST_PROBES = 64 };

static struct slot {
    _Atomic(const char *) name;       /* relaxed: it is only compared */
    _Atomic(iprof_channel *) channel; /* released once it is open */
    atomic_flag is_in_use;            /* one thread at a time may mark a channel */
    bool is_in_frame;                 /* guarded by that flag */
} slots[1 << SLOT_BITS];

/* NULL where the table is full, or the channel is not open yet. */
static struct slot *slot_of(const char *name)
{
    size_t home = (uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
    for (size_t i = 0; name && IPROF_ON_ && i < MOST_PROBES; i++) {
        struct slot *slot = &slots[(home + i) % (1 << SLOT_BITS)];
        const char *found = atomic_load_explicit(&slot->name, memory_order_relaxed);
        if (!found && atomic_compare_exchange_strong_explicit(
                          &slot->name, &found, name, memory_order_relaxed, memory_order_relaxed)) {
            atomic_store_explicit(&slot->channel, iprof_channel_open(name, 0),
                                  memory_order_release);
            found = name;
        }
        if (found == name) {
            return atomic_load_explicit(&slot->channel, memory_order_acquire) ? slot : NULL;
        }
    }
    return NULL;
}

static iprof_channel *channel_of(struct slot *slot)
{
    return slot ? atomic_load_explicit(&slot->channel, memory_order_relaxed) : NULL;
}

void ___tracy_fiber_enter(const char *fiber)
{
    iprof_channel_bind(channel_of(slot_of(fiber)));
}

void ___tracy_fiber_leave(void)
{
    iprof_channel_bind(NULL);
}

enum frame_edge { FRAME_NEXT, FRAME_START, FRAME_END };

/* Of two threads that mark one name at the same instant, one is passed over. */
static void mark(const char *name, enum frame_edge edge)
{
    struct slot *slot = slot_of(name);
    if (!slot || atomic_flag_test_and_set_explicit(&slot->is_in_use, memory_order_acquire)) {
        return;
    }
    if (slot->is_in_frame) {
        iprof_channel_end(channel_of(slot));
    }
    if (edge == FRAME_NEXT) {
        iprof_channel_frame(channel_of(slot));
    }
    slot->is_in_frame = edge == FRAME_START;
    if (slot->is_in_frame) {
        iprof_channel_begin(channel_of(slot), iprof_zone_register(name, "", 0, 0, 0));
    }
    atomic_flag_clear_explicit(&slot->is_in_use, memory_order_release);
}

void ___tracy_emit_frame_mark(const char *name)
{
    if (name) {
        mark(name, FRAME_NEXT);
    } else {
        iprof_frame();
    }
}

void ___tracy_emit_frame_mark_start(const char *name)
{
    mark(name, FRAME_START);
}

void ___tracy_emit_frame_mark_end(const char *name)
{
    mark(name, FRAME_END);
}

/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
