/* Figures as they are shown. The text lasts until the end of the statement that made it. */
#ifndef VIEWER_TOP_SCREEN_NUMBER_H
#define VIEWER_TOP_SCREEN_NUMBER_H

#include <stdint.h>

struct number {
    char text[40];
};

/* For columns: at most 8 characters, and one more for a sign. */
struct number number_ms(double ns);
struct number number_count(double count);
struct number number_percent(double share);
struct number number_signed(struct number number, double value);

/* For sentences and scales: three digits and a unit, as in "14.3 ms" or "2 h 05 min". */
struct number number_duration(double ns);
struct number number_short(double value);

/* The local time, to the millisecond. */
struct number number_time_of_day(uint64_t unix_ns);

#endif
