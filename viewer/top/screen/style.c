#include "viewer/top/screen/style.h"

#include <curses.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

enum { DIRECT_COLORS = 1 << 24, TERMINAL_DEFAULT = -1 };

static const struct {
    int basic;
    uint32_t rgb;
} named_colors[] = {
    [COLOR_QUIET] = {TERMINAL_DEFAULT, 0x808080},
    [COLOR_ACCENT] = {COLOR_CYAN, 0x0087d7},
    [COLOR_GOOD] = {COLOR_GREEN, 0x5faf5f},
    [COLOR_WARNING] = {COLOR_YELLOW, 0xd78700},
    [COLOR_BAD] = {COLOR_RED, 0xff5f5f},
    [COLOR_SELECTION] = {COLOR_CYAN, 0x005f87},
    [COLOR_ON_SELECTION] = {COLOR_BLACK, 0xffffff},
    [COLOR_ON_BRIGHT] = {COLOR_BLACK, 0x080808},
    [COLOR_ON_DARK] = {COLOR_WHITE, 0xffffff},
};

struct rgb {
    int red, green, blue;
};

static struct rgb split(uint32_t rgb)
{
    return (struct rgb){(int)(rgb >> 16 & 255), (int)(rgb >> 8 & 255), (int)(rgb & 255)};
}

static int brightness(struct rgb color)
{
    return (3 * color.red + 6 * color.green + color.blue) / 10;
}

/* The levels of the 256-colour cube are 0, 95, 135, 175, 215 and 255. */
static int cube_step(int level)
{
    return level < 48 ? 0 : level < 115 ? 1 : (level - 35) / 40;
}

static int nearest_of_256(struct rgb color)
{
    if (color.red == color.green && color.red == color.blue && color.red < 243) {
        return 232 + (color.red - 3) / 10;
    }
    return 16 + 36 * cube_step(color.red) + 6 * cube_step(color.green) + cube_step(color.blue);
}

/* Keeps the hue. A grey has none, and black or white could vanish, so it becomes the default. */
static int nearest_of_8(struct rgb color)
{
    int mean = (color.red + color.green + color.blue) / 3;
    int hue = (color.red > mean) | (color.green > mean) << 1 | (color.blue > mean) << 2;
    return hue == COLOR_BLACK ? TERMINAL_DEFAULT : hue;
}

static int color_number(const struct theme *theme, uint32_t color)
{
    if (color == COLOR_DEFAULT) {
        return TERMINAL_DEFAULT;
    }
    bool named = color < COLOR_RGB;
    uint32_t rgb = named ? named_colors[color].rgb : color - COLOR_RGB;
    if (theme->colors == DIRECT_COLORS) {
        return (int)(rgb | 8); /* Numbers below 8 are still the basic colours. */
    }
    if (theme->colors == 256) {
        return nearest_of_256(split(rgb));
    }
    return named ? named_colors[color].basic : nearest_of_8(split(rgb));
}

struct theme theme_detect(void)
{
    struct theme theme = {.unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
    const char *no_color = getenv("NO_COLOR");
    if ((no_color == NULL || *no_color == '\0') && has_colors() && start_color() == OK &&
        use_default_colors() == OK) {
        theme.colors = COLORS >= DIRECT_COLORS ? DIRECT_COLORS : COLORS >= 256 ? 256 : 8;
    }
    return theme;
}

void style_apply(const struct theme *theme, struct style style)
{
    attr_t attributes = (style.attributes & BOLD ? A_BOLD : A_NORMAL) |
                        (style.attributes & UNDERLINED ? A_UNDERLINE : A_NORMAL) |
                        (style.attributes & REVERSED ? A_REVERSE : A_NORMAL);
    if (style.foreground == COLOR_QUIET && theme->colors < 256) {
        attributes |= A_DIM;
    }
    int pair = 0;
    if (theme->colors > 0 && (style.foreground || style.background)) {
        pair = alloc_pair(color_number(theme, style.foreground),
                          color_number(theme, style.background));
        pair = pair < 0 ? 0 : pair;
    }
    attr_set(attributes, 0, &pair);
}

struct style style_selected(const struct theme *theme)
{
    if (theme->colors == 0) {
        return (struct style){.attributes = REVERSED};
    }
    return (struct style){COLOR_ON_SELECTION, COLOR_SELECTION, 0};
}

struct style style_filled(const struct theme *theme, uint32_t rgb)
{
    rgb &= COLOR_RGB - 1;
    int basic = nearest_of_8(split(rgb));
    if (theme->colors == 0 || (theme->colors == 8 && basic == TERMINAL_DEFAULT)) {
        return (struct style){.attributes = REVERSED};
    }
    bool bright = theme->colors == 8 ? basic & COLOR_GREEN : brightness(split(rgb)) > 100;
    uint32_t text = bright ? COLOR_ON_BRIGHT : COLOR_ON_DARK;
    return (struct style){text, COLOR_RGB | rgb, 0};
}

uint32_t color_legible(uint32_t rgb)
{
    int level = brightness(split(rgb));
    if (level < 70) {
        rgb = (rgb >> 1 & 0x7f7f7f) + 0x606060;
    } else if (level > 200) {
        rgb = (rgb >> 1 & 0x7f7f7f) + (rgb >> 2 & 0x3f3f3f);
    }
    return COLOR_RGB | (rgb & (COLOR_RGB - 1));
}
