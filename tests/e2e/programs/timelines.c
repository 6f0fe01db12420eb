/* Scenarios for timelines, named on the command line. */
#include "tests/e2e/programs/automatic_frames.h"

#include <iprof/iprof.h>
#include <poll.h>
#include <string.h>

static void play(int frames)
{
    for (int i = 0; i < frames; i++) {
        {
            IPROF_ZONE("update");
        }
        iprof_frame();
    }
}

/* Until its stdin ends. */
static void steady(void)
{
    while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 2) == 0) {
        play(1);
    }
}

/* Captures frames 3, 5 and 6, and then 10 and 11. `level` is open in frames 2 to 7. */
static void captures(void)
{
    stop_automatic_frames();
    play(2);
    {
        IPROF_ZONE("level");
        play(1);
        iprof_capture_frames(1);
        iprof_capture_frames(-4);
        play(2);
        iprof_capture_frames(2);
        iprof_capture_frames(1);
        IPROF_COUNTER("entities", 5);
        IPROF_COUNTER("entities", 7);
        play(2);
    }
    play(3);
    iprof_capture_frames(2);
    iprof_frame_discard();
    play(4);
}

/* Its frames differ by too little to be hitches, and the later ones are not the worst. */
static void uneven(void)
{
    for (int frame = 0; frame < 150; frame++) {
        {
            IPROF_ZONE("update");
            poll(NULL, 0, frame < 100 ? 2 + frame * 7 % 10 / 8 : 1);
        }
        iprof_frame();
    }
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    (strcmp(name, "steady") == 0 ? steady : strcmp(name, "captures") == 0 ? captures : uneven)();
    return 0;
}
