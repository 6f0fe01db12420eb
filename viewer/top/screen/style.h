/* Colours and attributes, and what is left of them on the terminal at hand. */
#ifndef VIEWER_TOP_SCREEN_STYLE_H
#define VIEWER_TOP_SCREEN_STYLE_H

#include <stdbool.h>
#include <stdint.h>

/* A colour is one of these, or COLOR_RGB with 0xrrggbb. All read on dark and light backgrounds. */
enum color {
    COLOR_DEFAULT = 0,
    COLOR_QUIET,
    COLOR_ACCENT,
    COLOR_GOOD,
    COLOR_WARNING,
    COLOR_BAD,
    COLOR_SELECTION,
    COLOR_ON_SELECTION,
    COLOR_ON_BRIGHT,
    COLOR_ON_DARK,
    COLOR_RGB = 1 << 24,
};

enum attribute { BOLD = 1 << 0, UNDERLINED = 1 << 1, REVERSED = 1 << 2 };

struct style {
    uint32_t foreground, background, attributes;
};

#define INK(color) ((struct style){(color), COLOR_DEFAULT, 0})
#define BOLD_INK(color) ((struct style){(color), COLOR_DEFAULT, BOLD})
#define PLAIN INK(COLOR_DEFAULT)
#define QUIET INK(COLOR_QUIET)
#define STRONG BOLD_INK(COLOR_DEFAULT)

struct theme {
    int colors; /* 0, 8, 256, or 1 << 24 where a colour's number is its RGB value */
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
uint32_t color_legible(uint32_t rgb);

#endif
