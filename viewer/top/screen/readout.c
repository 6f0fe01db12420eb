#include "viewer/top/screen/readout.h"

#include "viewer/top/screen/format.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

__attribute__((format(printf, 1, 2))) static struct readout print(const char *format, ...)
{
    struct readout readout;
    FORMAT_ARGUMENTS(readout.text, format);
    return readout;
}

static struct readout three_digits(double value, const char *unit)
{
    double size = fabs(value);
    return print("%.*f%s", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value, unit);
}

struct readout readout_short(double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    if (value == rint(value) && fabs(value) < 1e5) {
        return print("%.0f", value);
    }
    if (fabs(value) < 0.01 || fabs(value) >= 1e18) {
        return print("%.1g", value);
    }
    size_t prefix = 0;
    for (; fabs(value) >= 999.5 && prefix < 5; prefix++) {
        value /= 1000;
    }
    return three_digits(value, prefixes[prefix]);
}

struct readout readout_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    size_t unit = 0;
    for (; fabs(bytes) >= 999.5 && unit < 6; unit++) {
        bytes /= 1024;
    }
    return fabs(bytes) >= 999.5 || unit == 0 ? print("%.3g%s", bytes, units[unit])
                                             : three_digits(bytes, units[unit]);
}

struct readout readout_ms(double ns)
{
    double ms = ns / 1e6;
    if (fabs(ms) >= 1e8) {
        return readout_short(ms);
    }
    return print("%.*f", fabs(ms) < 9999.9 ? 3 : fabs(ms) < 999999 ? 1 : 0, ms);
}

struct readout readout_count(double count)
{
    if (fabs(count) >= 1e8) {
        return readout_short(count);
    }
    bool whole = fabs(count) >= 100 || (fabs(count - rint(count)) < 0.05 && rint(count) != 0);
    if (whole || count == 0) {
        return print("%.0f", count);
    }
    if (count > 0 && count < 0.01) {
        return print("<0.01");
    }
    return print("%.*f", fabs(count) < 1 ? 2 : 1, count);
}

struct readout readout_percent(double share)
{
    return fabs(share) < 9.99 ? print("%.1f", share * 100) : readout_short(rint(share * 100));
}

struct readout readout_signed(struct readout readout, double value)
{
    if (strpbrk(readout.text, "123456789") == NULL) {
        return print("0");
    }
    return print("%s%s", value > 0 && *readout.text != '<' ? "+" : "", readout.text);
}

struct readout readout_duration(double ns)
{
    double size = fabs(ns);
    double seconds = floor(ns / 1e9);
    if (size < 999.5) {
        return print("%.0f ns", ns);
    }
    if (size < 999.5e3) {
        return three_digits(ns / 1e3, " µs");
    }
    if (size < 999.5e6) {
        return three_digits(ns / 1e6, " ms");
    }
    if (seconds < 120) {
        return three_digits(ns / 1e9, " s");
    }
    if (seconds < 3600) {
        return print("%.0f min %02.0f s", floor(seconds / 60), fmod(seconds, 60));
    }
    return print("%.0f h %02.0f min", floor(seconds / 3600), floor(fmod(seconds, 3600) / 60));
}

static struct tm local_time(uint64_t unix_ns)
{
    time_t seconds = (time_t)(unix_ns / 1000000000);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    return local;
}

struct readout readout_date(uint64_t unix_ns)
{
    struct tm local = local_time(unix_ns);
    return print("%d-%02d-%02d", local.tm_year + 1900, local.tm_mon + 1, local.tm_mday);
}

struct readout readout_time_of_day(uint64_t unix_ns)
{
    struct tm local = local_time(unix_ns);
    return print("%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min, local.tm_sec,
                 (int)(unix_ns / 1000000 % 1000));
}
