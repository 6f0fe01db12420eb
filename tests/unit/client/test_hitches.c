#include "client/os/time.h"
#include "client/send/hitches.h"
#include "tests/unit/check.h"

#include <stdlib.h>

static bool is_wanted(struct hitches *hitches, uint64_t length_ns)
{
    struct frame frame = {.number = hitches->seen + 1, .length_ns = length_ns};
    return hitches_want_timeline(hitches, &frame, (struct mark){.keep_spans = true});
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_hitch_is_half_as_long_again_as_the_recent_median),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
