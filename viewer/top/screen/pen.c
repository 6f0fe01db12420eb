#include "viewer/top/screen/pen.h"

#include "viewer/top/screen/format.h"

#include <curses.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

enum { MAX_TEXT_BYTES = 4096 };

/* Each of our glyphs, followed by what stands for it in ASCII. */
static const wchar_t ascii_forms[] =
    L"▁_▂_▃.▄-▅=▆=▇#█#▏|▎|▍|▌|▋#▊#▉#░.▒+▓*●*◐%○o▶>▸+▾-▼v▲^△!◆m─-╌-│|┤|└+….·.×x±+µu←<→>↑^↓v";

struct glyphs {
    wchar_t text[MAX_TEXT_BYTES];
    int count, width;
};

static wchar_t ascii_form(wchar_t glyph)
{
    const wchar_t *found = wcschr(ascii_forms, glyph);
    return found != NULL ? found[1] : L'?';
}

/* In another locale than UTF-8, wcwidth knows no character past Latin-1: each takes one column. */
static void decode(struct glyphs *glyphs, const char *text, bool unicode)
{
    char safe[MAX_TEXT_BYTES];
    size_t size = strlen(text_printable(safe, sizeof safe, text != NULL ? text : ""));
    glyphs->count = glyphs->width = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code_point = '?';
        size_t length = text_decode(safe + at, size - at, &code_point);
        at += MAX(length, 1);
        wchar_t glyph = (wchar_t)code_point;
        if (code_point > 127 && (!unicode || wcwidth(glyph) < 0)) {
            glyph = ascii_form(glyph);
        }
        /* A combining mark with nothing before it would land on a neighbour's cell. */
        if (glyphs->count > 0 || wcwidth(glyph) > 0) {
            glyphs->text[glyphs->count++] = glyph;
            glyphs->width += wcwidth(glyph);
        }
    }
}

static void shorten(struct glyphs *glyphs, int width, bool unicode)
{
    while (glyphs->count > 0 && glyphs->width > width - 1) {
        glyphs->width -= wcwidth(glyphs->text[--glyphs->count]);
    }
    glyphs->text[glyphs->count++] = unicode ? L'…' : ascii_form(L'…');
    glyphs->width++;
}

static struct style over_base(const struct pen *pen, struct style style)
{
    style.attributes |= pen->base.attributes;
    style.foreground = pen->faded ? COLOR_QUIET : style.foreground;
    if (style.background != COLOR_DEFAULT) {
        return style;
    }
    bool keeps_color = style.foreground >= COLOR_RGB && pen->theme->colors >= 256;
    if (pen->base.background != COLOR_DEFAULT && !keeps_color) {
        style.foreground = pen->base.foreground;
    }
    if (pen->base.attributes & REVERSED) {
        style.foreground = pen->base.foreground;
    }
    style.background = pen->base.background;
    return style;
}

struct pen pen_at(const struct theme *theme, struct rect area, int line)
{
    bool inside = line >= 0 && line < area.height;
    return (struct pen){
        .theme = theme, .x = area.x, .y = area.y + line, .end = area.x + (inside ? area.width : 0)};
}

int pen_room(const struct pen *pen)
{
    return MAX(pen->end - pen->x, 0);
}

struct pen pen_split(struct pen *pen, int width)
{
    struct pen part = *pen;
    pen->x += MIN(MAX(width, 0), pen_room(pen));
    part.end = pen->x;
    return part;
}

void pen_paint(struct pen *pen, struct style base)
{
    pen->base = base;
    struct pen painter = *pen;
    put_repeated(&painter, PLAIN, " ", pen_room(pen));
}

void put(struct pen *pen, struct style style, const char *text)
{
    if (pen_room(pen) == 0) {
        return;
    }
    struct glyphs glyphs;
    decode(&glyphs, text, pen->theme->unicode);
    if (glyphs.width > pen_room(pen)) {
        shorten(&glyphs, pen_room(pen), pen->theme->unicode);
    }
    if (glyphs.count > 0) {
        style_apply(pen->theme, over_base(pen, style));
        mvaddnwstr(pen->y, pen->x, glyphs.text, glyphs.count);
        pen->x += glyphs.width;
    }
}

void putf(struct pen *pen, struct style style, const char *format, ...)
{
    char text[MAX_TEXT_BYTES];
    FORMAT_ARGUMENTS(text, format);
    put(pen, style, text);
}

bool put_whole(struct pen *pen, struct style style, const char *format, ...)
{
    char text[MAX_TEXT_BYTES];
    FORMAT_ARGUMENTS(text, format);
    bool fits = text_width(text) <= pen_room(pen);
    if (fits) {
        put(pen, style, text);
    }
    return fits;
}

void put_right(struct pen *pen, struct style style, const char *text)
{
    struct pen right = *pen;
    right.x = MAX(pen->x, pen->end - text_width(text));
    pen->end = right.x;
    put(&right, style, text);
}

void put_repeated(struct pen *pen, struct style style, const char *glyph, int count)
{
    struct glyphs glyphs;
    decode(&glyphs, glyph, pen->theme->unicode);
    style_apply(pen->theme, over_base(pen, style));
    for (int left = MIN(count, pen_room(pen)); left > 0; left--) {
        mvaddnwstr(pen->y, pen->x++, glyphs.text, glyphs.count);
    }
}

/* The longest end of `text` that fits. */
static const char *text_tail(const char *text, int width)
{
    /* No character takes more than four bytes a column, but for marks that combine. */
    const char *tail = text + strlen(text) - MIN(strlen(text), 4 * (size_t)MAX(width, 0));
    while (*tail && ((*tail & 0xc0) == 0x80 || text_width(tail) > width)) {
        tail++;
    }
    return tail;
}

void put_name(struct pen *pen, struct style style, const char *name)
{
    if (text_width(name) > pen_room(pen)) {
        const char *tail = text_tail(name, pen_room(pen) / 3);
        struct pen head = *pen;
        head.end -= text_width(tail);
        put(&head, style, name);
        pen->x = head.x;
        name = tail;
    }
    put(pen, style, name);
}

void put_title(struct pen *pen, struct style style, const char *title)
{
    put(pen, QUIET, "── ");
    put_name(pen, style, title);
    put(pen, QUIET, " ");
}

void put_rule(struct pen *pen)
{
    put_repeated(pen, QUIET, "─", pen_room(pen));
}

int text_width(const char *text)
{
    struct glyphs glyphs;
    decode(&glyphs, text, true);
    return glyphs.width;
}

size_t text_words_within(const char *text, int width)
{
    size_t fitting = 0;
    while (text[fitting] != '\0') {
        char line[MAX_TEXT_BYTES];
        size_t end = fitting + 1 + strcspn(text + fitting + 1, " ");
        snprintf(line, sizeof line, " %.*s", (int)end, text);
        if (text_width(line) > width) {
            break;
        }
        fitting = end;
    }
    return fitting;
}
