#include "client/send/hitches.h"

#include "client/os/time.h"

enum { FRAMES_BEFORE_A_HITCH = 3, BYTES_A_SECOND = 128 << 10, BURST_BYTES = 2 << 20 };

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

/* The length over which a frame is slow, with the median exceeded by this many eighths. */
static uint64_t slow_over_ns(const struct hitches *hitches, uint64_t eighths)
{
    if (hitches->policy.mode != TIMELINE_AUTO) {
        return hitches->policy.mode == TIMELINE_OVER ? hitches->policy.over_ns : 0;
    }
    uint64_t median_ns =
        hitches->seen < FRAMES_BEFORE_A_HITCH ? 0 : hitches->sorted_ns[recent_count(hitches) / 2];
    uint64_t excess_ns = median_ns / 8 * eighths;
    return median_ns + (excess_ns > MIN_EXCESS_NS ? excess_ns : MIN_EXCESS_NS);
}

void hitches_publish(const struct hitches *hitches, struct marks *marks, double ns_per_tick)
{
    /* Lower than what is sent, as the median and the calibration move on before a frame is judged.
     */
    bool off = hitches->policy.mode == TIMELINE_OFF;
    double ticks = 0.9 * (double)slow_over_ns(hitches, 2) / ns_per_tick;
    atomic_store_explicit(&marks->keep_spans_over_ticks, off ? UINT64_MAX : (uint64_t)ticks,
                          memory_order_relaxed);
    atomic_store_explicit(&marks->timelines_off, off, memory_order_relaxed);
}

static bool is_slow(const struct hitches *hitches, const struct frame *frame)
{
    bool judged = hitches->policy.mode != TIMELINE_AUTO || hitches->seen >= FRAMES_BEFORE_A_HITCH;
    return judged && frame->flags == 0 && frame->length_ns > slow_over_ns(hitches, 4);
}

bool hitches_want_timeline(struct hitches *hitches, const struct frame *frame, struct mark mark)
{
    hitches->owed_bytes -= (double)frame->length_ns * BYTES_A_SECOND / NS_PER_S;
    if (hitches->owed_bytes <= 0) {
        hitches->owed_bytes = 0;
        hitches->worst_ns = 0;
    }
    bool affordable = hitches->owed_bytes < BURST_BYTES || frame->length_ns > hitches->worst_ns;
    bool possible = mark.keep_spans && hitches->policy.mode != TIMELINE_OFF &&
                    !(frame->flags & FRAME_UNFINISHED);
    bool wanted = possible && (mark.captured || hitches->policy.mode == TIMELINE_ALL ||
                               (affordable && is_slow(hitches, frame)));
    if (frame->flags == 0 && frame->number > 0) {
        add_recent(hitches, frame->length_ns);
    }
    return wanted;
}

void hitches_spend(struct hitches *hitches, const struct frame *frame, size_t bytes)
{
    hitches->owed_bytes += (double)bytes;
    if (hitches->owed_bytes > 2 * BURST_BYTES) {
        hitches->owed_bytes = 2 * BURST_BYTES;
    }
    hitches->worst_ns = frame->length_ns > hitches->worst_ns ? frame->length_ns : hitches->worst_ns;
}
