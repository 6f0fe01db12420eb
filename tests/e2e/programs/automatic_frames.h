#ifndef TESTS_E2E_PROGRAMS_AUTOMATIC_FRAMES_H
#define TESTS_E2E_PROGRAMS_AUTOMATIC_FRAMES_H

#include <iprof/iprof.h>

/*
 * Until the first mark a frame is cut every 100 ms, so what frame 0 holds depends on the machine's
 * speed. A discard is a mark that takes no number.
 */
static inline void stop_automatic_frames(void)
{
    iprof_frame_discard();
}

#endif
