#include "client/os/time.h"
#include "client/send/hitches.h"
#include "tests/unit/check.h"

#include <stdlib.h>

static bool is_wanted(struct hitches *hitches, uint64_t length_ns)
{
    struct frame frame = {.number = hitches->seen + 1, .length_ns = length_ns};
    return hitches_allow_spans(hitches, &frame, (struct mark){.spans = KEEP_ALL}) ==
           MAX_TIMELINE_SPANS;
}

static int compare_lengths(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void test_a_hitch_is_half_as_long_again_as_the_recent_median(void **state)
{
    (void)state;
    enum { FRAMES = 500 };
    struct hitches hitches = {.policy.mode = TIMELINE_AUTO};
    uint64_t lengths_ns[FRAMES];
    for (size_t seen = 1; seen <= FRAMES; seen++) {
        lengths_ns[seen - 1] = (8 + seen * seen % 37 + seen / 40) * NS_PER_MS;
        is_wanted(&hitches, lengths_ns[seen - 1]);

        uint64_t recent_ns[RECENT_FRAMES];
        size_t count = seen < RECENT_FRAMES ? seen : RECENT_FRAMES;
        for (size_t i = 0; i < count; i++) {
            recent_ns[i] = lengths_ns[seen - 1 - i];
        }
        qsort(recent_ns, count, sizeof *recent_ns, compare_lengths);
        uint64_t limit_ns = recent_ns[count / 2] * 3 / 2;
        struct hitches copies[] = {hitches, hitches};
        assert_false(is_wanted(&copies[0], limit_ns));
        assert_int_equal(is_wanted(&copies[1], limit_ns + 1), seen >= 3);
    }
}

/* Each timeline takes all that it may. Returns the bytes of them all. */
static size_t play(const uint64_t *lengths_ns, size_t *spans, size_t count)
{
    static struct marks marks;
    struct hitches hitches = {.policy.mode = TIMELINE_AUTO};
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        hitches_publish(&hitches, &marks, 1);
        struct frame frame = {.number = i + 1, .length_ns = lengths_ns[i]};
        struct mark mark = {.spans = lengths_ns[i] >= marks.keep_longest_over_ticks ? KEEP_LONGEST
                                                                                    : KEEP_NONE};
        spans[i] = hitches_allow_spans(&hitches, &frame, mark);
        hitches_spend(&hitches, &frame, 12 * spans[i]);
        bytes += 12 * spans[i];
    }
    return bytes;
}

static void test_the_worst_frames_get_timelines_at_a_bounded_rate(void **state)
{
    (void)state;
    enum { FRAMES = 6000, UNEVEN = 0, RAMP, STEADY };
    static uint64_t lengths_ns[FRAMES], sorted_ns[FRAMES];
    static size_t spans[FRAMES];
    for (int shape = UNEVEN; shape <= STEADY; shape++) {
        for (uint64_t i = 0; i < FRAMES; i++) {
            uint64_t scattered = i * 7919 % FRAMES;
            sorted_ns[i] = lengths_ns[i] = 16 * NS_PER_MS + (shape == UNEVEN ? 1000 * scattered
                                                             : shape == RAMP ? 1000 * i
                                                                             : 10 * scattered);
        }
        qsort(sorted_ns, FRAMES, sizeof *sorted_ns, compare_lengths);
        size_t bytes = play(lengths_ns, spans, FRAMES);
        for (size_t i = 0; i < FRAMES; i++) {
            assert_true(spans[i] > 0 || lengths_ns[i] < sorted_ns[FRAMES - MAX_WORST_FRAMES]);
            if (lengths_ns[i] >= sorted_ns[FRAMES - 10]) {
                assert_true(spans[i] >= (shape == UNEVEN ? 1000 : shape == RAMP ? 200 : 48));
            }
        }
        /* The ramp lasts 114 s. */
        assert_true(bytes < (shape == STEADY ? 256 << 10 : (2 << 20) + 114 * (128 << 10)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_hitch_is_half_as_long_again_as_the_recent_median),
        cmocka_unit_test(test_the_worst_frames_get_timelines_at_a_bounded_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
