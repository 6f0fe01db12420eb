/*
 * Plays frames of 200 zones at 60 a second, and prints the mean CPU time in ms that the report and
 * the overlay take of each. The drawing callbacks only count, as their cost is the program's.
 *
 *     overlay_cost table|zone|call-graph|held|reset FRAMES
 */
#include <iprof/overlay.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PARENTS = 20, ZONES = 200, WARM_UP_FRAMES = 130, FRAME_NS = 16666667 };

static size_t pieces;

static void count_text(void *context, float x, float y, const char *text, float size,
                       iprof_rgba color)
{
    (void)context, (void)x, (void)y, (void)text, (void)size, (void)color;
    pieces++;
}

static float text_width(void *context, const char *text, float size)
{
    (void)context;
    return (float)strlen(text) * size / 2;
}

static void count_rectangle(void *context, float x, float y, float width, float height,
                            iprof_rgba color)
{
    (void)context, (void)x, (void)y, (void)width, (void)height, (void)color;
    pieces++;
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void play_frame(iprof_zone *const *zones)
{
    for (int parent = 0; parent < ZONES; parent += ZONES / PARENTS) {
        iprof_zone_begin(zones[parent]);
        for (int child = parent + 1; child < parent + ZONES / PARENTS; child++) {
            iprof_zone_leave(iprof_zone_begin(zones[child]));
        }
        iprof_zone_end();
    }
    nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL);
    iprof_frame();
}

static int set_up(iprof_view *view, const char *what)
{
    int result = strcmp(what, "table") == 0 ? 0 : iprof_view_select_zone(view, "subsystem 10");
    if (strcmp(what, "call-graph") == 0) {
        result |= iprof_view_set_mode(view, IPROF_MODE_CALL_GRAPH);
    } else if (strcmp(what, "held") == 0) {
        result |= iprof_view_move_frame(view, -1);
    }
    return result;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    long frames = strtol(argv[2], NULL, 10);
    iprof_zone *zones[ZONES];
    for (int i = 0; i < ZONES; i++) {
        char name[32];
        snprintf(name, sizeof name, "subsystem %d", i);
        zones[i] = iprof_zone_register(name, __FILE__, i, 0, 0);
    }
    iprof_view *view = iprof_view_create(&(iprof_view_options){.smoothing = IPROF_SMOOTHING_FAST});
    iprof_report *report = iprof_report_create(view);
    iprof_overlay *overlay = iprof_overlay_create(&(iprof_overlay_options){
        .draw_text = count_text, .text_width = text_width, .draw_rectangle = count_rectangle});
    int failed = strcmp(argv[1], "reset") == 0 ? iprof_report_reset(view) : 0;
    double total_ms = 0;
    for (long frame = -WARM_UP_FRAMES; frame < frames; frame++) {
        play_frame(zones);
        failed |= frame == -2 ? set_up(view, argv[1]) : 0;
        double start_ms = cpu_ms();
        failed |= iprof_report_update(report, view);
        iprof_overlay_draw_report(overlay, report, 0, 0, 600, 900);
        iprof_overlay_draw_graph(overlay, report, 0, 900, 600, 180);
        total_ms += frame >= 0 ? cpu_ms() - start_ms : 0;
    }
    printf("%f\n", total_ms / (double)frames);
    iprof_overlay_destroy(overlay);
    iprof_report_destroy(report);
    iprof_view_destroy(view);
    return failed || pieces == 0;
}
