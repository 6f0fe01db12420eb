/* The system's clocks. */
#ifndef CLIENT_OS_TIME_H
#define CLIENT_OS_TIME_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

uint64_t os_monotonic_ns(void);
uint64_t os_unix_ns(void);
void os_sleep(uint64_t ns);

/* For the other files of this folder. The first gives 0 where there is no such clock. */
uint64_t os_read_clock(clockid_t clock);

static inline struct timespec os_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

static inline uint64_t os_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

#endif
