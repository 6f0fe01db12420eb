/*
 * Draws a report over the program's picture, through its callbacks. The manual is docs/local.md.
 *
 *     iprof_report_update(report, view);
 *     iprof_overlay_draw_report(overlay, report, 10, 10, 480, 300);
 *     iprof_overlay_draw_graph(overlay, report, 10, 320, 480, 120);
 *
 * Lengths are in the program's own units, and y grows downwards. Drawing takes no lock, allocates
 * nothing and stays inside its rectangle. One thread at a time may use an overlay.
 */
#ifndef IPROF_OVERLAY_H
#define IPROF_OVERLAY_H

#include <iprof/local.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct iprof_overlay iprof_overlay;

/* Alpha is not premultiplied, and 255 is opaque. */
typedef struct iprof_rgba {
    unsigned char red, green, blue, alpha;
} iprof_rgba;

/* Text is one line of printable UTF-8 that is `size` high, with its top left corner at x and y. */
typedef void iprof_draw_text(void *context, float x, float y, const char *text, float size,
                             iprof_rgba color);
typedef float iprof_text_width(void *context, const char *text, float size);
typedef void iprof_draw_rectangle(void *context, float x, float y, float width, float height,
                                  iprof_rgba color);
typedef void iprof_draw_line(void *context, float from_x, float from_y, float to_x, float to_y,
                             iprof_rgba color);

/* Zero means the default. Colours are made with IPROF_RGB. */
typedef struct iprof_overlay_options {
    size_t size; /* sizeof(iprof_overlay_options) */
    void *context;
    iprof_draw_text *draw_text;           /* required */
    iprof_text_width *text_width;         /* required */
    iprof_draw_rectangle *draw_rectangle; /* required; it fills */
    iprof_draw_line *draw_line;           /* thin rectangles */
    float font_size;                      /* 14; the spacing follows it */
    float title_font_size;                /* font_size */
    float opacity;                        /* of the background, up to 1: 0.88 */
    unsigned background_color;
    unsigned text_color;
    unsigned dim_color;    /* headers, wait zones and the grid */
    unsigned accent_color; /* the cursor, the sorted column and the frame that is shown */
    unsigned hot_color;    /* heat, and hitches that miss the budget */
    float frame_budget_ms; /* 60 or 30 frames a second, or near the median frame */
} iprof_overlay_options;

#if IPROF_ENABLE

/* A failure, such as a missing callback, is logged. Calls with the NULL it gives draw nothing. */
IPROF_API iprof_overlay *iprof_overlay_create(const iprof_overlay_options *options);
IPROF_API void iprof_overlay_destroy(iprof_overlay *overlay);

/* It holds until the next call. Where there is no mouse, give a point outside the rectangles. */
IPROF_API void iprof_overlay_set_mouse(iprof_overlay *overlay, float x, float y);

/* Scrolls to keep the cursor in sight. Returns the index of the row under the mouse, or -1. */
IPROF_API long long iprof_overlay_draw_report(iprof_overlay *overlay, const iprof_report *report,
                                              float x, float y, float width, float height);

/*
 * The selected zone's history or, with none selected, that of the frame time. Call it once a frame,
 * as each call eases the scale. Returns the number of the frame under the mouse, or -1.
 */
IPROF_API long long iprof_overlay_draw_graph(iprof_overlay *overlay, const iprof_report *report,
                                             float x, float y, float width, float height);

#else

IPROF_INLINE_ iprof_overlay *iprof_no_overlay_(void)
{
    return IPROF_NULL_;
}

IPROF_INLINE_ long long iprof_nothing_hovered_(void)
{
    return -1;
}

#define IPROF_SKIP_DRAWING_(overlay, report, ...)                                                  \
    ((void)IPROF_SKIP_3_(overlay, report, IPROF_SKIP_4_(__VA_ARGS__)), iprof_nothing_hovered_())

#define iprof_overlay_create(...) (IPROF_UNUSED_((__VA_ARGS__)), iprof_no_overlay_())
#define iprof_overlay_destroy(overlay) IPROF_UNUSED_(overlay)
#define iprof_overlay_set_mouse(...) ((void)IPROF_SKIP_3_(__VA_ARGS__))
#define iprof_overlay_draw_report(...) IPROF_SKIP_DRAWING_(__VA_ARGS__)
#define iprof_overlay_draw_graph(...) IPROF_SKIP_DRAWING_(__VA_ARGS__)

#endif

#ifdef __cplusplus
}
#endif

#endif
