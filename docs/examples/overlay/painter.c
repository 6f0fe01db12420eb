#include "painter.h"

#include <SDL_ttf.h>

bool painter_open(struct painter *painter, SDL_Renderer *renderer, const char *font_path)
{
    TTF_Font *font = TTF_Init() == 0 ? TTF_OpenFont(font_path, FONT_SIZE - 1) : NULL;
    bool ok = font != NULL;
    painter->renderer = renderer;
    for (int i = 0; ok && i < GLYPHS; i++) {
        SDL_Surface *image = TTF_RenderGlyph_Blended(font, (Uint16)(FIRST_GLYPH + i),
                                                     (SDL_Color){255, 255, 255, 255});
        SDL_Texture *texture = image ? SDL_CreateTextureFromSurface(renderer, image) : NULL;
        ok = texture != NULL;
        if (ok) {
            painter->glyphs[i] = (struct glyph){texture, image->w, image->h};
        }
        SDL_FreeSurface(image);
    }
    TTF_CloseFont(font);
    TTF_Quit();
    return ok;
}

static const struct glyph *glyph_of(const struct painter *painter, char character)
{
    bool known = character >= FIRST_GLYPH && character < FIRST_GLYPH + GLYPHS;
    return &painter->glyphs[(known ? character : '?') - FIRST_GLYPH];
}

static int pixel(float position)
{
    return (int)SDL_lroundf(position);
}

void paint_text(void *context, float x, float y, const char *text, float size, iprof_rgba color)
{
    const struct painter *painter = context;
    for (int left = pixel(x); *text; text++) {
        const struct glyph *glyph = glyph_of(painter, *text);
        SDL_Rect place = {left, pixel(y + (size - (float)glyph->height) / 2), glyph->width,
                          glyph->height};
        SDL_SetTextureColorMod(glyph->texture, color.red, color.green, color.blue);
        SDL_RenderCopy(painter->renderer, glyph->texture, NULL, &place);
        left += glyph->width;
    }
}

float measure_text(void *context, const char *text, float size)
{
    (void)size;
    int width = 0;
    for (; *text; text++) {
        width += glyph_of(context, *text)->width;
    }
    return (float)width;
}

/* Rounding the edges, and not the size, leaves no seams between neighbours. */
void paint_rectangle(void *context, float x, float y, float width, float height, iprof_rgba color)
{
    const struct painter *painter = context;
    SDL_Rect place = {pixel(x), pixel(y), pixel(x + width) - pixel(x),
                      pixel(y + height) - pixel(y)};
    if (!SDL_RectEmpty(&place)) {
        SDL_SetRenderDrawColor(painter->renderer, color.red, color.green, color.blue, color.alpha);
        SDL_RenderFillRect(painter->renderer, &place);
    }
}
