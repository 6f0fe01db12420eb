/* Writes text on one line of the screen. All that is drawn passes here: it is safe and clipped. */
#ifndef VIEWER_TOP_SCREEN_PEN_H
#define VIEWER_TOP_SCREEN_PEN_H

#include "protocol/text.h"
#include "viewer/top/screen/rect.h"
#include "viewer/top/screen/style.h"

struct pen {
    const struct theme *theme;
    int x, y, end;
    struct style base; /* the line's own background and attributes, under whatever is written */
    bool faded;        /* all is written in the quiet colour */
};

/* A line outside `area` gives a pen that writes nothing. */
struct pen pen_at(const struct theme *theme, struct rect area, int line);

/* Hands the next `width` columns to a pen of their own, and moves past them. */
struct pen pen_split(struct pen *pen, int width);

int pen_room(const struct pen *pen);

/* Paints the rest of the line in `base`, and keeps that under what is written next. */
void pen_paint(struct pen *pen, struct style base);

/* Text that does not fit ends in an ellipsis. Outside UTF-8 locales, glyphs become ASCII. */
void put(struct pen *pen, struct style style, const char *text);
__attribute__((format(printf, 3, 4))) void putf(struct pen *pen, struct style style,
                                                const char *format, ...);

/* The ellipsis stands in the middle, as names are often told apart by their ends. */
void put_name(struct pen *pen, struct style style, const char *name);

/* Writes all of it or nothing. */
__attribute__((format(printf, 3, 4))) bool put_whole(struct pen *pen, struct style style,
                                                     const char *format, ...);

/* Writes at the right end, which then is no longer the pen's. */
void put_right(struct pen *pen, struct style style, const char *text);

void put_repeated(struct pen *pen, struct style style, const char *glyph, int count);

/* Starts a pane with its title. End the line with put_rule. */
void put_title(struct pen *pen, struct style style, const char *title);
void put_rule(struct pen *pen);

/* For "%.*s": at most `limit` bytes of `text`, with no character split. */
#define CUT_TO(limit, text) (int)text_cut_length(text, limit), (text)

/* In columns, as `put` would write it. */
int text_width(const char *text);
/* The bytes of as many whole words as fit in `width`, with a space before the first. */
size_t text_words_within(const char *text, int width);

#endif
