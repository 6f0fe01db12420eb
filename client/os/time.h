/* The system's clocks. */
#ifndef CLIENT_OS_TIME_H
#define CLIENT_OS_TIME_H

#include <stdint.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

uint64_t os_monotonic_ns(void);
uint64_t os_unix_ns(void);

#endif
