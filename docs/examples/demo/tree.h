/* A k-d tree of the stars, in which a far group pulls like one heavy star (Barnes and Hut). */
#ifndef DEMO_TREE_H
#define DEMO_TREE_H

#include "galaxy.h"

/* Cells stand depth first, so a cell's first child is the next one. */
struct cell {
    float x, y; /* the centre of mass */
    float size;
    int star_count;
    int next; /* the first cell that is not inside this one */
};

struct tree {
    struct cell cells[2 * MAX_STARS];
    int cell_count;
};

/* Reorders the stars. */
void tree_build(struct tree *tree, struct galaxy *galaxy);

/* Changes the velocities of `count` stars. Threads may do this at once for different stars. */
void tree_pull(const struct tree *tree, struct star *stars, int count);

#endif
