#include "server/local/canvas.h"
#include "server/local/report.h"
#include "tests/unit/local/game.h"

#include <math.h>

#define ZONE_RED 77

/* What was drawn. Each character is half as wide as it is high. */
static struct {
    struct box bounds;
    char text[16384]; /* each piece, then '|' */
    int rectangles, lines;
    float last_bar_height; /* of those in the colour ZONE_RED */
    iprof_rgba background;
} screen;

static void assert_inside(float x, float y, float width, float height)
{
    assert_true(width >= 0 && height >= 0);
    assert_true(x >= screen.bounds.x - 0.01 && x + width <= box_right(screen.bounds) + 0.01);
    assert_true(y >= screen.bounds.y - 0.01 && y + height <= box_bottom(screen.bounds) + 0.01);
}

static float text_width(void *context, const char *text, float size)
{
    assert_ptr_equal(context, &screen);
    return (float)strlen(text) * size / 2;
}

static void draw_text(void *context, float x, float y, const char *text, float size,
                      iprof_rgba color)
{
    (void)color;
    assert_inside(x, y, text_width(context, text, size), size);
    size_t used = strlen(screen.text);
    snprintf(screen.text + used, sizeof screen.text - used, "%s|", text);
}

static void draw_rectangle(void *context, float x, float y, float width, float height,
                           iprof_rgba color)
{
    (void)context;
    assert_inside(x, y, width, height);
    screen.background = screen.rectangles++ == 0 ? color : screen.background;
    screen.last_bar_height = color.red == ZONE_RED ? height : screen.last_bar_height;
}

static void draw_line(void *context, float x, float y, float to_x, float to_y, iprof_rgba color)
{
    (void)context, (void)color;
    assert_inside(x, y, to_x - x, to_y - y);
    screen.lines++;
}

static const iprof_overlay_options REQUIRED = {.context = &screen,
                                               .draw_text = draw_text,
                                               .text_width = text_width,
                                               .draw_rectangle = draw_rectangle};

static iprof_view *view;
static iprof_report *report;
static iprof_overlay *overlay;

static int set_up(void **state)
{
    (void)state;
    view = game_view((iprof_view_options){.smoothing = IPROF_SMOOTHING_NONE, .graph_frames = 10});
    for (int i = 0; i < 10; i++) {
        play_frame(4 + i / 10.0);
    }
    report = iprof_report_create(view);
    overlay = iprof_overlay_create(&REQUIRED);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    iprof_overlay_destroy(overlay);
    iprof_report_destroy(report);
    iprof_view_destroy(view);
    return 0;
}

typedef long long drawing(iprof_overlay *, const iprof_report *, float, float, float, float);

static long long draw(drawing *function, float width, float height)
{
    memset(&screen, 0, sizeof screen);
    screen.bounds = (struct box){100, 50, width, height};
    iprof_report_update(report, view);
    return function(overlay, report, 100, 50, width, height);
}

TEST(the_table_has_the_rows_and_drops_columns_when_narrow)
{
    assert_int_equal(draw(iprof_overlay_draw_report, 500, 90), -1);
    assert_string_equal(screen.text, "Self time, last frame: 12.90 ms, 78 fps|"
                                     "zone|self ms|hier ms|calls|heat|"
                                     "solve|4.90|4.90|1|vsync|3.00|3.00|1|");
    iprof_view_set_mode(view, IPROF_MODE_CALLS);
    draw(iprof_overlay_draw_report, 150, 70);
    assert_string_equal(screen.text, "Calls, last fram...|zone|calls|sort|4|");
}

TEST(the_mouse_highlights_a_row_of_the_scrolled_table)
{
    draw(iprof_overlay_draw_report, 500, 90);
    int plain = screen.rectangles;
    iprof_overlay_set_mouse(overlay, 300, 50 + 28 + 20 + 25);
    assert_int_equal(draw(iprof_overlay_draw_report, 500, 90), 1);
    assert_int_equal(screen.rectangles, plain + 1);
    iprof_view_set_cursor(view, 4);
    assert_int_equal(draw(iprof_overlay_draw_report, 500, 90), 4);
    assert_contains(screen.text, "heat|sort|2.00|2.00|4|update|");
    iprof_overlay_set_mouse(overlay, 300, 60);
    assert_int_equal(draw(iprof_overlay_draw_report, 500, 90), -1);
}

TEST(the_graph_shows_the_frame_under_the_mouse)
{
    draw(iprof_overlay_draw_graph, 400, 200);
    assert_contains(screen.text, ": 12.90 ms|Frame time|0|5|10|");
    iprof_view_select_zone(view, "solve");
    iprof_overlay_set_mouse(overlay, 150, 150);
    long long oldest = draw(iprof_overlay_draw_graph, 400, 200);
    assert_contains(screen.text, ": 4.00 ms|solve, self|");
    assert_int_equal(iprof_view_set_frame(view, oldest + 3), 0);
    play_frame(9);
    assert_int_equal(draw(iprof_overlay_draw_graph, 400, 200), oldest);
    iprof_overlay_set_mouse(overlay, 0, 0);
    assert_int_equal(draw(iprof_overlay_draw_graph, 400, 200), -1);
    assert_contains(screen.text, ": 4.30 ms|solve, self|");
    iprof_view_set_frame(view, IPROF_FRAME_LIVE);
    iprof_view_select_zone(view, "sort");
    iprof_view_set_mode(view, IPROF_MODE_CALLS);
    draw(iprof_overlay_draw_graph, 400, 200);
    assert_contains(screen.text, ": 4 calls|sort, calls|");
}

static float bar_after_frame(double ms)
{
    {
        IPROF_ZONE_COLOR("eased", IPROF_RGB(ZONE_RED, 0, 0));
        spend(ms);
    }
    spend(16 - ms);
    iprof_frame();
    iprof_view_select_zone(view, "eased");
    draw(iprof_overlay_draw_graph, 400, 158);
    return screen.last_bar_height;
}

TEST(the_scale_eases)
{
    assert_near(bar_after_frame(2), 100);
    float height = 0;
    for (int i = 0; i < 9; i++) {
        height = bar_after_frame(1);
        assert_near(height, 50);
    }
    for (int i = 0; i < 90; i++) {
        float next = bar_after_frame(1);
        assert_true(next > height && next < height + 4);
        height = next;
    }
    assert_true(height > 98 && height < 100);
}

TEST(drawing_stays_inside_any_rectangle)
{
    char name[600];
    memset(name, 'w', sizeof name - 1);
    name[sizeof name - 1] = '\0';
    memcpy(name, "a\nb\xff", 4);
    work(name, 100);
    play_frame(1);
    draw(iprof_overlay_draw_report, 500, 200);
    assert_contains(screen.text, "|a\\nb");
    assert_contains(screen.text, "www...|100.00|");
    const float lengths[] = {-5, 0, 17, 29, 49, 60, 70, 95, 130, 333, 5000, NAN, INFINITY};
    for (int mode = IPROF_MODE_SELF; mode <= IPROF_MODE_CALL_GRAPH; mode++) {
        iprof_view_set_mode(view, (iprof_mode)mode);
        for (size_t i = 0; i < 13 * 13; i++) {
            draw(iprof_overlay_draw_report, lengths[i / 13], lengths[i % 13]);
            draw(iprof_overlay_draw_graph, lengths[i / 13], lengths[i % 13]);
        }
    }
}

TEST(optional_members_replace_the_defaults)
{
    draw(iprof_overlay_draw_graph, 400, 200);
    int with_thin_rectangles = screen.rectangles;
    iprof_overlay_options options = REQUIRED;
    options.draw_line = draw_line;
    options.background_color = IPROF_RGB(0, 0, 0);
    options.opacity = 1;
    iprof_overlay_destroy(overlay);
    overlay = iprof_overlay_create(&options);
    draw(iprof_overlay_draw_graph, 400, 200);
    assert_int_equal(screen.lines, 3);
    assert_int_equal(screen.rectangles, with_thin_rectangles - 3);
    assert_memory_equal(&screen.background, (&(iprof_rgba){0, 0, 0, 255}), sizeof(iprof_rgba));
    options.font_size = 28;
    iprof_overlay_destroy(overlay);
    overlay = iprof_overlay_create(&options);
    draw(iprof_overlay_draw_report, 1000, 140);
    assert_string_equal(strstr(screen.text, "heat|"), "heat|solve|4.90|4.90|1|");
}

TEST(only_a_report_that_is_drawn_may_stand)
{
    draw(iprof_overlay_draw_report, 500, 90);
    play_frame(7);
    ((struct report *)report)->made_ns = INT64_MAX;
    iprof_report_update(report, view);
    assert_int_equal(report->frames, 10);

    iprof_report_update(report, view);
    assert_int_equal(report->frames, 11);

    for (int aged = 0; aged < 2; aged++) {
        draw(iprof_overlay_draw_graph, 500, 90);
        play_frame(7);
        ((struct report *)report)->made_ns = aged ? 0 : INT64_MAX;
        assert_int_equal(aged ? 0 : iprof_view_set_mode(view, IPROF_MODE_HIER), 0);
        iprof_report_update(report, view);
        assert_int_equal(report->frames, 12 + aged);
    }
}

TEST(a_held_frame_has_its_verdict_above_the_rows)
{
    play_frame(30);
    assert_int_equal(iprof_view_move_frame(view, 0), 0);
    draw(iprof_overlay_draw_report, 400, 200);
    char wrapped[256];
    snprintf(wrapped, sizeof wrapped, "%s|zone|", report->verdict);
    assert_non_null(strstr(wrapped, " solve on main took 25."));
    for (char *bar = screen.text; (bar = strchr(bar, '|')) < strstr(screen.text, "|zone|");) {
        *bar = ' ';
    }
    assert_non_null(strstr(screen.text, wrapped));
    iprof_view_set_frame(view, IPROF_FRAME_LIVE);
    iprof_report_update(report, view);
    assert_string_equal(report->verdict, "");
}

TEST(a_missing_callback_is_named)
{
    iprof_overlay_options options[] = {REQUIRED, REQUIRED, REQUIRED};
    options[0].draw_text = NULL;
    options[1].text_width = NULL;
    options[2].draw_rectangle = NULL;
    for (size_t i = 0; i < 3; i++) {
        assert_null(iprof_overlay_create(&options[i]));
    }
    assert_contains(game_log, "draw_text is missing");
    assert_contains(game_log, "text_width is missing");
    assert_contains(game_log, "draw_rectangle is missing");
    assert_null(iprof_overlay_create(NULL));
    iprof_overlay_set_mouse(NULL, 0, 0);
    iprof_overlay_destroy(NULL);
    assert_int_equal(iprof_overlay_draw_report(NULL, report, 0, 0, 99, 99), -1);
    assert_int_equal(iprof_overlay_draw_graph(NULL, report, 0, 0, 99, 99), -1);
    assert_int_equal(iprof_overlay_draw_report(overlay, NULL, 0, 0, 99, 99), -1);
    assert_int_equal(iprof_overlay_draw_graph(overlay, NULL, 0, 0, 99, 99), -1);
}

TEST(numbers_stay_short)
{
    assert_string_equal(canvas_number(0.004, 2).text, "0.00");
    assert_string_equal(canvas_number(0.996, 2).text, "1.00");
    assert_string_equal(canvas_number(1234.56, 2).text, "1234.6");
    assert_string_equal(canvas_number(123456.7, 2).text, "123457");
    assert_string_equal(canvas_number(12345678, 0).text, "12.3M");
    assert_string_equal(canvas_number(1.8e19, 0).text, "18.0E");
    assert_string_equal(canvas_number(NAN, 0).text, "0");
}

#define OVERLAY_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        OVERLAY_TEST(the_table_has_the_rows_and_drops_columns_when_narrow),
        OVERLAY_TEST(the_mouse_highlights_a_row_of_the_scrolled_table),
        OVERLAY_TEST(the_graph_shows_the_frame_under_the_mouse),
        OVERLAY_TEST(the_scale_eases),
        OVERLAY_TEST(drawing_stays_inside_any_rectangle),
        OVERLAY_TEST(optional_members_replace_the_defaults),
        OVERLAY_TEST(only_a_report_that_is_drawn_may_stand),
        OVERLAY_TEST(a_held_frame_has_its_verdict_above_the_rows),
        OVERLAY_TEST(a_missing_callback_is_named),
        cmocka_unit_test(numbers_stay_short),
    };
    return cmocka_run_group_tests(tests, game_start, NULL);
}
