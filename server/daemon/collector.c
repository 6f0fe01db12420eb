#include "server/daemon/collector.h"

#include "server/daemon/connection.h"
#include "server/daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ACCEPTS_PER_TURN = 256,
    RECORDING_QUEUE_DIVISOR = 16,
    DRAIN_GRACE_MS = 500,
    DRAIN_DEADLINE_MS = 10000,
};

struct collector {
    struct hub hub;
    struct address address;
    bool records_to_directory;

    int listener;
    uv_poll_t listener_poll;
    bool is_starved; /* of descriptors */
    uv_timer_t tick;
    uv_async_t stop;

    uv_async_t drain_request;
    uv_timer_t drain_check;
    uint64_t drain_start_ms;
    atomic_bool is_cut_short, is_drained;
};

static void pause_accepting(struct collector *collector, const char *cause)
{
    if (!collector->is_starved) {
        log_line(&collector->hub.log, LOG_OF_DESCRIPTORS,
                 "out of descriptors (%s): new connections wait until others close", cause);
    }
    collector->is_starved = true;
    uv_poll_stop(&collector->listener_poll); /* until the next tick */
}

static void accept_waiting(struct collector *collector)
{
    struct hub *hub = &collector->hub;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (hub->connection_count >= MAX_CONNECTIONS) {
            pause_accepting(collector, "the limit of connections is reached");
            return;
        }
        struct address peer;
        enum peer_owner owner = PEER_UNKNOWN;
        int fd = listener_accept(collector->listener, &peer, *hub->admission.token ? NULL : &owner);
        if (fd >= 0) {
            connection_open(hub, fd, &peer, owner);
        } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            pause_accepting(collector, strerror(errno));
            return;
        } else if (errno == EAGAIN) {
            if (collector->is_starved) {
                log_line(&hub->log, LOG_OF_DESCRIPTORS, "accepting connections again");
            }
            collector->is_starved = false;
            return;
        }
    }
}

static void on_listener_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    accept_waiting(poll->data);
}

static void log_recording_trouble(struct collector *collector)
{
    struct failure trouble;
    if (collector->records_to_directory &&
        recorder_take_trouble(collector->hub.recorder, &trouble)) {
        log_line(&collector->hub.log, LOG_OF_RECORDING, "%s", trouble.text);
    }
}

static void on_tick(uv_timer_t *timer)
{
    struct collector *collector = timer->data;
    log_tick(&collector->hub.log, uv_now(timer->loop));
    connections_tick(&collector->hub);
    log_recording_trouble(collector);
    if (!uv_is_active((uv_handle_t *)&collector->listener_poll)) {
        uv_poll_start(&collector->listener_poll, UV_READABLE, on_listener_ready);
        accept_waiting(collector);
    }
}

static void on_stop(uv_async_t *async)
{
    uv_stop(async->loop);
}

static void log_evictions(struct hub *hub)
{
    uint64_t evicted = model_health(hub->model).evicted_sessions;
    if (evicted > 0) {
        log_line(&hub->log, LOG_OF_PEERS, "%ju ended processes are left out for lack of memory",
                 (uintmax_t)evicted);
    }
}

static void note_loss(struct hub *hub, const char *what)
{
    model_note_loss(hub->model, what);
    if (hub->recorder) {
        recorder_note_loss(hub->recorder);
    }
}

static void on_drain_check(uv_timer_t *timer)
{
    struct collector *collector = timer->data;
    accept_waiting(collector);
    uint64_t waited_ms = uv_now(timer->loop) - collector->drain_start_ms;
    if (!connections_have_programs(&collector->hub) || waited_ms > DRAIN_DEADLINE_MS ||
        (waited_ms > DRAIN_GRACE_MS && !connections_have_unread_input(&collector->hub))) {
        uv_timer_stop(timer);
        log_evictions(&collector->hub);
        if (roll_close(&collector->hub.roll)) {
            const char *loss =
                "a process of the command died or was cut off before it could connect";
            note_loss(&collector->hub, loss);
            log_line(&collector->hub.log, LOG_OF_PEERS, "%s", loss);
        }
        /* Acquire, paired with the store in collector_begin_drain. */
        if (atomic_load_explicit(&collector->is_cut_short, memory_order_acquire)) {
            note_loss(&collector->hub, "some of the command's processes were left running");
        }
        /* Release, paired with the load in collector_is_drained. */
        atomic_store_explicit(&collector->is_drained, true, memory_order_release);
    }
}

static void on_drain_request(uv_async_t *async)
{
    struct collector *collector = async->data;
    collector->drain_start_ms = uv_now(async->loop);
    uv_timer_start(&collector->drain_check, on_drain_check, 0, 1);
}

/* libuv aborts on closing a descriptor below 3, so none of its own may land there. */
static void fill_standard_descriptors(void)
{
    int fd;
    do {
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) {
        close(fd);
    }
}

static bool open_model(struct hub *hub, const struct collector_options *options,
                       struct failure *failure)
{
    hub->admission.token = options->token ? options->token : "";
    hub->log.sink = options->log;
    hub->memory_bytes =
        options->memory_bytes ? options->memory_bytes : (size_t)DEFAULT_MEMORY_MIB << 20;
    hub->model = model_create(hub->memory_bytes);
    return (hub->model && allowance_open(&hub->allowance, hub->model, hub->memory_bytes)) ||
           FAIL(failure, "out of memory");
}

static bool open_recorder(struct collector *collector, const struct collector_options *options,
                          struct failure *failure)
{
    struct hub *hub = &collector->hub;
    struct recorder_options recording = {options->record_directory, options->record_file,
                                         options->record_max_bytes,
                                         hub->memory_bytes / RECORDING_QUEUE_DIVISOR};
    if (!recording.directory && !recording.file) {
        return true;
    }
    if (!model_reserve(hub->model, recording.queue_bytes)) {
        return FAIL(failure, "out of memory");
    }
    hub->recorder = recorder_open(&recording, failure);
    collector->records_to_directory = hub->recorder && recording.directory;
    if (hub->recorder && recorder_other_path(hub->recorder)) {
        log_line(&hub->log, LOG_OF_RECORDING, "another run is writing %s, so this one goes to %s",
                 recording.file, recorder_other_path(hub->recorder));
    }
    return hub->recorder != NULL;
}

static bool start_handles(struct collector *collector, struct failure *failure)
{
    uv_loop_t *loop = &collector->hub.loop;
    uv_timer_init(loop, &collector->tick);
    uv_timer_init(loop, &collector->drain_check);
    int error = uv_async_init(loop, &collector->stop, on_stop);
    error = error ? error : uv_async_init(loop, &collector->drain_request, on_drain_request);
    error =
        error ? error : uv_poll_init_socket(loop, &collector->listener_poll, collector->listener);
    if (error) {
        return FAIL(failure, "cannot start the event loop: %s", uv_strerror(error));
    }
    collector->tick.data = collector->drain_check.data = collector;
    collector->drain_request.data = collector->listener_poll.data = collector;
    uv_timer_start(&collector->tick, on_tick, 0, 1000 / TICKS_PER_SECOND);
    return true;
}

void collector_raise_descriptor_limit(bool raised)
{
    static struct rlimit first;
    if (first.rlim_max != 0 || getrlimit(RLIMIT_NOFILE, &first) == 0) {
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){raised ? first.rlim_max : first.rlim_cur, first.rlim_max});
    }
}

struct collector *collector_open(const struct collector_options *options, struct failure *failure)
{
    fill_standard_descriptors();
    struct collector *collector = calloc(1, sizeof *collector);
    int error = collector ? uv_loop_init(&collector->hub.loop) : UV_ENOMEM;
    if (error) {
        failure_set(failure, "cannot start the event loop: %s", uv_strerror(error));
        free(collector);
        return NULL;
    }
    collector->listener = listener_open(&options->address, options->token && *options->token,
                                        &collector->address, failure);
    if (collector->listener < 0 || !open_model(&collector->hub, options, failure) ||
        !open_recorder(collector, options, failure) || !start_handles(collector, failure)) {
        collector_close(collector, NULL);
        return NULL;
    }
    return collector;
}

struct address collector_address(const struct collector *collector)
{
    return collector->address;
}

struct hub *collector_hub(struct collector *collector)
{
    return &collector->hub;
}

void collector_run(struct collector *collector)
{
    uv_run(&collector->hub.loop, UV_RUN_DEFAULT);
}

void collector_stop(struct collector *collector)
{
    uv_async_send(&collector->stop);
}

void collector_begin_drain(struct collector *collector, bool cut_short)
{
    /* Release, paired with the load in on_drain_check. */
    atomic_store_explicit(&collector->is_cut_short, cut_short, memory_order_release);
    uv_async_send(&collector->drain_request);
}

bool collector_is_drained(const struct collector *collector)
{
    /* Acquire, paired with the store in on_drain_check, so that the log is complete too. */
    return atomic_load_explicit(&collector->is_drained, memory_order_acquire);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static bool close_recorder(struct collector *collector, struct failure *failure)
{
    struct failure trouble;
    if (!collector->hub.recorder || recorder_close(collector->hub.recorder, &trouble)) {
        return true;
    }
    if (collector->records_to_directory) {
        log_line(&collector->hub.log, LOG_OF_RECORDING, "%s", trouble.text);
        return true;
    }
    return FAIL(failure, "%s", trouble.text);
}

bool collector_close(struct collector *collector, struct failure *failure)
{
    struct hub *hub = &collector->hub;
    connections_close(hub);
    roll_close(&hub->roll);
    uv_walk(&hub->loop, close_handle, NULL);
    uv_run(&hub->loop, UV_RUN_DEFAULT);
    if (collector->listener >= 0) {
        close(collector->listener);
    }
    bool recorded = close_recorder(collector, failure);
    /* Last, as libuv closes descriptors in a way that ThreadSanitizer cannot see being reused. */
    uv_loop_close(&hub->loop);
    model_destroy(hub->model);
    free(collector);
    return recorded;
}
