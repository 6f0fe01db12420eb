/* Makes one call a millisecond, as many as it is told, with frames or without, and is killed. */
#include <iprof/iprof.h>

#include <signal.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    for (long calls = strtol(argv[1], NULL, 10); calls > 0; calls--) {
        {
            IPROF_ZONE("work");
            iprof_timer timer;
            iprof_timer_start(&timer);
            while (iprof_timer_elapsed_ms(&timer) < 1) {
            }
        }
        if (argv[2][0] == '1') {
            iprof_frame();
        }
    }
    return raise(SIGKILL);
}
