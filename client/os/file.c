#include "client/os/file.h"

#include "client/os/time.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's, on every processor. musl has neither name. */
enum { CALL_CLOSE_RANGE = 436, CLOSE_IN_OWN_TABLE = 2 };

static int open_path(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_LARGEFILE,
                        mode);
}

int os_open_to_write(const char *path, unsigned flags)
{
    return open_path(path,
                     O_WRONLY | O_APPEND | O_NONBLOCK | (flags & OPEN_CREATES ? O_CREAT : 0) |
                         (flags & OPEN_ONLY_NEW ? O_CREAT | O_EXCL : 0),
                     flags & OPEN_PRIVATE ? 0600 : 0666);
}

ssize_t os_read(int fd, void *out, size_t capacity)
{
    return syscall(SYS_read, fd, out, capacity);
}

ssize_t os_write(int fd, const void *data, size_t size)
{
    return syscall(SYS_write, fd, data, size);
}

ssize_t os_send(int fd, const void *data, size_t size)
{
    return syscall(SYS_sendto, fd, data, size, MSG_NOSIGNAL, NULL, 0);
}

size_t os_undelivered_bytes(int fd)
{
    int count = 0;
    syscall(SYS_ioctl, fd, TIOCOUTQ, &count);
    return (size_t)count;
}

void os_close(int fd)
{
    if (fd >= 0) {
        syscall(SYS_close, fd);
    }
}

void os_await_descriptor(int fd, bool to_read, bool to_write, uint64_t timeout_ns)
{
    struct pollfd peer = {fd, (short)((to_write ? POLLOUT : 0) | (to_read ? POLLIN : 0)), 0};
    poll(&peer, 1, (int)((timeout_ns + NS_PER_MS - 1) / NS_PER_MS));
}

size_t os_read_file(const char *path, char *out, size_t capacity)
{
    int fd = open_path(path, O_RDONLY | O_NONBLOCK, 0);
    ssize_t size = fd >= 0 ? os_read(fd, out, capacity) : 0;
    os_close(fd);
    return size > 0 ? (size_t)size : 0;
}

static struct os_file_status describe(int result, const struct stat *status)
{
    if (result != 0) {
        return (struct os_file_status){0};
    }
    return (struct os_file_status){{status->st_dev, status->st_ino},
                                   S_ISREG(status->st_mode),
                                   (uint64_t)status->st_size,
                                   os_timespec_ns(status->st_mtim)};
}

struct os_file_status os_status(int fd)
{
    struct stat status;
    return describe(fstatat(fd, "", &status, AT_EMPTY_PATH), &status);
}

struct os_file_status os_status_of_path(const char *path)
{
    struct stat status;
    return describe(fstatat(AT_FDCWD, path, &status, 0), &status);
}

bool os_try_lock_file(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool os_empty_file(int fd)
{
    return ftruncate(fd, 0) == 0;
}

void os_make_private(int fd)
{
    fchmod(fd, 0600);
}

void os_make_name(const char *path)
{
    (void)!symlink("-", path);
}

bool os_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool os_resolve_links(const char *path, char out[static PATH_MAX])
{
    return realpath(path, out) != NULL;
}

bool os_working_directory(char out[static PATH_MAX])
{
    return getcwd(out, PATH_MAX) != NULL;
}

/* For kernels before 5.9, and for sandboxes that refuse close_range. */
static bool unshare_and_close_each(int kept)
{
    if (syscall(SYS_unshare, CLONE_FILES) != 0) {
        return false;
    }
    os_close(STDIN_FILENO); /* makes room in a full table */
    int listing = open_path("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY, 0);
    for (int fd = 0; listing < 0 && fd < sysconf(_SC_OPEN_MAX); fd++) {
        os_close(fd == kept ? -1 : fd);
    }
    alignas(struct dirent) char entries[2048];
    long size;
    while ((size = syscall(SYS_getdents64, listing, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            int fd = (int)strtoull(entry->d_name, NULL, 10);
            os_close(fd == listing || fd == kept ? -1 : fd);
            at += entry->d_reclen;
        }
    }
    os_close(listing);
    return true;
}

bool os_leave_descriptors(int kept)
{
    if (syscall(CALL_CLOSE_RANGE, kept + 1, ~0U, CLOSE_IN_OWN_TABLE) != 0) {
        if (!unshare_and_close_each(kept)) {
            return false;
        }
    } else if (kept > 0) {
        syscall(CALL_CLOSE_RANGE, 0, kept - 1, 0);
    }
    /* So that a library which prints on this thread cannot write into our socket. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        open_path("/dev/null", O_RDWR, 0);
    }
    return true;
}

static int open_local_socket(void)
{
    return (int)syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int duplicate(int fd, int lowest)
{
    return (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
}

/* The kernel picks the name, which is no file. Anybody can send to it, so senders are checked. */
void os_inbox_open(struct os_inbox *inbox)
{
    *inbox = (struct os_inbox){open_local_socket(), {.sun_family = AF_UNIX}, sizeof inbox->address};
    syscall(SYS_setsockopt, inbox->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    syscall(SYS_bind, inbox->fd, &inbox->address, sizeof(sa_family_t));
    syscall(SYS_getsockname, inbox->fd, &inbox->address, &inbox->address_size);
}

void os_inbox_send(const struct os_inbox *inbox, int fd)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct sockaddr_un address = inbox->address;
    struct msghdr message = {.msg_name = &address,
                             .msg_namelen = inbox->address_size,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    int sender = open_local_socket();
    syscall(SYS_sendmsg, sender, &message, MSG_NOSIGNAL);
    os_close(sender);
}

int os_inbox_close(struct os_inbox *inbox)
{
    enum { MOST_MESSAGES = 16 };
    int taken = -1;
    for (int i = 0; taken < 0 && i < MOST_MESSAGES; i++) {
        /* The sender always comes first, and there is room for one descriptor after it. */
        alignas(struct cmsghdr) char
            control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof taken)] = {0};
        struct msghdr message = {.msg_control = control, .msg_controllen = sizeof control};
        if (syscall(SYS_recvmsg, inbox->fd, &message, MSG_CMSG_CLOEXEC) < 0) {
            break;
        }
        struct ucred sender;
        int fd = -1;
        memcpy(&sender, control + CMSG_LEN(0), sizeof sender);
        if (message.msg_controllen == sizeof control) {
            memcpy(&fd, control + sizeof control - sizeof fd, sizeof fd);
        }
        taken = sender.pid == getpid() ? duplicate(fd, STDERR_FILENO + 1) : -1;
        os_close(fd);
    }
    os_close(inbox->fd);
    inbox->address_size = 0; /* the name is free for others now */
    return taken;
}

/* A closed pipe must not end the program, so the signal that the write raises is taken back. */
static void write_without_sigpipe(int fd, const char *line, size_t size)
{
    sigset_t sigpipe;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    sigpending(&pending);
    if (os_write(fd, line, size) < 0 && errno == EPIPE && !sigismember(&pending, SIGPIPE)) {
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void os_write_stderr(const char *line, size_t size)
{
    write_without_sigpipe(STDERR_FILENO, line, size);
}

/* A daemon may give stderr's number to a file between the check and the write, hence the copy. */
void os_offer_to_stderr(struct os_file_id expected, const char *line, size_t size)
{
    enum { LAST_OF_A_SMALL_TABLE = 63 };
    int copy = duplicate(STDERR_FILENO, LAST_OF_A_SMALL_TABLE);
    int fd = copy >= 0 ? copy : STDERR_FILENO;
    if (os_is_same_file(os_status(fd).id, expected) &&
        poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) == 1) {
        write_without_sigpipe(fd, line, size);
    }
    os_close(copy);
}

struct os_file_id os_stderr_id(void)
{
    return os_status(STDERR_FILENO).id;
}

const char *os_error_text(int error)
{
#ifdef __GLIBC__
    const char *text = strerrordesc_np(error);
    return text ? text : "unknown error";
#else
    return strerror(error);
#endif
}
