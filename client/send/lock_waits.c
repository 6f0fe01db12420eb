#include "client/send/lock_waits.h"

#include "client/base/lock_table.h"
#include "client/base/problems.h"
#include "client/os/memory.h"
#include "client/os/symbol.h"
#include "client/os/time.h"

#include <string.h>

enum { SUMS_THAT_SHARE_A_PART = 32, SHORTEST_PRESENT_MS = 50 };

static struct intake *intake_at(const struct sender *sender, size_t index)
{
    return ITEMS(struct intake, sender->intakes) + index;
}

void lock_waits_declare(struct sender *sender)
{
    struct catalog *catalog = &sender->catalog;
    while (atomic_load_explicit(&lock_waits_are_timed, memory_order_relaxed) &&
           sender->channels_with_lock_wait < COUNT(struct catalog_channel, catalog->channels)) {
        struct catalog_channel *channel =
            ITEMS(struct catalog_channel, catalog->channels) + sender->channels_with_lock_wait++;
        if (!(channel->definition.flags & CHANNEL_LATE)) {
            channel->definition.measured |= MEASURE_BIT(MEASURE_LOCK_WAIT);
            channel->version = ++catalog->version;
        }
    }
}

static struct lock_side side_of(const struct sender *sender, const struct intake *intake,
                                uint32_t path)
{
    if (path == NO_PATH || path > COUNT(uint32_t, intake->nodes)) {
        return (struct lock_side){0};
    }
    const struct catalog_node *node = catalog_node(&sender->catalog, intake_node(intake, path));
    uint32_t zone = node->parent ? node->zone : 0;
    while (node->parent) {
        node = catalog_node(&sender->catalog, node->parent);
    }
    return (struct lock_side){node->zone, zone};
}

/* The innermost call that a channel has had open from then until now. */
static struct lock_side side_since(const struct sender *sender, uint32_t index, uint64_t ticks)
{
    struct channel *channel = channels_at(index);
    const struct fold *fold = &channel->fold;
    os_lock(&channel->lock);
    size_t depth = fold_depth(fold);
    while (depth > 0 &&
           (fold_stack(fold)[depth].started + fold->paused_ticks > ticks ||
            fold_stack(fold)[depth].path > COUNT(uint32_t, intake_at(sender, index)->nodes))) {
        depth--;
    }
    uint32_t path = fold_stack(fold)[depth].path;
    os_unlock(&channel->lock);
    return side_of(sender, intake_at(sender, index), path);
}

/* A holder that has not let go: the thread with that id, or with 0 one that lists the lock. */
static struct lock_side find_holder(const struct sender *sender, uint32_t thread, uintptr_t address,
                                    uint64_t ticks)
{
    struct lock_side found = {0};
    for (uint32_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        struct channel *channel = channels_at(i);
        /* Of several readers, one that waits too is the one that can close a cycle. */
        if (channel && (!found.channel || intake_at(sender, i)->locks.wait.lock) &&
            (thread ? atomic_load_explicit(&channel->thread, memory_order_relaxed) == thread
                    : held_locks_find(&channel->held, address) != NULL)) {
            found = side_since(sender, i, ticks);
        }
    }
    return found;
}

static size_t find_total(struct lock_sums *locks, struct lock_wait wait)
{
    uint64_t key = (uintptr_t)wait.lock + ((uint64_t)wait.waiter.zone << 48) +
                   ((uint64_t)wait.holder.zone << 32) + ((uint64_t)wait.waiter.channel << 16) +
                   wait.holder.channel;
    size_t at = lock_hash(key, LOCK_INDEX_BITS);
    for (; locks->index[at]; at = (at + 1) % (1 << LOCK_INDEX_BITS)) {
        const struct lock_wait *total = &locks->totals[locks->index[at] - 1];
        if (total->lock == wait.lock && lock_sides_are_equal(total->waiter, wait.waiter) &&
            lock_sides_are_equal(total->holder, wait.holder)) {
            return locks->index[at] - 1U;
        }
    }
    if (locks->total_count >= MAX_LOCK_SUMS - 1) {
        locks->total_count = MAX_LOCK_SUMS;
        locks->totals[MAX_LOCK_SUMS - 1].lock = overflow_name.definition.name;
        return MAX_LOCK_SUMS - 1;
    }
    locks->totals[locks->total_count] =
        (struct lock_wait){.lock = wait.lock, .waiter = wait.waiter, .holder = wait.holder};
    locks->index[at] = (uint16_t)++locks->total_count;
    return locks->total_count - 1;
}

static void add_up(struct lock_wait *sum, const struct lock_wait *added)
{
    sum->wait_ns += added->wait_ns;
    sum->waits += added->waits;
    sum->longest_ns = larger(sum->longest_ns, added->longest_ns);
}

static void add_span(struct sender *sender, struct lock_wait span, uint64_t start, uint64_t end)
{
    struct lock_sums *locks = sender->locks;
    start = larger(start, sender->cut_ticks);
    span.offset_ns = sender_span_ns(sender, start - sender->cut_ticks);
    span.wait_ns = sender_span_ns(sender, end - smaller(start, end));
    while (locks->span_count == MAX_LOCK_SPANS) {
        locks->shortest_span_ns = 2 * locks->shortest_span_ns + 1000;
        locks->span_count = 0;
        for (size_t i = 0; i < MAX_LOCK_SPANS; i++) {
            locks->spans[locks->span_count] = locks->spans[i];
            locks->span_count += locks->spans[i].wait_ns > locks->shortest_span_ns;
        }
    }
    if (span.wait_ns > locks->shortest_span_ns) {
        locks->spans[locks->span_count++] = span;
    }
}

/* Files the wait up to `end` under the holder that it has. */
static void file_wait(struct sender *sender, struct lock_intake *waiter, uint64_t end,
                      bool has_ended)
{
    struct lock_sums *locks = sender->locks;
    size_t total = find_total(locks, waiter->wait);
    if (!locks->place_in_frame[total]) {
        struct lock_wait *sum = &locks->in_frame[locks->frame_count];
        *sum = locks->totals[total];
        sum->wait_ns = sum->waits = sum->longest_ns = 0;
        locks->total_of[locks->frame_count] = (uint16_t)total;
        locks->place_in_frame[total] = (uint16_t)++locks->frame_count;
    }
    end = larger(end, waiter->filed_to);
    add_up(&locks->in_frame[locks->place_in_frame[total] - 1],
           &(struct lock_wait){.wait_ns = sender_span_ns(sender, end - waiter->filed_to),
                               .waits = has_ended,
                               .longest_ns =
                                   has_ended ? sender_span_ns(sender, end - waiter->since) : 0});
    add_span(sender, waiter->wait, waiter->filed_to, end);
    waiter->filed_to = end;
}

static void end_wait(struct sender *sender, struct lock_intake *waiter,
                     const struct lock_record *record)
{
    if (!waiter->wait.holder.channel) {
        struct lock_side holder =
            find_holder(sender, waiter->attempt.owner, waiter->attempt.address, record->at);
        /* Where it did let go unseen, its zone may have ended since, and no zone would be a guess.
         */
        bool is_sure = holder.zone || record->step == LOCK_GIVEN_UP;
        if (is_sure && holder.channel != waiter->wait.waiter.channel) {
            waiter->wait.holder = holder;
        }
    }
    file_wait(sender, waiter, record->at, true);
}

static void take_release(struct sender *sender, const struct intake *releaser,
                         struct lock_intake *waiter, const struct lock_record *record)
{
    uint64_t since = smaller(waiter->released_at, record->at);
    uint64_t callee_since = larger(since, record->release.callee_start);
    bool is_callees = record->release.callee_end > callee_since + (record->at - since) / 2;
    struct lock_side holder =
        side_of(sender, releaser, is_callees ? record->release.callee : record->path);
    if (waiter->wait.holder.channel && !lock_sides_are_equal(waiter->wait.holder, holder)) {
        file_wait(sender, waiter, since, false);
    }
    waiter->wait.holder = holder;
    waiter->released_at = record->at;
}

static void begin_wait(struct sender *sender, struct intake *intake,
                       const struct lock_record *record)
{
    const struct catalog *catalog = &sender->catalog;
    struct lock_intake *waiter = &intake->locks;
    struct lock_side side = side_of(sender, intake, record->path);
    if (side.channel) {
        const char *zone =
            side.zone ? ITEMS(const struct zone_definition *, catalog->zones)[side.zone - 1]->name
                      : ITEMS(struct catalog_channel, catalog->channels)[side.channel - 1]
                            .definition.name;
        const struct name *name = lock_naming_name(&sender->locks->naming, &record->attempt, zone);
        waiter->wait = (struct lock_wait){.lock = name->definition.name, .waiter = side};
        waiter->attempt = record->attempt;
        waiter->since = waiter->filed_to = waiter->released_at = record->at;
        waiter->seen_holder = 0;
    }
}

static void take_record(struct sender *sender, struct intake *intake,
                        const struct lock_record *record, size_t involved)
{
    if (record->step == LOCK_RELEASED) {
        for (size_t i = 0; i < involved; i++) {
            struct lock_intake *waiter = &intake_at(sender, sender->locks->involved[i])->locks;
            if (waiter->wait.lock && waiter->attempt.address == record->release.address) {
                take_release(sender, intake, waiter, record);
            }
        }
        return;
    }
    if (intake->locks.wait.lock && record->step != LOCK_WAS_FREE) {
        end_wait(sender, &intake->locks, record);
    }
    intake->locks.wait.lock = NULL;
    if (record->step == LOCK_AWAITED) {
        begin_wait(sender, intake, record);
    }
}

static size_t list_involved(struct sender *sender)
{
    size_t count = 0;
    for (uint32_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        struct lock_intake *log = &intake_at(sender, i)->locks;
        if (log->wait.lock || log->next < COUNT(struct lock_record, log->records)) {
            if (!sender->locks && !(sender->locks = os_map(sizeof *sender->locks))) {
                problem_add(PROBLEM_OUT_OF_MEMORY, 1);
                log->next = COUNT(struct lock_record, log->records);
                continue;
            }
            sender->locks->involved[count++] = i;
        }
    }
    return count;
}

void lock_waits_settle(struct sender *sender, uint64_t until_ticks)
{
    size_t involved = sender->channels_with_lock_wait ? list_involved(sender) : 0;
    for (;;) {
        struct intake *earliest = NULL;
        const struct lock_record *first = NULL;
        for (size_t i = 0; i < involved; i++) {
            struct intake *intake = intake_at(sender, sender->locks->involved[i]);
            if (intake->locks.next == COUNT(struct lock_record, intake->locks.records)) {
                continue;
            }
            const struct lock_record *record =
                ITEMS(struct lock_record, intake->locks.records) + intake->locks.next;
            if (!first || record->at < first->at ||
                (record->at == first->at && record->step < first->step)) {
                earliest = intake;
                first = record;
            }
        }
        if (!first || first->at > until_ticks) {
            return;
        }
        earliest->locks.next++;
        take_record(sender, earliest, first, involved);
    }
}

void lock_waits_send(struct sender *sender, struct frame *frame)
{
    struct lock_sums *locks = sender->locks;
    if (!locks) {
        return;
    }
    for (size_t i = 0; i < locks->frame_count; i++) {
        add_up(&locks->totals[locks->total_of[i]], &locks->in_frame[i]);
    }
    frame->locks.items = locks->in_frame;
    frame->locks.count = locks->frame_count;
    if (locks->frame_count > SUMS_THAT_SHARE_A_PART) {
        parts_write(&sender->parts, true);
        frame->locks.count = 0;
    }
}

void lock_waits_send_totals(struct sender *sender, struct snapshot *snapshot)
{
    if (sender->locks) {
        snapshot->locks.items = sender->locks->totals;
        snapshot->locks.count = sender->locks->total_count;
        parts_write(&sender->parts, true);
        snapshot->locks.count = 0;
    }
}

void lock_waits_list_spans(struct sender *sender, const struct frame *frame,
                           struct timeline *timeline)
{
    if (!sender->locks) {
        return;
    }
    uint64_t end =
        sender->cut_ticks + (uint64_t)((double)frame->length_ns / sender->calibration.ns_per_tick);
    for (size_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        const struct lock_intake *waiter = &intake_at(sender, i)->locks;
        struct lock_wait span = waiter->wait;
        if (span.lock) {
            span.holder = span.holder.channel ? span.holder
                                              : find_holder(sender, waiter->attempt.owner,
                                                            waiter->attempt.address, end);
            add_span(sender, span, waiter->filed_to, end);
        }
    }
    timeline->locks.items = sender->locks->spans;
    timeline->locks.count = sender->locks->span_count;
}

void lock_waits_end_frame(struct sender *sender)
{
    struct lock_sums *locks = sender->locks;
    if (locks) {
        while (locks->frame_count > 0) {
            locks->place_in_frame[locks->total_of[--locks->frame_count]] = 0;
        }
        locks->span_count = locks->shortest_span_ns = 0;
    }
}

void lock_waits_look(struct sender *sender)
{
    struct lock_sums *locks = sender->locks;
    if (!locks) {
        return;
    }
    uint64_t now = clock_exact();
    locks->present_count = 0;
    for (size_t i = 0;
         i < COUNT(struct intake, sender->intakes) && locks->present_count < MAX_LOCK_SPANS; i++) {
        struct lock_intake *waiter = &intake_at(sender, i)->locks;
        const struct lock_attempt *attempt = &waiter->attempt;
        struct lock_wait wait = waiter->wait;
        wait.wait_ns = sender_span_ns(sender, now - smaller(waiter->since, now));
        if (!wait.lock || wait.wait_ns < SHORTEST_PRESENT_MS * NS_PER_MS ||
            waiter->next < COUNT(struct lock_record, waiter->records)) {
            continue;
        }
        /* The holder that the waiter saw is good only until it lets go. */
        uint32_t owner = 0;
        if (attempt->owner_word && !os_peek(attempt->owner_word, &owner) && !wait.holder.channel) {
            owner = attempt->owner;
        }
        wait.holder = find_holder(sender, owner, attempt->address, UINT64_MAX);
        bool is_stuck = wait.holder.channel && wait.holder.channel == waiter->seen_holder &&
                        waiter->released_at == waiter->seen_release && !attempt->has_timeout;
        wait.flags = is_stuck ? LOCK_WAIT_IS_STUCK : 0U;
        waiter->seen_holder = wait.holder.channel;
        waiter->seen_release = waiter->released_at;
        locks->present[locks->present_count++] = wait;
    }
}

void lock_waits_list_present(const struct sender *sender, struct heartbeat *heartbeat)
{
    if (sender->locks) {
        heartbeat->locks.items = sender->locks->present;
        heartbeat->locks.count = sender->locks->present_count;
    }
}
