/*
 * The roll of a launched command's processes. Each signs it at its first event, with one system
 * call that needs no descriptor, thread or network. The collector strikes off those that it hears
 * from, so what remains at the end never got through.
 *
 * A signature is the link FOLDER/TOKEN/SESSION. Nobody can list FOLDER, so only those who have the
 * token can sign, whatever user they have become.
 */
#ifndef SERVER_DAEMON_ROLL_H
#define SERVER_DAEMON_ROLL_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

#define ROLL_FOLDER_PATTERN "/dev/shm/iprof-XXXXXX"

/* All zero is none, for which each call does nothing. */
struct roll {
    char folder[sizeof ROLL_FOLDER_PATTERN];
    const char *token;
    DIR *signatures;
};

/* It stays none where the system has no shared memory. The token outlives it. */
void roll_open(struct roll *roll, const char *token);
void roll_strike(struct roll *roll, uint64_t session);

/* Removes it. Returns whether any signature was left. */
bool roll_close(struct roll *roll);

#endif
