/*
 * The thread that shares the program's descriptors, which the worker does not. It writes the log,
 * and ends the process when the program's last thread has gone. It sleeps otherwise.
 */
#ifndef CLIENT_RUNTIME_MONITOR_H
#define CLIENT_RUNTIME_MONITOR_H

/* Runs while the order is to work. */
void monitor_run(void);

#endif
