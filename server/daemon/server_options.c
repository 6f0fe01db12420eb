#include "server/daemon/server_options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_MEMORY_MIB = 16, DEFAULT_METRICS_PORT = 7471 };

#define MAX_MIB (UINT64_C(1) << 30)

static const char help[] =
    "Usage: iprof-server [OPTION]...\n"
    "Collects profiles from running programs, for iprof-top and iprof-report.\n"
    "\n"
    "  --listen ADDR     host:port, [v6]:port, host or :port; port 0 picks a free one\n"
    "                    (default: IPROF_ADDR, or else 127.0.0.1:7470)\n"
    "  --memory MIB      keep within this much memory (default: 512)\n"
    "  --record DIR      also write each program's recording to DIR\n"
    "  --record-max MIB  delete the oldest of those files to stay within this size\n"
    "  --metrics ADDR    serve /metrics and /debug/pprof/profile over HTTP\n"
    "  --help            show this help\n"
    "  --version         show the version\n"
    "\n"
    "Any address other than loopback needs a shared secret in IPROF_TOKEN.\n";

static const struct option long_options[] = {
    {"listen", required_argument, NULL, 'l'},  {"memory", required_argument, NULL, 'm'},
    {"record", required_argument, NULL, 'r'},  {"record-max", required_argument, NULL, 'x'},
    {"metrics", required_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},       {0},
};

static bool parse_mib(const char *option, const char *text, uint64_t least, uint64_t *bytes,
                      struct failure *failure)
{
    uint64_t mib = strtoull(text, NULL, 10);
    *bytes = mib << 20;
    return (text[strspn(text, "0123456789")] == '\0' && mib >= least && mib <= MAX_MIB) ||
           FAIL(failure, "%s takes a number of MiB from %" PRIu64 " to %" PRIu64 ", not '%.80s'",
                option, least, MAX_MIB, text);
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
        if (!parse_mib("--memory", optarg, MIN_MEMORY_MIB, &bytes, failure)) {
            return false;
        }
        collector->memory_bytes = bytes;
        return true;
    case 'r':
        collector->record_directory = optarg;
        return *optarg || FAIL(failure, "--record needs a directory");
    case 'x':
        return parse_mib("--record-max", optarg, 1, &collector->record_max_bytes, failure);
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
