/* The thread that keeps the sampled clock's word fresh. */
#ifndef CLIENT_RUNTIME_TICKER_H
#define CLIENT_RUNTIME_TICKER_H

#include <stdbool.h>

/* Zones read the exact clock until its first tick, and whenever it cannot keep time. */
void ticker_start(void);
void ticker_stop(void);
void ticker_on_fork(void);

/* Whether zones have been on the sampled clock for most of the time. */
bool ticker_has_kept_time(void);

#endif
