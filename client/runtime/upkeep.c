#include "client/runtime/upkeep.h"

#include "client/base/clock.h"
#include "client/fold/functions.h"
#include "client/fold/owner.h"
#include "client/os/lock.h"
#include "client/os/thread.h"
#include "client/runtime/put.h"

void upkeep_release_channel(struct channel *channel)
{
    put_on_ring(channel, clock_now(), event_body(EVENT_RELEASE, 0));
    atomic_store_explicit(&channel->thread_ending, false, memory_order_relaxed);
    channels_give_back(channel);
}

static void rename_from_outside(struct channel *channel, uint32_t id, struct name *name)
{
    struct fold *fold = &channel->fold;
    functions_resolve();
    os_lock(&channel->lock);
    channel_drain(channel, UINT64_MAX, UINT64_MAX);
    /* Meanwhile it may have ended, or named itself. */
    if (fold->owner.thread == id && fold->owner.names == 1 && fold_stack(fold)->path != NO_PATH) {
        atomic_store_explicit(&channel->name, name, memory_order_relaxed);
        owner_name(fold, name);
    }
    os_unlock(&channel->lock);
}

void upkeep_notice_names(bool all)
{
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        uint32_t id = channel ? atomic_load_explicit(&channel->thread, memory_order_acquire) : 0;
        uint8_t looks = id ? atomic_load_explicit(&channel->name_looks, memory_order_relaxed) : 0;
        if (looks == NAME_LOOKS || (all && looks > 0)) {
            char text[THREAD_NAME_BYTES];
            bool is_named = os_thread_name(id, text);
            atomic_compare_exchange_strong_explicit(&channel->name_looks, &looks,
                                                    is_named ? 0 : looks - 1, memory_order_relaxed,
                                                    memory_order_relaxed);
            if (is_named) {
                struct zone_definition wanted = {.name = text};
                rename_from_outside(channel, id, names_intern(NAME_CHANNEL, &wanted, true));
            }
        }
    }
}

void upkeep_release_ended(bool all)
{
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        uint32_t id = channel ? atomic_load_explicit(&channel->thread, memory_order_acquire) : 0;
        if (id != 0 &&
            (all || atomic_load_explicit(&channel->thread_ending, memory_order_relaxed)) &&
            !os_thread_exists(id) &&
            atomic_compare_exchange_strong_explicit(&channel->thread, &id, 0, memory_order_acquire,
                                                    memory_order_relaxed)) {
            upkeep_release_channel(channel);
        }
    }
}
