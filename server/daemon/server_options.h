/* The command line and environment of iprof-server. */
#ifndef SERVER_DAEMON_SERVER_OPTIONS_H
#define SERVER_DAEMON_SERVER_OPTIONS_H

#include "server/daemon/collector.h"

struct server_options {
    struct collector_options collector;
    bool serves_metrics;
    struct address metrics_address;
    const char *reply; /* for --help and --version: print it, and do nothing else */
};

/* A failure is one of usage. */
bool server_options_parse(int argc, char **argv, struct server_options *options,
                          struct failure *failure);

#endif
