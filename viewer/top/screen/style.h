/* Colours and attributes, and what is left of them on the terminal at hand. */
#ifndef VIEWER_TOP_SCREEN_STYLE_H
#define VIEWER_TOP_SCREEN_STYLE_H

#include <stdbool.h>
#include <stdint.h>

/* A colour is one of these, or COLOUR_RGB with 0xrrggbb. All read on dark and light backgrounds. */
enum colour {
    COLOUR_DEFAULT = 0,
    COLOUR_QUIET,
    COLOUR_ACCENT,
    COLOUR_GOOD,
    COLOUR_WARNING,
    COLOUR_BAD,
    COLOUR_SELECTION,
    COLOUR_ON_SELECTION,
    COLOUR_BLACK,
    COLOUR_WHITE,
    COLOUR_RGB = 1 << 24,
};

enum attribute { BOLD = 1 << 0, UNDERLINED = 1 << 1, REVERSED = 1 << 2 };

struct style {
    uint32_t foreground, background, attributes;
};

#define INK(colour) ((struct style){(colour), COLOUR_DEFAULT, 0})
#define BOLD_INK(colour) ((struct style){(colour), COLOUR_DEFAULT, BOLD})
#define PLAIN INK(COLOUR_DEFAULT)
#define QUIET INK(COLOUR_QUIET)
#define STRONG BOLD_INK(COLOUR_DEFAULT)

struct theme {
    int colours; /* 0, 8, 256, or 1 << 24 where a colour's number is its RGB value */
    bool unicode;
};

/* Call it once curses has started. */
struct theme theme_detect(void);

/* Makes `style` that of whatever is drawn next. */
void style_apply(const struct theme *theme, struct style style);

struct style style_selected(const struct theme *theme);

/* A box filled with `rgb`, with text that can be read on it. */
struct style style_filled(const struct theme *theme, uint32_t rgb);

/* `rgb` as a foreground: moved away from black and from white, as either may be behind it. */
uint32_t colour_legible(uint32_t rgb);

#endif
