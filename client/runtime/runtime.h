/* The state of the one client in a process. life.c takes it from loading to exit. */
#ifndef CLIENT_RUNTIME_RUNTIME_H
#define CLIENT_RUNTIME_RUNTIME_H

#include "client/host/link.h"
#include "client/os/lock.h"
#include "client/os/thread.h"

enum runtime_state {
    RUNTIME_UNSET,   /* the settings have not been read */
    RUNTIME_WAITING, /* for the first event */
    RUNTIME_RUNNING,
    RUNTIME_STOPPED, /* or never enabled */
};

/* What the client's threads are to do. */
enum order {
    ORDER_WORK,
    ORDER_PAUSE,  /* end, and hand over the link as it is */
    ORDER_FINISH, /* send what is left, say goodbye, and end */
};

struct runtime {
    /* Stored with release order under state_lock, and loaded with acquire anywhere. */
    _Atomic int state;
    struct os_lock state_lock;

    /* These change only while there is no worker. */
    struct settings settings;
    struct identity identity;
    struct marks *marks;     /* NULL until the session begins */
    const bool *is_original; /* NULL, or false in a child that ran no fork handlers */
    bool forked;             /* the channels still hold the parent's figures */

    /* Held to make and encode frames, and never across I/O. */
    struct os_lock sender_lock;
    struct sender *sender;

    struct link link; /* the worker's alone */

    /* Relaxed. */
    _Atomic int realtime_channels;  /* that are open */
    _Atomic bool worker_would_help; /* it sleeps, and a writer whose ring is full may wake it */
    _Atomic bool worker_rests;      /* the program is idle, and its next event is to wake it */
    _Atomic bool threads_are_due;   /* events are recorded, and no worker has started for them */
    /*
     * In ticks: a mark before this would wait too long, and is to wake the worker. Both are
     * sequentially consistent, so that either a mark sees it or the worker sees the mark.
     */
    _Atomic uint64_t worker_awaits_marks_until;
    _Atomic bool has_own_frame; /* a channel has ended one since the worker last looked */

    /* These are released, as by os_wake, and loaded with acquire. */
    _Atomic int order;
    _Atomic uint32_t worker_wake;
    _Atomic uint32_t flushes_wanted, flushes_done;
    _Atomic uint32_t worker_passes; /* shows that it is not stuck */
};

extern struct runtime runtime;

static inline enum runtime_state runtime_state(void)
{
    return (enum runtime_state)atomic_load_explicit(&runtime.state, memory_order_acquire);
}

static inline enum order runtime_order(void)
{
    return (enum order)atomic_load_explicit(&runtime.order, memory_order_acquire);
}

/* Needs state_lock. */
void runtime_set_state(enum runtime_state state);

static inline bool runtime_worker_awaits_mark(uint64_t ticks)
{
    return ticks < atomic_load_explicit(&runtime.worker_awaits_marks_until, memory_order_seq_cst);
}

static inline void runtime_wake_for_mark(void)
{
    atomic_store_explicit(&runtime.worker_awaits_marks_until, 0, memory_order_seq_cst);
    os_wake(&runtime.worker_wake);
}

#endif
