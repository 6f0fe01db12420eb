#include "viewer/top/screen/style.h"

#include <curses.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

enum { DIRECT_COLOURS = 1 << 24, TERMINAL_DEFAULT = -1 };

static const struct {
    int basic;
    uint32_t rgb;
} named_colours[] = {
    [COLOUR_QUIET] = {TERMINAL_DEFAULT, 0x808080},
    [COLOUR_ACCENT] = {COLOR_CYAN, 0x0087d7},
    [COLOUR_GOOD] = {COLOR_GREEN, 0x5faf5f},
    [COLOUR_WARNING] = {COLOR_YELLOW, 0xd78700},
    [COLOUR_BAD] = {COLOR_RED, 0xff5f5f},
    [COLOUR_SELECTION] = {COLOR_CYAN, 0x005f87},
    [COLOUR_ON_SELECTION] = {COLOR_BLACK, 0xffffff},
    [COLOUR_BLACK] = {COLOR_BLACK, 0x080808},
    [COLOUR_WHITE] = {COLOR_WHITE, 0xffffff},
};

struct rgb {
    int red, green, blue;
};

static struct rgb split(uint32_t rgb)
{
    return (struct rgb){(int)(rgb >> 16 & 255), (int)(rgb >> 8 & 255), (int)(rgb & 255)};
}

static int brightness(struct rgb colour)
{
    return (3 * colour.red + 6 * colour.green + colour.blue) / 10;
}

/* The levels of the 256-colour cube are 0, 95, 135, 175, 215 and 255. */
static int cube_step(int level)
{
    return level < 48 ? 0 : level < 115 ? 1 : (level - 35) / 40;
}

static int nearest_of_256(struct rgb colour)
{
    if (colour.red == colour.green && colour.red == colour.blue && colour.red < 243) {
        return 232 + (colour.red - 3) / 10;
    }
    return 16 + 36 * cube_step(colour.red) + 6 * cube_step(colour.green) + cube_step(colour.blue);
}

/* Keeps the hue. A grey has none, and black or white could vanish, so it becomes the default. */
static int nearest_of_8(struct rgb colour)
{
    int mean = (colour.red + colour.green + colour.blue) / 3;
    int hue = (colour.red > mean) | (colour.green > mean) << 1 | (colour.blue > mean) << 2;
    return hue == COLOR_BLACK ? TERMINAL_DEFAULT : hue;
}

static int colour_number(const struct theme *theme, uint32_t colour)
{
    if (colour == COLOUR_DEFAULT) {
        return TERMINAL_DEFAULT;
    }
    bool named = colour < COLOUR_RGB;
    uint32_t rgb = named ? named_colours[colour].rgb : colour - COLOUR_RGB;
    if (theme->colours == DIRECT_COLOURS) {
        return (int)(rgb | 8); /* Numbers below 8 are still the basic colours. */
    }
    if (theme->colours == 256) {
        return nearest_of_256(split(rgb));
    }
    return named ? named_colours[colour].basic : nearest_of_8(split(rgb));
}

struct theme theme_detect(void)
{
    struct theme theme = {.unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
    const char *no_color = getenv("NO_COLOR");
    if ((no_color == NULL || *no_color == '\0') && has_colors() && start_color() == OK &&
        use_default_colors() == OK) {
        theme.colours = COLORS >= DIRECT_COLOURS ? DIRECT_COLOURS : COLORS >= 256 ? 256 : 8;
    }
    return theme;
}

void style_apply(const struct theme *theme, struct style style)
{
    attr_t attributes = (style.attributes & BOLD ? A_BOLD : A_NORMAL) |
                        (style.attributes & UNDERLINED ? A_UNDERLINE : A_NORMAL) |
                        (style.attributes & REVERSED ? A_REVERSE : A_NORMAL);
    if (style.foreground == COLOUR_QUIET && theme->colours < 256) {
        attributes |= A_DIM;
    }
    int pair = 0;
    if (theme->colours > 0 && (style.foreground || style.background)) {
        pair = alloc_pair(colour_number(theme, style.foreground),
                          colour_number(theme, style.background));
        pair = pair < 0 ? 0 : pair;
    }
    attr_set(attributes, 0, &pair);
}

struct style style_selected(const struct theme *theme)
{
    if (theme->colours == 0) {
        return (struct style){.attributes = REVERSED};
    }
    return (struct style){COLOUR_ON_SELECTION, COLOUR_SELECTION, 0};
}

struct style style_filled(const struct theme *theme, uint32_t rgb)
{
    rgb &= COLOUR_RGB - 1;
    int basic = nearest_of_8(split(rgb));
    if (theme->colours == 0 || (theme->colours == 8 && basic == TERMINAL_DEFAULT)) {
        return (struct style){.attributes = REVERSED};
    }
    bool bright = theme->colours == 8 ? basic & COLOR_GREEN : brightness(split(rgb)) > 100;
    uint32_t text = bright ? COLOUR_BLACK : COLOUR_WHITE;
    return (struct style){text, COLOUR_RGB | rgb, 0};
}

uint32_t colour_legible(uint32_t rgb)
{
    int level = brightness(split(rgb));
    if (level < 70) {
        rgb = (rgb >> 1 & 0x7f7f7f) + 0x606060;
    } else if (level > 200) {
        rgb = (rgb >> 1 & 0x7f7f7f) + (rgb >> 2 & 0x3f3f3f);
    }
    return COLOUR_RGB | (rgb & (COLOUR_RGB - 1));
}
