/* Gives functions their names and sites their scopes, when libiprof's worker asks. */
#ifndef CLIENT_AUTO_RESOLVER_H
#define CLIENT_AUTO_RESOLVER_H

#include "client/record/hooks.h"

/* Offers itself to libiprof. NULL if that is of another release, or has another copy of this. */
const struct hook_services *resolver_attach(void);

#endif
