#include "server/daemon/server_options.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MIN_MEMORY_MIB = 16, MAX_MIB = 1 << 30, DEFAULT_METRICS_PORT = 7471 };

static const char help[] =
    "Usage: iprof-server [OPTION]...\n"
    "Collects profiles from running programs, for iprof-top and iprof-report.\n"
    "\n"
    "  --listen ADDR      host:port, [v6]:port, host or :port; port 0 picks a free one\n"
    "                     (default: IPROF_ADDR, or else 127.0.0.1:7470)\n"
    "  --memory SIZE      keep within this much memory (default: 512M)\n"
    "  --record DIR       also write each program's recording to DIR\n"
    "  --record-max SIZE  delete the oldest of those files to stay within this size\n"
    "  --metrics ADDR     serve /metrics and /debug/pprof/profile over HTTP\n"
    "  --help             show this help\n"
    "  --version          show the version\n"
    "\n"
    "A SIZE takes K, M, G or T, and is in MiB without one.\n"
    "Any address other than loopback needs a shared secret in IPROF_TOKEN.\n";

static const struct option long_options[] = {
    {"listen", required_argument, NULL, 'l'},  {"memory", required_argument, NULL, 'm'},
    {"record", required_argument, NULL, 'r'},  {"record-max", required_argument, NULL, 'x'},
    {"metrics", required_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},       {0},
};

/* Reads "512", which is in MiB, "1.5G", "64 MB" or "2gib". Every unit is a power of 1,024. */
static bool parse_size(const char *option, const char *text, uint64_t least_mib, uint64_t *bytes,
                       struct failure *failure)
{
    static const char prefixes[] = "bkmgt";
    char digits[32] = "";
    char unit[8] = "";
    char more;
    int count = sscanf(text, " %31[0-9.] %7s %c", digits, unit, &more);
    char *digits_end;
    double number = strtod(digits, &digits_end);
    const char *prefix = strchr(prefixes, *unit ? tolower((unsigned char)*unit) : 'm');
    bool is_known =
        prefix && (!unit[1] || (prefix > prefixes && (strcasecmp(unit + 1, "b") == 0 ||
                                                      strcasecmp(unit + 1, "ib") == 0)));
    if (count < 1 || count > 2 || *digits_end || !is_known) {
        return FAIL(failure, "%s takes a size such as 512M or 1.5G, not '%.80s'", option, text);
    }
    double mib = ldexp(number, 10 * (int)(prefix - prefixes) - 20);
    if (mib < (double)least_mib || mib > MAX_MIB) {
        return FAIL(failure, "%s takes a size from %" PRIu64 "M to 1024T, not '%.80s'", option,
                    least_mib, text);
    }
    *bytes = (uint64_t)ldexp(mib, 20);
    return true;
}

static bool parse_metrics_address(const char *text, struct server_options *options,
                                  struct failure *failure)
{
    options->serves_metrics = true;
    if (!address_parse(text, &options->metrics_address, failure)) {
        return FAIL(failure, "--metrics: %s", failure->text);
    }
    const char *host_end = strrchr(text, ']');
    if (!strchr(host_end ? host_end : text, ':')) {
        options->metrics_address.port = DEFAULT_METRICS_PORT;
    }
    return true;
}

static bool take_option(int option, const char *word, struct server_options *options,
                        struct failure *failure)
{
    struct collector_options *collector = &options->collector;
    uint64_t bytes;
    switch (option) {
    case 'm':
        if (!parse_size("--memory", optarg, MIN_MEMORY_MIB, &bytes, failure)) {
            return false;
        }
        collector->memory_bytes = bytes;
        return true;
    case 'r':
        collector->record_directory = optarg;
        return *optarg || FAIL(failure, "--record needs a directory");
    case 'x':
        return parse_size("--record-max", optarg, 1, &collector->record_max_bytes, failure);
    case 'p':
        return parse_metrics_address(optarg, options, failure);
    case 'h':
        options->reply = help;
        return true;
    case 'v':
        options->reply = "iprof-server " IPROF_RELEASE "\n";
        return true;
    case ':':
        return FAIL(failure, "%s needs a value", word);
    default:
        return strncmp(word, "--", 2) == 0 ? FAIL(failure, "unknown option '%.80s'", word)
                                           : FAIL(failure, "unknown option '-%c'", optopt);
    }
}

bool server_options_parse(int argc, char **argv, struct server_options *options,
                          struct failure *failure)
{
    *options = (struct server_options){.collector.token = getenv("IPROF_TOKEN")};
    const char *listen = NULL;
    int option;
    while (!options->reply && (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1) {
        if (option == 'l') {
            listen = optarg;
        } else if (!take_option(option, argv[optind - 1], options, failure)) {
            return false;
        }
    }
    if (options->reply) {
        return true;
    }
    if (optind < argc) {
        return FAIL(failure, "unexpected argument '%.80s'", argv[optind]);
    }
    if (options->collector.record_max_bytes && !options->collector.record_directory) {
        return FAIL(failure, "--record-max needs --record");
    }
    return address_parse(listen ? listen : getenv("IPROF_ADDR"), &options->collector.address,
                         failure) ||
           FAIL(failure, "%s: %s", listen ? "--listen" : "IPROF_ADDR", failure->text);
}
