#include "galaxy.h"

#include <iprof/iprof.h>
#include <math.h>
#include <stdbool.h>

enum {
    FIRST_STARS = 1200,
    BURST_STARS = 100,
    CANDIDATES = 250,
    GLOW_PASSES = 3,
    SUPERNOVA_PASSES = 240
};

#define CENTRE_MASS 1e-5f
#define CORE_RADIUS_SQUARED 0.01f
#define BURN_OUT_CHANCE 0.0002f

/* From 0 to 1. */
static float next_random(struct galaxy *galaxy)
{
    galaxy->random_state = galaxy->random_state * 1664525u + 1013904223u;
    return (float)(galaxy->random_state >> 8) / (float)(1 << 24);
}

/* The acceleration towards the centre, for each unit of distance. */
static float centre_pull(float x, float y)
{
    float distance_squared = x * x + y * y + CORE_RADIUS_SQUARED;
    return CENTRE_MASS / (distance_squared * sqrtf(distance_squared));
}

static struct star star_in_orbit(struct galaxy *galaxy)
{
    float radius = sqrtf(next_random(galaxy));
    float angle = 6.2831853f * next_random(galaxy);
    float x = radius * cosf(angle), y = radius * sinf(angle);
    float turn = sqrtf(centre_pull(x, y));
    return (struct star){x, y, -y * turn, x * turn};
}

void galaxy_create(struct galaxy *galaxy)
{
    IPROF_ZONE("create galaxy");
    galaxy->random_state = 1;
    for (galaxy->star_count = 0; galaxy->star_count < FIRST_STARS; galaxy->star_count++) {
        galaxy->stars[galaxy->star_count] = star_in_orbit(galaxy);
    }
}

/* This is a hitch: it measures every candidate against every star, with no help from the tree. */
static struct star loneliest_candidate(struct galaxy *galaxy)
{
    struct star best = {0};
    float best_gap = -1;
    for (int attempt = 0; attempt < CANDIDATES; attempt++) {
        struct star candidate = star_in_orbit(galaxy);
        float gap = INFINITY;
        for (int i = 0; i < galaxy->star_count; i++) {
            float dx = galaxy->stars[i].x - candidate.x, dy = galaxy->stars[i].y - candidate.y;
            float distance = sqrtf(dx * dx + dy * dy);
            gap = distance < gap ? distance : gap;
        }
        if (gap > best_gap) {
            best = candidate;
            best_gap = gap;
        }
    }
    return best;
}

static void fill_empty_space(struct galaxy *galaxy)
{
    IPROF_ZONE("find empty space");
    for (int i = 0; i < BURST_STARS && galaxy->star_count < MAX_STARS; i++) {
        struct star star = loneliest_candidate(galaxy);
        galaxy->stars[galaxy->star_count++] = star;
    }
}

void galaxy_spawn(struct galaxy *galaxy)
{
    IPROF_ZONE("spawn stars");
    iprof_message("a burst of new stars");
    fill_empty_space(galaxy);
}

void galaxy_move(struct galaxy *galaxy)
{
    IPROF_ZONE("move stars");
    for (int i = galaxy->star_count - 1; i >= 0; i--) {
        struct star *star = &galaxy->stars[i];
        float pull = centre_pull(star->x, star->y);
        star->vx -= star->x * pull;
        star->vy -= star->y * pull;
        star->x += star->vx;
        star->y += star->vy;
        bool escaped = fabsf(star->x) > 2 || fabsf(star->y) > 2;
        if (escaped || next_random(galaxy) < BURN_OUT_CHANCE) {
            *star = galaxy->stars[--galaxy->star_count];
        }
    }
    IPROF_COUNTER("stars", galaxy->star_count);
}

static void blur(float image[IMAGE_SIZE][IMAGE_SIZE])
{
    IPROF_ZONE("blur");
    for (int y = 1; y < IMAGE_SIZE - 1; y++) {
        for (int x = 1; x < IMAGE_SIZE - 1; x++) {
            float around = image[y - 1][x] + image[y + 1][x] + image[y][x - 1] + image[y][x + 1];
            image[y][x] = 0.5f * image[y][x] + 0.125f * around;
        }
    }
}

void galaxy_render(struct galaxy *galaxy, bool has_supernova)
{
    IPROF_ZONE("render");
    /* A faint sky keeps the blur away from denormal numbers, which are slow. */
    for (int y = 0; y < IMAGE_SIZE; y++) {
        for (int x = 0; x < IMAGE_SIZE; x++) {
            galaxy->image[y][x] = 0.01f;
        }
    }
    for (int i = 0; i < galaxy->star_count; i++) {
        int x = (int)((galaxy->stars[i].x + 2) / 4 * (IMAGE_SIZE - 1));
        int y = (int)((galaxy->stars[i].y + 2) / 4 * (IMAGE_SIZE - 1));
        galaxy->image[y][x] += 1;
    }
    for (int pass = 0; pass < (has_supernova ? SUPERNOVA_PASSES : GLOW_PASSES); pass++) {
        blur(galaxy->image);
    }
}
