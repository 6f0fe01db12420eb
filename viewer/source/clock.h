/* The clock of deadlines. */
#ifndef VIEWER_SOURCE_CLOCK_H
#define VIEWER_SOURCE_CLOCK_H

#include <stdint.h>
#include <uv.h>

static inline uint64_t clock_now_ms(void)
{
    return uv_hrtime() / 1000000;
}

#endif
