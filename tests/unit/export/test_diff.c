#include "server/export/diff.h"
#include "tests/unit/check.h"

static struct zone_row zone(uint64_t key, const char *name, double self_ns, double heat)
{
    return (struct zone_row){
        .zone = {.key = key, .name = name},
        .figures.of = {self_ns, self_ns, 1},
        .heat = heat,
        .per_frame_ns = {.count = 10, .mean = 100, .deviation = 50 * heat},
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

TEST(pairs_by_key_then_by_name_and_ranks_by_change)
{
    struct zone_row before[] = {zone(1, "moved", 1000, 0), zone(2, "gone", 300, 0),
                                zone(3, "jumpy", 1000, 0.5), zone(4, "f", 100, 0)};
    struct zone_row after[] = {zone(9, "moved", 3000, 0), zone(3, "jumpy", 2400, 0.5),
                               zone(5, "fresh", 800, 0), zone(4, "f (a.c)", 200, 0)};
    struct answer base = run_of(10, before, 4), now = run_of(20, after, 4);
    struct arena arena = {0};
    struct diff diff;
    assert_true(diff_compare(&base, &now, QUANTITY_SELF, &arena, &diff, NULL));

    static const struct {
        const char *name;
        double change;
        enum diff_presence presence;
        bool within_noise;
    } expected[] = {{"moved", 50, DIFF_IN_BOTH, false},
                    {"fresh", 40, DIFF_NEW, false},
                    {"gone", -30, DIFF_VANISHED, false},
                    {"jumpy", 20, DIFF_IN_BOTH, true},
                    {"f (a.c)", 0, DIFF_IN_BOTH, true}};
    assert_int_equal(diff.rows.count, 5);
    for (size_t i = 0; i < diff.rows.count; i++) {
        const struct diff_row *row = &diff.rows.items[i];
        assert_string_equal(row->zone.name, expected[i].name);
        assert_true(row->change == expected[i].change);
        assert_int_equal(row->presence, expected[i].presence);
        assert_int_equal(row->within_noise, expected[i].within_noise);
        assert_ptr_equal(diff_find(&diff, row->zone.key), row);
    }
    assert_true(diff_find(&diff, 9)->relative == 0.5);
    assert_null(diff_find(&diff, 1));
    arena_release(&arena);
}

TEST(a_smoothed_window_is_per_frame_already_and_loses_no_zone)
{
    struct zone_row before[] = {zone(1, "shown", 1000, 0), zone(2, "below the window", 300, 0)};
    struct zone_row after[] = {zone(1, "shown", 120, 0)};
    struct answer base = run_of(10, before, 2), now = run_of(1, after, 1);
    now.zone_window.total = 2;
    struct arena arena = {0};
    struct diff diff;
    assert_true(diff_compare(&base, &now, QUANTITY_SELF, &arena, &diff, NULL));
    assert_int_equal(diff.rows.count, 1);
    assert_true(diff.rows.items[0].change == 20);
    arena_release(&arena);
}

static bool is_noise(struct zone_row before, double growth)
{
    struct zone_row after = before;
    after.figures.self_ns = after.figures.hier_ns = before.figures.self_ns * (1 + growth);
    struct answer base = run_of(1000, &before, 1), now = run_of(1000, &after, 1);
    struct arena arena = {0};
    struct diff diff;
    assert_true(diff_compare(&base, &now, QUANTITY_SELF, &arena, &diff, NULL));
    bool within_noise = diff.rows.items[0].within_noise;
    arena_release(&arena);
    return within_noise;
}

TEST(neither_start_up_nor_rare_spikes_excuse_a_change)
{
    struct zone_row row = zone(1, "hot from its start-up", 1e6, 1);
    row.per_frame_ns = (struct distribution){.count = 1000, .mean = 1000, .deviation = 50};
    assert_true(is_noise(row, 0.04));
    assert_false(is_noise(row, 0.06));

    row.per_frame_ns = (struct distribution){.count = 20, .mean = 50000};
    assert_true(is_noise(row, 0.4));
    assert_false(is_noise(row, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_by_key_then_by_name_and_ranks_by_change),
        cmocka_unit_test(neither_start_up_nor_rare_spikes_excuse_a_change),
        cmocka_unit_test(a_smoothed_window_is_per_frame_already_and_loses_no_zone),
    };
    return cmocka_run_group_tests_name("diff", tests, NULL, NULL);
}
