/*
 * Between libiprof-ondemand and the stubs that each executable and shared library has of its own.
 * The linker binds a module's code straight to its stubs, which is what makes a call one
 * instruction, and lets it run before the loader has relocated anything.
 */
#ifndef CLIENT_ONDEMAND_MODULE_H
#define CLIENT_ONDEMAND_MODULE_H

#include "client/auto/hook_calls.h"

#include <iprof/iprof.h>

/* Where the stubs lead. They only return until these are filled in. */
struct stub_targets {
    void (*enter)(void *function, void *function_return);
    void (*exit)(void *function, void *function_return);
    /* gcc on x86-64 calls these where the return address is on top, and they keep all registers. */
    void (*enter_at_return)(void);
    void (*exit_at_return)(void);
    /* A longjmp or an exception goes on with this stack pointer. */
    void (*land)(const void *stack);
};

/* From the module's constructor. Returns a number for its destructor to give back. */
IPROF_API uint32_t iprof_internal_add_module(const char *release,
                                             const struct hook_addresses *stubs,
                                             struct stub_targets *targets);
IPROF_API void iprof_internal_remove_module(uint32_t module);

#endif
