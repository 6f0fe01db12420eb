#include "server/export/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NS_PER_S UINT64_C(1000000000)

/* The host's locale is not ours to change, and its decimal separator can be several bytes. */
static struct number with_decimal_point(struct number number)
{
    char *separator = number.text + strspn(number.text, "+-0123456789e");
    if (*separator != '\0') {
        const char *fraction = separator + strcspn(separator, "0123456789");
        *separator = '.';
        memmove(separator + 1, fraction, strlen(fraction) + 1);
    }
    return number;
}

static bool is_zero(const struct number *number)
{
    return number->text[strspn(number->text, "-0.")] == '\0';
}

struct number number_exact(double value)
{
    struct number number;
    value = isfinite(value) ? value : 0;
    /* A count of bytes or an id reads best whole, and has no exponent to lose digits behind. */
    if (fabs(value) <= 0x1p64 && (fabs(value) >= 0x1p53 || value == (double)(int64_t)value)) {
        snprintf(number.text, sizeof number.text, "%.0f", value);
        return number;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        if (strtod(number.text, NULL) == value) {
            break;
        }
    }
    return with_decimal_point(number);
}

struct number number_fixed(double value, int decimals)
{
    if (!(value > -1e20 && value < 1e20)) {
        return number_exact(value);
    }
    struct number number;
    snprintf(number.text, sizeof number.text, "%.*f", decimals, value);
    number = with_decimal_point(number);
    if (number.text[0] == '-' && is_zero(&number)) {
        memmove(number.text, number.text + 1, strlen(number.text));
    }
    return number;
}

struct number number_signed(double value, int decimals)
{
    struct number number = number_fixed(value, decimals);
    if (value > 0 && !is_zero(&number)) {
        memmove(number.text + 1, number.text, strlen(number.text) + 1);
        number.text[0] = '+';
    }
    return number;
}

int64_t number_rounded(double value)
{
    if (value >= (double)INT64_MAX) {
        return INT64_MAX;
    }
    int64_t whole = value > 0 ? (int64_t)value : 0;
    return whole + (value - (double)whole >= 0.5);
}

/* Whole numbers print several times faster than doubles, and `frames` prints millions. */
struct number number_ms(double ns)
{
    if (!(ns >= 0 && ns < 1e18)) {
        return number_fixed(ns / 1e6, 6);
    }
    struct number number;
    int64_t whole_ns = number_rounded(ns);
    snprintf(number.text, sizeof number.text, "%" PRId64 ".%06" PRId64, whole_ns / 1000000,
             whole_ns % 1000000);
    return number;
}

struct number number_count(double count)
{
    if (count >= 0 && count < 1e18 && count == (double)(int64_t)count) {
        struct number number;
        snprintf(number.text, sizeof number.text, "%" PRId64, (int64_t)count);
        return number;
    }
    return number_fixed(count, fabs(count) == (double)number_rounded(fabs(count)) ? 0 : 3);
}

const struct time_unit *number_time_unit(double ns)
{
    static const struct time_unit UNITS[] = {
        {1e9, " s", 3}, {1e6, " ms", 3}, {1e3, " us", 3}, {1, " ns", 0}};
    const struct time_unit *unit = UNITS;
    while (unit->ns > 1 && fabs(ns) < unit->ns) {
        unit++;
    }
    return unit;
}

struct number number_duration(double ns)
{
    const struct time_unit *unit = number_time_unit(ns);
    struct number number = number_fixed(ns / unit->ns, unit->decimals);
    size_t length = strlen(number.text);
    snprintf(number.text + length, sizeof number.text - length, "%s", unit->suffix);
    return number;
}

struct number number_utc(uint64_t unix_ns, int decimals)
{
    struct number number;
    struct tm parts = {0};
    time_t seconds = (time_t)(unix_ns / NS_PER_S);
    gmtime_r(&seconds, &parts);
    size_t length = strftime(number.text, sizeof number.text, "%Y-%m-%dT%H:%M:%S", &parts);
    char fraction[16];
    snprintf(fraction, sizeof fraction, ".%09" PRIu64, unix_ns % NS_PER_S);
    snprintf(number.text + length, sizeof number.text - length, "%.*sZ",
             decimals > 0 ? decimals + 1 : 0, fraction);
    return number;
}

struct number number_local_time(uint64_t unix_ns)
{
    struct number number;
    struct tm parts = {.tm_zone = ""};
    time_t seconds = (time_t)(unix_ns / NS_PER_S);
    localtime_r(&seconds, &parts);
    size_t length = strftime(number.text, sizeof number.text, "%Y-%m-%d %H:%M:%S", &parts);
    snprintf(number.text + length, sizeof number.text - length, ".%03" PRIu64 " %.8s",
             unix_ns % NS_PER_S / 1000000, parts.tm_zone);
    return number;
}
