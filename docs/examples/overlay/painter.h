/* The overlay's callbacks, on SDL's renderer. Each takes a struct painter as its context. */
#ifndef PAINTER_H
#define PAINTER_H

#include <SDL.h>
#include <iprof/overlay.h>
#include <stdbool.h>

enum { FONT_SIZE = 14, FIRST_GLYPH = ' ', GLYPHS = '~' - ' ' + 1 };

/* A texture for each ASCII character, at the one size that the example uses. */
struct painter {
    SDL_Renderer *renderer;
    struct glyph {
        SDL_Texture *texture;
        int width, height;
    } glyphs[GLYPHS];
};

/* The textures last as long as the renderer. On failure, SDL_GetError says why. */
bool painter_open(struct painter *painter, SDL_Renderer *renderer, const char *font_path);

iprof_draw_text paint_text;
iprof_text_width measure_text;
iprof_draw_rectangle paint_rectangle;

#endif
