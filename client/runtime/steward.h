/*
 * The thread that starts and ends the worker, and does what needs the program's descriptors, which
 * the worker does not have: it writes the log, and runs the exit when the program's last thread has
 * gone. It sleeps otherwise.
 */
#ifndef CLIENT_RUNTIME_STEWARD_H
#define CLIENT_RUNTIME_STEWARD_H

#include <stdbool.h>

/* Call these under a guard. It returns true if the steward is there, as it may already have been.
 */
bool steward_start(void);

/* For a frame mark, while runtime.steward_due_ns says that there is no steward. */
void steward_start_if_due(void);

/* Has the worker `finish` the session, and ends both threads. False where one is stuck. */
bool steward_stop(bool finish);

void steward_on_fork(void);

#endif
