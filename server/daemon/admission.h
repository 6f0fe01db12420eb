/* Whom a collector deals with: those who bring its token, or without one, its own user and root. */
#ifndef SERVER_DAEMON_ADMISSION_H
#define SERVER_DAEMON_ADMISSION_H

#include "client/os/peer.h"
#include "protocol/greeting.h"

enum { REMEMBERED_SESSIONS = 16384 };

struct admission {
    const char *token; /* empty where there is none */
    /*
     * The sessions that were admitted or vouched for a child last. Only their own processes know
     * these ids, so one that has changed its user can still prove where it came from.
     */
    uint64_t sessions[REMEMBERED_SESSIONS];
    size_t session_count; /* ever remembered */
    size_t renewal_count; /* at which those that are still connected are remembered anew */
};

/* The time taken tells nothing of the token's bytes. */
bool admission_is_token(const struct admission *admission, const char *offered);

/* `owner` counts only where there is no token. */
bool admission_check(struct admission *admission, const struct hello *hello, enum peer_owner owner,
                     struct failure *failure);

void admission_remember(struct admission *admission, uint64_t session);

#endif
