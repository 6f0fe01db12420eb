#include "server/daemon/http.h"

#include "server/daemon/http_request.h"
#include "server/daemon/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_HTTP_CONNECTIONS = 64,
    CONNECTION_BYTES = 16 << 10,
    IDLE_DEADLINE_S = 10,
    TICK_MS = 100,
    PAGE_DIVISOR = 16,
    HANDLE_COUNT = 3,
};

struct http {
    struct http_site site;
    struct MHD_Daemon *daemon;
    struct address address;
    int listener;
    uv_poll_t listener_poll, daemon_poll;
    uv_timer_t timer;
    int open_handles;
};

static void on_timer(uv_timer_t *timer);

static void run_daemon(struct http *http)
{
    uint64_t wait_ms = http_requests_resume_due(&http->site);
    MHD_run(http->daemon);
    MHD_UNSIGNED_LONG_LONG daemon_ms;
    if (MHD_get_timeout(http->daemon, &daemon_ms) == MHD_YES && daemon_ms < wait_ms) {
        wait_ms = daemon_ms;
    }
    /* Never 0, which newer libuvs would run again before they look at any socket. */
    wait_ms = wait_ms < 1 ? 1 : wait_ms > TICK_MS ? TICK_MS : wait_ms;
    uv_timer_start(&http->timer, on_timer, wait_ms, 0);
}

static void on_daemon_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    run_daemon(poll->data);
}

/* We accept for it, as out of descriptors libmicrohttpd would try again without a pause. */
static void on_listener_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct http *http = poll->data;
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int fd = accept4(http->listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        MHD_add_connection(http->daemon, fd, (struct sockaddr *)&peer, size);
    } else if (errno != EAGAIN) {
        uv_poll_stop(poll); /* until the timer */
    }
    run_daemon(http);
}

static void on_timer(uv_timer_t *timer)
{
    struct http *http = timer->data;
    if (!uv_is_active((uv_handle_t *)&http->listener_poll)) {
        uv_poll_start(&http->listener_poll, UV_READABLE, on_listener_ready);
    }
    run_daemon(http);
}

static bool start_daemon(struct http *http, struct failure *failure)
{
    http->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
        http_request_handle, &http->site, MHD_OPTION_NOTIFY_COMPLETED, http_request_complete,
        &http->site, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_HTTP_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_DEADLINE_S, MHD_OPTION_END);
    if (!http->daemon) {
        return FAIL(failure, "cannot start the metrics endpoint");
    }
    uv_loop_t *loop = &http->site.hub->loop;
    /* These fail only for a descriptor that cannot be polled, or that the loop has already. */
    uv_poll_init(loop, &http->daemon_poll,
                 MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_init_socket(loop, &http->listener_poll, http->listener);
    uv_timer_init(loop, &http->timer);
    http->daemon_poll.data = http->listener_poll.data = http->timer.data = http;
    http->open_handles = HANDLE_COUNT;
    uv_poll_start(&http->daemon_poll, UV_READABLE, on_daemon_ready);
    on_timer(&http->timer);
    return true;
}

struct http *http_open(struct hub *hub, const struct address *address, struct failure *failure)
{
    struct http *http = calloc(1, sizeof *http);
    if (!http) {
        failure_set(failure, "out of memory");
        return NULL;
    }
    http->site = (struct http_site){hub, sums_within(hub->memory_bytes / PAGE_DIVISOR), NULL};
    http->listener = listener_open(address, *hub->admission.token, &http->address, failure);
    if (http->listener < 0 || !start_daemon(http, failure)) {
        if (http->listener >= 0) {
            close(http->listener);
        }
        free(http);
        return NULL;
    }
    model_set_observer(hub->model, sums_observer(&http->site.sums, http_unix_now_ns()));
    return http;
}

const struct address *http_address(const struct http *http)
{
    return &http->address;
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct http *http = handle->data;
    if (--http->open_handles == 0) {
        sums_release(&http->site.sums);
        free(http);
    }
}

void http_close(struct http *http)
{
    /* A profile that is being taken is sent as far as it got. */
    http_requests_resume_all(&http->site);
    MHD_run(http->daemon);
    http_requests_resume_all(&http->site);
    uv_close((uv_handle_t *)&http->listener_poll, on_handle_closed);
    uv_close((uv_handle_t *)&http->daemon_poll, on_handle_closed);
    uv_close((uv_handle_t *)&http->timer, on_handle_closed);
    MHD_stop_daemon(http->daemon);
    close(http->listener);
}
