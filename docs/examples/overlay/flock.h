/* The scene: a flock of birds that follows a moving lure. */
#ifndef FLOCK_H
#define FLOCK_H

#include <SDL.h>

enum { SCENE_WIDTH = 960, SCENE_HEIGHT = 540, BIRDS = 700 };

struct flock {
    struct bird {
        SDL_FPoint place, speed;
    } birds[BIRDS];
    SDL_FPoint lure;
    int steps;
};

void flock_start(struct flock *flock);
void flock_update(struct flock *flock);
void flock_draw(const struct flock *flock, SDL_Renderer *renderer);

#endif
