/*
 * Follows the switching of functions. One that has gone off would show a part of its calls as if
 * that were all, so its totals go to its callers, and so do the functions that it called. One that
 * has come on gets its nodes back, empty.
 */
#ifndef CLIENT_SEND_REGROUP_H
#define CLIENT_SEND_REGROUP_H

#include "client/send/sender.h"

/* It does nothing unless a function has been switched, and tries again if memory runs out. */
void session_regroup(struct sender *sender);

#endif
