/* All calls go straight to the kernel, for the reason that dial.c gives. */
#include "client/os/peer.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What the kernel shows for every user that our user namespace has no number for. */
enum { UNMAPPED_UID = 65534 };

/* An IPv4 address is in its mapped form, as one connection can have a socket of each family. */
struct tcp_end {
    struct in6_addr address;
    uint16_t port; /* in network order; 0 at the far end of a listener */
};

struct tcp_socket {
    struct tcp_end near, far;
    uint32_t state, uid;
    bool has_file; /* else it is closed or not accepted yet, and its uid may read as root's */
};

static struct tcp_end make_end(const void *address, bool is_v4, uint16_t port)
{
    struct tcp_end end = {.address.s6_addr = {[10] = 0xff, 0xff}, .port = port};
    memcpy(&end.address.s6_addr[is_v4 ? 12 : 0], address, is_v4 ? 4 : 16);
    return end;
}

static struct tcp_end end_of(const union endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET
               ? make_end(&endpoint->v4.sin_addr, true, endpoint->v4.sin_port)
               : make_end(&endpoint->v6.sin6_addr, false, endpoint->v6.sin6_port);
}

static bool is_same_end(const struct tcp_end *a, const struct tcp_end *b)
{
    return a->port == b->port && memcmp(&a->address, &b->address, sizeof a->address) == 0;
}

/* The kernel's sock_diag interface, spelled out as musl comes without the kernel's headers. */
enum { NETLINK_PROTOCOL_SOCK_DIAG = 4, DIAG_BY_FAMILY = 20, NETLINK_FLAG_REQUEST = 1 };

struct netlink_header {
    uint32_t size;
    uint16_t type, flags;
    uint32_t sequence, sender;
};

struct diag_id {
    uint16_t near_port, far_port;
    uint8_t near[16], far[16];
    uint32_t interface, cookie[2];
};

struct diag_request {
    struct netlink_header header;
    uint8_t family, protocol, extensions, padding;
    uint32_t states;
    struct diag_id id;
};

struct diag_reply {
    struct netlink_header header;
    uint8_t family, state, timer, retransmissions;
    struct diag_id id;
    uint32_t expires, received, unsent, uid, inode;
};

/* As for a packet, the kernel finds the connection, or else the listener that would take it. */
static bool ask_sock_diag(const struct tcp_end *near, const struct tcp_end *far,
                          struct tcp_socket *found)
{
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(&near->address);
    size_t skipped = is_v4 ? 12 : 0;
    struct diag_request request = {
        .header = {.size = sizeof request, .type = DIAG_BY_FAMILY, .flags = NETLINK_FLAG_REQUEST},
        .family = is_v4 ? AF_INET : AF_INET6,
        .protocol = IPPROTO_TCP,
        .states = UINT32_MAX,
        .id = {.near_port = near->port, .far_port = far->port, .cookie = {UINT32_MAX, UINT32_MAX}},
    };
    memcpy(request.id.near, &near->address.s6_addr[skipped], 16 - skipped);
    memcpy(request.id.far, &far->address.s6_addr[skipped], 16 - skipped);

    long fd = syscall(SYS_socket, AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
                      NETLINK_PROTOCOL_SOCK_DIAG);
    if (fd < 0) {
        return false;
    }
    /* The reply is queued before the write returns. What follows its fixed part is cut off. */
    struct diag_reply reply = {0};
    bool answered = syscall(SYS_write, fd, &request, sizeof request) == sizeof request &&
                    syscall(SYS_read, fd, &reply, sizeof reply) == sizeof reply &&
                    reply.header.type == DIAG_BY_FAMILY;
    syscall(SYS_close, fd);
    *found =
        (struct tcp_socket){.state = reply.state, .uid = reply.uid, .has_file = reply.inode != 0};
    return answered;
}

/* Reads `0100007F:1D2E`, whose address is made of words in the machine's own order. */
static struct tcp_end parse_end(char **text)
{
    uint32_t words[4] = {0};
    size_t count = 0;
    *text += strspn(*text, " ");
    for (; count < 4 && strcspn(*text, ":") >= 8; count++, *text += 8) {
        char digits[9] = {0};
        words[count] = (uint32_t)strtoull(memcpy(digits, *text, 8), NULL, 16);
    }
    *text += strspn(*text, ":");
    return make_end(words, count == 1, htons((uint16_t)strtoull(*text, text, 16)));
}

static char *skip_fields(char *text, int count)
{
    for (; count > 0; count--) {
        text += strspn(text, " ");
        text += strcspn(text, " ");
    }
    return text;
}

static struct tcp_socket parse_socket(char *line)
{
    struct tcp_socket socket;
    line = skip_fields(line, 1);
    socket.near = parse_end(&line);
    socket.far = parse_end(&line);
    socket.state = (uint32_t)strtoull(line, &line, 16);
    socket.uid = (uint32_t)strtoull(skip_fields(line, 3), &line, 10);
    socket.has_file = strtoull(skip_fields(line, 1), NULL, 10) != 0;
    return socket;
}

/* 0 where `socket` would not take a packet from `far` to `near`, and else higher for a closer fit.
 */
static int fit_of(const struct tcp_socket *socket, const struct tcp_end *near,
                  const struct tcp_end *far)
{
    if (socket->state != TCP_LISTEN) {
        return is_same_end(&socket->near, near) && is_same_end(&socket->far, far) ? 4 : 0;
    }
    struct tcp_end any_v4 = make_end(&in6addr_any, true, near->port);
    struct tcp_end any = make_end(&in6addr_any, false, near->port);
    return is_same_end(&socket->near, near)                                              ? 3
           : is_same_end(&socket->near, &any_v4) && IN6_IS_ADDR_V4MAPPED(&near->address) ? 2
           : is_same_end(&socket->near, &any)                                            ? 1
                                                                                         : 0;
}

/* The same answer, slowly, for qemu-user, sandboxes that forbid netlink, and kernels without it. */
static bool search_proc(const struct tcp_end *near, const struct tcp_end *far,
                        struct tcp_socket *found)
{
    static const char tables[][16] = {"/proc/net/tcp", "/proc/net/tcp6"};
    int best_fit = 0;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        long fd = syscall(SYS_openat, AT_FDCWD, tables[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0) {
            continue;
        }
        char text[2048];
        size_t held = 0;
        for (long count; (count = syscall(SYS_read, fd, text + held, sizeof text - held)) > 0;) {
            char *line = text;
            char *text_end = text + held + count;
            for (char *end; (end = memchr(line, '\n', (size_t)(text_end - line))); line = end + 1) {
                *end = '\0';
                struct tcp_socket socket = parse_socket(line);
                int fit = fit_of(&socket, near, far);
                if (fit > best_fit) {
                    best_fit = fit;
                    *found = socket;
                }
            }
            held = (size_t)(text_end - line);
            memmove(text, line, held);
        }
        syscall(SYS_close, fd);
    }
    return best_fit > 0;
}

static bool find_socket(const struct tcp_end *near, const struct tcp_end *far,
                        struct tcp_socket *found)
{
    return ask_sock_diag(near, far, found) || search_proc(near, far, found);
}

static bool maps_every_user(void)
{
    char map[64] = {0};
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/uid_map", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        syscall(SYS_read, fd, map, sizeof map - 1);
        syscall(SYS_close, fd);
    }
    return strstr(map, " 4294967295\n") != NULL;
}

static enum peer_owner judge_user(uint32_t uid)
{
    if (uid == UNMAPPED_UID && !maps_every_user()) {
        return PEER_UNKNOWN;
    }
    return uid == 0 || uid == geteuid() || uid == getuid() ? PEER_TRUSTED : PEER_OTHER_USER;
}

bool peer_is_loopback(const union endpoint *endpoint)
{
    struct tcp_end end = end_of(endpoint);
    return IN6_IS_ADDR_LOOPBACK(&end.address) ||
           (IN6_IS_ADDR_V4MAPPED(&end.address) && end.address.s6_addr[12] == IN_LOOPBACKNET);
}

enum peer_owner peer_owner(int fd, enum peer_side side)
{
    union endpoint near = {0};
    union endpoint far = {0};
    if (syscall(SYS_getsockname, fd, &near, &(socklen_t){sizeof near}) != 0 ||
        syscall(SYS_getpeername, fd, &far, &(socklen_t){sizeof far}) != 0) {
        return PEER_UNKNOWN;
    }
    if (!peer_is_loopback(&far)) {
        return PEER_REMOTE;
    }
    struct tcp_end ours = end_of(&near);
    struct tcp_end theirs = end_of(&far);
    struct tcp_socket socket;
    if (!find_socket(&theirs, &ours, &socket)) {
        return PEER_UNKNOWN;
    }
    bool awaits_accept =
        !socket.has_file && (socket.state == TCP_ESTABLISHED || socket.state == TCP_SYN_RECV);
    if (side == PEER_LISTENS && awaits_accept) {
        ours.port = 0; /* no connection has it, so the listener is found */
        if (!find_socket(&theirs, &ours, &socket)) {
            return PEER_UNKNOWN;
        }
    }
    bool is_owned = socket.has_file && (side == PEER_LISTENS || socket.state != TCP_LISTEN);
    return is_owned ? judge_user(socket.uid) : PEER_UNKNOWN;
}

const char *peer_objection(enum peer_owner owner)
{
    return owner == PEER_OTHER_USER ? "belongs to another user"
           : owner == PEER_REMOTE   ? "is not on loopback"
                                    : "belongs to a user who cannot be identified";
}
