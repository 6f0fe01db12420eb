/* iprof-server */
#include "server/daemon/http.h"
#include "server/daemon/resident.h"
#include "server/daemon/server_options.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};
enum { STOP_SIGNAL_COUNT = sizeof stop_signals / sizeof stop_signals[0] };

static void write_log_line(void *unused, const char *line)
{
    (void)unused;
    /* A pipe that nobody reads loses the line, rather than stopping the collector. */
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) == 1) {
        fprintf(stderr, "iprof-server: %s\n", line);
    }
}

static void on_stop_signal(uv_signal_t *handle, int number)
{
    (void)number;
    uv_stop(handle->loop);
}

/* The handles are closed with the collector, so a second signal ends one whose disk is stuck. */
static void stop_on_signals(uv_loop_t *loop, uv_signal_t *handles)
{
    for (int i = 0; i < STOP_SIGNAL_COUNT; i++) {
        struct sigaction inherited;
        sigaction(stop_signals[i], NULL, &inherited);
        bool is_under_nohup = stop_signals[i] == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!is_under_nohup && uv_signal_init(loop, &handles[i]) == 0) {
            uv_signal_start(&handles[i], on_stop_signal, stop_signals[i]);
        }
    }
}

static bool serve(const struct server_options *options, struct failure *failure)
{
    struct collector *collector = collector_open(&options->collector, failure);
    if (!collector) {
        return false;
    }
    struct hub *hub = collector_hub(collector);
    struct http *http = NULL;
    if (options->serves_metrics && !(http = http_open(hub, &options->metrics_address, failure))) {
        collector_close(collector, NULL);
        return false;
    }
    struct resident_guard guard;
    resident_guard_start(&guard, hub);
    uv_signal_t signals[STOP_SIGNAL_COUNT];
    stop_on_signals(&hub->loop, signals);

    struct address address = collector_address(collector);
    printf("listening on %s\n", address_format(&address).text);
    if (http) {
        printf("metrics on %s\n", address_format(http_address(http)).text);
    }
    fflush(stdout);

    collector_run(collector);
    if (http) {
        http_close(http);
    }
    return collector_close(collector, failure);
}

int main(int argc, char **argv)
{
    struct server_options options;
    struct failure failure;
    if (!server_options_parse(argc, argv, &options, &failure)) {
        fprintf(stderr, "iprof-server: %s (see --help)\n", failure.text);
        return EXIT_USAGE;
    }
    if (options.reply) {
        return fputs(options.reply, stdout) >= 0 && fflush(stdout) == 0 ? 0 : EXIT_FAILED;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    collector_raise_descriptor_limit(true);
    options.collector.log.write = write_log_line;
    if (!serve(&options, &failure)) {
        fprintf(stderr, "iprof-server: %s\n", failure.text);
        return EXIT_FAILED;
    }
    return 0;
}
