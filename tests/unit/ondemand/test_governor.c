#include "client/ondemand/governor.h"
#include "tests/unit/check.h"

enum { MS = 1000 * 1000, CALL_NS = 50 };

static struct governor started(void)
{
    struct governor governor = {.share = 0.1, .call_ns = CALL_NS};
    governor_start(&governor, (struct governor_reading){0});
    return governor;
}

/* The program works so long, and makes so many calls besides. */
static enum governor_step run(struct governor *governor, uint64_t work_ms, uint64_t calls)
{
    return governor_advance(
        governor,
        (struct governor_reading){governor->last.cpu_ns + work_ms * MS + calls * CALL_NS / 2,
                                  governor->last.calls + calls});
}

TEST(test_bursts_within_the_share_switch_nothing_off)
{
    struct governor governor = started();
    for (int frame = 0; frame < 1000; frame++) {
        assert_int_not_equal(run(&governor, 0, 50000), GOVERNOR_CHOOSES);
        assert_int_not_equal(run(&governor, 28, 0), GOVERNOR_CHOOSES);
    }
}

TEST(test_a_little_over_the_share_is_noticed_within_a_second)
{
    struct governor governor = started();
    int rounds = 0;
    while (run(&governor, 10, 22000) != GOVERNOR_CHOOSES) {
        assert_in_range(++rounds, 1, 90);
    }
}

TEST(test_a_long_rest_saves_up_nothing_and_the_counts_are_fresh)
{
    struct governor governor = started();
    assert_int_equal(run(&governor, 100000, 0), GOVERNOR_RESTS);
    assert_int_equal(run(&governor, 10, 500000), GOVERNOR_BEGINS);
    assert_int_equal(run(&governor, 10, 500000), GOVERNOR_CHOOSES);
}

TEST(test_it_takes_the_short_and_frequent_and_no_more)
{
    struct governor governor = started();
    char coarse, tiny, rare;
    struct function_load loads[] = {
        {110000, UINT64_C(110000) * 2000, &coarse}, {10, 10, &rare}, {100000, 2000000, &tiny}};
    assert_int_equal(run(&governor, 80, 210010), GOVERNOR_COUNTS);
    assert_int_equal(governor_choose(&governor, loads, 3), 1);
    assert_ptr_equal(loads[0].owner, &tiny);
}

TEST(test_a_tiny_function_that_is_rare_outlasts_a_longer_one_that_is_frequent)
{
    struct governor governor = started();
    char frequent, rare;
    struct function_load loads[] = {{100, 100, &rare},
                                    {100000, UINT64_C(100000) * 3000, &frequent}};
    run(&governor, 40, 100100);
    assert_int_equal(governor_choose(&governor, loads, 2), 1);
    assert_ptr_equal(loads[0].owner, &frequent);
}

TEST(test_a_clock_that_has_not_moved_does_not_cost_the_rare_functions)
{
    struct governor governor = started();
    char tiny, rare;
    struct function_load loads[] = {{100, 9000000, &rare}, {300000, 2000000, &tiny}};
    assert_int_equal(governor_advance(&governor, (struct governor_reading){0, 300100}),
                     GOVERNOR_CHOOSES);
    assert_int_equal(governor_choose(&governor, loads, 2), 1);
}

TEST(test_few_calls_on_many_paths_cost_their_samples)
{
    struct governor governor = started();
    char scattered, gathered;
    struct function_load loads[] = {{20000, 2000000, &gathered, .samples = 60},
                                    {20000, 2000000, &scattered, .samples = 20000}};
    assert_int_equal(
        governor_advance(&governor, (struct governor_reading){(uint64_t)25 * MS, 40000, 20060,
                                                              (uint64_t)20060 * 10 * CALL_NS}),
        GOVERNOR_CHOOSES);
    assert_int_equal(governor_choose(&governor, loads, 2), 1);
    assert_ptr_equal(loads[0].owner, &scattered);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_few_calls_on_many_paths_cost_their_samples),
        cmocka_unit_test(test_bursts_within_the_share_switch_nothing_off),
        cmocka_unit_test(test_a_little_over_the_share_is_noticed_within_a_second),
        cmocka_unit_test(test_a_long_rest_saves_up_nothing_and_the_counts_are_fresh),
        cmocka_unit_test(test_it_takes_the_short_and_frequent_and_no_more),
        cmocka_unit_test(test_a_tiny_function_that_is_rare_outlasts_a_longer_one_that_is_frequent),
        cmocka_unit_test(test_a_clock_that_has_not_moved_does_not_cost_the_rare_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
