/* What the stopwatches share with those of the GPU. */
#ifndef CLIENT_RECORD_TIMERS_H
#define CLIENT_RECORD_TIMERS_H

struct ms_text {
    char text[32];
};

/* "12.34 ms", with a decimal point in every locale. */
struct ms_text timers_format_ms(double ms);

#endif
