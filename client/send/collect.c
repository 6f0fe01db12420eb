#include "client/send/collect.h"

#include "client/base/order.h"
#include "client/fold/functions.h"
#include "client/os/lock.h"
#include "client/os/time.h"
#include "client/send/calls.h"
#include "client/send/frames.h"
#include "client/send/lock_waits.h"
#include "client/send/regroup.h"
#include "client/send/tasks.h"

enum { FRAMES_IN_A_BATCH = 256, HANDLER_PATIENCE_MS = 500 };

static uint64_t ticks_in(const struct sender *sender, uint64_t ms)
{
    return (uint64_t)((double)(ms * NS_PER_MS) / sender->calibration.ns_per_tick);
}

uint64_t sender_cut_automatically(struct sender *sender)
{
    struct marks *marks = sender->marks;
    if (atomic_load_explicit(&marks->program_marks, memory_order_relaxed)) {
        return UINT64_MAX;
    }
    calibration_update(&sender->calibration);
    uint64_t now = clock_exact();
    uint64_t count = marks_pass(marks, now);
    uint64_t last = count ? marks_get(marks, count - 1, now).ticks : marks->origin_ticks;
    uint64_t length_ms = sender->has_large_frame ? LARGE_FRAME_MS : AUTOMATIC_FRAME_MS;
    uint64_t due = last + ticks_in(sender, length_ms);
    if (now < due) {
        return sender_span_ns(sender, due - now);
    }
    marks_add(marks, MARK_AUTOMATIC, now);
    return length_ms * NS_PER_MS;
}

static void change_channel(struct intake *intake, struct sender *sender,
                           const struct path_change *change)
{
    struct catalog_channel *channel =
        catalog_channel_of(&sender->catalog, intake_node(intake, change->path));
    channel->version = ++sender->catalog.version;
    if (change->kind == ROOT_RENAMED) {
        channel->definition.name = change->name->definition.name;
        return;
    }
    channel->definition.flags = change->flags;
    channel->definition.thread = change->thread;
    channel->definition.measured |= change->measured;
    channel->definition.since_ns =
        change->flags & CHANNEL_LATE ? 0 : sender_time_ns(sender, change->since);
}

static void list_open_zones(const struct intake *intake, struct sender *sender)
{
    for (size_t i = 0; i < COUNT(struct open_call, intake->open_calls) &&
                       COUNT(struct open_zone, sender->open_zones) < MAX_OPEN_ZONES;
         i++) {
        const struct open_call *call = ITEMS(struct open_call, intake->open_calls) + i;
        struct open_zone zone = {intake_node(intake, call->path),
                                 sender_time_ns(sender, call->started)};
        if (!intake_flags(intake, call->path)) {
            buffer_append(&sender->open_zones, &zone, sizeof zone);
        }
    }
}

/* Gives the new paths their nodes. False, with nothing lost, when memory has run out. */
static bool apply_changes(struct intake *intake, struct sender *sender)
{
    intake_find_markers(intake);
    for (size_t i = 0; i < COUNT(struct path_change, intake->changes); i++) {
        const struct path_change *change = ITEMS(struct path_change, intake->changes) + i;
        if (change->kind != PATH_ADDED) {
            change_channel(intake, sender, change);
        } else if (!intake_add_node(intake, &sender->catalog, change)) {
            buffer_drop_front(&intake->changes, i * sizeof *change);
            return false;
        }
    }
    array_clear(&intake->changes);
    list_open_zones(intake, sender);
    calls_take(sender, intake);
    return true;
}

static bool collect_channel(struct sender *sender, struct intake *intake, struct channel *channel,
                            uint64_t through, unsigned flags)
{
    /* It folds no event whose site is newer than the look-up. */
    os_lock(&channel->lock);
    uint64_t head = ring_head(&channel->ring);
    os_unlock(&channel->lock);
    functions_resolve();
    os_lock(&channel->lock);
    channel_cut_through(channel, head, through,
                        flags & COLLECT_IMPATIENT ? 0 : ticks_in(sender, HANDLER_PATIENCE_MS));
    bool taken = intake_take(intake, &channel->fold, flags & COLLECT_OPEN_ZONES);
    uint64_t tail = channel->fold.tail;
    if (tail < head && !event_read_body(ring_slot(&channel->ring, tail))) {
        /* That slot may be for a block which a later turn has freed. */
        sender->live.last_turn = smaller(sender->live.last_turn, channel->fold.blocks.turn);
    }
    bool is_realtime = channel->fold.owner.flags & CHANNEL_REALTIME;
    os_unlock(&channel->lock);

    uint64_t events = intake->seen_tail ? tail - intake->seen_tail : 1;
    uint64_t *most = is_realtime ? &sender->load.most_realtime_events : &sender->load.most_events;
    *most = events > *most ? events : *most;
    sender->load.events += events;
    intake->seen_tail = tail;
    return taken && apply_changes(intake, sender);
}

static bool collect_channels(struct sender *sender, uint64_t through, unsigned flags)
{
    uint32_t count = channels_count();
    while (COUNT(struct intake, sender->intakes) < count) {
        struct intake *intake = array_extend(&sender->intakes, sizeof *intake);
        if (!intake) {
            return false;
        }
        intake_init(intake);
    }
    if (flags & COLLECT_OPEN_ZONES) {
        sender->open_zones.size = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct channel *channel = channels_at(i);
        struct intake *intake = ITEMS(struct intake, sender->intakes) + i;
        if (channel && !collect_channel(sender, intake, channel, through, flags)) {
            return false;
        }
    }
    return true;
}

bool sender_collect(struct sender *sender, unsigned flags)
{
    struct marks *marks = sender->marks;
    sender_calibrate(sender);
    uint64_t sealed = atomic_load_explicit(&marks->sealed, memory_order_relaxed);
    /* Whatever led to an event with an earlier stamp is in its ring by now. */
    uint64_t whole_before = clock_now();
    uint64_t count = marks_pass(marks, clock_exact());
    uint64_t through = count - sealed > FRAMES_IN_A_BATCH ? sealed + FRAMES_IN_A_BATCH : count;
    sender->load.marks += through - sealed;
    sender->live.last_turn = atomic_load(&marks->turns.latest);
    if (!collect_channels(sender, through, flags)) {
        return false;
    }
    live_bytes_declare(&sender->live, &sender->catalog);
    lock_waits_declare(sender);
    session_regroup(sender);
    for (uint64_t index = sealed; index < through; index++) {
        live_bytes_settle(&sender->live, &sender->intakes, &marks->turns, index);
        struct mark mark = marks_get(marks, index, sender->cut_ticks);
        tasks_join(sender,
                   mark.kind == MARK_LAST ? mark.ticks + 1 : smaller(mark.ticks + 1, whole_before));
        frames_make(sender, index);
    }
    if (through == count) {
        tasks_join(sender, whole_before);
    }
    frames_make_own(sender, through);
    if (through == count) {
        lock_waits_settle(sender, whole_before);
    }
    if (through == count && (flags & COLLECT_OPEN_ZONES)) {
        lock_waits_look(sender);
    }
    /* Where no fold has stopped at a mark, the running frame's blocks need not pile up. */
    if (atomic_load(&marks->count) == through) {
        live_bytes_settle(&sender->live, &sender->intakes, &marks->turns, through);
    }
    atomic_store_explicit(&marks->sealed, through, memory_order_release);
    if (through > sealed) {
        hitches_publish(&sender->hitches, marks, sender->calibration.ns_per_tick);
    }
    sender->collected_ns = sender_time_ns(sender, clock_exact());
    calls_send(sender, flags & COLLECT_CALLS);
    return through < count;
}
