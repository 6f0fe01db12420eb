/*
 * `crashing CALLS frames|early|own|audio|none|rested|wide` makes one call a millisecond, and is
 * killed. With `early` the frames are long, but the last one comes early, and ten calls follow it.
 * With `own` they are long, and a channel's own frame has every call but the last ten. `audio` does
 * that on a real-time channel that has been idle. `wide` keeps 20,000 call paths active.
 */
#include <iprof/iprof.h>

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void visit_more_paths(void)
{
    static unsigned next;
    for (unsigned i = 0; i < 1000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", next++ % 20000);
        IPROF_ZONE_DYNAMIC(name);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    if (argv[2][0] == 'r') {
        IPROF_ZONE_WAIT("idle");
        usleep(510 * 1000);
    }
    bool is_audio = argv[2][0] == 'a';
    iprof_channel *own = is_audio            ? iprof_channel_open("own", IPROF_REALTIME)
                         : argv[2][0] == 'o' ? iprof_channel_open("own", 0)
                                             : NULL;
    if (own) {
        iprof_channel_frame(own);
        iprof_channel_bind(own);
        usleep(is_audio ? 510 * 1000 : 0);
    }
    for (long calls = strtol(argv[1], NULL, 10); calls > 0; calls--) {
        {
            IPROF_ZONE("work");
            iprof_timer timer;
            iprof_timer_start(&timer);
            if (argv[2][0] == 'w') {
                visit_more_paths();
            }
            while (iprof_timer_elapsed_ms(&timer) < 1) {
            }
        }
        if (own && calls == 11) {
            iprof_channel_frame(own);
        }
        if (argv[2][0] == 'f' || (own && !is_audio && calls % 30 == 13) ||
            (argv[2][0] == 'e' && (calls % 30 == 13 || calls == 11))) {
            iprof_frame();
        }
    }
    return raise(SIGKILL);
}
