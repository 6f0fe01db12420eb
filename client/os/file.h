/*
 * Files, sockets and the tables that hold their descriptors. A call that fails sets errno.
 *
 * These go straight to the kernel. The worker's numbers are those of a table of its own, and
 * whatever wraps the C library, be it ThreadSanitizer or the program, would take them for the
 * program's.
 */
#ifndef CLIENT_OS_FILE_H
#define CLIENT_OS_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/un.h>

struct os_file_id {
    uint64_t device, inode;
};

struct os_file_status {
    struct os_file_id id; /* all zero where there is no such file */
    bool is_regular;
    uint64_t size;
    uint64_t modified_unix_ns;
};

static inline bool os_is_same_file(struct os_file_id a, struct os_file_id b)
{
    return a.inode != 0 && a.inode == b.inode && a.device == b.device;
}

enum os_open_flag {
    OPEN_CREATES = 1 << 0,
    OPEN_ONLY_NEW = 1 << 1,
    OPEN_PRIVATE = 1 << 2, /* a new file is for its owner alone */
};

/* For appending. Neither it nor a write waits for the reader of a pipe. */
int os_open_to_write(const char *path, unsigned flags);
ssize_t os_read(int fd, void *out, size_t capacity);
ssize_t os_write(int fd, const void *data, size_t size);
/* For a socket. It raises no signal. */
ssize_t os_send(int fd, const void *data, size_t size);
/* What a socket has been given, and its peer has yet to get. */
size_t os_undelivered_bytes(int fd);
void os_close(int fd);
void os_await_descriptor(int fd, bool to_read, bool to_write, uint64_t timeout_ns);

/* The start of a file. Returns its size, or 0. */
size_t os_read_file(const char *path, char *out, size_t capacity);

struct os_file_status os_status(int fd);
struct os_file_status os_status_of_path(const char *path);
/* False only where another holds it. It lasts until the file is closed. */
bool os_try_lock_file(int fd);
bool os_empty_file(int fd);
void os_make_private(int fd);
/* Makes an entry in a folder, with no descriptor. */
void os_make_name(const char *path);
bool os_rename(const char *from, const char *to);
bool os_resolve_links(const char *path, char out[static PATH_MAX]);
bool os_working_directory(char out[static PATH_MAX]);

/*
 * Gives this thread a table of its own, with nothing of the program's but `kept`, which is -1 or
 * above stderr. False where the system refuses.
 */
bool os_leave_descriptors(int kept);

/* Takes a descriptor from a thread with another table. */
struct os_inbox {
    int fd;
    struct sockaddr_un address;
    uint32_t address_size;
};

void os_inbox_open(struct os_inbox *inbox);
void os_inbox_send(const struct os_inbox *inbox, int fd);
/* Returns what was sent, with a number above stderr, or -1. */
int os_inbox_close(struct os_inbox *inbox);

/* Both raise no SIGPIPE. The first may block, as the program's own write would. */
void os_write_stderr(const char *line, size_t size);
/* Does nothing where stderr is another file by now, or has no room. */
void os_offer_to_stderr(struct os_file_id expected, const char *line, size_t size);
struct os_file_id os_stderr_id(void);

/* As strerror, but never translated, which would take locks and the program's malloc. */
const char *os_error_text(int error);

#endif
