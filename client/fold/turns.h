/*
 * Orders what different channels do to one address, with no clock read.
 *
 * A block can be freed by another thread than allocated it, and its address used again at once,
 * while rings are folded in any order. So each stretch of addresses has a holder: the channel that
 * last allocated or freed there. Any other must first take a turn. It makes itself the holder,
 * then draws the next number, and writes that to its ring. Of two events for one address in
 * different rings, the later therefore follows a turn with a higher number. A thread that keeps to
 * its own memory takes one turn a frame, which is how its events get into the right frame.
 */
#ifndef CLIENT_FOLD_TURNS_H
#define CLIENT_FOLD_TURNS_H

#include "client/base/cpu.h"

/* Stretches that share an entry only cost more turns. */
enum { STRETCH_BITS = 11, HOLDER_BITS = 15 };

struct turns {
    /* Sequentially consistent, except that an event's own look at the holder is relaxed. */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t latest;
    _Alignas(CACHE_LINE_BYTES) _Atomic uint16_t holders[1 << HOLDER_BITS];
    /* Relaxed. */
    _Atomic int64_t unsettled_records; /* that folds have logged and the worker has not applied */
    _Atomic bool worker_is_stuck;      /* so nobody waits for it until it has applied some */
};

ALWAYS_INLINE _Atomic uint16_t *turns_holder(struct turns *turns, uint64_t address)
{
    return &turns->holders[(uint32_t)(address >> STRETCH_BITS) * UINT32_C(0x9e3779b1) >>
                           (32 - HOLDER_BITS)];
}

#endif
