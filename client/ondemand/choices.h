/*
 * Which functions are on, and why. All of it needs the resolver's lock.
 *
 * Functions of one name and signature, such as a compiler's clones, can share a row. So they share
 * a choice too, and the row never has the calls of only some of them.
 */
#ifndef CLIENT_ONDEMAND_CHOICES_H
#define CLIENT_ONDEMAND_CHOICES_H

#include "client/auto/call_sites.h"
#include "client/auto/patches.h"

struct choice {
    const char *name, *signature;
    struct choice *next;

    /* Any of these keeps it on, whatever it costs. The sets are of openings: see opening.c. */
    bool is_asked_for;
    uint64_t opened_as, called_by;

    /* The governor's. */
    bool is_too_costly, is_too_costly_to_watch;
    uint64_t calls, ticks, samples;

    enum function_state state;
    uint64_t since_ticks; /* when it was last switched from off */
    bool was_watched;     /* from then until it was shown */
};

/* What the user has asked for, and since when. */
struct selection {
    bool is_auto;
    uint64_t auto_since_ticks;
    struct buffer globs, glob_since_ticks;
};

struct choices {
    const struct hook_services *services;
    struct selection selection;
    bool watches_all; /* to see which functions a zone calls */
    uint64_t watches_since_ticks;
    struct choice *first;
    struct switching switching;
};

extern struct choices choices;

static inline bool choice_is_held(const struct choice *choice)
{
    return choice->is_asked_for || choice->opened_as || choice->called_by;
}

/* NULL for a site that is not yet met, or whose function the filters leave out. */
static inline struct choice *choice_of_site(uint32_t site)
{
    return sites_origin(site)->is_met ? sites_origin(site_function(sites_at(site)))->choice : NULL;
}

/* Whether a word of a list is `auto` or `none`, in any case. */
bool selection_is_keyword(const char *word);

/* From IPROF_FUNCTIONS, before any function has run. It calls no malloc. */
void choices_start(const char *list);

/*
 * Takes the words of a list, each with a NUL. A keyword starts afresh, and globs add to what is on.
 * Where the code cannot be changed for it, all stays as it was.
 */
enum reply_status choices_select(const struct buffer *words);

/* After a change to what keeps functions on. */
enum patch_result choices_switch(void);

/* For the resolver and for libiprof. */
void choices_meet(uint32_t function, const struct zone_definition *names);
void choices_list(void (*note)(void *context, struct function_switch), void *context);

#endif
