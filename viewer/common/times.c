#include "viewer/common/times.h"

#include "protocol/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define SECOND_NS INT64_C(1000000000)

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, TEXT_BLANKS);
}

static bool take_word(const char **text, const char *word)
{
    const char *at = skip_blanks(*text);
    size_t length = strlen(word);
    bool found = strncasecmp(at, word, length) == 0 && !isalpha((unsigned char)at[length]);
    *text = found ? at + length : *text;
    return found;
}

static bool take_byte(const char **text, const char *bytes)
{
    bool found = **text && strchr(bytes, **text);
    *text += found;
    return found;
}

static bool take_digits(const char **text, int fewest, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && isdigit((unsigned char)**text); count++) {
        *value = *value * 10 + *(*text)++ - '0';
    }
    return count >= fewest;
}

static int64_t take_fraction_ns(const char **text, const char *points)
{
    int64_t ns = 0;
    if (**text && isdigit((unsigned char)(*text)[1]) && take_byte(text, points)) {
        for (int64_t worth = SECOND_NS / 10; isdigit((unsigned char)**text); worth /= 10) {
            ns += worth * (*(*text)++ - '0');
        }
    }
    return ns;
}

/* In seconds, or 0. */
static double take_unit(const char **text)
{
    static const struct {
        const char *words[5];
        double seconds;
    } UNITS[] = {
        {{"ms", "msec"}, 1e-3},
        {{"s", "sec", "secs", "second", "seconds"}, 1},
        {{"m", "min", "mins", "minute", "minutes"}, 60},
        {{"h", "hr", "hrs", "hour", "hours"}, 3600},
        {{"d", "day", "days"}, 86400},
    };
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++) {
        for (size_t k = 0; k < 5 && UNITS[i].words[k]; k++) {
            if (take_word(text, UNITS[i].words[k])) {
                return UNITS[i].seconds;
            }
        }
    }
    return 0;
}

static bool parse_duration(const char *text, struct time_bound *bound)
{
    bool is_back = *text == '-';
    take_byte(&text, "+-");
    double ns = 0;
    do {
        text = skip_blanks(text);
        const char *number = text;
        int whole;
        take_digits(&text, 0, 9, &whole);
        double value_ns = whole * 1e9 + (double)take_fraction_ns(&text, ".");
        bool has_number = text != number;
        double seconds = take_unit(&text);
        if (!has_number || (seconds == 0 && (value_ns > 0 || *skip_blanks(text)))) {
            return false;
        }
        ns += value_ns * seconds;
        is_back |= take_word(&text, "ago");
    } while (*skip_blanks(text));
    *bound =
        (struct time_bound){is_back ? BEFORE_END : AFTER_START, (uint64_t)fmin(rint(ns), 4e18)};
    return true;
}

static bool take_clock(const char **text, bool has_date, struct tm *parts, int64_t *fraction_ns)
{
    if (!take_digits(text, 1, 2, &parts->tm_hour) || !(take_byte(text, ":") || has_date) ||
        !take_digits(text, 2, 2, &parts->tm_min)) {
        return false;
    }
    if (take_byte(text, ":") || (has_date && isdigit((unsigned char)**text))) {
        if (!take_digits(text, 2, 2, &parts->tm_sec)) {
            return false;
        }
        *fraction_ns = take_fraction_ns(text, ".,");
    }
    bool is_pm = take_word(text, "pm");
    if (is_pm || take_word(text, "am")) {
        parts->tm_hour = parts->tm_hour > 12 ? 24 : parts->tm_hour % 12 + (is_pm ? 12 : 0);
    }
    return parts->tm_hour < 24 && parts->tm_min < 60 && parts->tm_sec < 61;
}

/* Whether there is a zone. Its offset is in seconds. */
static bool take_zone(const char **text, int *offset)
{
    if (take_word(text, "z") || take_word(text, "utc")) {
        return true;
    }
    const char *at = skip_blanks(*text);
    int sign = *at == '-' ? -1 : 1;
    int hours, minutes = 0;
    if (!take_byte(&at, "+-") || !take_digits(&at, 2, 2, &hours) ||
        ((take_byte(&at, ":") || isdigit((unsigned char)*at)) &&
         !take_digits(&at, 2, 2, &minutes)) ||
        hours > 23 || minutes > 59) {
        return false;
    }
    *offset = sign * (hours * 3600 + minutes * 60);
    *text = at;
    return true;
}

static bool parse_date(const char *text, struct time_bound *bound)
{
    struct tm parts = {0};
    int64_t fraction_ns = 0;
    bool has_year = take_digits(&text, 4, 4, &parts.tm_year);
    take_byte(&text, "-");
    bool has_month = take_digits(&text, 2, 2, &parts.tm_mon);
    take_byte(&text, "-");
    if (!has_year || !has_month || !take_digits(&text, 2, 2, &parts.tm_mday) ||
        parts.tm_year < 1970 || parts.tm_year > 2100) {
        return false;
    }
    text = skip_blanks(text);
    if ((take_byte(&text, "Tt") || *text) && !take_clock(&text, true, &parts, &fraction_ns)) {
        return false;
    }
    int offset = 0;
    bool has_zone = take_zone(&text, &offset);
    parts.tm_year -= 1900;
    parts.tm_isdst = -1;
    int month = --parts.tm_mon;
    time_t seconds = has_zone ? timegm(&parts) - offset : mktime(&parts);
    /* As reports print it: "2026-12-25 10:30:00.120 CET". */
    if (!has_zone && parts.tm_zone) {
        take_word(&text, parts.tm_zone);
    }
    *bound = (struct time_bound){AFTER_EPOCH, (uint64_t)(seconds * SECOND_NS + fraction_ns)};
    return !*skip_blanks(text) && parts.tm_mon == month && seconds >= 0;
}

static bool parse_time_of_day(const char *text, struct time_bound *bound)
{
    struct tm parts = {0};
    int64_t fraction_ns = 0;
    if (!take_clock(&text, false, &parts, &fraction_ns) || *skip_blanks(text)) {
        return false;
    }
    int64_t seconds = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec;
    *bound =
        (struct time_bound){AFTER_LOCAL_MIDNIGHT, (uint64_t)(seconds * SECOND_NS + fraction_ns)};
    return true;
}

bool times_parse(const char *text, struct time_bound *bound, struct failure *failure)
{
    const char *rest = text = skip_blanks(text);
    if (take_word(&rest, "now") && !*skip_blanks(rest)) {
        *bound = (struct time_bound){BEFORE_END, 0};
        return true;
    }
    return parse_duration(text, bound) || parse_time_of_day(text, bound) ||
           parse_date(text, bound) ||
           FAIL(failure,
                "'%.80s' is not a time such as 90s (from the start), -5min (from the end), 14:02 "
                "or 2026-12-25T14:02:00Z",
                text);
}

bool times_need_day(const struct query *query)
{
    return query->from.anchor == AFTER_LOCAL_MIDNIGHT || query->to.anchor == AFTER_LOCAL_MIDNIGHT;
}

/* That time of day, so many days after the one that `unix_ns` is in. */
static uint64_t on_day(uint64_t of_day_ns, uint64_t unix_ns, int days)
{
    struct tm parts = {0};
    time_t seconds = (time_t)(unix_ns / SECOND_NS);
    localtime_r(&seconds, &parts);
    int second = (int)(of_day_ns / SECOND_NS);
    parts.tm_mday += days;
    parts.tm_hour = second / 3600;
    parts.tm_min = second / 60 % 60;
    parts.tm_sec = second % 60;
    parts.tm_isdst = -1;
    seconds = mktime(&parts);
    return seconds < 0 ? 0 : (uint64_t)seconds * SECOND_NS + of_day_ns % SECOND_NS;
}

static void settle_day(struct time_bound *bound, uint64_t start_ns, uint64_t end_ns)
{
    if (bound->anchor != AFTER_LOCAL_MIDNIGHT) {
        return;
    }
    int days = on_day(bound->ns, end_ns, 0) > end_ns ? -1 : 0;
    uint64_t before_ns = on_day(bound->ns, end_ns, days);
    uint64_t after_ns = on_day(bound->ns, end_ns, days + 1);
    bool after_is_nearer = before_ns < start_ns && after_ns - end_ns < start_ns - before_ns;
    *bound = (struct time_bound){AFTER_EPOCH, after_is_nearer ? after_ns : before_ns};
}

void times_settle_days(struct query *query, const struct summary *run)
{
    uint64_t start_ns = UINT64_MAX;
    uint64_t end_ns = 0;
    for (size_t i = 0; i < run->processes.count; i++) {
        const struct session_row *process = &run->processes.items[i];
        uint64_t until_ns = process->started_unix_ns + process->duration_ns;
        start_ns = process->started_unix_ns < start_ns ? process->started_unix_ns : start_ns;
        end_ns = until_ns > end_ns ? until_ns : end_ns;
    }
    struct time_bound from = query->from, to = query->to;
    settle_day(&query->from, start_ns, end_ns);
    settle_day(&query->to, start_ns, end_ns);
    /* Ends that lie close together are rather in the wrong order than a day apart. */
    static const uint64_t HOUR_NS = 3600 * SECOND_NS;
    if (to.anchor != AFTER_LOCAL_MIDNIGHT || query->from.anchor != AFTER_EPOCH ||
        query->to.ns + HOUR_NS >= query->from.ns) {
        return;
    }
    /* In a run of over a day, an end that is still to come has also been there yesterday. */
    if (from.anchor == AFTER_LOCAL_MIDNIGHT && query->from.ns > end_ns) {
        query->from.ns = on_day(from.ns, query->from.ns, -1);
    } else if (query->to.ns < start_ns || query->to.ns + 12 * HOUR_NS < query->from.ns) {
        query->to.ns = on_day(to.ns, query->to.ns, 1);
    }
}
