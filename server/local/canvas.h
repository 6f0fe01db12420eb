/* An overlay's state, and the drawing that its report and its graph share. */
#ifndef SERVER_LOCAL_CANVAS_H
#define SERVER_LOCAL_CANVAS_H

#include "server/export/number.h"

#include <iprof/overlay.h>
#include <stdbool.h>
#include <stdint.h>

struct iprof_overlay {
    iprof_overlay_options options; /* with the defaults filled in */
    float padding, row_height, title_height;
    float mouse_x, mouse_y;

    size_t first_row; /* how far the report is scrolled */

    /* The value at the top of the graph, and what it is a value of. 0 before the first drawing. */
    double scale;
    uint64_t scale_subject;
};

struct box {
    float x, y, width, height;
};

static inline float box_right(struct box box)
{
    return box.x + box.width;
}

static inline float box_bottom(struct box box)
{
    return box.y + box.height;
}

bool canvas_has_mouse(const iprof_overlay *overlay, struct box box);

/* `color` is an IPROF_RGB, and `alpha` from 0 to 1. */
static inline iprof_rgba canvas_rgba(unsigned color, float alpha)
{
    return (iprof_rgba){(unsigned char)(color >> 16), (unsigned char)(color >> 8),
                        (unsigned char)color, (unsigned char)(alpha * 255)};
}

static inline void canvas_fill(const iprof_overlay *overlay, struct box box, unsigned color,
                               float alpha)
{
    if (box.width > 0 && box.height > 0) {
        overlay->options.draw_rectangle(overlay->options.context, box.x, box.y, box.width,
                                        box.height, canvas_rgba(color, alpha));
    }
}

/* A line along `box`, which has no width or no height. */
void canvas_rule(const iprof_overlay *overlay, struct box box, unsigned color, float alpha);

/*
 * Draws the background and the title, with `note` at its right, and leaves `box` as the room below
 * them. Returns false, having drawn nothing, where the box has no room for the title.
 */
bool canvas_panel(const iprof_overlay *overlay, struct box *box, const char *title,
                  const char *note);

/* Any text, made printable and shortened to fit, at the left of `box`. */
void canvas_name(const iprof_overlay *overlay, struct box box, const char *text, unsigned color);

/* Text of our own at the right of `box`, or nothing where it does not fit. */
void canvas_figure(const iprof_overlay *overlay, struct box box, const char *text, unsigned color);

float canvas_width(const iprof_overlay *overlay, const char *text);

/* With up to `decimals` decimals, fewer as it grows, and a suffix past a million: 7 characters. */
struct number canvas_number(double value, int decimals);

/* Wraps the text in rows off the top of `box`, of which it takes at most half. */
void canvas_paragraph(const iprof_overlay *overlay, struct box *box, const char *text,
                      unsigned color);

#endif
