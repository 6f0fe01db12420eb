#include "client/host/settings.h"

#include "client/host/log.h"
#include "client/host/output_file.h"
#include "client/os/process.h"
#include "client/os/time.h"
#include "protocol/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *raw_value_of(const char *variable, const char *option)
{
    const char *value = os_variable(variable);
    return value && *value ? value : option ? option : "";
}

/* The result lasts until the next call. */
static const char *value_of(const char *variable, const char *option)
{
    static char trimmed[PATH_MAX];
    const char *value = text_trimmed(trimmed, sizeof trimmed, raw_value_of(variable, NULL));
    return *value || !option ? value : option;
}

/* The environment is read at load and again by each iprof_start, but is complained of only once. */
static bool is_news(const char *variable)
{
    enum { VARIABLES = 16 };
    static const char *told[VARIABLES];
    if (!*raw_value_of(variable, NULL)) {
        return true;
    }
    size_t i = 0;
    for (; i < VARIABLES - 1 && told[i]; i++) {
        if (strcmp(told[i], variable) == 0) {
            return false;
        }
    }
    told[i] = variable;
    return true;
}

static bool complain(const char *variable, const char *value, const char *expected)
{
    if (is_news(variable)) {
        log_later(LOG_ALWAYS, "ignoring %s='%.80s': %s", variable, value, expected);
    }
    return false;
}

static bool read_switch(const char *variable, bool option, bool *result)
{
    static const char words[][6] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    const char *value = value_of(variable, words[option]);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *result = i % 2;
            return true;
        }
    }
    *result = option;
    return complain(variable, value, "expected 0 or 1, off or on, no or yes, false or true");
}

static void copy_text(const char *value, char out[static MAX_NAME_BYTES + 1])
{
    size_t length = text_cut_length(value, MAX_NAME_BYTES);
    memcpy(out, value, length);
    out[length] = '\0';
}

static bool read_address(const char *option, struct address *address)
{
    struct failure failure;
    if (!address_parse(value_of("IPROF_ADDR", option), address, &failure)) {
        if (is_news("IPROF_ADDR")) {
            log_later(LOG_ALWAYS, "ignoring IPROF_ADDR, and connecting nowhere: %s", failure.text);
        }
        return false;
    }
    return true;
}

static bool read_clock(const char *option, bool *sampled)
{
    const char *value = value_of("IPROF_CLOCK", option);
    *sampled = strcasecmp(value, "sampled") == 0;
    return *sampled || !*value || strcasecmp(value, "exact") == 0 ||
           complain("IPROF_CLOCK", value, "expected exact or sampled");
}

/* By hand, as strtod would want the program's decimal comma. */
static bool parse_ms(const char *text, uint64_t *ns)
{
    enum { MOST_DIGITS = 9 };
    size_t whole = strspn(text, "0123456789");
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    const char *unit = text + whole + (text[whole] == '.') + fraction;
    unit += strspn(unit, TEXT_BLANKS);
    if (whole + fraction == 0 || whole > MOST_DIGITS || (*unit && strcasecmp(unit, "ms") != 0)) {
        return false;
    }
    *ns = whole ? strtoull(text, NULL, 10) * NS_PER_MS : 0;
    for (uint64_t i = 0, place = NS_PER_MS / 10; i < fraction; i++, place /= 10) {
        *ns += (uint64_t)(text[whole + 1 + i] - '0') * place;
    }
    return true;
}

static bool read_timeline(const char *option, struct timeline_policy *policy)
{
    const char *value = value_of("IPROF_TIMELINE", option);
    *policy = (struct timeline_policy){TIMELINE_AUTO, 0};
    if (strcasecmp(value, "all") == 0) {
        policy->mode = TIMELINE_ALL;
    } else if (strcasecmp(value, "off") == 0) {
        policy->mode = TIMELINE_OFF;
    } else if (parse_ms(value, &policy->over_ns)) {
        policy->mode = TIMELINE_OVER;
    } else if (*value && strcasecmp(value, "auto") != 0) {
        return complain("IPROF_TIMELINE", value, "expected auto, all, off or ms, such as 16.7");
    }
    return true;
}

static bool read_file(const char *option, char out[static PATH_MAX])
{
    const char *value = value_of("IPROF_FILE", option);
    out[0] = '\0';
    bool fits = !*value || output_file_anchor(out, value);
    if (!fits && is_news("IPROF_FILE")) {
        log_later(LOG_ALWAYS, "nothing is recorded, as IPROF_FILE is too long for a path");
    }
    return fits;
}

bool settings_read(struct settings *settings, const iprof_options *options)
{
    bool ok = read_switch("IPROF_ENABLE", !options->disabled, &settings->enabled);
    ok &= read_switch("IPROF_LOG", options->log, &settings->log);
    if (!settings->enabled) {
        return ok;
    }
    ok &= read_switch("IPROF_STRICT", options->strict, &settings->strict);
    ok &= read_switch("IPROF_CPU", true, &settings->cpu_time);
    ok &= read_clock(options->clock, &settings->sampled_clock);
    ok &= read_timeline(options->timeline, &settings->timeline);
    bool has_address = read_address(options->address, &settings->address);
    bool has_path = read_file(options->file, settings->file);
    settings->has_destination = has_path && (has_address || settings->file[0]);
    ok &= has_address && has_path;
    copy_text(value_of("IPROF_NAME", options->name), settings->name);
    copy_text(raw_value_of("IPROF_TOKEN", options->token), settings->token);
    copy_text(raw_value_of("IPROF_ROLL", NULL), settings->roll);
    return ok;
}
