/* What libiprof and libiprof-ondemand share, where functions are switched while a program runs. */
#ifndef CLIENT_FOLD_SWITCHING_H
#define CLIENT_FOLD_SWITCHING_H

#include "client/base/names.h"
#include "protocol/control.h"

#include <stdatomic.h>

/* Of a function that is, or was, shown. */
struct function_switch {
    struct name *name;
    bool is_off;
    uint64_t since_ticks; /* when it came on, or 0 for the start */
    bool was_watched;     /* its calls are then known from the frame in which it was first shown */
};

struct switching {
    /* Raised with release order once functions have changed, and loaded with acquire. */
    _Atomic uint32_t version;

    /* The rest are relaxed. The folds add the entries and exits that they take: see load.h. */
    _Atomic uint64_t events, samples, samples_ns;
    /* 0 while each choice was `auto` or `*`. Then a function may run unseen, and it is their hash.
     */
    _Atomic uint32_t selective_choices;
    /* While set, the folds note each call in its site: see load.h. */
    _Atomic bool is_watching;
    /* The zone that is being opened: the hash of its name, or 0. Its calls from this instant on. */
    _Atomic uint64_t opened_hash, opened_from_ticks;

    /* Both take the source's lock. */
    void (*list)(void (*note)(void *context, struct function_switch), void *context);
    void (*serve)(const struct request *request, struct reply *reply);
};

#define OUTSIDE_NAME "(outside)"

static inline uint64_t switching_hash(const char *name)
{
    uint64_t hash = 1;
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    }
    return hash | 1;
}

#endif
