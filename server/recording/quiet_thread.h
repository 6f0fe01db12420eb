/* Threads that block every signal, so that the program's own thread gets them all. */
#ifndef SERVER_RECORDING_QUIET_THREAD_H
#define SERVER_RECORDING_QUIET_THREAD_H

#include "protocol/failure.h"

#include <pthread.h>

/* On such a thread, a write that would raise SIGPIPE or SIGXFSZ only fails. */
bool quiet_thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                        struct failure *failure);

#endif
