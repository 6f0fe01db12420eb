#include "server/daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEEPALIVE_IDLE_S = 60, KEEPALIVE_INTERVAL_S = 10 };

static bool is_loopback(const struct addrinfo *candidate)
{
    union endpoint address = {0};
    memcpy(&address, candidate->ai_addr, candidate->ai_addrlen);
    return peer_is_loopback(&address);
}

static struct address describe(const union endpoint *socket_address, socklen_t size)
{
    struct address address = {"unknown", 0};
    getnameinfo(&socket_address->any, size, address.host, sizeof address.host, NULL, 0,
                NI_NUMERICHOST);
    address.port = ntohs(socket_address->any.sa_family == AF_INET ? socket_address->v4.sin_port
                                                                  : socket_address->v6.sin6_port);
    return address;
}

static void set_option(int fd, int level, int option, int value)
{
    setsockopt(fd, level, option, &value, sizeof value);
}

static int listen_on(const struct addrinfo *candidate, struct address *bound)
{
    int fd = socket(candidate->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -1;
    }
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    /* Connections inherit these. Keep-alive finds the peers whose machine went away. */
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S);

    union endpoint real = {0};
    socklen_t size = sizeof real;
    if (bind(fd, candidate->ai_addr, candidate->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &real.any, &size) != 0) {
        int error = errno;
        close(fd);
        errno = error;
        return -1;
    }
    *bound = describe(&real, size);
    return fd;
}

int listener_open(const struct address *wanted, bool has_token, struct address *bound,
                  struct failure *failure)
{
    struct addrinfo *candidates = address_resolve(wanted, failure);
    if (!candidates) {
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *each = candidates; each && fd < 0; each = each->ai_next) {
        if (!has_token && !is_loopback(each)) {
            failure_set(failure, "%s is not a loopback address: set IPROF_TOKEN to listen on it",
                        address_format(wanted).text);
        } else if ((fd = listen_on(each, bound)) < 0) {
            int error = errno;
            failure_set(failure, "cannot listen on %s: %s", address_format(wanted).text,
                        strerror(error));
            if (error == EADDRINUSE) {
                break; /* a name's other address would split its peers between two collectors */
            }
        }
    }
    freeaddrinfo(candidates);
    return fd;
}

int listener_accept(int listener, struct address *peer, enum peer_owner *owner)
{
    /* Asking for the owner takes a descriptor, so a connection must not get the last one. */
    int spare = owner ? fcntl(listener, F_DUPFD_CLOEXEC, 0) : -1;
    if (owner && spare < 0) {
        return -1;
    }
    union endpoint address = {0};
    socklen_t size = sizeof address;
    int fd = accept4(listener, &address.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (owner) {
        close(spare);
    }
    if (fd >= 0) {
        *peer = describe(&address, size);
    }
    if (fd >= 0 && owner) {
        *owner = peer_owner(fd, PEER_DIALED);
    }
    return fd;
}
