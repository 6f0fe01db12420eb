#include "client/os/dial.h"
#include "client/os/peer.h"
#include "tests/unit/check.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OTHER_UID = 4242, NOBODY_UID = 65534 };

struct pair {
    int listener, dialer, accepted;
};

static const char *const routes[][2] = {
    {"127.0.0.1", "127.0.0.1"},
    {"127.0.0.1", "::ffff:127.0.0.1"},
    {"::ffff:127.0.0.2", "127.0.0.2"},
    {"::1", "::1"},
};
enum { ROUTE_COUNT = sizeof routes / sizeof *routes };

static int open_socket(const char *host, uid_t uid, union endpoint *endpoint)
{
    *endpoint = (union endpoint){.any.sa_family = strchr(host, ':') ? AF_INET6 : AF_INET};
    bool is_v4 = endpoint->any.sa_family == AF_INET;
    inet_pton(endpoint->any.sa_family, host,
              is_v4 ? (void *)&endpoint->v4.sin_addr : &endpoint->v6.sin6_addr);
    int fd = socket(endpoint->any.sa_family, SOCK_STREAM, 0);
    assert_int_equal(fchown(fd, uid, (gid_t)-1), 0);
    return fd;
}

static struct pair connect_pair(const char *const route[2], uid_t listener_uid, uid_t dialer_uid)
{
    union endpoint bound, dialed;
    struct pair pair = {open_socket(route[0], listener_uid, &bound),
                        open_socket(route[1], dialer_uid, &dialed), -1};
    assert_int_equal(bind(pair.listener, &bound.any, sizeof bound), 0);
    assert_int_equal(listen(pair.listener, 1), 0);
    getsockname(pair.listener, &bound.any, &(socklen_t){sizeof bound});
    dialed.v4.sin_port = bound.v4.sin_port;
    assert_int_equal(connect(pair.dialer, &dialed.any, sizeof dialed), 0);
    return pair;
}

/* Asks in a child that `confine` has changed. */
static enum peer_owner owner_seen_after(bool (*confine)(void), int fd, enum peer_side side)
{
    pid_t child = fork();
    if (child == 0) {
        _exit(confine() ? (int)peer_owner(fd, side) : 99);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

static bool forbid_new_sockets(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0;
}

static void assert_owner(int fd, enum peer_side side, enum peer_owner expected)
{
    assert_int_equal(peer_owner(fd, side), expected);
    assert_int_equal(owner_seen_after(forbid_new_sockets, fd, side), expected);
}

static void close_pair(struct pair pair)
{
    close(pair.listener);
    close(pair.dialer);
    close(pair.accepted);
}

static void need_root(void)
{
    if (geteuid() != 0) {
        skip(); /* only root can give a socket away */
    }
}

TEST(our_own_sockets_are_trusted_until_they_close)
{
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        struct pair pair = connect_pair(routes[i], geteuid(), geteuid());
        assert_owner(pair.dialer, PEER_LISTENS, PEER_TRUSTED);
        pair.accepted = accept(pair.listener, NULL, NULL);
        assert_owner(pair.dialer, PEER_LISTENS, PEER_TRUSTED);
        assert_owner(pair.accepted, PEER_DIALED, PEER_TRUSTED);
        shutdown(pair.dialer, SHUT_WR);
        assert_owner(pair.accepted, PEER_DIALED, PEER_TRUSTED);
        /* The kernel now shows the uid 0. */
        close(pair.dialer);
        assert_owner(pair.accepted, PEER_DIALED, PEER_UNKNOWN);
        close_pair(pair);
    }
}

TEST(another_users_sockets_are_told_apart_even_before_accept)
{
    need_root();
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        struct pair pair = connect_pair(routes[i], OTHER_UID, NOBODY_UID);
        assert_owner(pair.dialer, PEER_LISTENS, PEER_OTHER_USER);
        pair.accepted = accept(pair.listener, NULL, NULL);
        assert_owner(pair.accepted, PEER_DIALED, PEER_OTHER_USER);
        close_pair(pair);
    }
}

static bool become_other_user(void)
{
    return setuid(OTHER_UID) == 0;
}

TEST(a_user_trusts_itself_and_root)
{
    need_root();
    const uid_t uids[] = {OTHER_UID, 0, OTHER_UID + 1};
    for (size_t i = 0; i < 3; i++) {
        struct pair pair = connect_pair(routes[0], uids[i], 0);
        assert_int_equal(owner_seen_after(become_other_user, pair.dialer, PEER_LISTENS),
                         i < 2 ? PEER_TRUSTED : PEER_OTHER_USER);
        close_pair(pair);
    }
}

static bool lose_sight_of_users(void)
{
    return unshare(CLONE_NEWUSER) == 0;
}

TEST(users_without_a_number_are_not_taken_for_one_another)
{
    need_root();
    struct pair pair = connect_pair(routes[0], OTHER_UID, 0);
    assert_int_equal(owner_seen_after(lose_sight_of_users, pair.dialer, PEER_LISTENS),
                     PEER_UNKNOWN);
    close_pair(pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_own_sockets_are_trusted_until_they_close),
        cmocka_unit_test(another_users_sockets_are_told_apart_even_before_accept),
        cmocka_unit_test(a_user_trusts_itself_and_root),
        cmocka_unit_test(users_without_a_number_are_not_taken_for_one_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
