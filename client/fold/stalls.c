#include "client/fold/stalls.h"

enum {
    SHORTEST_GAP_NS = 1000,
    SHORTEST_FAULT_NS = 250,
    FIRST_PREEMPTION_NS = 200 * 1000,
    /* Without a switch, so little is interrupts, or the two clocks' drift. */
    DRIFT_PERCENT = 1,
};

static double ticks_per_ns(const struct fold *fold)
{
    return atomic_load_explicit(&fold->marks->ticks_per_ns, memory_order_relaxed);
}

static uint64_t ticks_in(const struct fold *fold, uint64_t ns)
{
    return (uint64_t)((double)ns * ticks_per_ns(fold));
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part < whole ? (uint64_t)((double)amount * (double)part / (double)whole) : amount;
}

/* A reading from outside can be ahead of the thread's next. */
static uint32_t risen(uint32_t before, uint32_t after)
{
    return (int32_t)(after - before) > 0 ? after - before : 0;
}

/* Where in its gap a stall lay is not known. Timelines show it at the end. */
static void give(struct fold *fold, struct gap gap, struct stall_amounts amounts)
{
    uint64_t end = gap.start + gap.length;
    const struct kept_span stalls[] = {
        {end - amounts.preempted - amounts.blocked, amounts.blocked, NO_PATH, MEASURE_BLOCKED},
        {end - amounts.preempted, amounts.preempted, NO_PATH, MEASURE_PREEMPTED}};
    if (gap.path == NO_PATH) {
        return;
    }
    for (size_t i = 0; i < sizeof stalls / sizeof *stalls; i++) {
        if (stalls[i].length > 0) {
            tallies_add_further(&fold->paths, gap.path, stalls[i].depth, stalls[i].length);
            extras_add_span(&fold->extras, stalls[i]);
            call_log_add(&fold->calls,
                         (struct log_entry){stalls[i].start - fold->paused_ticks, stalls[i].length,
                                            gap.path, i ? LOG_PREEMPTED : LOG_BLOCKED});
        }
    }
    if (amounts.faults > 0) {
        tallies_add_further(&fold->paths, gap.path, MEASURE_FAULTS, amounts.faults);
        call_log_add(&fold->calls,
                     (struct log_entry){(gap.length ? gap.start : fold->now) - fold->paused_ticks,
                                        amounts.faults, gap.path, LOG_FAULTS});
    }
}

static void deduct(struct stall_amounts *from, struct stall_amounts amounts)
{
    from->blocked -= amounts.blocked;
    from->preempted -= amounts.preempted;
    from->faults -= amounts.faults;
}

void stalls_pass(struct fold *fold, uint64_t length, uint32_t path)
{
    struct stalls *stalls = &fold->stalls;
    assert(stalls_are_ahead(fold));
    if (!(stalls->ahead.blocked | stalls->ahead.preempted | stalls->ahead.faults)) {
        return;
    }
    uint64_t ahead = stalls->last.at - fold->now;
    struct gap gap = {fold->now, smaller(length, ahead), path};
    struct stall_amounts share = {.faults = share_of(stalls->ahead.faults, gap.length, ahead)};
    share.blocked = smaller(share_of(stalls->ahead.blocked, gap.length, ahead), gap.length);
    share.preempted =
        smaller(share_of(stalls->ahead.preempted, gap.length, ahead), gap.length - share.blocked);
    deduct(&stalls->ahead, share);
    give(fold, gap, share);
}

static uint64_t ticks_off(const struct fold *fold, const struct cpu_reading *reading)
{
    const struct cpu_reading *last = &fold->stalls.last;
    if (reading->cpu_at <= last->cpu_at || reading->cpu_ns < last->cpu_ns) {
        return 0;
    }
    uint64_t elapsed = reading->cpu_at - last->cpu_at;
    return elapsed - smaller(elapsed, ticks_in(fold, reading->cpu_ns - last->cpu_ns));
}

/*
 * With switches of both kinds, the split is an estimate. Each preemption is taken to be as long as
 * this thread's tend to be, and all of them no longer than it ran, as on a core that two share.
 */
static struct stall_amounts amounts_since_last(struct fold *fold, const struct cpu_reading *reading)
{
    struct stalls *stalls = &fold->stalls;
    uint64_t off = ticks_off(fold, reading);
    uint64_t blocks = risen(stalls->last.counts.blocks, reading->counts.blocks);
    uint64_t preemptions = risen(stalls->last.counts.preemptions, reading->counts.preemptions);
    uint64_t preempted = off;
    if (blocks > 0) {
        uint64_t stretch = reading->at - stalls->last.at;
        preempted = smaller(smaller(preemptions * stalls->usual_preemption, off / 2),
                            stretch - smaller(stretch, off));
    } else if (preemptions > 0) {
        stalls->usual_preemption = (3 * stalls->usual_preemption + off / preemptions) / 4;
    } else if (off * 100 < (reading->cpu_at - stalls->last.cpu_at) * DRIFT_PERCENT) {
        off = preempted = 0;
    }
    return (struct stall_amounts){off - preempted, preempted,
                                  risen(stalls->last.counts.faults, reading->counts.faults)};
}

/* As much of `*left` as the gap can hold. */
static struct stall_amounts fill(const struct fold *fold, struct gap gap,
                                 struct stall_amounts *left)
{
    uint64_t off = left->blocked + left->preempted;
    struct stall_amounts taken = {share_of(left->blocked, gap.length, off),
                                  share_of(left->preempted, gap.length, off), 0};
    uint64_t running = gap.length - smaller(gap.length, taken.blocked + taken.preempted);
    taken.faults = smaller(left->faults, running / (ticks_in(fold, SHORTEST_FAULT_NS) + 1));
    deduct(left, taken);
    return taken;
}

static struct gap *longest_gap(struct stalls *stalls, struct gap *last)
{
    struct gap *longest = last;
    for (struct gap *gap = stalls->gaps; gap < stalls->gaps + stalls->gap_count; gap++) {
        longest = gap->length > longest->length ? gap : longest;
    }
    return longest;
}

static void deal(struct fold *fold, struct stall_amounts left, uint64_t until)
{
    struct stalls *stalls = &fold->stalls;
    uint64_t since = larger(fold->now, stalls->last.at);
    struct gap last = {since, until - smaller(until, since), NO_PATH};
    if (!stalls_are_ahead(fold)) {
        stalls->ahead = (struct stall_amounts){0};
    }
    struct gap *gap;
    while ((left.blocked || left.preempted || left.faults) &&
           (gap = longest_gap(stalls, &last))->length > 0) {
        struct stall_amounts taken = fill(fold, *gap, &left);
        if (gap == &last) {
            stalls->ahead.blocked += taken.blocked;
            stalls->ahead.preempted += taken.preempted;
            stalls->ahead.faults += taken.faults;
        } else {
            give(fold, *gap, taken);
        }
        gap->length = 0;
    }
    /* Time that fits no gap is an error of the clocks, but a fault is a fault. */
    if (until > fold->now) {
        stalls->ahead.faults += left.faults;
    } else {
        give(fold, (struct gap){.path = fold_innermost(fold)->path},
             (struct stall_amounts){.faults = left.faults});
    }
}

void stalls_take_reading(struct fold *fold, struct cpu_reading reading, bool is_first)
{
    struct stalls *stalls = &fold->stalls;
    if (is_first || reading.thread != stalls->last.thread) {
        stalls->shortest_gap = ticks_in(fold, SHORTEST_GAP_NS);
        stalls->ahead = (struct stall_amounts){0};
        /* Until its first thread, a custom channel has waited for one. */
        if (!fold->owner.measured && (fold->owner.flags & CHANNEL_CUSTOM)) {
            stalls->ahead.blocked = reading.at - smaller(reading.at, fold->now);
        }
        if (stalls->usual_preemption == 0) {
            stalls->usual_preemption = ticks_in(fold, FIRST_PREEMPTION_NS);
        }
    } else if (reading.at > stalls->last.at) {
        struct stall_amounts amounts = amounts_since_last(fold, &reading);
        if (amounts.blocked + amounts.preempted > ticks_in(fold, CHECK_NS)) {
            stalls->waiting_path = amounts.preempted ? NO_PATH : fold_innermost(fold)->path;
        }
        deal(fold, amounts, reading.at);
        if (reading.cpu_at < stalls->last.cpu_at) {
            reading.cpu_at = stalls->last.cpu_at;
            reading.cpu_ns = stalls->last.cpu_ns;
        }
    } else {
        /* One from outside has overtaken it, and has all but its faults. */
        uint32_t faults = risen(stalls->last.counts.faults, reading.counts.faults);
        give(fold, (struct gap){.path = fold_innermost(fold)->path},
             (struct stall_amounts){.faults = faults});
        stalls->last.counts.faults += faults;
        return;
    }
    stalls->last = reading;
    stalls->is_blocked = false;
    stalls->gap_count = 0;
}

bool stalls_lack_reading(const struct fold *fold, uint64_t mark_ticks)
{
    const struct cpu_reading *last = &fold->stalls.last;
    return last->thread != 0 && !fold->pauses &&
           mark_ticks >= larger(fold->now, last->at) + ticks_in(fold, 2 * CHECK_NS);
}

bool stalls_read_from_outside(const struct fold *fold, uint64_t now, struct cpu_reading *reading,
                              bool *is_blocked)
{
    const struct stalls *stalls = &fold->stalls;
    *reading = stalls->last;
    reading->at = reading->cpu_at = now;
    reading->cpu_ns = os_cpu_ns_of_thread(reading->thread);
    if (reading->cpu_ns == 0) {
        return false;
    }
    /* Asking why it is off is dear. A pool's threads wait in one place, and most sleep on. */
    bool has_run = reading->cpu_ns - stalls->last.cpu_ns > CHECK_NS;
    bool is_off = ticks_off(fold, reading) * 100 > (now - stalls->last.cpu_at) * DRIFT_PERCENT;
    bool waits_as_before =
        stalls->is_blocked ? !has_run : fold_innermost(fold)->path == stalls->waiting_path;
    *is_blocked = is_off;
    if (is_off &&
        (waits_as_before || !os_counts_of_thread(reading->thread, &reading->counts, is_blocked))) {
        reading->counts.blocks++;
    }
    return true;
}

void stalls_take_outside_reading(struct fold *fold, struct cpu_reading reading, bool is_blocked)
{
    stalls_take_reading(fold, reading, false);
    /* The rest of a block that has not ended must show as one at the next reading too. */
    fold->stalls.last.counts.blocks -= is_blocked;
    fold->stalls.is_blocked = is_blocked;
}
