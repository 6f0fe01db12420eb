/* Numbers and times as text, the same in every locale. */
#ifndef SERVER_EXPORT_NUMBER_H
#define SERVER_EXPORT_NUMBER_H

#include <stdint.h>

/* Returned by value, so `number_ms(x).text` lasts to the end of the full expression. */
struct number {
    char text[48];
};

struct number number_fixed(double value, int decimals);

/* With a sign, unless it rounds to zero. */
struct number number_signed(double value, int decimals);

/* A whole number in full; any other with the fewest digits that read back as the same value. */
struct number number_exact(double value);

/* Milliseconds to the nanosecond: "812.402113". */
struct number number_ms(double ns);

/* A count: whole where it is whole, else with three decimals. */
struct number number_count(double count);

struct time_unit {
    double ns;
    const char *suffix; /* " ms" */
    int decimals;
};

const struct time_unit *number_time_unit(double ns);

/* In the unit that suits it: "16.600 ms". */
struct number number_duration(double ns);

/* "2026-12-25T09:30:00Z", or with `decimals` digits of the second. */
struct number number_utc(uint64_t unix_ns, int decimals);

/* "2026-12-25 10:30:00.120 CET". */
struct number number_local_time(uint64_t unix_ns);

/* The nearest whole number, kept between 0 and INT64_MAX. */
int64_t number_rounded(double value);

#endif
