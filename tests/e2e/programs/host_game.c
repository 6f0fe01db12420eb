/*
 * Plays what each line of its input asks for: "FRAMES ZONES PAUSE_US", or "flush". Each frame calls
 * that many zones twice. It answers with its peak size in KiB.
 */
#include "tests/e2e/programs/automatic_frames.h"
#include "tests/e2e/programs/scenario.h"

enum { MOST_ZONES = 1000 };

static void play_frames(iprof_zone **zones, char *order)
{
    long frames = strtol(order, &order, 10);
    long count = strtol(order, &order, 10);
    long pause_us = strtol(order, &order, 10);
    for (long frame = 0; frame < frames; frame++) {
        for (long call = 0; call < 2 * count && count <= MOST_ZONES; call++) {
            iprof_zone_leave(iprof_zone_begin(zones[call / 2]));
        }
        if (pause_us > 0) {
            usleep((useconds_t)pause_us);
        }
        iprof_frame();
    }
}

int main(void)
{
    char line[64];
    iprof_zone *zones[MOST_ZONES];
    for (int i = 0; i < MOST_ZONES; i++) {
        snprintf(line, sizeof line, "zone %d", i);
        zones[i] = iprof_zone_register(line, __FILE__, __LINE__, 0, 0);
    }
    for (int orders = 0; fgets(line, sizeof line, stdin); orders++) {
        if (orders == 0) {
            stop_automatic_frames();
        }
        if (strcmp(line, "flush\n") == 0) {
            iprof_flush();
        } else {
            play_frames(zones, line);
        }
        dprintf(STDOUT_FILENO, "%ld\n", peak_resident_kib());
    }
    return 0;
}
