/* Runs libiprof-auto's hooks with a stand-in for libiprof, and prints what they have found. */
#include "client/auto/hooks.h"
#include "client/auto/resolver.h"
#include "client/base/clock.h"

#include <stdio.h>

#define PLAIN __attribute__((no_instrument_function))

int iprof_enabled_ = 1;
static struct ring closed;
_Thread_local struct thread iprof_internal_thread = {.ring = &closed};
_Atomic uint64_t iprof_internal_clock_word = CLOCK_READ_SYSTEM;
static int events;

PLAIN uint64_t iprof_internal_now(struct ring *ring, uint64_t body)
{
    (void)ring, (void)body;
    events++;
    return 0;
}

PLAIN uint64_t iprof_internal_put_slowly(struct ring *ring, uint64_t stamp, uint64_t body)
{
    (void)stamp;
    return iprof_internal_now(ring, body);
}

PLAIN static void nothing(void)
{
}

PLAIN const struct hook_services *resolver_attach(void)
{
    static const struct hook_services services = {.hook_has_run = nothing, .grow_ring = nothing};
    return &services;
}

__attribute__((noinline)) static void leaf(void)
{
    __asm__ volatile("");
}

PLAIN int main(void)
{
    for (int i = 0; i < 100; i++) {
        leaf();
    }
    int unmeasured = 0;
    for (uint32_t site = FIRST_SITE; site < sites_end(); site++) {
        unmeasured += sites_origin(site)->has_huge_frame;
    }
    printf("%d events, %d frames unmeasured\n", events, unmeasured);
    return 0;
}
