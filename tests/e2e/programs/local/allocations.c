/* Prints how often this thread allocates to set up and to draw, and how many pieces it draws. */
#include <iprof/overlay.h>
#include <string.h>

static _Thread_local long allocations;
static long pieces;

#define COUNTED(name, parameters, arguments)                                                       \
    void *__libc_##name parameters;                                                                \
    void *name parameters                                                                          \
    {                                                                                              \
        allocations++;                                                                             \
        return __libc_##name arguments;                                                            \
    }

/* These replace the C library's, so they also count what it allocates on our behalf. */
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))

static void text(void *context, float x, float y, const char *line, float size, iprof_rgba color)
{
    (void)context, (void)x, (void)y, (void)size, (void)color;
    pieces += *line != '\0';
}

static float width(void *context, const char *line, float size)
{
    (void)context;
    return size * (float)strlen(line);
}

static void rectangle(void *context, float x, float y, float across, float down, iprof_rgba color)
{
    (void)context, (void)x, (void)y, (void)color;
    pieces += across * down > 0;
}

int main(void)
{
    iprof_overlay *overlay = iprof_overlay_create(&(iprof_overlay_options){
        .draw_text = text, .text_width = width, .draw_rectangle = rectangle});
    iprof_view *view = iprof_view_create(&(iprof_view_options){.smoothing = IPROF_SMOOTHING_FAST});
    iprof_report *report = iprof_report_create(view);
    long setting_up = allocations;
    long drawing = 0;
    for (int frame = 0; frame < 400; frame++) {
        for (int zone = 0; zone < 200; zone++) {
            char name[64];
            snprintf(name, sizeof name, "a zone whose name has to be cut, number %d", zone);
            IPROF_ZONE_DYNAMIC(name);
        }
        iprof_frame();
        if (frame % 50 == 49) {
            iprof_view_select(view);
            iprof_view_set_mode(view, (iprof_mode)(frame / 50 % 4));
        }
        iprof_report_update(report, view);
        long before = allocations;
        iprof_overlay_set_mouse(overlay, (float)frame, 100);
        iprof_overlay_draw_report(overlay, report, 0, 0, 600, 900);
        iprof_overlay_draw_graph(overlay, report, 0, 0, 600, 200);
        drawing += allocations - before;
    }
    printf("%ld %ld %ld\n", setting_up, drawing, pieces);
    return 0;
}
