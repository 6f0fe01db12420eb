/*
 * Opens a zone: switches on the functions that it calls. All of it needs the resolver's lock.
 *
 * The code does not say which those are, where calls are virtual or the zone is a part of a
 * function. So for a while all functions are folded, though not shown, and those that the folds see
 * directly under the zone stay on.
 */
#ifndef CLIENT_ONDEMAND_OPENING_H
#define CLIENT_ONDEMAND_OPENING_H

#include "protocol/control.h"

enum reply_status opening_open(const char *name, uint64_t now_ns);
/* Also closes what was opened under it. */
enum reply_status opening_close(const char *name);
/* It leaves the switching to the caller. */
void opening_forget_all(void);

/* Switches on what has been seen. Returns whether the governor must wait, so that more can be. */
bool opening_poll(uint64_t now_ns);

#endif
