#include "server/recording/scanner.h"

#include "protocol/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small enough to be decoded while it is still in the processor's cache. */
enum { READ_BYTES = 128 << 10 };

bool scanner_open(struct scanner *scanner, const char *path, uint64_t offset,
                  struct failure *failure)
{
    /* O_NONBLOCK, as opening a pipe would wait for its writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    const char *cause = NULL;
    if (fd < 0 || fstat(fd, &status) != 0) {
        cause = strerror(errno);
    } else if (S_ISDIR(status.st_mode)) {
        cause = "it is a directory; name the recordings in it";
    } else if (!S_ISREG(status.st_mode)) {
        cause = "it is not a regular file";
    } else {
        *scanner = (struct scanner){.fd = fd, .size = (uint64_t)status.st_size, .offset = offset};
        return true;
    }
    if (fd >= 0) {
        close(fd);
    }
    return FAIL(failure, "cannot read %s: %s", path, cause);
}

void scanner_close(struct scanner *scanner)
{
    close(scanner->fd);
    buffer_release(&scanner->buffer);
}

/* Returns how many bytes were added, or -1 with errno set. */
static ssize_t read_more(struct scanner *scanner)
{
    struct buffer *buffer = &scanner->buffer;
    uint64_t position = scanner->offset + scanner->unread.size;
    if (position >= scanner->size) {
        return 0;
    }
    if (buffer->size > 0) {
        buffer_drop_front(buffer, buffer->size - scanner->unread.size);
    }
    size_t wanted = scanner->size - position < READ_BYTES ? scanner->size - position : READ_BYTES;
    ssize_t count = -1;
    if (buffer_reserve(buffer, wanted)) {
        count = TEMP_FAILURE_RETRY(
            pread(scanner->fd, buffer->data + buffer->size, wanted, (off_t)position));
    }
    buffer->size += count > 0 ? (size_t)count : 0;
    scanner->unread = buffer_bytes(buffer);
    return count;
}

static enum wire_step take(struct scanner *scanner, struct bytes *message, struct failure *failure)
{
    struct bytes rest = scanner->unread;
    if (rest.size == 0) {
        return WIRE_INCOMPLETE;
    }
    /* No length starts as the magic word does, so files that were put end to end open too. */
    enum wire_step step = WIRE_READY;
    if (scanner->offset == 0 || rest.data[0] == WIRE_MAGIC[0]) {
        step = wire_take_magic(&rest, failure);
    }
    if (step == WIRE_READY) {
        step = wire_take_message(&rest, MAX_MESSAGE_BYTES, message, failure);
    }
    if (step == WIRE_READY) {
        scanner->offset += scanner->unread.size - rest.size;
        scanner->unread = rest;
    }
    return step;
}

enum scan_step scanner_next(struct scanner *scanner, struct bytes *message, struct failure *failure)
{
    for (;;) {
        enum wire_step step = take(scanner, message, failure);
        if (step != WIRE_INCOMPLETE) {
            return step == WIRE_READY ? SCAN_MESSAGE : SCAN_INVALID;
        }
        ssize_t count = read_more(scanner);
        if (count < 0) {
            failure_set(failure, "%s", strerror(errno));
            return SCAN_UNREADABLE;
        }
        if (count == 0) {
            return scanner->unread.size == 0 ? SCAN_END : SCAN_CUT;
        }
    }
}
