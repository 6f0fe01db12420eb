#include "server/export/diff.h"
#include "tests/unit/check.h"

#include <math.h>

static struct zone_row zone(uint64_t key, const char *name, double self_ns)
{
    return (struct zone_row){
        .zone = {.key = key, .name = name},
        .figures.of = {self_ns, self_ns, 1},
        .per_frame_ns = {.count = 10, .mean = 100},
    };
}

static struct answer run_of(uint64_t frames, struct zone_row *rows, uint32_t count)
{
    return (struct answer){
        .summary = {.scope_frames = frames, .frame_ns.count = frames},
        .zones = {rows, count},
        .zone_window.total = count,
    };
}

static bool compare(const struct answer *base, const struct answer *now, struct arena *arena,
                    struct diff *diff)
{
    struct diff_run runs[] = {{.totals = *base, .steady = *base}, {.totals = *now, .steady = *now}};
    return diff_compare(&(struct diff_runs){&runs[0], &runs[1], 1, 1, false}, QUANTITY_SELF, arena,
                        diff, NULL);
}

TEST(pairs_by_key_then_by_name_and_ranks_by_change)
{
    struct zone_row before[] = {zone(1, "moved", 1000), zone(2, "gone", 300),
                                zone(3, "jumpy", 1000), zone(4, "f", 100)};
    struct zone_row after[] = {zone(9, "moved", 3000), zone(3, "jumpy", 2400),
                               zone(5, "fresh", 800), zone(4, "f (a.c)", 200)};
    struct answer base = run_of(10, before, 4), now = run_of(20, after, 4);
    struct arena arena = {0};
    struct diff diff;
    assert_true(compare(&base, &now, &arena, &diff));

    static const struct {
        const char *name;
        double change;
        enum diff_presence presence;
    } expected[] = {{"moved", 50, DIFF_IN_BOTH},
                    {"fresh", 40, DIFF_NEW},
                    {"gone", -30, DIFF_VANISHED},
                    {"jumpy", 20, DIFF_IN_BOTH},
                    {"f (a.c)", 0, DIFF_IN_BOTH}};
    assert_int_equal(diff.rows.count, 5);
    for (size_t i = 0; i < diff.rows.count; i++) {
        const struct diff_row *row = &diff.rows.items[i];
        assert_string_equal(row->zone.name, expected[i].name);
        assert_true(row->change == expected[i].change);
        assert_int_equal(row->presence, expected[i].presence);
        assert_ptr_equal(diff_find(&diff, row->zone.key), row);
    }
    assert_true(diff_find(&diff, 9)->relative == 0.5);
    assert_null(diff_find(&diff, 1));
    arena_release(&arena);
}

TEST(a_smoothed_window_is_per_frame_already_and_loses_no_zone)
{
    struct zone_row before[] = {zone(1, "shown", 1000), zone(2, "below the window", 300)};
    struct zone_row after[] = {zone(1, "shown", 120)};
    struct answer base = run_of(10, before, 2), now = run_of(1, after, 1);
    now.zone_window.total = 2;
    struct arena arena = {0};
    struct diff diff;
    assert_true(compare(&base, &now, &arena, &diff));
    assert_int_equal(diff.rows.count, 1);
    assert_true(diff.rows.items[0].change == 20);
    arena_release(&arena);
}

/* Close to normal, with a deviation of 1. */
static double noise(uint64_t *seed)
{
    double sum = -6;
    for (int i = 0; i < 12; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        sum += (double)(*seed >> 11) / 0x1p53;
    }
    return sum;
}

TEST(the_intervals_of_runs_hold_the_true_change_19_times_in_20)
{
    static const struct {
        size_t base, now;
        bool in_turns;
    } cases[] = {{3, 3, true},   {10, 10, true}, {40, 40, true}, {4, 1, false},
                 {10, 1, false}, {1, 30, false}, {5, 12, false}};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int held = 0;
        for (int trial = 0; trial < 2000; trial++) {
            struct run_values base = {.count = cases[i].base}, now = {.count = cases[i].now};
            for (size_t run = 0; run < base.count || run < now.count; run++) {
                base.of[run] = 100 + noise(&seed);
                now.of[run] = 105 + noise(&seed);
            }
            struct estimate estimate = estimate_of_runs(&base, &now, cases[i].in_turns);
            held += fabs(estimate.now - estimate.base - 5) <= estimate.margin;
        }
        assert_in_range(held, 1860, 1950);
    }
}

TEST(a_disturbed_run_and_a_shared_drift_do_not_count)
{
    struct run_values base = {5, {100, 120, 900, 160, 180}}, now = {5, {105, 125, 145, 165, 700}};
    struct estimate paired = estimate_of_runs(&base, &now, true);
    assert_true(fabs(paired.now - paired.base - 5) < 1e-9 && paired.margin == 0);
    assert_true(estimate_of_runs(&base, &now, false).margin > 50);
    base.count = now.count = 1;
    assert_true(estimate_of_runs(&base, &now, true).margin == -1);
}

TEST(a_shared_trend_is_no_noise_and_one_spike_proves_nothing)
{
    struct block_sums base = {0}, now = {0}, none = {0};
    for (size_t i = 0; i < FRAME_BLOCKS; i++) {
        base.frames[i] = now.frames[i] = 10;
        base.sums[i] = 1000 * (double)(i + 1);
        now.sums[i] = 0.7 * base.sums[i];
    }
    assert_true(margin_of_blocks(&base, &now, false) < 1e-9);
    assert_true(margin_of_blocks(&base, &none, true) > margin_of_blocks(&base, &none, false));
    assert_true(margin_of_blocks(&none, &now, false) == -1);

    memset(base.sums, 0, sizeof base.sums);
    memset(now.sums, 0, sizeof now.sums);
    base.sums[3] = 800;
    now.sums[3] = 1600;
    assert_true(margin_of_blocks(&base, &now, false) > 800.0 / (10 * FRAME_BLOCKS));
}

TEST(a_change_in_one_scene_is_real_for_its_zone_and_for_the_frame)
{
    enum { FRAMES = 10 * FRAME_BLOCKS };
    double blocks[2][1][FRAME_BLOCKS] = {0};
    struct zone_row rows[2];
    struct diff_run runs[2];
    for (size_t side = 0; side < 2; side++) {
        double sum = 0;
        struct block_sums lengths;
        for (size_t i = 0; i < FRAME_BLOCKS; i++) {
            double jitter = (double)((i + side) % 3);
            sum += blocks[side][0][i] = i >= 9 && i < 13 ? (side ? 2000 : 200) + jitter : 0;
            lengths.frames[i] = 10;
            lengths.sums[i] = 100 + jitter + blocks[side][0][i];
        }
        rows[side] = zone(1, "cutscene", sum);
        struct answer answer = run_of(FRAMES, &rows[side], 1);
        answer.summary.frame_ns.mean = 10 + sum / FRAMES;
        runs[side] = (struct diff_run){answer, answer, lengths, blocks[side]};
    }
    struct arena arena = {0};
    struct diff diff;
    assert_true(diff_compare(&(struct diff_runs){&runs[0], &runs[1], 1, 1, false}, QUANTITY_SELF,
                             &arena, &diff, NULL));
    assert_true(diff.rows.items[0].margin > 0 &&
                diff.rows.items[0].margin < diff.rows.items[0].change / 10);
    assert_true(diff.frame.margin > 0 && diff.frame.margin < diff.frame.change / 10);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_by_key_then_by_name_and_ranks_by_change),
        cmocka_unit_test(the_intervals_of_runs_hold_the_true_change_19_times_in_20),
        cmocka_unit_test(a_disturbed_run_and_a_shared_drift_do_not_count),
        cmocka_unit_test(a_shared_trend_is_no_noise_and_one_spike_proves_nothing),
        cmocka_unit_test(a_smoothed_window_is_per_frame_already_and_loses_no_zone),
        cmocka_unit_test(a_change_in_one_scene_is_real_for_its_zone_and_for_the_frame),
    };
    return cmocka_run_group_tests_name("diff", tests, NULL, NULL);
}
