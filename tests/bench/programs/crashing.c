/*
 * `crashing CALLS frames|early|own|none|rested` makes one call a millisecond, and is killed. With
 * `early` the frames are long, but the last one comes early, and ten calls follow it. With
 * `own` they are long, and a channel's own frame has every call but the last ten.
 */
#include <iprof/iprof.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    if (argv[2][0] == 'r') {
        IPROF_ZONE_WAIT("idle");
        usleep(510 * 1000);
    }
    iprof_channel *own = argv[2][0] == 'o' ? iprof_channel_open("own", 0) : NULL;
    if (own) {
        iprof_channel_frame(own);
        iprof_channel_bind(own);
    }
    for (long calls = strtol(argv[1], NULL, 10); calls > 0; calls--) {
        {
            IPROF_ZONE("work");
            iprof_timer timer;
            iprof_timer_start(&timer);
            while (iprof_timer_elapsed_ms(&timer) < 1) {
            }
        }
        if (own && calls == 11) {
            iprof_channel_frame(own);
        }
        if (argv[2][0] == 'f' || (own && calls % 30 == 13) ||
            (argv[2][0] == 'e' && (calls % 30 == 13 || calls == 11))) {
            iprof_frame();
        }
    }
    return raise(SIGKILL);
}
