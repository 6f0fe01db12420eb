/* The thread that folds the channels, makes frames, and does all of the client's I/O. */
#ifndef CLIENT_RUNTIME_WORKER_H
#define CLIENT_RUNTIME_WORKER_H

/* Runs until runtime.stopping, and then sends what is left. */
void *worker_run(void *unused);

#endif
