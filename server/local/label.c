#include "server/local/label.h"

enum { MOST_DIGITS = 20 };

/* `digits` with a point before the last `decimals` of them. A `suffix` of 0 is none. */
static inline struct label write_digits(uint64_t digits, int decimals, char suffix)
{
    int count = 1;
    for (uint64_t power = 10; count < MOST_DIGITS && digits >= power; power *= 10) {
        count++;
    }
    count = count > decimals ? count : decimals + 1;
    struct label label = {{0}};
    char *at = label.text + count + (decimals > 0);
    *at = suffix;
    for (int place = 0; place < count; place++, digits /= 10) {
        if (place == decimals && decimals > 0) {
            *--at = '.';
        }
        *--at = (char)('0' + digits % 10);
    }
    return label;
}

static uint64_t rounded(double value)
{
    return value >= 1e18 ? UINT64_C(1000000000000000000) : value > 0 ? (uint64_t)(value + 0.5) : 0;
}

struct label label_whole(uint64_t value)
{
    return write_digits(value, 0, 0);
}

struct label label_fixed(double value, int decimals)
{
    for (int i = 0; i < decimals; i++) {
        value *= 10;
    }
    return write_digits(rounded(value), decimals, 0);
}

struct label label_short(double value, int decimals)
{
    static const char SUFFIXES[] = {'\0', 'M', 'G', 'T', 'P', 'E'};
    size_t suffix = 0;
    if (value >= 1e6) {
        decimals = 1;
        for (value = (value < 9e20 ? value : 9e20) / 1e6, suffix = 1; value >= 1e3; suffix++) {
            value /= 1e3;
        }
    }
    int shown = 0;
    for (; shown < decimals && !(value >= 1e4); shown++) {
        value *= 10;
    }
    return write_digits(rounded(value), shown, SUFFIXES[suffix]);
}

void label_join(char *out, size_t size, const char *const *texts)
{
    for (const char *last = out + size - 1; *texts; texts++) {
        for (const char *at = *texts; *at && out < last; at++) {
            *out++ = *at;
        }
    }
    *out = '\0';
}
