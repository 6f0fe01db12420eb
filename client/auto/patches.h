/*
 * Takes the calls of the hooks out of the program's code, and puts them back, while it runs.
 *
 * A call is taken out once it is known to be that of a function which is left out. Whose it is, is
 * learnt when it runs, as code that is inlined or stripped does not say. The hooks ignore such a
 * function anyway, so the figures never depend on whether a call could be taken out.
 */
#ifndef CLIENT_AUTO_PATCHES_H
#define CLIENT_AUTO_PATCHES_H

#include "client/auto/hook_calls.h"

enum patch_result {
    PATCHED,
    PATCH_LEFT_ON,  /* the system refused, so some calls cost their time for nothing */
    PATCH_LEFT_OFF, /* it refused to put some back */
};

/*
 * The module must stay loaded until it is removed, or a dlclose begins. Where all calls are to be
 * off, its own are by the time that this returns, and `count` gets their number. Only a large one's
 * wait until they have run.
 */
enum patch_result patches_add_module(uint32_t module, const struct hook_addresses *hooks,
                                     size_t *count);
void patches_remove_module(uint32_t module);
/* For modules that are never added: they call these hooks, which must last. */
void patches_expect_imports(const struct hook_addresses *hooks);

/* Around a dlclose. Nothing is patched in between. */
void patches_pause(void);
void patches_resume(void);

/* For the resolver: the call that a site stands for is its function's. */
void patches_learn(uint32_t site);
/* Brings the code up to date with the functions' flags. */
enum patch_result patches_apply(void);
/* Whether the calls whose functions are not known, are to be off too. It changes no code yet. */
void patches_set_all_off(bool are_off);
bool patches_are_all_off(void);
/* All are to be off, and nothing will be learnt. */
void patches_do_without_worker(void);

void patches_after_fork_in_child(void);

#endif
