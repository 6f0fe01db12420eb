#include "client/send/hitches.h"

#include "client/base/order.h"
#include "client/fold/extras.h"
#include "client/os/time.h"

enum {
    FRAMES_BEFORE_A_HITCH = 3,
    BYTES_A_SECOND = 128 << 10,
    BURST_BYTES = 2 << 20,
    FEWEST_SPANS = 48,
    FEW_SPANS = 128,
    FRAMES_IN_DETAIL = 10,
    SPAN_BYTES = 12
};

#define MIN_EXCESS_NS (1 * NS_PER_MS)

static size_t recent_count(const struct hitches *hitches)
{
    return hitches->seen < RECENT_FRAMES ? hitches->seen : RECENT_FRAMES;
}

/* The new length takes the place of the oldest, and moves along to where it belongs. */
static void add_recent(struct hitches *hitches, uint64_t length_ns)
{
    uint64_t *sorted = hitches->sorted_ns;
    uint64_t *oldest = &hitches->recent_ns[hitches->seen % RECENT_FRAMES];
    size_t at = hitches->seen < RECENT_FRAMES ? hitches->seen : 0;
    while (hitches->seen >= RECENT_FRAMES && sorted[at] != *oldest) {
        at++;
    }
    *oldest = length_ns;
    hitches->seen++;
    for (; at > 0 && sorted[at - 1] > length_ns; at--) {
        sorted[at] = sorted[at - 1];
    }
    for (; at + 1 < recent_count(hitches) && sorted[at + 1] < length_ns; at++) {
        sorted[at] = sorted[at + 1];
    }
    sorted[at] = length_ns;
}

static uint64_t recent_median_ns(const struct hitches *hitches)
{
    return hitches->sorted_ns[recent_count(hitches) / 2];
}

/* Returns whether it is among the worst so far. */
static bool rank(struct hitches *hitches, uint64_t length_ns)
{
    size_t at = 0;
    if (length_ns <= hitches->worst_ns[0]) {
        return false;
    }
    for (; at + 1 < MAX_WORST_FRAMES && hitches->worst_ns[at + 1] < length_ns; at++) {
        hitches->worst_ns[at] = hitches->worst_ns[at + 1];
    }
    hitches->worst_ns[at] = length_ns;
    return true;
}

/* The length over which a frame is slow, with the median exceeded by this many eighths. */
static uint64_t slow_over_ns(const struct hitches *hitches, uint64_t eighths)
{
    if (hitches->policy.mode != TIMELINE_AUTO) {
        return hitches->policy.mode == TIMELINE_OVER ? hitches->policy.over_ns : 0;
    }
    uint64_t median_ns = hitches->seen < FRAMES_BEFORE_A_HITCH ? 0 : recent_median_ns(hitches);
    uint64_t excess_ns = median_ns / 8 * eighths;
    return median_ns + (excess_ns > MIN_EXCESS_NS ? excess_ns : MIN_EXCESS_NS);
}

void hitches_publish(const struct hitches *hitches, struct marks *marks, double ns_per_tick)
{
    /* Lower than what is sent, as the median and the calibration move on before a frame is judged.
     */
    bool off = hitches->policy.mode == TIMELINE_OFF;
    double ticks = 0.9 * (double)slow_over_ns(hitches, 2) / ns_per_tick;
    atomic_store_explicit(&marks->keep_all_over_ticks, off ? UINT64_MAX : (uint64_t)ticks,
                          memory_order_relaxed);
    /* Barely lower, or every frame of a program with a steady rate would be over it. */
    ticks = 0.9998 * (double)hitches->worst_ns[0] / ns_per_tick;
    atomic_store_explicit(&marks->keep_longest_over_ticks,
                          hitches->policy.mode == TIMELINE_AUTO ? (uint64_t)ticks : UINT64_MAX,
                          memory_order_relaxed);
    atomic_store_explicit(&marks->timelines_off, off, memory_order_relaxed);
}

static bool is_slow(const struct hitches *hitches, const struct frame *frame)
{
    bool judged = hitches->policy.mode != TIMELINE_AUTO || hitches->seen >= FRAMES_BEFORE_A_HITCH;
    return judged && frame->flags == 0 && frame->length_ns > slow_over_ns(hitches, 4);
}

/*
 * Each of a run's first frames is among its worst so far, and so is each frame of a scene that
 * keeps getting heavier. Their timelines therefore get fewer spans as the allowance runs down, and
 * a frame that is as long as any other, with nothing to explain, gets only its longest.
 */
static size_t spans_for_worst(const struct hitches *hitches, uint64_t length_ns)
{
    uint64_t usual_ns = hitches->seen == 0
                            ? 0
                            : smaller(recent_median_ns(hitches),
                                      (uint64_t)(hitches->total_ns / (double)hitches->seen));
    double spans = (BURST_BYTES - hitches->owed_for_worst_bytes) / MAX_WORST_FRAMES / SPAN_BYTES;
    bool is_near_top = length_ns >= hitches->worst_ns[MAX_WORST_FRAMES - FRAMES_IN_DETAIL];
    return length_ns < usual_ns + larger(usual_ns / 20, MIN_EXCESS_NS / 2) || spans < FEWEST_SPANS
               ? FEWEST_SPANS
               : smaller((size_t)spans, is_near_top ? (size_t)LONGEST_SPANS : FEW_SPANS);
}

static void pay_off(double *owed_bytes, uint64_t elapsed_ns)
{
    double paid_bytes = (double)elapsed_ns * BYTES_A_SECOND / NS_PER_S;
    *owed_bytes = *owed_bytes > paid_bytes ? *owed_bytes - paid_bytes : 0;
}

size_t hitches_allow_spans(struct hitches *hitches, const struct frame *frame, struct mark mark)
{
    pay_off(&hitches->owed_bytes, frame->length_ns);
    pay_off(&hitches->owed_for_worst_bytes, frame->length_ns);
    if (hitches->owed_bytes == 0) {
        hitches->longest_owed_ns = 0;
    }
    enum timeline_mode mode = hitches->policy.mode;
    bool is_ranked = frame->flags == 0 && frame->number > 0;
    bool is_worst = is_ranked && rank(hitches, frame->length_ns) && mode == TIMELINE_AUTO;
    bool affordable =
        hitches->owed_bytes < BURST_BYTES || frame->length_ns > hitches->longest_owed_ns;
    bool is_whole = mark.spans == KEEP_CAPTURED || mode == TIMELINE_ALL ||
                    (affordable && is_slow(hitches, frame));
    size_t spans = is_whole   ? MAX_TIMELINE_SPANS
                   : is_worst ? spans_for_worst(hitches, frame->length_ns)
                              : 0;
    hitches->is_for_worst = !is_whole;
    if (is_ranked) {
        add_recent(hitches, frame->length_ns);
        hitches->total_ns += (double)frame->length_ns;
    }
    bool possible =
        mark.spans != KEEP_NONE && mode != TIMELINE_OFF && !(frame->flags & FRAME_UNFINISHED);
    return possible ? spans : 0;
}

void hitches_spend(struct hitches *hitches, const struct frame *frame, size_t bytes)
{
    double *owed_bytes =
        hitches->is_for_worst ? &hitches->owed_for_worst_bytes : &hitches->owed_bytes;
    *owed_bytes += (double)bytes;
    if (*owed_bytes > 2 * BURST_BYTES) {
        *owed_bytes = 2 * BURST_BYTES;
    }
    if (!hitches->is_for_worst) {
        hitches->longest_owed_ns = larger(hitches->longest_owed_ns, frame->length_ns);
    }
}
