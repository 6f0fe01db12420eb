#include "viewer/source/link.h"

#include "protocol/bounds.h"
#include "viewer/source/answer_check.h"
#include "viewer/source/clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 256 << 10,
    READS_PER_CALL = 64,
    WELCOME_DEADLINE_S = 5,
    SILENCE_DEADLINE_S = 20,
    ANSWER_DEADLINE_S = 300,
};

struct link link_to(const struct address *address, const char *token)
{
    return (struct link){.address = *address, .token = token, .fd = -1};
}

void link_close(struct link *link)
{
    if (link->fd >= 0) {
        close(link->fd);
    }
    if (link->candidates) {
        freeaddrinfo(link->candidates);
    }
    buffer_release(&link->output);
    buffer_release(&link->input);
    *link = link_to(&link->address, link->token);
}

static bool fail_at_collector(const struct link *link, const char *cause, struct failure *failure)
{
    return FAIL(failure, "%s the collector at %s: %s",
                link->phase == LINK_READY ? "lost" : "cannot reach",
                address_format(&link->address).text, cause);
}

/* Starts to connect to the present candidate, or to the next that does not fail at once. */
static bool try_candidates(struct link *link, int error, struct failure *failure)
{
    for (; link->candidate; link->candidate = link->candidate->ai_next) {
        if (link->fd >= 0) {
            close(link->fd);
        }
        const struct addrinfo *to = link->candidate;
        link->fd = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (link->fd >= 0 &&
            (connect(link->fd, to->ai_addr, to->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            setsockopt(link->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
            return true;
        }
        error = errno;
    }
    return fail_at_collector(link, strerror(error), failure);
}

static bool start_connecting(struct link *link, struct failure *failure)
{
    struct hello hello = {.version = WIRE_VERSION, .role = ROLE_VIEWER, .token = link->token};
    link->candidate = link->candidates = address_resolve(&link->address, failure);
    return link->candidates && try_candidates(link, 0, failure) &&
           (greeting_write_hello(&link->output, &hello) || FAIL(failure, "out of memory"));
}

static bool finish_connecting(struct link *link, struct failure *failure)
{
    if (poll(&(struct pollfd){link->fd, POLLOUT, 0}, 1, 0) != 1) {
        return true;
    }
    int error = 0;
    getsockopt(link->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error) {
        link->candidate = link->candidate->ai_next;
        return try_candidates(link, error, failure);
    }
    link->phase = LINK_AWAITING_MAGIC;
    return true;
}

/* An error shows when reading, after whatever the collector said about it. */
static void send_output(struct link *link)
{
    if (link->phase != LINK_CONNECTING && link->output.size > 0) {
        ssize_t count = send(link->fd, link->output.data, link->output.size, MSG_NOSIGNAL);
        buffer_drop_front(&link->output, count > 0 ? (size_t)count : 0);
    }
}

void link_send(struct link *link, const struct query *query)
{
    if (link->has_failed) {
        link_close(link);
    }
    link->has_failed = (link->fd < 0 && !start_connecting(link, &link->failure)) ||
                       !(wire_encode(&link->output, MESSAGE_QUERY, &query_schema, query) ||
                         FAIL(&link->failure, "out of memory"));
    /* Asking again gives a silent collector no more time. */
    if (link->awaited_answers++ == 0) {
        link->asked_at_ms = link->heard_at_ms = clock_now_ms();
    }
    send_output(link);
}

static enum source_step take_message(struct link *link, struct bytes message, struct arena *arena,
                                     struct answer *answer, struct failure *cause)
{
    uint32_t type = wire_type(message);
    if (link->phase == LINK_AWAITING_WELCOME || type == MESSAGE_REFUSAL) {
        struct welcome welcome;
        if (!greeting_read_welcome(message, &welcome, cause)) {
            return SOURCE_FAILED;
        }
        link->phase = LINK_READY;
    } else if (type == MESSAGE_ANSWER && --link->awaited_answers == 0) {
        return answer_decode(message, arena, answer, cause) ? SOURCE_ANSWERED : SOURCE_FAILED;
    } else if (type == MESSAGE_ANSWER) {
        link->asked_at_ms = clock_now_ms();
    }
    return SOURCE_PENDING;
}

static enum source_step take_input(struct link *link, struct arena *arena, struct answer *answer,
                                   struct failure *cause)
{
    struct bytes input = buffer_bytes(&link->input);
    enum wire_step frame = WIRE_READY;
    if (link->phase == LINK_AWAITING_MAGIC &&
        (frame = wire_take_magic(&input, cause)) == WIRE_READY) {
        link->phase = LINK_AWAITING_WELCOME;
    }
    enum source_step step = SOURCE_PENDING;
    while (frame == WIRE_READY && step == SOURCE_PENDING) {
        struct bytes message;
        size_t max_bytes = link->phase == LINK_READY ? MAX_ANSWER_BYTES : MAX_GREETING_BYTES;
        frame = wire_take_message(&input, max_bytes, &message, cause);
        if (frame == WIRE_READY) {
            step = take_message(link, message, arena, answer, cause);
        }
    }
    buffer_drop_front(&link->input, link->input.size - input.size);
    return frame == WIRE_INVALID ? SOURCE_FAILED : step;
}

static bool is_in_time(const struct link *link, struct failure *cause)
{
    uint64_t now_ms = clock_now_ms();
    unsigned deadline_s = link->phase == LINK_READY ? ANSWER_DEADLINE_S : WELCOME_DEADLINE_S;
    if (now_ms - link->asked_at_ms > deadline_s * 1000) {
        return FAIL(cause, "no answer within %u s", deadline_s);
    }
    return now_ms - link->heard_at_ms <= SILENCE_DEADLINE_S * 1000 ||
           FAIL(cause, "no answer within %d s", SILENCE_DEADLINE_S);
}

static enum source_step read_input(struct link *link, struct arena *arena, struct answer *answer,
                                   struct failure *cause)
{
    enum source_step step = SOURCE_PENDING;
    for (int i = 0; i < READS_PER_CALL && step == SOURCE_PENDING; i++) {
        struct buffer *input = &link->input;
        ssize_t count = buffer_reserve(input, READ_BYTES)
                            ? recv(link->fd, input->data + input->size, READ_BYTES, 0)
                            : -1;
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            break;
        }
        if (count <= 0) {
            failure_set(cause, "%s", count == 0 ? "it closed the connection" : strerror(errno));
            return SOURCE_FAILED;
        }
        input->size += (size_t)count;
        link->heard_at_ms = clock_now_ms();
        step = take_input(link, arena, answer, cause);
    }
    return step;
}

static enum source_step advance(struct link *link, struct arena *arena, struct answer *answer,
                                struct failure *failure)
{
    if (link->has_failed || link->awaited_answers == 0) {
        failure_set(failure, "%s", link->has_failed ? link->failure.text : "nothing was asked");
        return SOURCE_FAILED;
    }
    if (link->phase == LINK_CONNECTING && !finish_connecting(link, failure)) {
        return SOURCE_FAILED;
    }
    send_output(link);
    struct failure cause;
    enum source_step step =
        link->phase == LINK_CONNECTING ? SOURCE_PENDING : read_input(link, arena, answer, &cause);
    if (step == SOURCE_FAILED || (step == SOURCE_PENDING && !is_in_time(link, &cause))) {
        fail_at_collector(link, cause.text, failure);
        return SOURCE_FAILED;
    }
    return step;
}

enum source_step link_receive(struct link *link, struct arena *arena, struct answer *answer,
                              struct failure *failure)
{
    enum source_step step = advance(link, arena, answer, failure);
    if (step == SOURCE_FAILED) {
        link_close(link);
    }
    return step;
}

struct pollfd link_pollfd(const struct link *link)
{
    bool has_output = link->phase == LINK_CONNECTING || link->output.size > 0;
    return (struct pollfd){link->fd, (short)(POLLIN | (has_output ? POLLOUT : 0)), 0};
}
