/* Stars that orbit a heavy centre, and pull at each other. */
#ifndef DEMO_GALAXY_H
#define DEMO_GALAXY_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_STARS = 2000, IMAGE_SIZE = 192 };

struct star {
    float x, y;   /* the galaxy's radius is 1 */
    float vx, vy; /* per frame */
};

struct galaxy {
    struct star stars[MAX_STARS];
    int star_count;
    uint32_t random_state;
    float image[IMAGE_SIZE][IMAGE_SIZE];
};

void galaxy_create(struct galaxy *galaxy);

/* Adds a burst of stars, each in the emptiest place that it can find. */
void galaxy_spawn(struct galaxy *galaxy);

/* Moves the stars by one frame, and lets a few burn out. */
void galaxy_move(struct galaxy *galaxy);

/* Draws the stars, with a glow, into `image`. A supernova takes far more passes. */
void galaxy_render(struct galaxy *galaxy, bool has_supernova);

#endif
