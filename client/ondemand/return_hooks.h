/*
 * The hooks that gcc calls on x86-64, after inlining: before a function's first instruction, and
 * before its return or tail call. At both, its return address is on top of the stack, and
 * arguments or results are in registers. They are no C functions.
 */
#ifndef CLIENT_ONDEMAND_RETURN_HOOKS_H
#define CLIENT_ONDEMAND_RETURN_HOOKS_H

#include "client/ondemand/module.h"

/* Fills in the two, where this processor has them. */
void return_hooks_offer(struct stub_targets *targets);

#endif
