/* Zone rows: self, hier and calls, their order, and their names. */
#include "tests/unit/model/rig.h"

static void one_zone_in_one_frame_is_one_row(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    node_named(game, ROOT, "never runs");
    FRAME(game, 10, RUN(ROOT, 3, 0), {work, 7, 2, 5});

    const struct answer *answer = ASK(*state, .id = 77, .parts = PART_ZONES);
    assert_int_equal(answer->id, 77);
    assert_int_equal(answer->zones.count, 1);
    const struct zone_row *row = row_named(answer, "work");
    assert_figures(row->figures, 7, 7, 2);
    assert_exactly(row->call_mean_ns, 3.5);
    assert_exactly(row->call_max_ns, 5);
    assert_string_equal(row->zone.file, "game.c");
    assert_int_equal(row->zone.line, 7);
    assert_int_equal(answer->own_rows.count, 1);
    assert_figures(row_named(answer, "(outside)")->figures, 3, 3, 0);
    assert_exactly(answer->summary.scope_ns, 10);
    assert_exactly(answer->summary.channels.items[0].busy_share, 0.7);
}

static void a_zone_under_two_callers_is_one_row(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t draw = node_named(game, ROOT, "draw");
    uint32_t step = node_named(game, ROOT, "step");
    uint32_t draw_sort = node_named(game, draw, "sort");
    uint32_t step_sort = node_named(game, step, "sort");
    uint32_t swap = node_named(game, step_sort, "swap");
    FRAME(game, 31, RUN(swap, 16, 9), RUN(draw, 1, 1), RUN(step_sort, 8, 3), RUN(step, 2, 1),
          RUN(draw_sort, 4, 2));

    for (uint32_t scope = SCOPE_RUN; scope <= SCOPE_RANGE; scope++) {
        const struct answer *answer = ASK(*state, .parts = PART_ZONES, .scope = scope);
        assert_int_equal(answer->zones.count, 4);
        assert_figures(row_named(answer, "draw")->figures, 1, 5, 1);
        assert_figures(row_named(answer, "step")->figures, 2, 26, 1);
        assert_figures(row_named(answer, "sort")->figures, 12, 28, 5);
    }
}

static void recursion_counts_each_instant_once(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t even = node_named(game, ROOT, "even");
    uint32_t odd = node_named(game, even, "odd");
    uint32_t even_again = node_named(game, odd, "even");
    uint32_t odd_again = node_named(game, even_again, "odd");
    uint32_t fib = node_named(game, ROOT, "fib");
    for (int i = 0; i < 2; i++) {
        struct frame frame = next_frame(game, 115);
        struct recursion recursion = {fib, 24, 5 - i};
        frame.measures.recursions.items = &recursion;
        frame.measures.recursions.count = 1;
        send_frame(game, frame,
                   RUNS(RUN(even, 1, 1), RUN(odd, 2, 1), RUN(even_again, 4, 1),
                        RUN(odd_again, 8, 1), RUN(fib, 100, 25)));
    }
    const struct answer *answer = ASK(*state, .parts = PART_ZONES | PART_PERCENTILES);
    assert_figures(row_named(answer, "even")->figures, 10, 30, 4);
    assert_figures(row_named(answer, "odd")->figures, 20, 28, 4);
    assert_figures(row_named(answer, "fib")->figures, 200, 200, 50);
    assert_int_equal(row_named(answer, "fib")->recursion, 5);
    assert_exactly(row_named(answer, "even")->per_frame_ns.max, 15);
}

static void a_zone_across_frames_has_a_share_of_each(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t level = node_named(game, ROOT, "level");
    uint32_t load = node_named(game, level, "load");
    FRAME(game, 10, RUN(level, 4, 1), RUN(load, 6, 1));
    FRAME(game, 6000 * MS, RUN(load, 6000 * MS, 0));

    const struct answer *answer = ASK(*state, .parts = PART_ZONES | PART_PERCENTILES | PART_FRAMES,
                                      .scope = SCOPE_FRAME, .frame = 1);
    assert_figures(row_named(answer, "level")->figures, 0, 6000 * MS, 0);
    assert_exactly(row_named(answer, "level")->per_frame_ns.p50, 6000 * MS);
    assert_int_equal(answer->frames.items[0].cells.items[0].self_ns, 6000 * MS);
    assert_figures(row_named(ASK(*state, .parts = PART_ZONES), "level")->figures, 4, 6000 * MS + 10,
                   1);
}

static void assert_order(const struct answer *answer, const char *initials)
{
    char order[16] = "";
    for (size_t i = 0; i < answer->zones.count; i++) {
        order[i] = answer->zones.items[i].zone.name[0];
    }
    assert_string_equal(order, initials);
}

static void rows_are_sorted_cut_off_and_windowed(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t dirt = node_named(game, ROOT, "dirt");
    uint32_t brick = node_named(game, ROOT, "brick");
    uint32_t clay = node_named(game, dirt, "clay");
    uint32_t ash = node_named(game, ROOT, "ash");
    FRAME(game, 20, RUN(dirt, 1, 2), RUN(brick, 5, 9), RUN(clay, 7, 1), RUN(ash, 5, 1));

    const struct answer *answer = ASK(*state, .parts = PART_ZONES);
    assert_order(answer, "cabd");
    uint64_t held[] = {row_named(answer, "dirt")->zone.key, 99, row_named(answer, "ash")->zone.key};
    assert_order(ASK(*state, .parts = PART_ZONES, .quantity = QUANTITY_HIER), "dcab");
    assert_order(ASK(*state, .parts = PART_ZONES, .quantity = QUANTITY_CALLS), "bdac");
    assert_order(ASK(*state, .parts = PART_ZONES, .min_self_ns = 5), "cab");
    assert_order(ASK(*state, .parts = PART_ZONES, .min_hier_ns = 6), "cd");
    assert_order(ASK(*state, .parts = PART_ZONES, .filter = "R"), "bd");
    assert_order(ASK(*state, .parts = PART_ZONES, .held_order = {held, 3}), "cdba");
    assert_order(ASK(*state, .parts = PART_ZONES, .offset = 9), "");
    assert_order(ASK(*state, .parts = PART_ZONES, .offset = 1, .limit = 2), "ab");
    answer = ASK(*state, .parts = PART_ZONES, .limit = 2, .reveal = true, .zone = held[0]);
    assert_order(answer, "bd");
    assert_int_equal(answer->zone_window.offset, 2);
    assert_int_equal(answer->zone_window.total, 4);
}

static void names_are_qualified_as_far_as_needed(void **state)
{
    static const struct {
        struct zone_definition zone;
        const char *shown;
    } CASES[] = {
#define FUNCTION(name, signature, file, line) {0, ZONE_FUNCTION, 0, name, signature, file, line, 0}
        {FUNCTION("alone", "void a::alone()", "a.cpp", 1), "alone"},
        {FUNCTION("run", "void a::Job::run()", "a.cpp", 2), "a::Job::run"},
        {FUNCTION("run", "std::map<int, char> *B<x, y>::run() const", "a.cpp", 3), "B<x, y>::run"},
        {FUNCTION("add", "int m::add(int)", "a.cpp", 4), "m::add(int)"},
        {FUNCTION("add", "float m::add(float)", "a.cpp", 5), "m::add(float)"},
        {FUNCTION("init", "", "src/gl.c", 6), "init (gl.c)"},
        {FUNCTION("init", "init", "src/net.c", 7), "init (net.c)"},
        {FUNCTION("twin", "", "t.c", 8), "twin (t.c:8)"},
        {FUNCTION("twin", "", "t.c", 9), "twin (t.c:9)"},
        {FUNCTION("help", "", "a/util.c", 1), "help (a/util.c:1)"},
        {FUNCTION("help", "", "b/util.c", 1), "help (b/util.c:1)"},
        {FUNCTION("draw", "", "d.c", 1), "draw (d.c)"},
        {{.name = "draw"}, "draw"},
        {{.name = "draw", .flags = ZONE_GPU}, "draw (GPU)"},
        {{.name = "shadows", .flags = ZONE_GPU}, "shadows"},
        {{.name = "(outside)"}, "(outside) (zone)"},
        {{.name = "(iprof)"}, "(iprof) (zone)"},
        {{.kind = ZONE_OVERFLOW}, "(overflow)"},
    };
    enum { COUNT = sizeof CASES / sizeof *CASES };
    struct program *game = program_start(*state, "game", 1);
    for (size_t i = 0; i < COUNT; i++) {
        FRAME(game, 100, RUN(define_node(game, ROOT, define_zone(game, CASES[i].zone)), 99 - i, 1));
    }
    const struct answer *answer = ASK(*state, .parts = PART_ZONES);
    assert_int_equal(answer->zones.count, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        assert_string_equal(answer->zones.items[i].zone.name, CASES[i].shown);
    }
    assert_int_equal(
        ASK(*state, .parts = PART_DETAIL, .zone_name = "m::add(int)")->selected.zone.line, 4);
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "'a::Job::run' or", .zone_name = "run");
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "no zone is named 'fly'", .zone_name = "fly");
}

static double luminance(uint32_t color)
{
    static const double WEIGHTS[] = {0.0722, 0.7152, 0.2126};
    double sum = 0;
    for (int i = 0; i < 3; i++, color >>= 8) {
        double level = (color & 0xff) / 255.0;
        sum += WEIGHTS[i] * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4));
    }
    return sum;
}

static void default_colors_are_readable_on_black_and_white(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    for (int i = 0; i < 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %d", i);
        FRAME(game, 1, RUN(node_named(game, ROOT, name), 1, 1));
    }
    const struct answer *answer = ASK(*state, .parts = PART_ZONES);
    size_t repeats = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        double light = luminance(answer->zones.items[i].zone.color) + 0.05;
        assert_true(light / 0.05 >= 4.5 && 1.05 / light >= 3);
        repeats += answer->zones.items[i].zone.color == answer->zones.items[0].zone.color;
    }
    assert_int_equal(repeats, 1);
    define_zone(game, (struct zone_definition){.name = "zone 3", .color = 0x1000000});
    assert_int_equal(row_named(ASK(*state, .parts = PART_ZONES), "zone 3")->zone.color, 0);
}

static void the_cost_is_estimated_and_short_zones_are_flagged(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t tiny = node_named(game, ROOT, "tiny");
    uint32_t big = node_named(game, ROOT, "big");
    uint32_t own =
        define_node(game, ROOT, define_zone(game, (struct zone_definition){.kind = ZONE_OWN_COST}));
    FRAME(game, 100000, RUN(tiny, 4950, 99), RUN(big, 50000, 1), RUN(own, 3000, 0));
    struct heartbeat heartbeat = {.clock = "sampled", .zone_cost_ns = 20};
    send_message(game, MESSAGE_HEARTBEAT, &heartbeat_schema, &heartbeat);

    const struct answer *answer = ASK(*state, .parts = PART_ZONES);
    assert_int_equal(answer->zones.count, 2);
    assert_true(row_named(answer, "tiny")->distorted);
    assert_false(row_named(answer, "big")->distorted);
    assert_exactly(row_named(answer, "(iprof)")->figures.self_ns, 3000);
    assert_exactly(answer->summary.cost_share, 0.05);
    assert_string_equal(answer->summary.clock, "sampled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(one_zone_in_one_frame_is_one_row),
        RIG_TEST(a_zone_under_two_callers_is_one_row),
        RIG_TEST(recursion_counts_each_instant_once),
        RIG_TEST(a_zone_across_frames_has_a_share_of_each),
        RIG_TEST(rows_are_sorted_cut_off_and_windowed),
        RIG_TEST(names_are_qualified_as_far_as_needed),
        RIG_TEST(default_colors_are_readable_on_black_and_white),
        RIG_TEST(the_cost_is_estimated_and_short_zones_are_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
