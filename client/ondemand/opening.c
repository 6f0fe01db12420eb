#include "client/ondemand/opening.h"

#include "client/ondemand/choices.h"
#include "client/os/time.h"

#include <stdlib.h>
#include <string.h>

/* A zone that has not begun again by then is long, and its running call is looked into. */
#define AWAITS_CALL_NS (250 * NS_PER_MS)
/* The governor waits so long for a first callee, and so long after it. */
#define UNGOVERNED_NS (500 * NS_PER_MS)
#define UNGOVERNED_AFTER_NS (80 * NS_PER_MS)
/* The search goes on, under the governor, for zones and callees that come seldom. */
#define SEARCH_NS (60 * NS_PER_S)
#define SEARCH_AFTER_NS (5 * NS_PER_S)

enum { OPENING_LIMIT = 64 };

static char *names[OPENING_LIMIT];

/* For the callees of the zone that was opened last, while choices.watches_all. */
static struct {
    unsigned opening;
    uint64_t began_ns, first_found_ns;
} search;

static uint64_t bit_of(unsigned opening)
{
    return UINT64_C(1) << opening;
}

/* With NULL, a free one. OPENING_LIMIT if there is none. */
static unsigned find_opening(const char *name)
{
    unsigned opening = 0;
    while (opening < OPENING_LIMIT &&
           (name ? !names[opening] || strcmp(names[opening], name) != 0 : names[opening] != NULL)) {
        opening++;
    }
    return opening;
}

static void end_search(void)
{
    choices.watches_all = false;
    atomic_store_explicit(&choices.switching.opened_hash, 0, memory_order_relaxed);
    for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
        atomic_store_explicit(&sites_at(number)->is_being_opened, false, memory_order_relaxed);
        atomic_store_explicit(&sites_at(number)->is_called_by_opened, false, memory_order_relaxed);
    }
}

/* Returns whether it has found a function that it had not. */
static bool take_findings(uint64_t now_ns)
{
    uint64_t bit = bit_of(search.opening);
    bool has_found = false;
    for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
        struct call_site *site = sites_at(number);
        struct choice *choice = choice_of_site(number);
        if (choice && site_function(site) == number && !SITE_HINT(site, is_being_opened) &&
            strcmp(choice->name, names[search.opening]) == 0) {
            atomic_store_explicit(&site->is_being_opened, true, memory_order_relaxed);
            choice->opened_as |= bit;
            has_found = true;
        }
        if (choice && SITE_HINT(site, is_called_by_opened)) {
            search.first_found_ns = search.first_found_ns ? search.first_found_ns : now_ns;
            has_found |= !(choice->called_by & bit);
            choice->called_by |= bit;
        }
    }
    return has_found;
}

static void forget(unsigned opening)
{
    if (choices.watches_all && search.opening == opening) {
        end_search();
    }
    free(names[opening]);
    names[opening] = NULL;
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        choice->opened_as &= ~bit_of(opening);
        choice->called_by &= ~bit_of(opening);
    }
}

enum reply_status opening_open(const char *name, uint64_t now_ns)
{
    unsigned opening = find_opening(name);
    if (opening == OPENING_LIMIT &&
        ((opening = find_opening(NULL)) == OPENING_LIMIT || !(names[opening] = strdup(name)))) {
        return REPLY_OUT_OF_RANGE;
    }
    end_search();
    search.opening = opening;
    search.began_ns = now_ns;
    search.first_found_ns = 0;
    take_findings(now_ns);
    choices.watches_all = true;
    choices.watches_since_ticks = choices.services->exact_ticks();
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        choice->is_too_costly_to_watch = false;
    }
    if (choices_switch() == PATCH_LEFT_OFF) {
        forget(opening);
        choices_switch();
        return REPLY_CODE_IS_FIXED;
    }
    struct switching *switching = &choices.switching;
    atomic_store_explicit(&switching->opened_from_ticks, choices.services->exact_ticks(),
                          memory_order_relaxed);
    atomic_store_explicit(&switching->opened_hash, switching_hash(name), memory_order_relaxed);
    return REPLY_DONE;
}

enum reply_status opening_close(const char *name)
{
    unsigned first = find_opening(name);
    if (first == OPENING_LIMIT) {
        return REPLY_NOT_OPEN;
    }
    uint64_t closing = 0;
    for (uint64_t more = bit_of(first); more != closing;) {
        closing = more;
        for (const struct choice *choice = choices.first; choice; choice = choice->next) {
            /* What it calls itself does not keep it open. */
            uint64_t callers = choice->called_by & ~choice->opened_as;
            more |= callers && !(callers & ~closing) ? choice->opened_as : 0;
        }
    }
    for (unsigned opening = 0; opening < OPENING_LIMIT; opening++) {
        if (closing & bit_of(opening)) {
            forget(opening);
        }
    }
    choices_switch();
    return REPLY_DONE;
}

void opening_forget_all(void)
{
    for (unsigned opening = 0; opening < OPENING_LIMIT; opening++) {
        if (names[opening]) {
            forget(opening);
        }
    }
}

static bool is_past(uint64_t now_ns, uint64_t without_finding_ns, uint64_t after_finding_ns)
{
    return search.first_found_ns ? now_ns - search.first_found_ns > after_finding_ns
                                 : now_ns - search.began_ns > without_finding_ns;
}

bool opening_poll(uint64_t now_ns)
{
    if (!choices.watches_all) {
        return false;
    }
    bool changes = take_findings(now_ns);
    if (!search.first_found_ns && now_ns - search.began_ns > AWAITS_CALL_NS) {
        atomic_store_explicit(&choices.switching.opened_from_ticks, 0, memory_order_relaxed);
    }
    if (is_past(now_ns, SEARCH_NS, SEARCH_AFTER_NS)) {
        end_search();
        changes = true;
    }
    if (changes) {
        choices_switch();
    }
    return !is_past(now_ns, UNGOVERNED_NS, UNGOVERNED_AFTER_NS);
}
