/*
 * A server without frames. `requests FACTOR` serves 1000 requests by a clock that it sets: they
 * take 50 us, every 50th FACTOR ms, and one 80 ms. `requests real` sleeps in that one, by the real
 * clock.
 */
#include "client/base/clock.h"

#include <iprof/iprof.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_real;
static uint64_t now_ns = 1000;

static void spend(uint64_t us)
{
    if (!is_real) {
        clock_set(now_ns += 1000 * us);
    } else if (us > 50000) {
        usleep(5 * (useconds_t)us);
    }
}

static void serve(int number, uint64_t tail_us)
{
    IPROF_ZONE("request");
    IPROF_ZONE_TEXT(number == 701 ? "GET /slow\x1b[2J" : "GET /");
    {
        IPROF_ZONE("parse");
        spend(20);
    }
    IPROF_ZONE("query");
    spend((number == 701 ? 80000 : number % 50 ? 50 : tail_us) - 20);
}

int main(int argc, char **argv)
{
    is_real = argc != 2 || strcmp(argv[1], "real") == 0;
    spend(0);
    for (int number = 0; number < 1000; number++) {
        if (number % 250 == 0) {
            {
                IPROF_ZONE_WAIT("epoll");
                spend(is_real ? 0 : 150000 + (uint64_t)number * 1000);
            }
            iprof_flush();
        }
        serve(number, is_real ? 50 : 1000 * strtoull(argv[1], NULL, 10));
    }
    return 0;
}
