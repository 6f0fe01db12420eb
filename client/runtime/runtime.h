/* The one client of a process, and its life from loading to exit, through stops and forks. */
#ifndef CLIENT_RUNTIME_RUNTIME_H
#define CLIENT_RUNTIME_RUNTIME_H

#include "client/host/link.h"
#include "client/os/thread.h"
#include "client/runtime/tap.h"

#include <pthread.h>

enum runtime_state {
    RUNTIME_UNSET,   /* the settings have not been read */
    RUNTIME_WAITING, /* for the first event */
    RUNTIME_RUNNING,
    RUNTIME_STOPPED, /* or never enabled */
};

struct runtime {
    /* Stored with release order under state_lock, and loaded with acquire anywhere. */
    _Atomic int state;
    pthread_mutex_t state_lock;

    /* These change only while there is no worker. */
    struct settings settings;
    struct identity identity;
    struct marks *marks; /* NULL until the session begins */
    bool forked;         /* the channels still hold the parent's figures */

    /* Held to make and encode frames, and never across I/O. */
    pthread_mutex_t session_lock;
    struct session *session;
    struct tap tap;

    struct link link; /* the worker's alone */

    _Atomic bool has_realtime_channel; /* relaxed */
    _Atomic bool worker_idle;          /* relaxed: a mark that misses it waits one idle pass */
    _Atomic bool worker_would_help;    /* it sleeps, and a writer whose ring is full may wake it */
    /* Relaxed. Unless it is 0, there is no steward, and frame marks from then on start one. */
    _Atomic uint64_t steward_due_ns;
    /* os_wake releases these, and they are loaded with acquire. */
    _Atomic uint32_t worker_wake;
    _Atomic uint32_t flushes_wanted, flushes_done;
    _Atomic uint32_t worker_passes; /* shows that it is not stuck */
    _Atomic bool stopping;
};

extern struct runtime runtime;

static inline enum runtime_state runtime_state(void)
{
    return (enum runtime_state)atomic_load_explicit(&runtime.state, memory_order_acquire);
}

/* Begins the session unless it has begun. Returns whether it runs. Call it under a guard. */
bool runtime_begin(void);

/* Reads the settings unless they have been read. Call it under a guard. */
void runtime_configure(void);

#endif
