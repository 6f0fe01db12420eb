/* Each call of both headers, in C99 that is also C++11. It prints how many arguments it evaluated.
 */
#include <iprof/overlay.h>

static int evaluated;

static int write_line(void *context, const char *line, size_t length)
{
    return context != NULL || line[length] != '\0';
}

static int visit(void *context, const iprof_report_node *node)
{
    return context != NULL || node->depth > 9;
}

static int counted(int value)
{
    evaluated++;
    return value;
}

int main(void)
{
    static iprof_view_options view_options;
    static iprof_overlay_options overlay_options;
    static iprof_report_callbacks callbacks;
    iprof_view *view = iprof_view_create(&view_options);
    iprof_report *report = iprof_report_create(view);
    iprof_overlay *overlay = iprof_overlay_create(&overlay_options);
    iprof_report_set_callbacks(&callbacks);
    iprof_report_update(report, view);
    iprof_report_write(view, IPROF_FORMAT_TREE, stderr);
    iprof_report_write_path(NULL, IPROF_FORMAT_CSV, "/dev/null");
    iprof_report_write_callback(view, IPROF_FORMAT_TEXT, write_line, NULL);
    iprof_report_visit(view, visit, NULL);
    iprof_report_reset(view);
    iprof_view_set_mode(view, IPROF_MODE_HIER);
    iprof_view_set_smoothing(view, IPROF_SMOOTHING_SLOW);
    iprof_view_set_minimum(view, counted(0), 0.5);
    iprof_view_set_cursor(view, counted(1));
    iprof_view_move_cursor(view, -1);
    iprof_view_select(view);
    iprof_view_select_parent(view);
    iprof_view_select_zone(view, "physics");
    iprof_view_set_frame(view, IPROF_FRAME_WORST);
    iprof_view_move_frame(view, counted(1));
    iprof_overlay_set_mouse(overlay, 1, 2);
    iprof_overlay_draw_graph(overlay, report, 0, 0, 100, 100);
    long long row = iprof_overlay_draw_report(overlay, report, 0, 0, 100, 100);
    printf("%d %d %s\n", evaluated, row < 0, report ? report->title : "no report");
    iprof_overlay_destroy(overlay);
    iprof_report_destroy(report);
    iprof_view_destroy(view);
    return 0;
}
