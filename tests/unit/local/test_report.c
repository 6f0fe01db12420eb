#include "server/local/report.h"
#include "tests/unit/local/game.h"

#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>

static const char *names_in(iprof_view *view)
{
    iprof_report *report = iprof_report_create(view);
    const char *names = row_names(report);
    iprof_report_destroy(report);
    return names;
}

TEST(a_report_has_the_frame_that_just_ended)
{
    iprof_view *view = game_view((iprof_view_options){0});
    play_frame(4);
    play_frame(4);
    iprof_report *report = iprof_report_create(view);
    assert_string_equal(report->title, "Self time, since the reset: 24.000 ms");
    assert_int_equal(report->header_count, 5);
    assert_string_equal(report->headers[2], "hier ms");
    assert_string_equal(row_names(report), "solve vsync draw sort update");
    assert_int_equal(report->frames, 2);
    assert_int_equal(report->rows[1]->flags, IPROF_WAIT);
    const iprof_report_row *update = report->rows[4];
    assert_near(update->self_ms, 2);
    assert_near(update->hier_ms, 13);
    assert_near(update->calls, 2);
    assert_near(update->heat, 0);
    assert_int_equal(update->color, IPROF_RGB(1, 2, 3));
    assert_contains(update->file, "game.c");
    assert_true(update->line > 0);

    play_frame(1);
    assert_near(report->rows[0]->self_ms, 8);
    assert_int_equal(iprof_report_update(report, view), 0);
    assert_near(report->rows[0]->self_ms, 9);
    assert_near(report->rows[0]->heat, 2 * sqrt(2) / 3);
    iprof_view_destroy(view);
    assert_string_equal(report->rows[0]->name, "solve");
    iprof_report_destroy(report);
}

TEST(modes_sort_and_minimums_cut)
{
    iprof_view *view = game_view((iprof_view_options){.mode = IPROF_MODE_HIER});
    play_frame(4);
    assert_string_equal(names_in(view), "update solve vsync draw sort");
    assert_int_equal(iprof_view_set_mode(view, IPROF_MODE_CALLS), 0);
    assert_string_equal(names_in(view), "sort draw solve update vsync");
    assert_int_equal(iprof_view_set_minimum(view, 1.5, 2.2), 0);
    assert_string_equal(names_in(view), "draw solve vsync");
    iprof_view_set_minimum(view, 0, 0);
    iprof_view_set_mode(view, IPROF_MODE_CALL_GRAPH);
    assert_string_equal(names_in(view), "main update solve sort");
    iprof_view_destroy(view);
}

TEST(each_smoothing_speed_follows_a_step_at_its_pace)
{
    iprof_view *view = iprof_view_create(NULL);
    for (int i = 0; i < 2000; i++) {
        play_frame(4);
    }
    play_frame(12);
    const double expected_ms[] = {12, 12 - 8 * pow(0.1, 0.02 / 0.8), 12 - 8 * pow(0.1, 0.02 / 2.5)};
    for (int speed = 0; speed < 3; speed++) {
        assert_int_equal(iprof_view_set_smoothing(view, IPROF_SMOOTHING_NONE + speed), 0);
        iprof_report *report = iprof_report_create(view);
        assert_near(report->rows[0]->self_ms, expected_ms[speed]);
        if (speed == 0) {
            assert_string_equal(report->title, "Self time, last frame: 20.00 ms, 50 fps");
        }
        iprof_report_destroy(report);
    }
    iprof_view_destroy(view);
}

TEST(smoothed_heat_forgets_what_came_before_a_reset)
{
    play_frame(100);
    iprof_view *view = game_view((iprof_view_options){.smoothing = IPROF_SMOOTHING_FAST});
    play_frame(4);
    play_frame(4);
    iprof_report *report = iprof_report_create(view);
    assert_near(report->rows[0]->heat, 0);
    play_frame(8);
    iprof_report_update(report, view);
    double kept = pow(0.1, 0.016 / 0.8);
    double newest = (1 - kept) / (1 - kept * pow(0.1, 0.024 / 0.8));
    assert_near(report->rows[0]->self_ms, 4 + 4 * newest);
    assert_near(report->rows[0]->heat, 2 * 4 * sqrt(newest * (1 - newest)) / (4 + 4 * newest));
    iprof_report_destroy(report);
    iprof_view_destroy(view);
}

TEST(a_graph_that_is_kept_up_equals_a_new_one)
{
    iprof_view *view = iprof_view_create(&(iprof_view_options){.graph_frames = 40});
    iprof_report *kept = iprof_report_create(view);
    for (int round = 0; round < 60; round++) {
        for (int i = 0; i < (round % 13 == 0 ? 50 : round % 4); i++) {
            play_frame(1 + round / 10.0 + i / 100.0);
        }
        iprof_view_select_zone(view, round % 20 < 15 ? "solve" : "update");
        iprof_view_set_mode(view, round < 30 ? IPROF_MODE_SELF : IPROF_MODE_HIER);
        if (round % 7 > 4) {
            iprof_view_move_frame(view, -25);
        } else {
            iprof_view_set_frame(view, IPROF_FRAME_LIVE);
        }
        assert_int_equal(iprof_report_update(kept, view), 0);
        iprof_report *fresh = iprof_report_create(view);
        assert_int_equal(report_of(kept)->answer.columns.count, 40);
        for (size_t i = 0; i < 40; i++) {
            const struct column *expected = &report_of(fresh)->answer.columns.items[i];
            const struct column *column = &report_of(kept)->answer.columns.items[i];
            assert_int_equal(column->frame.number, expected->frame.number);
            assert_int_equal(column->zone_value, expected->zone_value);
        }
        iprof_report_destroy(fresh);
    }
    iprof_report_destroy(kept);
    iprof_view_destroy(view);
}

TEST(old_frames_age_out_and_stay_in_the_totals)
{
    iprof_view *view = game_view((iprof_view_options){0});
    for (int i = 0; i < 3; i++) {
        play_frame(0.1);
    }
    iprof_view_move_frame(view, 0);
    iprof_report *report = iprof_report_create(view);
    long long held = report->frame;
    for (int i = 0; i < 60000; i++) {
        play_frame(0.1);
    }
    assert_int_equal(iprof_report_update(report, view), 0);
    assert_int_not_equal(report->frame, held);
    assert_int_equal(iprof_view_set_frame(view, held), -1);
    iprof_view_set_frame(view, IPROF_FRAME_LIVE);
    iprof_report_update(report, view);
    assert_int_equal(report->rows[0]->calls, 60003);
    iprof_report_destroy(report);
    iprof_view_destroy(view);
}

TEST(the_cursor_stops_at_the_ends_and_follows_its_zone)
{
    iprof_view *view = game_view((iprof_view_options){.smoothing = IPROF_SMOOTHING_NONE});
    assert_int_equal(iprof_view_move_cursor(view, 1), -1);
    play_frame(4);
    iprof_report *report = iprof_report_create(NULL);
    const long long moves[][2] = {{1, 1}, {LLONG_MAX, 4}, {-1, 3}, {LLONG_MIN, 0}};
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(iprof_view_move_cursor(view, moves[i][0]), 0);
        iprof_report_update(report, view);
        assert_int_equal(report->cursor, moves[i][1]);
    }
    assert_int_equal(iprof_view_set_cursor(view, 1), 0);
    play_frame(0.1);
    iprof_report_update(report, view);
    assert_int_equal(report->cursor, 0);
    assert_string_equal(report->rows[0]->name, "vsync");
    iprof_report_destroy(report);
    iprof_view_destroy(view);
}

TEST(selecting_walks_the_call_graph)
{
    iprof_view *view = game_view((iprof_view_options){0});
    play_frame(4);
    iprof_view_set_cursor(view, 3);
    assert_int_equal(iprof_view_select(view), 0);
    iprof_report *report = iprof_report_create(view);
    assert_int_equal(report->mode, IPROF_MODE_CALL_GRAPH);
    assert_string_equal(row_names(report), "update draw sort");
    assert_int_equal(report->rows[0]->role, IPROF_ROLE_CALLER);
    assert_near(report->rows[0]->calls, 3);
    assert_near(report->rows[1]->hier_ms, 0.5);
    assert_true(report->rows[2]->selected);
    assert_int_equal(report->cursor, 2);

    assert_int_equal(iprof_view_select_parent(view), 0);
    play_frame(2);
    iprof_report_update(report, view);
    assert_string_equal(row_names(report), "main update solve sort");
    assert_int_equal(report->rows[0]->role, IPROF_ROLE_CHANNEL);
    assert_int_equal(report->rows[2]->role, IPROF_ROLE_CALLEE);
    assert_near(report->rows[2]->heat, 2.0 / 3);
    assert_int_equal(iprof_view_select_parent(view), -1);
    iprof_view_set_cursor(view, 0);
    assert_int_equal(iprof_view_select(view), -1);

    assert_int_equal(iprof_view_select_zone(view, "draw"), 0);
    assert_int_equal(iprof_view_select_zone(view, "no such zone"), -1);
    assert_int_equal(iprof_view_select_zone(view, ""), -1);
    assert_string_equal(names_in(view), "main draw sort");
    assert_int_equal(iprof_view_select_zone(view, NULL), 0);
    assert_string_equal(names_in(view), "main update solve sort");
    iprof_report_destroy(report);
    iprof_view_destroy(view);
}

TEST(a_frame_is_held_while_the_program_goes_on)
{
    iprof_view *view = iprof_view_create(NULL);
    play_frame(5);
    play_frame(500);
    play_frame(6);
    iprof_report *report = iprof_report_create(view);
    long long newest = report->frames - 1;
    assert_int_equal(report->frame, IPROF_FRAME_LIVE);
    assert_int_equal(iprof_view_move_frame(view, -2), 0);
    play_frame(7);
    iprof_report_update(report, view);
    assert_int_equal(report->frame, newest - 2);
    assert_near(report->rows[0]->self_ms, 5);

    assert_int_equal(iprof_view_set_frame(view, IPROF_FRAME_WORST), 0);
    iprof_report_update(report, view);
    assert_contains(report->title, "508.00 ms, a hitch");
    assert_int_equal(iprof_view_set_frame(view, newest), 0);
    assert_int_equal(iprof_view_set_frame(view, newest + 2), -1);
    iprof_report_update(report, view);
    assert_near(report->rows[0]->self_ms, 6);
    iprof_view_move_frame(view, LLONG_MAX);
    iprof_report_update(report, view);
    assert_int_equal(report->frame, newest + 1);
    assert_int_equal(iprof_view_set_frame(view, IPROF_FRAME_LIVE), 0);
    iprof_report_update(report, view);
    assert_int_equal(report->frame, IPROF_FRAME_LIVE);
    iprof_report_destroy(report);
    iprof_view_destroy(view);
}

TEST(a_reset_is_one_view_s_alone)
{
    iprof_view *view = game_view((iprof_view_options){0});
    work("before", 1);
    iprof_frame();
    assert_int_equal(iprof_report_reset(NULL), 0);
    work("after", 2);
    iprof_frame();
    assert_string_equal(names_in(view), "after before");
    assert_string_equal(names_in(NULL), "after");
    iprof_view_destroy(view);
}

TEST(a_view_of_a_channel_waits_for_it)
{
    iprof_view *view = iprof_view_create(&(iprof_view_options){.channel = "loader"});
    iprof_report *report = iprof_report_create(view);
    assert_int_equal(iprof_report_update(report, view), -1);
    assert_string_equal(report->title, "no channel is named 'loader'");
    assert_int_equal(report->row_count, 0);
    {
        IPROF_SCOPED_CHANNEL(loader, "loader", 1);
        work("inflate", 1);
    }
    play_frame(4);
    assert_int_equal(iprof_report_update(report, view), 0);
    assert_string_equal(row_names(report), "inflate");
    iprof_report_destroy(report);
    iprof_view_destroy(view);
}

static int note_node(void *text, const iprof_report_node *node)
{
    sprintf(strchr(text, '\0'), "%u %s %g %g %g %g\n", node->depth, node->name, node->self_ms,
            node->hier_ms, node->calls, node->child_calls);
    return strcmp(node->name, "draw") == 0;
}

TEST(a_visit_goes_depth_first_until_told_to_stop)
{
    iprof_view *view = game_view((iprof_view_options){0});
    play_frame(4);
    char text[1024] = "";
    assert_int_equal(iprof_report_visit(view, note_node, text), 0);
    assert_string_equal(text, "0 main 0 12 0 3\n1 update 1 6.5 1 4\n2 solve 4 4 1 0\n"
                              "2 sort 1.5 1.5 3 0\n1 vsync 3 3 1 0\n1 draw 2 2.5 1 1\n");
    assert_int_equal(iprof_report_visit(view, NULL, NULL), -1);
    assert_contains(game_log, "the visitor is NULL");
    iprof_view_destroy(view);
}

TEST(bad_arguments_are_errors_that_change_nothing)
{
    iprof_view *view = game_view((iprof_view_options){.mode = IPROF_MODE_HIER});
    play_frame(4);
    errno = EDOM;
    const int results[] = {
        iprof_view_set_mode(view, (iprof_mode)4),
        iprof_view_set_smoothing(view, (iprof_smoothing)-1),
        iprof_view_set_minimum(view, NAN, 0),
        iprof_view_set_frame(view, -3),
        iprof_view_set_mode(NULL, IPROF_MODE_SELF),
        iprof_view_set_smoothing(NULL, IPROF_SMOOTHING_NONE),
        iprof_view_set_minimum(NULL, 0, 0),
        iprof_view_set_cursor(NULL, 0),
        iprof_view_move_cursor(NULL, 0),
        iprof_view_select(NULL),
        iprof_view_select_parent(NULL),
        iprof_view_select_zone(NULL, "draw"),
        iprof_view_set_frame(NULL, 0),
        iprof_view_move_frame(NULL, 0),
        iprof_report_update(NULL, view),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        assert_int_equal(results[i], -1);
    }
    assert_null(iprof_view_create(&(iprof_view_options){.graph_frames = 4097}));
    iprof_view_destroy(NULL);
    iprof_report_destroy(NULL);
    assert_int_equal(errno, EDOM);
    assert_contains(game_log, "4 is not an iprof_mode");
    assert_contains(game_log, "at most 4096 frames");
    assert_string_equal(names_in(view), "update solve vsync draw sort");
    iprof_view_destroy(view);
}

TEST(a_report_springs_no_trap_and_raises_no_flag)
{
    play_frame(4);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    iprof_report *report = iprof_report_create(NULL);
    fedisableexcept(FE_ALL_EXCEPT);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    assert_contains(row_names(report), "solve");
    iprof_report_destroy(report);
}

TEST(options_may_be_older_or_newer)
{
    iprof_view *older = game_view((iprof_view_options){
        .size = offsetof(iprof_view_options, min_self_ms), .min_self_ms = 100});
    struct {
        iprof_view_options known;
        char later[64];
    } longer = {.known = {.size = sizeof longer, .min_self_ms = 3.5}, .later = "not yet known"};
    iprof_view *newer = iprof_view_create(&longer.known);
    iprof_report_reset(newer);
    play_frame(4);
    assert_string_equal(names_in(older), "solve vsync draw sort update");
    assert_string_equal(names_in(newer), "solve");
    iprof_view_destroy(older);
    iprof_view_destroy(newer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_has_the_frame_that_just_ended),
        cmocka_unit_test(modes_sort_and_minimums_cut),
        cmocka_unit_test(each_smoothing_speed_follows_a_step_at_its_pace),
        cmocka_unit_test(smoothed_heat_forgets_what_came_before_a_reset),
        cmocka_unit_test(a_graph_that_is_kept_up_equals_a_new_one),
        cmocka_unit_test(the_cursor_stops_at_the_ends_and_follows_its_zone),
        cmocka_unit_test(selecting_walks_the_call_graph),
        cmocka_unit_test(a_frame_is_held_while_the_program_goes_on),
        cmocka_unit_test(a_reset_is_one_view_s_alone),
        cmocka_unit_test(a_visit_goes_depth_first_until_told_to_stop),
        cmocka_unit_test(a_view_of_a_channel_waits_for_it),
        cmocka_unit_test(old_frames_age_out_and_stay_in_the_totals),
        cmocka_unit_test(bad_arguments_are_errors_that_change_nothing),
        cmocka_unit_test(a_report_springs_no_trap_and_raises_no_flag),
        cmocka_unit_test(options_may_be_older_or_newer),
    };
    return cmocka_run_group_tests(tests, game_start, NULL);
}
