#include "client/os/dial.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CONNECT_TIMEOUT_NS UINT64_C(3000000000)
#define LOOK_UP_NS UINT64_C(10000000000)

static bool add_numeric(struct dial *dial, const char *host, uint16_t port)
{
    union endpoint v4 = {.v4 = {.sin_family = AF_INET, .sin_port = htons(port)}};
    union endpoint v6 = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    bool is_v4 = inet_pton(AF_INET, host, &v4.v4.sin_addr) == 1;
    bool is_v6 = inet_pton(AF_INET6, host, &v6.v6.sin6_addr) == 1;
    if (is_v4 || is_v6) {
        dial->endpoints[dial->count++] = is_v4 ? v4 : v6;
    }
    return is_v4 || is_v6;
}

/*
 * The resolver is for real names only. It calls the program's malloc, can crash where that fails,
 * and takes locks that a fork would inherit.
 */
static bool add_without_resolver(struct dial *dial, const struct address *address)
{
    if (strcasecmp(address->host, "localhost") == 0) {
        return add_numeric(dial, "127.0.0.1", address->port) &&
               add_numeric(dial, "::1", address->port);
    }
    return add_numeric(dial, address->host, address->port);
}

bool dial_needs_resolver(const struct address *address)
{
    return !add_without_resolver(&(struct dial){0}, address);
}

struct addrinfo *address_resolve(const struct address *address, struct failure *failure)
{
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(address->host, port, &hints, &found);
    if (error) {
        failure_set(failure, "cannot resolve '%s': %s", address->host,
                    error == EAI_SYSTEM ? strerror(errno) : gai_strerror(error));
        return NULL;
    }
    return found;
}

static void look_up(struct dial *dial, const struct address *address, struct failure *failure)
{
    struct addrinfo *found = address_resolve(address, failure);
    if (!found) {
        return;
    }
    dial->count = 0;
    for (struct addrinfo *each = found; each && dial->count < MAX_ENDPOINTS; each = each->ai_next) {
        memcpy(&dial->endpoints[dial->count++], each->ai_addr, each->ai_addrlen);
    }
    freeaddrinfo(found);
}

bool dial_begin(struct dial *dial, const struct address *address, struct failure *failure)
{
    dial->next = 0;
    if (dial->count == 0 && add_without_resolver(dial, address)) {
        dial->look_up_due_ns = UINT64_MAX;
    } else if (dial->count == 0 || dial->monotonic_ns() >= dial->look_up_due_ns) {
        look_up(dial, address, failure);
        dial->look_up_due_ns = dial->monotonic_ns() + LOOK_UP_NS;
    }
    return dial->count > 0;
}

/* A local port that nobody listens on can be given to the socket that is trying to reach it. */
static bool reached_itself(int fd)
{
    struct sockaddr_storage near = {0};
    struct sockaddr_storage far = {0};
    socklen_t near_size = sizeof near;
    socklen_t far_size = sizeof far;
    return getsockname(fd, (struct sockaddr *)&near, &near_size) == 0 &&
           getpeername(fd, (struct sockaddr *)&far, &far_size) == 0 &&
           memcmp(&near, &far, sizeof near) == 0;
}

static int attempt_result(const struct dial *dial, int fd)
{
    if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) <= 0) {
        bool late = dial->monotonic_ns() - dial->attempt_ns > CONNECT_TIMEOUT_NS;
        return late ? ETIMEDOUT : EINPROGRESS;
    }
    int error = 0;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error == 0 && reached_itself(fd) ? ECONNREFUSED : error;
}

/* A machine that goes away without a word is noticed within a minute, even while we only wait. */
static void set_options(int fd)
{
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},          {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 20},        {IPPROTO_TCP, TCP_KEEPINTVL, 10},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, 60000},
    };
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(int));
    }
}

/*
 * Straight to the kernel: a client's worker has a descriptor table of its own, and whatever wraps
 * the C library's functions would take its numbers for the program's.
 */
static int attempt_next(struct dial *dial, int *fd)
{
    const union endpoint *endpoint = &dial->endpoints[dial->next++];
    socklen_t size = endpoint->any.sa_family == AF_INET ? sizeof endpoint->v4 : sizeof endpoint->v6;
    if (*fd >= 0) {
        syscall(SYS_close, *fd);
    }
    dial->attempt_ns = dial->monotonic_ns();
    *fd = (int)syscall(SYS_socket, endpoint->any.sa_family,
                       SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd < 0 || (syscall(SYS_connect, *fd, &endpoint->any, size) != 0 && errno != EINPROGRESS)) {
        return errno;
    }
    return attempt_result(dial, *fd);
}

int dial_continue(struct dial *dial, int *fd)
{
    int error = *fd >= 0 ? attempt_result(dial, *fd) : ENOTCONN;
    while (error != 0 && error != EINPROGRESS && dial->next < dial->count) {
        error = attempt_next(dial, fd);
    }
    if (error == 0) {
        set_options(*fd);
    }
    return error;
}
