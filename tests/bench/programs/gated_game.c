/*
 * gated_game --frames N: a fixed amount of work a frame, under the zones of the recipe in
 * docs/ci.md. Under a name with "slower" in it, `simulate` does 5% more.
 */
#include <iprof/iprof.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STARS = 20000, NEIGHBOURS = 4, STEPS = 20, SLOWER_STEPS = 21, CELLS = 1500 };

static struct star {
    double x, y, dx, dy;
} stars[STARS];

static unsigned next_random(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 8;
}

/* Stars far apart in memory pull at each other, so a neighbour that empties the caches is felt. */
static void pull(unsigned *seed)
{
    IPROF_ZONE("pull");
    for (int i = 0; i < CELLS; i++) {
        struct star *star = &stars[next_random(seed) % STARS];
        for (int k = 0; k < NEIGHBOURS; k++) {
            const struct star *other = &stars[next_random(seed) % STARS];
            double x = other->x - star->x, y = other->y - star->y;
            double force = 1e-3 / sqrt(x * x + y * y + 1);
            star->dx += x * force;
            star->dy += y * force;
        }
        star->x += star->dx;
        star->y += star->dy;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    int steps = strstr(argv[0], "slower") ? SLOWER_STEPS : STEPS;
    unsigned seed = 1;
    for (int i = 0; i < STARS; i++) {
        stars[i] = (struct star){next_random(&seed) % 1000, next_random(&seed) % 1000, 0, 0};
    }
    for (long frame = strtol(argv[2], NULL, 10); frame > 0; frame--) {
        {
            IPROF_ZONE("simulate");
            for (int step = 0; step < steps; step++) {
                pull(&seed);
            }
            IPROF_ZONE("split cell");
        }
        iprof_frame();
    }
    return !isfinite(stars[0].x);
}
