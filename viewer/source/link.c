#include "viewer/source/link.h"

#include "client/os/peer.h"
#include "protocol/bounds.h"
#include "viewer/source/answer_check.h"
#include "viewer/source/clock.h"
#include "viewer/source/look_up.h"

#include <errno.h>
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
    return (struct link){
        .address = *address, .token = token, .fd = -1, .dial = {.monotonic_ns = clock_now_ns}};
}

void link_close(struct link *link)
{
    if (link->fd >= 0) {
        close(link->fd);
    }
    buffer_release(&link->output);
    buffer_release(&link->input);
    buffer_release(&link->replies);
    *link = link_to(&link->address, link->token);
}

static bool start_looking_up(struct link *link, struct failure *cause)
{
    link->phase = LINK_LOOKING_UP;
    link->fd = look_up_start(&link->dial, &link->address, cause);
    return link->fd >= 0;
}

static bool finish_looking_up(struct link *link, struct failure *cause)
{
    if (poll(&(struct pollfd){link->fd, POLLIN, 0}, 1, 0) != 1) {
        return true;
    }
    bool found = look_up_finish(link->fd, &link->dial, cause);
    close(link->fd);
    link->fd = -1;
    link->phase = LINK_CONNECTING;
    return found;
}

static bool finish_connecting(struct link *link, struct failure *cause)
{
    int error = dial_continue(&link->dial, &link->fd);
    if (error != 0) {
        return error == EINPROGRESS || FAIL(cause, "%s", strerror(error));
    }
    bool has_token = link->token && *link->token;
    enum peer_owner owner = has_token ? PEER_TRUSTED : peer_owner(link->fd, PEER_LISTENS);
    if (owner != PEER_TRUSTED) {
        return FAIL(cause, "it %s: set the same IPROF_TOKEN for it and this viewer",
                    peer_objection(owner));
    }
    link->phase = LINK_AWAITING_MAGIC;
    link->asked_at_ms = link->heard_at_ms = clock_now_ms();
    return true;
}

/* The resolver and the dial have deadlines of their own. */
static bool keep_connecting(struct link *link, struct failure *cause)
{
    return (link->phase != LINK_DOWN || start_looking_up(link, cause)) &&
           (link->phase != LINK_LOOKING_UP || finish_looking_up(link, cause)) &&
           (link->phase != LINK_CONNECTING || finish_connecting(link, cause));
}

/* An error shows when reading, after whatever the collector said about it. */
static void send_output(struct link *link)
{
    if (link->phase > LINK_CONNECTING && link->output.size > 0) {
        ssize_t count = send(link->fd, link->output.data, link->output.size, MSG_NOSIGNAL);
        buffer_drop_front(&link->output, count > 0 ? (size_t)count : 0);
    }
}

void link_send(struct link *link, const struct query *query)
{
    struct hello hello = {.version = WIRE_VERSION, .role = ROLE_VIEWER, .token = link->token};
    bool is_first = link->phase == LINK_DOWN && link->awaited_answers == 0;
    link->lacked_memory |= (is_first && !greeting_write_hello(&link->output, &hello)) ||
                           !wire_encode(&link->output, MESSAGE_QUERY, &query_schema, query);
    /* Asking again gives a silent collector no more time. */
    if (link->awaited_answers++ == 0) {
        link->asked_at_ms = link->heard_at_ms = clock_now_ms();
    }
    send_output(link);
}

bool link_request(struct link *link, const struct request *request, struct failure *failure)
{
    if (link->phase != LINK_READY) {
        return FAIL(failure, "the collector cannot be reached");
    }
    if (!wire_encode(&link->output, MESSAGE_REQUEST, &request_schema, request)) {
        return FAIL(failure, OUT_OF_MEMORY);
    }
    link->awaited_replies++;
    send_output(link);
    return true;
}

bool link_take_reply(struct link *link, struct reply *reply)
{
    if (link->replies.size == 0) {
        return false;
    }
    memcpy(reply, link->replies.data, sizeof *reply);
    size_t size = strlen(link->replies.data + sizeof *reply) + 1;
    reply->text = memcpy(link->taken_text.bytes, link->replies.data + sizeof *reply, size);
    buffer_drop_front(&link->replies, sizeof *reply + size);
    return true;
}

static bool keep_reply(struct link *link, struct bytes message, struct failure *cause)
{
    struct reply reply;
    link->awaited_replies--;
    struct control_text text;
    if (!control_decode(message, &reply_schema, &reply, &text, cause)) {
        return false;
    }
    size_t size = strlen(reply.text) + 1;
    if (!buffer_reserve(&link->replies, sizeof reply + size)) {
        return FAIL(cause, OUT_OF_MEMORY);
    }
    return buffer_append(&link->replies, &reply, sizeof reply) &&
           buffer_append(&link->replies, reply.text, size);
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
    } else if (type == MESSAGE_REPLY && link->awaited_replies > 0) {
        return keep_reply(link, message, cause) ? SOURCE_PENDING : SOURCE_FAILED;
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
    int64_t now_ms = clock_now_ms();
    int64_t deadline_s = link->phase == LINK_READY ? ANSWER_DEADLINE_S : WELCOME_DEADLINE_S;
    if (now_ms - link->asked_at_ms > deadline_s * 1000) {
        return FAIL(cause, "no answer within %d s", (int)deadline_s);
    }
    return now_ms - link->heard_at_ms <= SILENCE_DEADLINE_S * INT64_C(1000) ||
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
                                struct failure *cause)
{
    if (link->lacked_memory || link->awaited_answers == 0) {
        failure_set(cause, link->lacked_memory ? "out of memory" : "nothing was asked");
        return SOURCE_FAILED;
    }
    if (!keep_connecting(link, cause)) {
        return SOURCE_FAILED;
    }
    if (link->phase <= LINK_CONNECTING) {
        return SOURCE_PENDING;
    }
    send_output(link);
    enum source_step step = read_input(link, arena, answer, cause);
    return step == SOURCE_PENDING && !is_in_time(link, cause) ? SOURCE_FAILED : step;
}

enum source_step link_receive(struct link *link, struct arena *arena, struct answer *answer,
                              struct failure *failure)
{
    struct failure cause;
    enum source_step step = advance(link, arena, answer, &cause);
    if (step == SOURCE_FAILED) {
        failure_set(failure, "%s the collector at %s: %s",
                    link->phase == LINK_READY ? "lost" : "cannot reach",
                    address_format(&link->address).text, cause.text);
        link_close(link);
    }
    return step;
}

struct pollfd link_pollfd(const struct link *link)
{
    bool has_output = link->phase >= LINK_CONNECTING && link->output.size > 0;
    return (struct pollfd){link->fd, (short)(POLLIN | (has_output ? POLLOUT : 0)), 0};
}
