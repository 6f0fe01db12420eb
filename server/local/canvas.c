#include "server/local/canvas.h"

#include "protocol/short_name.h"
#include "protocol/text.h"
#include "server/local/public.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_NAME_BYTES = 256, MOST_PARAGRAPH_ROWS = 4 };

static const char ELLIPSIS[] = "...";

static float or_default(float value, float otherwise)
{
    return value > 0 && isfinite(value) ? value : otherwise;
}

static unsigned color_or(unsigned color, unsigned otherwise)
{
    return color ? color : otherwise;
}

static void fill_in_defaults(iprof_overlay_options *options)
{
    options->font_size = or_default(options->font_size, 14);
    options->title_font_size = or_default(options->title_font_size, options->font_size);
    options->opacity = fminf(1, or_default(options->opacity, 0.88F));
    options->background_color = color_or(options->background_color, IPROF_RGB(16, 18, 24));
    options->text_color = color_or(options->text_color, IPROF_RGB(228, 231, 237));
    options->dim_color = color_or(options->dim_color, IPROF_RGB(140, 148, 163));
    options->accent_color = color_or(options->accent_color, IPROF_RGB(96, 175, 255));
    options->hot_color = color_or(options->hot_color, IPROF_RGB(255, 106, 72));
}

iprof_overlay *iprof_overlay_create(const iprof_overlay_options *options)
{
    KEEP_HOST_STATE();
    iprof_overlay_options known = {0};
    public_read_struct(&known, sizeof known, options,
                       SIZE_THROUGH(iprof_overlay_options, hot_color));
    const char *missing = !known.draw_text        ? "draw_text"
                          : !known.text_width     ? "text_width"
                          : !known.draw_rectangle ? "draw_rectangle"
                                                  : NULL;
    if (missing) {
        public_fail("cannot create an overlay: the callback %s is missing", missing);
        return NULL;
    }
    iprof_overlay *overlay = malloc(sizeof *overlay);
    if (!overlay) {
        public_fail("cannot create an overlay: out of memory");
        return NULL;
    }
    fill_in_defaults(&known);
    *overlay = (iprof_overlay){.options = known,
                               .padding = known.font_size * 4 / 7,
                               .row_height = known.font_size * 10 / 7,
                               .title_height = 2 * fmaxf(known.title_font_size, known.font_size),
                               .mouse_x = NAN,
                               .mouse_y = NAN};
    return overlay;
}

void iprof_overlay_destroy(iprof_overlay *overlay)
{
    KEEP_HOST_STATE();
    free(overlay);
}

void iprof_overlay_set_mouse(iprof_overlay *overlay, float x, float y)
{
    if (overlay) {
        overlay->mouse_x = x;
        overlay->mouse_y = y;
    }
}

bool canvas_has_mouse(const iprof_overlay *overlay, struct box box)
{
    return overlay->mouse_x >= box.x && overlay->mouse_x < box_right(box) &&
           overlay->mouse_y >= box.y && overlay->mouse_y < box_bottom(box);
}

void canvas_rule(const iprof_overlay *overlay, struct box box, unsigned color, float alpha)
{
    if (overlay->options.draw_line) {
        overlay->options.draw_line(overlay->options.context, box.x, box.y, box_right(box),
                                   box_bottom(box), canvas_rgba(color, alpha));
        return;
    }
    float thickness = overlay->options.font_size / 14;
    box.width = box.width > 0 ? box.width : thickness;
    box.height = box.height > 0 ? box.height : thickness;
    canvas_fill(overlay, box, color, alpha);
}

static float measure(const iprof_overlay *overlay, const char *text, float size)
{
    return overlay->options.text_width(overlay->options.context, text, size);
}

float canvas_width(const iprof_overlay *overlay, const char *text)
{
    return measure(overlay, text, overlay->options.font_size);
}

static inline void put_text(const iprof_overlay *overlay, struct box box, const char *text,
                            float size, unsigned color)
{
    if (*text) {
        overlay->options.draw_text(overlay->options.context, box.x, box.y + (box.height - size) / 2,
                                   text, size, canvas_rgba(color, 1));
    }
}

static const char *shortened(char *out, const char *text, size_t bytes)
{
    size_t length = text_cut_length(text, bytes);
    memcpy(out, text, length);
    memcpy(out + length, ELLIPSIS, sizeof ELLIPSIS);
    return out;
}

static void put_fitted(const iprof_overlay *overlay, struct box box, const char *text, float size,
                       unsigned color, bool is_name)
{
    char whole[SHOWN_NAME_BYTES];
    for (enum name_form form = NAME_WHOLE; form <= (is_name ? NAME_ALONE : NAME_WHOLE); form++) {
        text_printable(whole, sizeof whole,
                       form == NAME_WHOLE ? text : short_name(text, form).text);
        if (measure(overlay, whole, size) <= box.width) {
            put_text(overlay, box, whole, size, color);
            return;
        }
    }
    char cut[sizeof whole + sizeof ELLIPSIS];
    size_t fits = 0;
    for (size_t too_many = strlen(whole); fits + 1 < too_many;) {
        size_t middle = (fits + too_many) / 2;
        if (measure(overlay, shortened(cut, whole, middle), size) <= box.width) {
            fits = middle;
        } else {
            too_many = middle;
        }
    }
    if (fits > 0) {
        put_text(overlay, box, shortened(cut, whole, fits), size, color);
    }
}

void canvas_name(const iprof_overlay *overlay, struct box box, const char *text, unsigned color)
{
    put_fitted(overlay, box, text, overlay->options.font_size, color, true);
}

void canvas_paragraph(const iprof_overlay *overlay, struct box *box, const char *text,
                      unsigned color)
{
    float height = overlay->row_height;
    for (int rows = (int)fminf(box->height / 2 / height, MOST_PARAGRAPH_ROWS); rows > 0 && *text;
         rows--) {
        struct box row = {box->x + overlay->padding, box->y, box->width - 2 * overlay->padding,
                          height};
        char line[SHOWN_NAME_BYTES];
        size_t length = text_cut_length(text, sizeof line - 1);
        memcpy(line, text, length);
        line[length] = '\0';
        char printable[sizeof line];
        for (char *space;
             rows > 1 &&
             canvas_width(overlay, text_printable(printable, sizeof printable, line)) > row.width &&
             (space = strrchr(line, ' '));) {
            *space = '\0';
        }
        canvas_name(overlay, row, line, color);
        text += strlen(line);
        text += *text == ' ';
        box->y += height;
        box->height -= height;
    }
}

void canvas_figure(const iprof_overlay *overlay, struct box box, const char *text, unsigned color)
{
    float width = canvas_width(overlay, text);
    if (width <= box.width) {
        box.x += box.width - width;
        put_text(overlay, box, text, overlay->options.font_size, color);
    }
}

bool canvas_panel(const iprof_overlay *overlay, struct box *box, const char *title,
                  const char *note)
{
    const iprof_overlay_options *options = &overlay->options;
    float padding = overlay->padding;
    float height = overlay->title_height;
    if (!(box->width > 2 * padding && box->height >= height) ||
        !isfinite(box_right(*box) + box_bottom(*box))) {
        return false;
    }
    canvas_fill(overlay, *box, options->background_color, options->opacity);
    canvas_fill(overlay, (struct box){box->x, box->y, box->width, height}, options->dim_color,
                0.14F);
    struct box line = {box->x + padding, box->y, box->width - 2 * padding, height};
    float note_width = *note ? canvas_width(overlay, note) + padding : 0;
    if (note_width <= line.width) {
        canvas_figure(overlay, line, note, options->dim_color);
        line.width -= note_width;
    }
    put_fitted(overlay, line, title, options->title_font_size, options->text_color, false);
    box->y += height;
    box->height -= height;
    return true;
}

/* In whole numbers, which print several times faster than doubles and in no locale. */
struct number canvas_number(double value, int decimals)
{
    static const char SUFFIXES[][2] = {"", "M", "G", "T", "P", "E"};
    size_t suffix = 0;
    if (value >= 1e6) {
        decimals = 1;
        for (value = fmin(value, 9e20) / 1e6, suffix = 1; value >= 1e3; suffix++) {
            value /= 1e3;
        }
    }
    int shown = 0;
    for (; shown < decimals && !(value >= 1e4); shown++) {
        value *= 10;
    }
    struct number number;
    int length =
        snprintf(number.text, sizeof number.text, "%0*d", shown + 1, (int)number_rounded(value));
    char *point = number.text + length - shown;
    if (shown) {
        memmove(point + 1, point, (size_t)shown);
        *point = '.';
        length++;
    }
    memcpy(number.text + length, SUFFIXES[suffix], sizeof *SUFFIXES);
    return number;
}
