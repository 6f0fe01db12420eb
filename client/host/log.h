/* Lines for stderr, or for the program's callback. */
#ifndef CLIENT_HOST_LOG_H
#define CLIENT_HOST_LOG_H

#include <iprof/iprof.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define LOG_ALWAYS IPROF_LOG_INFO
#define LOG_IF_ASKED IPROF_LOG_DEBUG

/* Debug lines reach stderr only when `verbose`. A callback gets every line. */
void log_configure(bool verbose, iprof_log_callback *callback, void *context);

/* Writes a line on this thread, which must have the program's descriptors. */
__attribute__((format(printf, 3, 4))) void log_now(const char *category, iprof_log_level level,
                                                   const char *format, ...);

/* Queues a line about the client itself, and wakes log_waiting. The caller's signals are blocked.
 */
__attribute__((format(printf, 2, 3))) void log_later(iprof_log_level level, const char *format,
                                                     ...);

/* Writes the queued lines. Call it under a guard, on a thread with the program's descriptors. */
void log_deliver(void);
/* Notes which file stderr is. Queued lines go to no other that later has its number. */
void log_on_load(void);
void log_on_fork(void);

/* The monitor sleeps on this. */
extern _Atomic uint32_t log_waiting;

#endif
