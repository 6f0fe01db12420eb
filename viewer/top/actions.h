/* One table says what each key does. The bindings, the key bar and the help all come from it. */
#ifndef VIEWER_TOP_ACTIONS_H
#define VIEWER_TOP_ACTIONS_H

#include "viewer/top/state/app.h"

enum action_flag {
    ADDS_UP = 1 << 0,   /* pressed again, it needs no answer in between */
    ON_PAGES = 1 << 1,  /* it also works over the help and the other pages */
    WHEN_LIVE = 1 << 2, /* in the key bar only while not paused */
    WHEN_PAUSED = 1 << 3,
    NO_FIGURES = 1 << 4, /* in the key bar also while there is nothing to show */
    WITH_BASE = 1 << 5,  /* in the key bar only with --diff */
    /* These too only say when it is in the key bar. */
    WITH_FRAMES = 1 << 6,
    NO_FRAMES = 1 << 7,
    IN_SLOWEST = 1 << 8,
    NOT_IN_SLOWEST = 1 << 9,
    WITH_ALLOCATIONS = 1 << 10,
    WITH_LOCKS = 1 << 14,
};

struct action {
    const char *label; /* the keys, as the user reads them */
    const char *help;  /* NULL where the entry before covers it */
    uint32_t keys[2];
    void (*run)(struct app *app, int argument); /* NULL for a heading of the help */
    int argument;
    uint32_t views; /* a bit for each enum view_id; 0 for all */
    uint32_t flags;
    const char *bar; /* the keys, a space and a word or two, for the key bar */
    int bar_rank;    /* a narrow key bar keeps the lowest */
};

extern const struct action actions[];
extern const size_t action_count;

bool action_applies(const struct app *app, const struct action *action);

/* The first action that has the key and applies is the one that counts. */
void actions_run(struct app *app, uint32_t key);
bool actions_add_up(const struct app *app, uint32_t key);

#endif
