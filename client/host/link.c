#include "client/host/link.h"

#include "client/host/log.h"
#include "client/os/file.h"
#include "client/os/memory.h"
#include "client/os/peer.h"
#include "client/os/time.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define RETRY_NS (250 * NS_PER_MS)
#define SLOW_RETRY_NS (3 * NS_PER_S)

static bool is_file(const struct link *link)
{
    return link->settings->file[0];
}

static void disconnect(struct link *link)
{
    os_close(link->fd);
    link->fd = -1;
    link->state = LINK_DOWN;
    link->sent_bytes = link->in_bytes = 0;
    link->has_magic = link->said_goodbye = false;
    link->sync_sent = link->sync_confirmed;
    array_clear(&link->out);
}

void link_open(struct link *link, const struct settings *settings, const struct identity *identity,
               int fd)
{
    link->fd = fd;
    if (!link->is_parked) {
        link->settings = settings;
        link->identity = identity;
        link->out = MAPPED_BUFFER;
        link->retry_ns = settings->has_destination ? 0 : UINT64_MAX;
        link->dial = (struct dial){.monotonic_ns = os_monotonic_ns};
    } else if (fd < 0) {
        disconnect(link);
    }
    link->is_parked = false;
}

int link_park(struct link *link)
{
    int fd = link->fd;
    link->fd = -1;
    link->is_parked = true;
    return fd;
}

void link_close(struct link *link)
{
    disconnect(link);
    buffer_release(&link->out);
}

/* The same failure is said once, however often it is met. */
static void give_up(struct link *link, iprof_log_level level, const struct failure *failure,
                    uint64_t pause_ns)
{
    struct failure *reported = level == LOG_ALWAYS ? &link->reported_refusal : &link->reported;
    if (strcmp(failure->text, reported->text) != 0) {
        *reported = *failure;
        log_later(level, "%s", failure->text);
    }
    disconnect(link);
    link->retry_ns = is_file(link) ? UINT64_MAX : os_monotonic_ns() + pause_ns;
}

static void fail_as(struct link *link, iprof_log_level level, const char *reason)
{
    struct failure failure;
    if (is_file(link)) {
        failure_set(&failure, "cannot write %.300s: %s", link->file.path, reason);
        /* It may end inside a message, so a later start neither adds to it nor replaces it. */
        link->file.path[0] = '\0';
    } else {
        failure_set(&failure, "collector at %s: %s", address_format(&link->settings->address).text,
                    reason);
    }
    give_up(link, is_file(link) ? LOG_ALWAYS : level, &failure,
            level == LOG_ALWAYS ? SLOW_RETRY_NS : RETRY_NS);
}

static void link_fail(struct link *link, const char *reason)
{
    fail_as(link, LOG_IF_ASKED, reason);
}

void link_lacks_memory(struct link *link)
{
    if (is_file(link) && link->sent_bytes == 0) {
        disconnect(link);
        link->retry_ns = os_monotonic_ns() + RETRY_NS;
    } else {
        link_fail(link, os_error_text(ENOMEM));
    }
    link->lacked_memory = true;
}

static void come_up(struct link *link, uint64_t history_sequence)
{
    link->state = LINK_UP;
    link->cursor = (struct cursor){.history_sequence = history_sequence};
    log_later(LOG_IF_ASKED, "%s %s", is_file(link) ? "recording to" : "connected to",
              is_file(link) ? link->file.path : address_format(&link->settings->address).text);
}

static void greet(struct link *link, bool with_magic)
{
    struct hello hello = identity_hello(link->identity, link->settings);
    hello.token = is_file(link) ? "" : link->settings->token;
    link->state = LINK_GREETING;
    link->progress_ns = os_monotonic_ns();
    if (with_magic ? !greeting_write_hello(&link->out, &hello)
                   : !wire_encode(&link->out, MESSAGE_HELLO, &hello_schema, &hello)) {
        link_lacks_memory(link);
    }
}

/* After iprof_stop and iprof_start, the recording goes on in the same file. */
static void open_file(struct link *link)
{
    struct failure failure;
    link->fd = output_file_resume(&link->file);
    if (link->fd < 0) {
        link->fd = output_file_create(&link->file, link->settings->file, OUTPUT_RECORDING,
                                      link->identity->session, &failure);
        if (link->fd < 0) {
            give_up(link, LOG_ALWAYS, &failure, 0);
            return;
        }
        if (link->file.name_was_foreign) {
            log_later(LOG_ALWAYS, "%s", failure.text);
        }
        greet(link, true);
    } else {
        greet(link, os_status(link->fd).is_regular && os_status(link->fd).size == 0);
    }
    if (link->state == LINK_GREETING) {
        come_up(link, 0);
    }
}

/* The end of the stream may lie behind the collector's first words, which this throws away. */
static bool has_hung_up(struct link *link)
{
    ssize_t got = os_read(link->fd, link->in, sizeof link->in);
    if (got > 0) {
        got = os_read(link->fd, link->in, sizeof link->in);
    }
    return got == 0 || (got < 0 && errno == ECONNRESET);
}

/* Anybody can listen on a port, and the hello alone holds the command line. */
static void greet_if_trusted(struct link *link)
{
    enum peer_owner owner =
        link->settings->token[0] ? PEER_TRUSTED : peer_owner(link->fd, PEER_LISTENS);
    if (owner == PEER_TRUSTED) {
        greet(link, true);
        return;
    }
    char reason[128];
    snprintf(reason, sizeof reason, "it %s: set IPROF_TOKEN", peer_objection(owner));
    /* One that has hung up at once is also unknown, as a tunnel with nothing behind it does. */
    fail_as(link, has_hung_up(link) ? LOG_IF_ASKED : LOG_ALWAYS, reason);
}

static void keep_connecting(struct link *link)
{
    int error = dial_continue(&link->dial, &link->fd);
    if (error == EINPROGRESS) {
        return;
    }
    link->unanswered = error == ETIMEDOUT || error == EHOSTUNREACH;
    if (error == 0) {
        greet_if_trusted(link);
    } else {
        link_fail(link, os_error_text(error));
    }
}

static void start_connecting(struct link *link)
{
    struct failure failure;
    if (dial_begin(&link->dial, &link->settings->address, &failure)) {
        link->state = LINK_CONNECTING;
        keep_connecting(link);
    } else {
        link->unanswered = true;
        give_up(link, LOG_IF_ASKED, &failure, SLOW_RETRY_NS);
    }
}

/* Nothing may follow a goodbye. A reply that finds no memory is left to the collector's deadline.
 */
static void serve_request(struct link *link, struct bytes message)
{
    struct request request;
    struct control_text text;
    if (!link->said_goodbye && control_decode(message, &request_schema, &request, &text, NULL)) {
        struct reply reply = link->serve(&request);
        wire_encode(&link->out, MESSAGE_REPLY, &reply_schema, &reply);
    }
}

static bool read_reply(struct link *link, struct bytes message, struct failure *failure)
{
    uint32_t type = wire_type(message);
    if (link->state == LINK_GREETING || type == MESSAGE_REFUSAL) {
        struct welcome welcome;
        if (!greeting_read_welcome(message, &welcome, failure)) {
            return false;
        }
        come_up(link, welcome.last_sequence);
        return true;
    }
    if (type == MESSAGE_REQUEST) {
        serve_request(link, message);
    }
    struct sync sync;
    if (type == MESSAGE_SYNC && wire_decode(message, &sync_schema, &sync, NULL, NULL) &&
        sync.number == link->sync_sent && sync.number != 0) {
        link->sync_confirmed = sync.number;
        link->confirmed_position = link->sync_position;
        link->reported.text[0] = '\0';
    }
    return true;
}

static bool read_replies(struct link *link, struct failure *failure)
{
    struct bytes input = {link->in, link->in_bytes};
    enum wire_step step = link->has_magic ? WIRE_READY : wire_take_magic(&input, failure);
    link->has_magic = step == WIRE_READY;
    while (step == WIRE_READY) {
        struct bytes message;
        step = wire_take_message(&input, sizeof link->in - WIRE_LENGTH_BYTES, &message, failure);
        if (step == WIRE_READY && !read_reply(link, message, failure)) {
            return false;
        }
    }
    memmove(link->in, input.data, input.size);
    link->in_bytes = input.size;
    return step != WIRE_INVALID;
}

/* Returns whether it got anything. */
static bool receive(struct link *link)
{
    struct failure failure;
    ssize_t size = os_read(link->fd, link->in + link->in_bytes, sizeof link->in - link->in_bytes);
    if (size < 0 && errno == EAGAIN) {
        return false;
    }
    /* A connection that is cut also closes, so only the sync shows that all has arrived. */
    if (size <= 0 && link->said_goodbye && link->sync_confirmed == link->sync_sent) {
        disconnect(link);
    } else if (size <= 0) {
        link_fail(link, size == 0 ? "it closed the connection" : os_error_text(errno));
    } else {
        link->in_bytes += (size_t)size;
        link->progress_ns = os_monotonic_ns();
        if (!read_replies(link, &failure)) {
            fail_as(link, LOG_ALWAYS, failure.text);
        }
    }
    return size > 0;
}

static void send_pending(struct link *link)
{
    while (link->sent_bytes < link->out.size) {
        const char *next = link->out.data + link->sent_bytes;
        size_t left = link->out.size - link->sent_bytes;
        ssize_t size =
            is_file(link) ? os_write(link->fd, next, left) : os_send(link->fd, next, left);
        int error = errno;
        /* A collector that has closed the connection may have said why. */
        if (size < 0 && error != EAGAIN && (is_file(link) || !receive(link)) && link->fd >= 0) {
            link_fail(link, os_error_text(error));
        }
        if (size < 0) {
            return;
        }
        link->sent_bytes += (size_t)size;
        link->progress_ns = os_monotonic_ns();
    }
    link->sent_bytes = 0;
    array_clear(&link->out);
    if (is_file(link)) {
        link->sync_confirmed = link->sync_sent;
        link->confirmed_position = link->cursor.position;
        if (link->said_goodbye) {
            disconnect(link);
        }
    }
}

void link_exchange(struct link *link, bool now, bool listen)
{
    if (link->state == LINK_CONNECTING) {
        keep_connecting(link);
    } else if (link->state == LINK_DOWN && link->retry_ns != UINT64_MAX &&
               ((now && !link->unanswered) || os_monotonic_ns() >= link->retry_ns)) {
        link->lacked_memory = false;
        (is_file(link) ? open_file : start_connecting)(link);
    }
    if (link->state >= LINK_GREETING && !is_file(link) &&
        (listen || link->state == LINK_GREETING)) {
        receive(link);
    }
    if (link->state >= LINK_GREETING) {
        send_pending(link);
    }
}

void link_sync(struct link *link, uint64_t number)
{
    if (is_file(link) ||
        wire_encode(&link->out, MESSAGE_SYNC, &sync_schema, &(struct sync){number})) {
        link->sync_sent = number;
        link->sync_position = link->cursor.position;
    } else {
        link_lacks_memory(link);
    }
}

void link_ask_for_progress(struct link *link)
{
    if (!is_file(link)) {
        wire_encode(&link->out, MESSAGE_SYNC, &sync_schema, &(struct sync){0});
    }
}

bool link_wait(struct link *link, bool for_reply, uint64_t timeout_ns)
{
    bool to_send = link->state == LINK_CONNECTING || link->out.size > 0;
    bool to_read = !is_file(link) && (link->state == LINK_GREETING || for_reply);
    if (link->state == LINK_DOWN || !(to_send || to_read)) {
        return false;
    }
    size_t undelivered = for_reply && to_read ? os_undelivered_bytes(link->fd) : 0;
    os_await_descriptor(link->fd, to_read, to_send, timeout_ns);
    /* A collector that is behind sends nothing, so only this shows that it is working. */
    if (undelivered > 0 && os_undelivered_bytes(link->fd) < undelivered) {
        link->progress_ns = os_monotonic_ns();
    }
    return true;
}
