/* The call tree and the call graph. */
#include "tests/unit/model/rig.h"

/* main: step(solve(step(solve)), sort), draw(sort); two workers: job. `sort` calls itself. */
static int set_up(void **state)
{
    rig_set_up(state);
    struct program *game = program_start(*state, "game", 1);
    uint32_t step = node_named(game, ROOT, "step");
    uint32_t solve = node_named(game, step, "solve");
    uint32_t step2 = node_named(game, solve, "step");
    uint32_t solve2 = node_named(game, step2, "solve");
    uint32_t sort = node_named(game, step, "sort");
    uint32_t draw = node_named(game, ROOT, "draw");
    uint32_t sort2 = node_named(game, draw, "sort");
    struct channel_definition worker = {.name = "worker"};
    uint32_t job = node_named(game, define_channel(game, worker), "job");
    uint32_t job2 = node_named(game, define_channel(game, worker), "job");
    node_named(game, draw, "idle");
    struct frame frame = next_frame(game, 900);
    frame.measures = (struct measures){.recursions = ITEMS(struct recursion, {sort2, 6, 3})};
    send_frame(game, frame,
               RUNS(RUN(ROOT, 100, 0), RUN(step, 10, 1), RUN(solve, 200, 2), RUN(step2, 30, 3),
                    RUN(solve2, 160, 4), RUN(sort, 100, 5), RUN(draw, 100, 1), RUN(sort2, 200, 8),
                    RUN(job, 40, 1), RUN(job2, 60, 1)));
    return 0;
}

/* A row is its name after one dot for each level, with + where it is closed and ! where hot. */
static void assert_tree(const struct answer *answer, const char *expected)
{
    char text[256] = "";
    for (size_t i = 0; i < answer->tree.count; i++) {
        const struct tree_row *row = &answer->tree.items[i];
        bool closed = (row->marks & (TREE_HAS_CHILDREN | TREE_OPEN)) == TREE_HAS_CHILDREN;
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%.*s%s%s%s", i ? " " : "",
                 (int)row->depth, "......", answer->tree_zones.items[row->zone].name,
                 closed ? "+" : "", row->marks & TREE_HOT ? "!" : "");
    }
    assert_string_equal(text, expected);
}

static void the_tree_is_depth_first_and_hottest_first(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_TREE);
    assert_tree(answer, "main .step ..solve ...step ....solve ..sort .draw ..sort worker .job");
    const struct tree_row *rows = answer->tree.items;
    assert_figures(rows[0].figures, 100, 900, 0);
    assert_int_equal(answer->tree_zones.items[rows[0].zone].kind, ZONE_OUTSIDE);
    assert_figures(rows[1].figures, 10, 500, 1);
    assert_exactly(rows[1].child_calls, 7);
    assert_exactly(rows[6].child_calls, 2);
    assert_exactly(rows[7].child_calls, 6);
    assert_figures(rows[9].figures, 100, 100, 2);
    assert_true(rows[0].parent_path == 0 && rows[5].parent_path == rows[1].path);
    assert_int_not_equal(rows[5].path, rows[7].path);
}

static void the_tree_is_cut_down_as_asked(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_TREE);
    uint64_t main_path = answer->tree.items[0].path;
    uint64_t draw = answer->tree.items[6].path;
    assert_tree(ASK(*state, .parts = PART_TREE, .min_share = 0.3), "main .step ..solve+ .draw+");
    assert_tree(ASK(*state, .parts = PART_TREE, .root_path = draw, .min_share = 0.6),
                ".draw ..sort");
    assert_tree(ASK(*state, .parts = PART_TREE, .root_path = 5), "");
    assert_tree(ASK(*state, .parts = PART_TREE, .filter = "SORT"),
                "main .step ..sort .draw ..sort");
    assert_tree(ASK(*state, .parts = PART_TREE, .selection.channel = "worker"), "worker .job");
    assert_tree(ASK(*state, .parts = PART_TREE, .limit = 2, .reveal = true, .path = draw),
                "..sort .draw");
    assert_true(answer->tree_window.offset == 5 && answer->tree_window.total == 10);

    assert_tree(ASK(*state, .parts = PART_TREE, .tree = TREE_OPENED), "main+ worker+");
    assert_tree(ASK(*state, .parts = PART_TREE, .tree = TREE_OPENED,
                    .open_paths = ITEMS(uint64_t, draw, main_path)),
                "main .step+ .draw ..sort worker+");
    assert_tree(ASK(*state, .parts = PART_TREE, .tree = TREE_HOTTEST),
                "main! .step! ..solve! ...step! ....solve! ..sort .draw+ worker+");
    assert_int_equal(answer->opened_paths.count, 5);
    assert_tree(ASK(*state, .parts = PART_TREE, .tree = TREE_HOTTEST, .path = draw),
                "main .step+ .draw! ..sort! worker+");
    assert_tree(ASK(*state, .parts = PART_TREE, .tree = TREE_TO_ZONE, .zone_name = "sort"),
                "main .step+ .draw ..sort worker+");
    assert_true(answer->opened_paths.count == 3 && answer->opened_paths.items[1] == draw);
}

#define assert_edge(edge, zone_name, self, hier, calls)                                            \
    do {                                                                                           \
        assert_string_equal((edge).zone.name, zone_name);                                          \
        assert_figures((edge).figures, self, hier, calls);                                         \
    } while (0)

static void callers_share_the_zone_and_direct_recursion_is_a_self_edge(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_CALL_GRAPH, .zone_name = "sort");
    assert_figures(answer->selected.figures, 300, 300, 13);
    assert_true(answer->callers.count == 3 && answer->callees.count == 1);
    assert_edge(answer->callers.items[0], "draw", 200, 200, 2);
    assert_edge(answer->callers.items[1], "step", 100, 100, 5);
    assert_edge(answer->callers.items[2], "sort", 0, 0, 6);
    assert_edge(answer->callees.items[0], "sort", 0, 0, 6);
    assert_exactly(answer->callers.items[0].share, 2.0 / 3);
    assert_int_equal(ASK(*state, .parts = PART_CALL_GRAPH, .zone = 5)->selected.zone.key, 0);
}

static void an_edge_counts_each_instant_once_under_mutual_recursion(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_CALL_GRAPH, .zone_name = "step");
    assert_edge(answer->callers.items[0], "main", 10, 500, 1);
    assert_int_equal(answer->callers.items[0].zone.kind, ZONE_OUTSIDE);
    assert_edge(answer->callers.items[1], "solve", 30, 190, 3);
    assert_edge(answer->callees.items[0], "solve", 360, 390, 6);
    assert_edge(answer->callees.items[1], "sort", 100, 100, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_is_depth_first_and_hottest_first),
        cmocka_unit_test(the_tree_is_cut_down_as_asked),
        cmocka_unit_test(callers_share_the_zone_and_direct_recursion_is_a_self_edge),
        cmocka_unit_test(an_edge_counts_each_instant_once_under_mutual_recursion),
    };
    return cmocka_run_group_tests(tests, set_up, rig_tear_down);
}
