#include "viewer/source/look_up.h"

#include "server/recording/quiet_thread.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* It goes to the thread and back as one packet, so the two share no memory that could be freed. */
struct look_up {
    struct dial dial;
    struct address address;
    bool found;
    struct failure failure;
};

static bool put(int fd, const struct look_up *look_up)
{
    return send(fd, look_up, sizeof *look_up, MSG_NOSIGNAL) == sizeof *look_up;
}

static bool take(int fd, struct look_up *look_up)
{
    return recv(fd, look_up, sizeof *look_up, MSG_DONTWAIT) == sizeof *look_up;
}

static void *run(void *argument)
{
    int fd = (int)(intptr_t)argument;
    struct look_up look_up;
    if (take(fd, &look_up)) {
        look_up.found = dial_begin(&look_up.dial, &look_up.address, &look_up.failure);
        put(fd, &look_up);
    }
    close(fd);
    return NULL;
}

static bool hand_over(const int ends[2], const struct look_up *look_up, struct failure *failure)
{
    if (!put(ends[0], look_up)) {
        return FAIL(failure, "%s", strerror(errno));
    }
    pthread_t thread;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the argument is only ever a number. */
    if (!quiet_thread_start(&thread, run, (void *)(intptr_t)ends[1], failure)) {
        return false;
    }
    pthread_detach(thread);
    return true;
}

int look_up_start(const struct dial *dial, const struct address *address, struct failure *failure)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        failure_set(failure, "%s", strerror(errno));
        return -1;
    }
    if (!hand_over(ends, &(struct look_up){.dial = *dial, .address = *address}, failure)) {
        close(ends[0]);
        close(ends[1]);
        return -1;
    }
    return ends[0];
}

bool look_up_finish(int fd, struct dial *dial, struct failure *failure)
{
    struct look_up look_up;
    if (!take(fd, &look_up)) {
        return FAIL(failure, "out of memory");
    }
    *dial = look_up.dial;
    return look_up.found || FAIL(failure, "%s", look_up.failure.text);
}
