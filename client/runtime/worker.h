/* The thread that folds the channels, makes frames, and does all of the client's I/O. */
#ifndef CLIENT_RUNTIME_WORKER_H
#define CLIENT_RUNTIME_WORKER_H

#include "client/os/file.h"
#include "client/os/time.h"

#include <stdatomic.h>

#define LONGEST_FLUSH_NS (1750 * NS_PER_MS)

/*
 * How the link outlives a worker. The next one may lack the rights or the network to open it again,
 * and the descriptor is in a table that ends with the thread.
 */
extern struct worker_handover {
    struct os_inbox inbox; /* where a worker that is told to pause sends it */
    int fd;                /* what a new worker goes on with, in the program's table, or -1 */
    bool shares_table;
    _Atomic uint32_t taken; /* the new worker releases `shares_table` with it */
} worker_handover;

/* Runs while the order is to work. */
void worker_run(void);

/* A flush or the goodbye, on a thread of the program's. Takes and returns the link's descriptor. */
int worker_deliver_here(int fd, bool is_last);
/* Whether that would call the program's allocator. */
bool worker_allocates(void);

void worker_on_fork(void);

#endif
