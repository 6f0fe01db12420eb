#include "tree.h"

#include <iprof/iprof.h>
#include <math.h>
#include <stdlib.h>

enum { STARS_PER_LEAF = 6 };

#define STAR_MASS 1e-9f
#define SOFTENING_SQUARED 0.002f
/* A cell counts as one star from this many times its size away. */
#define FAR 2.0f

static int by_x(const void *left, const void *right)
{
    const struct star *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static int by_y(const void *left, const void *right)
{
    const struct star *a = left, *b = right;
    return (a->y > b->y) - (a->y < b->y);
}

static struct cell cell_of(const struct star *stars, int count)
{
    struct cell cell = {.star_count = count};
    for (int i = 0; i < count; i++) {
        cell.x += stars[i].x / (float)count;
        cell.y += stars[i].y / (float)count;
    }
    for (int i = 0; i < count; i++) {
        cell.size = fmaxf(cell.size, 2 * hypotf(stars[i].x - cell.x, stars[i].y - cell.y));
    }
    return cell;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the stars, and it shows recursion. */
static void split_cell(struct tree *tree, struct star *stars, int count, int depth)
{
    /* A zone that calls itself stays one row, and its time counts once. */
    IPROF_ZONE("split cell");
    struct cell *cell = &tree->cells[tree->cell_count++];
    *cell = cell_of(stars, count);
    if (count > STARS_PER_LEAF) {
        qsort(stars, (size_t)count, sizeof *stars, depth % 2 ? by_y : by_x);
        split_cell(tree, stars, count / 2, depth + 1);
        split_cell(tree, stars + count / 2, count - count / 2, depth + 1);
    }
    cell->next = tree->cell_count;
}

void tree_build(struct tree *tree, struct galaxy *galaxy)
{
    IPROF_ZONE("build tree");
    tree->cell_count = 0;
    split_cell(tree, galaxy->stars, galaxy->star_count, 0);
    IPROF_COUNTER("diameter", tree->cells[0].size);
}

static void pull_star(const struct tree *tree, struct star *star)
{
    for (int i = 0; i < tree->cell_count;) {
        const struct cell *cell = &tree->cells[i];
        float dx = cell->x - star->x, dy = cell->y - star->y;
        float distance = sqrtf(dx * dx + dy * dy + SOFTENING_SQUARED);
        if (cell->star_count > STARS_PER_LEAF && distance < FAR * cell->size) {
            i++;
            continue;
        }
        float pull = STAR_MASS * (float)cell->star_count / (distance * distance * distance);
        star->vx += dx * pull;
        star->vy += dy * pull;
        i = cell->next;
    }
}

void tree_pull(const struct tree *tree, struct star *stars, int count)
{
    IPROF_ZONE("gravity");
    for (int i = 0; i < count; i++) {
        pull_star(tree, &stars[i]);
    }
}
