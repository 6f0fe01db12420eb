/* Smoothing, heat, percentiles and a viewer's reset, against their formulas. */
#include "tests/unit/model/rig.h"

static double smooth(double average, double value, uint64_t number, uint64_t length_ns, int speed)
{
    double seconds = speed == 1 ? 0.8 : 2.5;
    double kept = number < 3 || !speed ? 0 : pow(0.1, (double)length_ns / 1e9 / seconds);
    return kept * average + (1 - kept) * value;
}

static const struct answer *smoothed(void **state, uint32_t speed, const char *channel)
{
    return ASK(*state, .parts = PART_ZONES, .scope = SCOPE_SMOOTHED, .smoothing = speed,
               .selection.channel = channel);
}

/* Ten minutes, so that the lazily decayed values pass through several epochs. */
static void each_speed_follows_its_formula(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t outer = node_named(game, ROOT, "outer");
    uint32_t rare = node_named(game, outer, "rare");
    double rare_ns[3] = {0}, square[3] = {0}, outer_ns[3] = {0}, frame_ns[3] = {0};
    for (uint64_t i = 0; i < 1500; i++) {
        uint64_t length_ns = (i == 700 ? 900000 : 50 + i * 7919 % 700) * MS;
        uint64_t self_ns = i % 4 == 1 ? (10 + i % 13) * MS : 0;
        struct run runs[] = {RUN(outer, MS + i, 1), RUN(rare, self_ns, 1)};
        send_frame(game, next_frame(game, length_ns), runs, self_ns ? 2 : 1);
        for (int speed = 0; speed < 3; speed++) {
            double value = (double)self_ns;
            rare_ns[speed] = smooth(rare_ns[speed], value, i, length_ns, speed);
            square[speed] = smooth(square[speed], value * value, i, length_ns, speed);
            outer_ns[speed] =
                smooth(outer_ns[speed], (double)(self_ns + MS + i), i, length_ns, speed);
            frame_ns[speed] = smooth(frame_ns[speed], (double)length_ns, i, length_ns, speed);
        }
        for (int speed = 0; speed < 3; speed++) {
            const struct answer *answer = smoothed(state, speed, "");
            assert_near(row_named(answer, "outer")->figures.hier_ns, outer_ns[speed], 1e-9);
            assert_near(answer->summary.scope_ns, frame_ns[speed], 1e-9);
            assert_int_equal(answer->zones.count, rare_ns[speed] > 1 ? 2 : 1);
            int heated = speed ? speed : 1;
            double mean = rare_ns[heated];
            if (answer->zones.count == 2 && i > 3) {
                double heat = fmin(1, 2 * sqrt(square[heated] - mean * mean) / mean);
                assert_near(row_named(answer, "rare")->figures.self_ns, rare_ns[speed], 1e-9);
                assert_near(row_named(answer, "rare")->heat, heat, 1e-6);
                assert_near(row_named(smoothed(state, speed, "main"), "rare")->heat, heat, 1e-4);
            }
        }
    }
}

static void a_step_is_nine_tenths_covered_in_the_speed_s_time(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    for (int i = 0; i < 3 + 25; i++) {
        FRAME(game, 100 * MS, RUN(work, i < 3 ? 0 : 1000, 1));
        if (i == 2 + 8) {
            assert_near(row_named(smoothed(state, 1, ""), "work")->figures.self_ns, 900, 1e-9);
        }
    }
    assert_near(row_named(smoothed(state, 2, ""), "work")->figures.self_ns, 900, 1e-9);
    for (int i = 0; i < 300; i++) {
        FRAME(game, 100 * MS, RUN(ROOT, 100 * MS, 0));
    }
    assert_int_equal(smoothed(state, 2, "")->zones.count, 0);
}

static void heat_is_unevenness_not_size(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t steady = node_named(game, ROOT, "steady");
    uint32_t wavy = node_named(game, ROOT, "wavy");
    uint32_t jumpy = node_named(game, ROOT, "jumpy");
    uint32_t here = node_named(game, steady, "moves");
    uint32_t there = node_named(game, wavy, "moves");
    for (int i = 0; i < 100; i++) {
        FRAME(game, 16 * MS, RUN(steady, 9876543, 1), RUN(wavy, i % 2 ? 90 : 110, 1),
              RUN(jumpy, i % 10 ? 1 : 500, 1), RUN(i % 2 ? here : there, 50, 1));
    }
    const struct answer *answer = ASK(*state, .parts = PART_ZONES);
    assert_exactly(row_named(answer, "steady")->heat, 0);
    assert_near(row_named(answer, "wavy")->heat, 0.2, 1e-9);
    assert_exactly(row_named(answer, "jumpy")->heat, 1);
    assert_exactly(row_named(answer, "moves")->heat, 0);
    answer = ASK(*state, .parts = PART_ZONES, .quantity = QUANTITY_CALLS);
    assert_exactly(row_named(answer, "jumpy")->heat, 0);
    assert_exactly(row_named(smoothed(state, 1, ""), "steady")->heat, 0);
}

static void percentiles_are_within_two_percent_and_skip_start_up(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    FRAME(game, 90000 * MS, RUN(work, 90000 * MS, 1));
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t rank = 1 + i * 7 % 1000;
        FRAME(game, rank * rank * 100, RUN(work, rank * 3001, 1));
        FRAME(game, rank * rank * 100, RUN(ROOT, 1, 0));
    }
    for (int narrowed = 0; narrowed < 2; narrowed++) {
        const struct answer *answer = ASK(*state, .parts = PART_DETAIL, .zone_name = "work",
                                          .selection.channel = narrowed ? "main" : "");
        struct distribution zone = answer->selected.per_frame_ns;
        assert_int_equal(zone.count, 1000);
        assert_exactly(zone.mean, 500.5 * 3001);
        assert_near(zone.deviation, sqrt((1e6 - 1) / 12) * 3001, 1e-9);
        assert_near(zone.p50, 500 * 3001, 0.02);
        assert_near(zone.p95, 950 * 3001, 0.02);
        assert_near(zone.p99, 990 * 3001, 0.02);
        assert_exactly(zone.max, 1000 * 3001);
        assert_near(answer->summary.frame_ns.p50, 500 * 500 * 100, 0.02);
        assert_exactly(answer->summary.frame_ns.max, 100 * MS);
        assert_int_equal(answer->summary.kept_frames_only, narrowed);
        uint64_t frames = 0;
        for (size_t i = 0; i < answer->histogram.count; i++) {
            frames += answer->histogram.items[i].count;
            assert_int_equal(frames, fmin(1000, ceil(answer->histogram.items[i].to_ns / 3001) - 1));
        }
        assert_int_equal(frames, 1000);
    }
}

/* The reader carries these over from query to query, for whichever rows it has shown. */
static void narrowed_statistics_count_each_frame_once(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t large = node_named(game, ROOT, "large");
    uint32_t small = node_named(game, ROOT, "small");
    uint32_t other = node_named(
        game, define_channel(game, (struct channel_definition){.name = "other"}), "small");
    for (uint64_t frames = 50; frames <= 400; frames += 50) {
        for (int i = 0; i < 50; i++) {
            FRAME(game, MS, RUN(large, 5000, 1), RUN(small, i % 2 ? 90 : 110, 1), RUN(other, 7, 1));
        }
        const struct answer *answer =
            ASK(*state, .parts = PART_ZONES | PART_PERCENTILES, .selection.channel = "main",
                .limit = frames % 200 ? 1 : 2);
        assert_int_equal(row_named(answer, "large")->per_frame_ns.count, frames - 1);
        if (answer->zones.count == 2) {
            assert_int_equal(row_named(answer, "small")->per_frame_ns.count, frames - 1);
            assert_near(row_named(answer, "small")->heat, 0.2, 1e-9);
        }
    }
    const struct answer *answer =
        ASK(*state, .parts = PART_ZONES | PART_PERCENTILES, .selection.channel = "other");
    assert_exactly(row_named(answer, "small")->per_frame_ns.max, 7);
}

static void a_reset_is_one_reader_s_own(void **state)
{
    struct rig *rig = *state;
    struct program *game = program_start(rig, "game", 1);
    uint32_t warm_up = node_named(game, ROOT, "warm up");
    uint32_t work = node_named(game, ROOT, "work");
    for (int i = 0; i < 10; i++) {
        FRAME(game, 20 * MS, RUN(warm_up, 5 * MS, 1), RUN(work, 9 * MS, 1));
    }
    assert_int_equal(ASK(rig, .parts = PART_ZONES, .reset = true)->zones.count, 0);
    assert_int_equal(smoothed(state, 0, "")->zones.count, 0);
    assert_int_equal(smoothed(state, 1, "")->zones.count, 0);
    uint32_t late = node_named(game, work, "late");
    for (int i = 0; i < 2; i++) {
        FRAME(game, 10 * MS, RUN(work, 100, 1), RUN(late, 7, 1));
    }
    const struct answer *answer = ASK(rig, .parts = PART_ZONES | PART_PERCENTILES);
    assert_true(answer->summary.was_reset);
    assert_int_equal(answer->zones.count, 2);
    assert_figures(row_named(answer, "work")->figures, 200, 214, 2);
    assert_exactly(row_named(answer, "work")->per_frame_ns.max, 107);
    assert_int_equal(answer->summary.frames, 2);
    assert_exactly(answer->summary.frame_ns.max, 10 * MS);
    assert_exactly(answer->summary.scope_ns, 20 * MS);
    answer = smoothed(state, 2, "");
    assert_int_equal(answer->zones.count, 2);
    assert_near(row_named(answer, "work")->figures.hier_ns, 107, 1e-6);
    assert_near(answer->summary.scope_ns, 10 * MS, 1e-6);
    assert_int_equal(ASK(rig, .parts = PART_ZONES, .whole_run = true)->zones.count, 3);

    struct reader *resetter = rig->reader;
    rig->reader = reader_open(rig->model);
    answer = ASK(rig, .parts = PART_ZONES);
    assert_false(answer->summary.was_reset);
    assert_exactly(row_named(answer, "work")->figures.calls, 12);
    reader_close(resetter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_speed_follows_its_formula),
        RIG_TEST(a_step_is_nine_tenths_covered_in_the_speed_s_time),
        RIG_TEST(heat_is_unevenness_not_size),
        RIG_TEST(percentiles_are_within_two_percent_and_skip_start_up),
        RIG_TEST(narrowed_statistics_count_each_frame_once),
        RIG_TEST(a_reset_is_one_reader_s_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
