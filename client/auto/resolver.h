/* Gives functions their names and sites their scopes, when libiprof's worker asks. */
#ifndef CLIENT_AUTO_RESOLVER_H
#define CLIENT_AUTO_RESOLVER_H

#include "client/auto/patches.h"
#include "client/record/hooks.h"

/* Says which functions are on, where not all are. Both calls have the resolver's lock. */
struct function_policy {
    /* For a function that has run, and that the filters keep: sets its origin's state. */
    void (*meet)(uint32_t function, const struct zone_definition *names);
    /* Comes at each of the worker's passes, and between the slow steps of a long one. It may let go
     * of the lock for a while. */
    void (*poll)(void);
    struct switching *switching;
};

/* Once, before any hook has run if there is a policy. NULL if libiprof is of another release. */
const struct hook_services *resolver_on_load(const struct function_policy *new_policy);

/* Offers itself to libiprof. NULL if that is of another release, or has another copy of this. */
const struct hook_services *resolver_attach(void);

/* For the thread that unloads a module, whose file a new build may write over at any time after. */
void resolver_read_unloaded(void);

void resolver_lock(void);
void resolver_unlock(void);

/* The rest need the lock. */

/* Has the policy meet the functions that have run since. */
void resolver_meet_new(void);
/* Brings the hooks, the folds and the code up to date with the functions' states. */
enum patch_result resolver_switch(void);
/* The zone of a function that is or was shown. NULL for any other. */
struct name *resolver_name(uint32_t function);

#endif
