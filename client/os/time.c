#include "client/os/time.h"

uint64_t os_read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return os_timespec_ns(now);
}

uint64_t os_monotonic_ns(void)
{
    return os_read_clock(CLOCK_MONOTONIC);
}

uint64_t os_unix_ns(void)
{
    return os_read_clock(CLOCK_REALTIME);
}

void os_sleep(uint64_t ns)
{
    struct timespec length = os_timespec(ns);
    nanosleep(&length, NULL);
}
