/* The shared secret of IPROF_TOKEN. */
#ifndef SERVER_DAEMON_TOKEN_H
#define SERVER_DAEMON_TOKEN_H

#include <stdbool.h>

/* With an empty `secret`, anything will do. The time taken tells nothing of the secret's bytes. */
bool token_admits(const char *secret, const char *offered);

#endif
