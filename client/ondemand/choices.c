#include "client/ondemand/choices.h"

#include "client/auto/filters.h"
#include "client/auto/resolver.h"
#include "client/base/array.h"
#include "client/base/hash.h"
#include "client/base/order.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Stands for the instant at which the switch that is under way has been made. */
#define SINCE_THE_SWITCH UINT64_MAX
#define NEVER (UINT64_MAX - 1)

enum { MOST_GLOB_BYTES = 1 << 20 };

struct choices choices;
static void *by_name;

bool selection_is_keyword(const char *word)
{
    return strcasecmp(word, "auto") == 0 || strcasecmp(word, "none") == 0;
}

static bool add_glob(struct selection *selection, const char *glob, uint64_t since_ticks)
{
    return selection->globs.size < MOST_GLOB_BYTES &&
           buffer_append(&selection->glob_since_ticks, &since_ticks, sizeof since_ticks) &&
           buffer_append(&selection->globs, glob, strlen(glob) + 1);
}

static const char *next_word(const struct buffer *words, const char *word)
{
    const char *next = word ? word + strlen(word) + 1 : words->data;
    return words->size > 0 && next < words->data + words->size ? next : NULL;
}

static bool starts_afresh(const struct buffer *words)
{
    const char *word = next_word(words, NULL);
    while (word && !selection_is_keyword(word)) {
        word = next_word(words, word);
    }
    return word;
}

static bool make_selection(struct selection *made, const struct buffer *words, uint64_t since_ticks)
{
    const struct selection *old = &choices.selection;
    bool keeps = !starts_afresh(words);
    *made = (struct selection){keeps && old->is_auto,
                               old->is_auto ? old->auto_since_ticks : since_ticks, MAPPED_BUFFER,
                               MAPPED_BUFFER};
    bool ok = true;
    const uint64_t *since = ITEMS(uint64_t, old->glob_since_ticks);
    for (const char *glob = NULL; keeps && (glob = next_word(&old->globs, glob));) {
        ok = ok && add_glob(made, glob, *since++);
    }
    for (const char *word = NULL; (word = next_word(words, word));) {
        made->is_auto |= strcasecmp(word, "auto") == 0;
        ok = ok && (selection_is_keyword(word) || add_glob(made, word, since_ticks));
    }
    return ok;
}

static void release_selection(struct selection *selection)
{
    buffer_release(&selection->globs);
    buffer_release(&selection->glob_since_ticks);
}

/* When the first glob that matches it was given, or NEVER. */
static uint64_t asked_since(const struct choice *choice)
{
    const struct selection *selection = &choices.selection;
    const uint64_t *since = ITEMS(uint64_t, selection->glob_since_ticks);
    for (const char *glob = NULL; (glob = next_word(&selection->globs, glob)); since++) {
        if (glob_matches(glob, choice->name) || glob_matches(glob, choice->signature)) {
            return *since;
        }
    }
    return NEVER;
}

static bool may_want_unknown_functions(void)
{
    return choices.selection.is_auto || choices.selection.globs.size > 0 || choices.watches_all;
}

static void adopt(struct selection selection)
{
    choices.selection = selection;
    bool has_all = selection.is_auto;
    uint32_t earlier =
        atomic_load_explicit(&choices.switching.selective_choices, memory_order_relaxed);
    uint32_t hash = hash_word((uint64_t)earlier << 1 | has_all);
    for (const char *glob = NULL; (glob = next_word(&selection.globs, glob));) {
        has_all |= strcmp(glob, "*") == 0;
        for (const char *c = glob; *c; c++) {
            hash = hash_word((uint64_t)hash << 8 | (unsigned char)*c);
        }
    }
    if (!has_all || earlier) {
        atomic_store_explicit(&choices.switching.selective_choices, hash | 1, memory_order_relaxed);
    }
}

void choices_start(const char *list)
{
    struct buffer words = MAPPED_BUFFER;
    struct selection made = {0};
    if (!globs_add(&words, list) || !make_selection(&made, &words, 0)) {
        choices.services->complain("IPROF_FUNCTIONS", list, "there is no memory for the list");
        words.size = 0;
    }
    made.is_auto |= words.size == 0;
    adopt(made);
    buffer_release(&words);
    patches_set_all_off(!may_want_unknown_functions());
}

static enum function_state wanted_state(const struct choice *choice)
{
    if (choice_is_held(choice) || (choices.selection.is_auto && !choice->is_too_costly)) {
        return FUNCTION_SHOWN;
    }
    return choices.watches_all && !choice->is_too_costly_to_watch ? FUNCTION_WATCHED : FUNCTION_OFF;
}

static void follow_choice(struct site_origin *function)
{
    function->state = function->choice->state;
    function->was_shown |= function->state == FUNCTION_SHOWN;
}

static void announce(void)
{
    atomic_fetch_add_explicit(&choices.switching.version, 1, memory_order_release);
}

static void stamp(uint64_t *since_ticks, uint64_t now)
{
    *since_ticks = *since_ticks == SINCE_THE_SWITCH ? now : *since_ticks;
}

enum patch_result choices_switch(void)
{
    bool any_is_on = may_want_unknown_functions();
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        enum function_state state = wanted_state(choice);
        if (state != choice->state && state != FUNCTION_OFF && choice->state != FUNCTION_WATCHED) {
            choice->since_ticks = SINCE_THE_SWITCH;
            choice->was_watched = state == FUNCTION_WATCHED;
        }
        choice->state = state;
        any_is_on |= state != FUNCTION_OFF;
    }
    for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
        if (sites_origin(number)->choice) {
            follow_choice(sites_origin(number));
        }
    }
    patches_set_all_off(!any_is_on);
    enum patch_result result = resolver_switch();

    uint64_t now = choices.services->exact_ticks();
    struct selection *selection = &choices.selection;
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        stamp(&choice->since_ticks, now);
    }
    stamp(&selection->auto_since_ticks, now);
    for (size_t i = 0; i < COUNT(uint64_t, selection->glob_since_ticks); i++) {
        stamp(ITEMS(uint64_t, selection->glob_since_ticks) + i, now);
    }
    announce();
    return result;
}

static enum patch_result switch_to(struct selection selection)
{
    adopt(selection);
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        choice->is_asked_for = asked_since(choice) != NEVER;
    }
    return choices_switch();
}

enum reply_status choices_select(const struct buffer *words)
{
    struct selection old = choices.selection, made;
    if (!make_selection(&made, words, SINCE_THE_SWITCH)) {
        release_selection(&made);
        return REPLY_OUT_OF_RANGE;
    }
    bool is_afresh = starts_afresh(words);
    for (struct choice *choice = choices.first; is_afresh && choice; choice = choice->next) {
        choice->is_too_costly = false;
    }
    bool is_refused = switch_to(made) == PATCH_LEFT_OFF;
    if (is_refused) {
        switch_to(old);
    }
    release_selection(is_refused ? &made : &old);
    return is_refused ? REPLY_CODE_IS_FIXED : REPLY_DONE;
}

static int compare_choices(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->signature, b->signature);
}

/* NULL when memory has run out, which leaves the function off. */
static struct choice *add_choice(const struct zone_definition *names)
{
    size_t name_bytes = strlen(names->name) + 1, signature_bytes = strlen(names->signature) + 1;
    struct choice *choice = malloc(sizeof *choice + name_bytes + signature_bytes);
    if (!choice) {
        return NULL;
    }
    char *texts = (char *)(choice + 1);
    *choice = (struct choice){memcpy(texts, names->name, name_bytes),
                              memcpy(texts + name_bytes, names->signature, signature_bytes),
                              .next = choices.first};
    if (!tsearch(choice, &by_name, compare_choices)) {
        free(choice);
        return NULL;
    }
    /* It has been on, though never called, since the first of its reasons. */
    const struct selection *selection = &choices.selection;
    uint64_t asked = asked_since(choice);
    choice->is_asked_for = asked != NEVER;
    choice->since_ticks = smaller(asked, selection->is_auto ? selection->auto_since_ticks : NEVER);
    choice->state = wanted_state(choice);
    choice->was_watched = choice->state == FUNCTION_WATCHED;
    choice->since_ticks = choice->was_watched ? choices.watches_since_ticks : choice->since_ticks;
    return choices.first = choice;
}

void choices_meet(uint32_t function, const struct zone_definition *names)
{
    struct site_origin *origin = sites_origin(function);
    struct choice **found = tfind(&(struct choice){names->name, .signature = names->signature},
                                  &by_name, compare_choices);
    origin->choice = found ? *found : add_choice(names);
    if (!origin->choice) {
        choices.services->add_problem(PROBLEM_OUT_OF_MEMORY, 1);
        return;
    }
    follow_choice(origin);
    if (origin->state == FUNCTION_SHOWN && origin->choice->since_ticks != 0) {
        announce();
    }
}

void choices_list(void (*note)(void *context, struct function_switch), void *context)
{
    resolver_lock();
    for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
        const struct site_origin *origin = sites_origin(number);
        if (!origin->was_shown) {
            continue;
        }
        struct function_switch state = {NULL, origin->state != FUNCTION_SHOWN,
                                        origin->choice ? origin->choice->since_ticks : 0,
                                        origin->choice && origin->choice->was_watched};
        /* Past the limit on names it is (overflow), which is not this function's alone. */
        if ((state.is_off || state.since_ticks) && (state.name = resolver_name(number)) &&
            state.name->definition.kind == ZONE_FUNCTION) {
            note(context, state);
        }
    }
    resolver_unlock();
}
