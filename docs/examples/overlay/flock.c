#include "flock.h"

#include <iprof/iprof.h>
#include <math.h>

enum { SIGHT = 36, STEPS_BETWEEN_PLANS = 45, PLAN_CANDIDATES = 6000 };

/* Evenly scattered, and the same in every run. */
static SDL_FPoint scattered(int index)
{
    return (SDL_FPoint){fmodf((float)index * 0.754878F, 1) * SCENE_WIDTH,
                        fmodf((float)index * 0.569840F, 1) * SCENE_HEIGHT};
}

void flock_start(struct flock *flock)
{
    for (int i = 0; i < BIRDS; i++) {
        flock->birds[i] = (struct bird){scattered(i), {cosf((float)i), sinf((float)i)}};
    }
}

static float squared_distance(SDL_FPoint a, SDL_FPoint b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* Done all at once, which makes a hitch for the overlay to show. */
static void plan_route(struct flock *flock)
{
    IPROF_ZONE("plan route");
    float best = 0;
    for (int candidate = 0; candidate < PLAN_CANDIDATES; candidate++) {
        SDL_FPoint place = scattered(candidate);
        place = (SDL_FPoint){SCENE_WIDTH * 0.6F + place.x * 0.3F, 90 + place.y * 0.66F};
        float room = 0;
        for (int i = 0; i < BIRDS; i++) {
            room += sqrtf(squared_distance(place, flock->birds[i].place));
        }
        if (room > best) {
            best = room;
            flock->lure = place;
        }
    }
}

/* Towards the heading of its neighbours, and away from the closest. */
static SDL_FPoint neighbours_pull(const struct flock *flock, const struct bird *bird)
{
    IPROF_ZONE("find neighbours");
    SDL_FPoint pull = {0, 0};
    for (const struct bird *other = flock->birds; other < flock->birds + BIRDS; other++) {
        float squared = squared_distance(bird->place, other->place);
        if (squared < SIGHT * SIGHT) {
            float push = 1.2F / (squared + 4);
            pull.x +=
                0.004F * (other->speed.x - bird->speed.x) + push * (bird->place.x - other->place.x);
            pull.y +=
                0.004F * (other->speed.y - bird->speed.y) + push * (bird->place.y - other->place.y);
        }
    }
    return pull;
}

static void steer(struct flock *flock)
{
    IPROF_ZONE("steer");
    for (struct bird *bird = flock->birds; bird < flock->birds + BIRDS; bird++) {
        SDL_FPoint pull = neighbours_pull(flock, bird);
        float x = bird->speed.x + pull.x + 0.0005F * (flock->lure.x - bird->place.x);
        float y = bird->speed.y + pull.y + 0.0005F * (flock->lure.y - bird->place.y);
        float pace = 3 / (hypotf(x, y) + 0.001F);
        bird->speed = (SDL_FPoint){x * pace, y * pace};
    }
}

void flock_update(struct flock *flock)
{
    IPROF_ZONE("update");
    if (flock->steps++ % STEPS_BETWEEN_PLANS == 0) {
        plan_route(flock);
    }
    steer(flock);
    for (struct bird *bird = flock->birds; bird < flock->birds + BIRDS; bird++) {
        bird->place.x += bird->speed.x;
        bird->place.y += bird->speed.y;
    }
}

static void draw_sky(SDL_Renderer *renderer)
{
    IPROF_ZONE("draw sky");
    for (int y = 0; y < SCENE_HEIGHT; y += 4) {
        int dusk = 100 * y * y / (SCENE_HEIGHT * SCENE_HEIGHT);
        SDL_SetRenderDrawColor(renderer, (Uint8)(24 + dusk * 3 / 2), (Uint8)(36 + dusk / 2),
                               (Uint8)(84 + dusk / 8), 255);
        SDL_RenderFillRect(renderer, &(SDL_Rect){0, y, SCENE_WIDTH, 4});
    }
}

static void draw_birds(const struct flock *flock, SDL_Renderer *renderer)
{
    IPROF_ZONE("draw birds");
    for (const struct bird *bird = flock->birds; bird < flock->birds + BIRDS; bird++) {
        SDL_FPoint at = bird->place;
        SDL_FPoint to = bird->speed;
        SDL_FPoint wings[] = {{at.x - 2 * to.x - to.y, at.y - 2 * to.y + to.x},
                              at,
                              {at.x - 2 * to.x + to.y, at.y - 2 * to.y - to.x}};
        SDL_SetRenderDrawColor(renderer, 255, (Uint8)(215 + 12 * to.y), (Uint8)(190 + 20 * to.x),
                               255);
        SDL_RenderDrawLinesF(renderer, wings, 3);
    }
}

void flock_draw(const struct flock *flock, SDL_Renderer *renderer)
{
    IPROF_ZONE("draw scene");
    draw_sky(renderer);
    draw_birds(flock, renderer);
}
