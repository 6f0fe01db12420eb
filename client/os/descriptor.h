/*
 * The calls on the worker's descriptors, made straight to the kernel.
 *
 * Its numbers are those of a table of its own. Whatever wraps the C library's functions, be it
 * ThreadSanitizer or a library of the program's, would take them for the program's descriptors.
 */
#ifndef CLIENT_BASE_DESCRIPTOR_H
#define CLIENT_BASE_DESCRIPTOR_H

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int descriptor_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_LARGEFILE,
                        0666);
}

static inline ssize_t descriptor_read(int fd, void *out, size_t capacity)
{
    return syscall(SYS_read, fd, out, capacity);
}

static inline ssize_t descriptor_write(int fd, const void *data, size_t size)
{
    return syscall(SYS_write, fd, data, size);
}

static inline ssize_t descriptor_send(int fd, const void *data, size_t size)
{
    return syscall(SYS_sendto, fd, data, size, MSG_NOSIGNAL, NULL, 0);
}

static inline void descriptor_close(int fd)
{
    syscall(SYS_close, fd);
}

#endif
