/* Figures as they are shown. The text lasts until the end of the statement that made it. */
#ifndef VIEWER_TOP_SCREEN_READOUT_H
#define VIEWER_TOP_SCREEN_READOUT_H

#include <stdint.h>

struct readout {
    char text[40];
};

/* For columns: at most 8 characters, and one more for a sign. */
struct readout readout_ms(double ns);
struct readout readout_count(double count);
struct readout readout_percent(double share);
struct readout readout_signed(struct readout readout, double value);

/* For sentences and scales: three digits and a unit, as in "14.3 ms" or "2 h 05 min". */
struct readout readout_bytes(double bytes); /* "1.50 MiB" */
struct readout readout_duration(double ns);
struct readout readout_short(double value);

/* Both are local, and the time is to the millisecond. */
struct readout readout_date(uint64_t unix_ns);
struct readout readout_time_of_day(uint64_t unix_ns);

#endif
