#include "server/daemon/connection.h"

#include "protocol/bounds.h"
#include "server/daemon/conversation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

enum { LAST_TURNS_NS = 1000000000, MAX_UNREAD_REQUEST_BYTES = 1024, CALM_TICKS = 3 };

enum phase {
    AWAITING_MAGIC,
    TALKING,
    /* Closing with input unread would reset the connection, and could lose our last message. */
    PARTING,
    CLOSED,
};

struct connection {
    uv_poll_t poll;
    int fd;
    int events; /* what `poll` watches */
    struct hub *hub;
    struct connection *prev, *next;
    struct address_text peer;

    enum phase phase;
    struct conversation conversation;
    struct buffer input; /* half a message, or whole ones that wait for their turn */
    bool has_waiting_messages;
    struct buffer output;
    size_t sent_bytes;
    size_t share_bytes; /* of the allowance */
    unsigned waited_ticks, calm_ticks;
};

static void on_ready(uv_poll_t *poll, int status, int events);

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

/* The memory stays good until the loop's next turn. */
static void close_now(struct connection *connection)
{
    if (connection->phase == CLOSED) {
        return;
    }
    struct hub *hub = connection->hub;
    connection->phase = CLOSED;
    conversation_end(&connection->conversation, hub);
    buffer_release(&connection->input);
    buffer_release(&connection->output);
    allowance_set_share(&hub->allowance, &connection->share_bytes, 0);
    DL_DELETE(hub->connections, connection);
    hub->connection_count--;
    uv_close((uv_handle_t *)&connection->poll, on_closed);
    close(connection->fd);
}

static void log_dropped(const struct connection *connection, const char *cause)
{
    const char *name = connection->conversation.name;
    connection->hub->refusals++;
    log_line(&connection->hub->log, LOG_OF_PEERS, "refused %s at %s: %s", *name ? name : "a peer",
             connection->peer.text, cause);
}

static void part(struct connection *connection)
{
    conversation_end(&connection->conversation, connection->hub);
    connection->phase = PARTING;
    connection->has_waiting_messages = false;
    connection->waited_ticks = 0;
}

static void refuse(struct connection *connection, const char *cause)
{
    log_dropped(connection, cause);
    struct refusal refusal = {WIRE_VERSION, cause};
    wire_encode(&connection->output, MESSAGE_REFUSAL, &refusal_schema, &refusal);
    part(connection);
}

static bool is_transient(int error)
{
    return error == EAGAIN || error == EINTR;
}

static void send_output(struct connection *connection)
{
    struct buffer *output = &connection->output;
    if (output->size > 0) {
        ssize_t count = send(connection->fd, output->data + connection->sent_bytes,
                             output->size - connection->sent_bytes, MSG_NOSIGNAL);
        /* After an error the peer is gone, but what it sent before may still be read. */
        connection->sent_bytes += count >= 0            ? (size_t)count
                                  : is_transient(errno) ? 0
                                                        : output->size - connection->sent_bytes;
        if (count > 0 && conversation_has_begun(&connection->conversation)) {
            connection->waited_ticks = 0;
        }
    }
    if (connection->sent_bytes == output->size) {
        buffer_release(output);
        connection->sent_bytes = 0;
        if (connection->phase == PARTING) {
            shutdown(connection->fd, SHUT_WR);
        }
    }
}

/* The connection with the most memory, of those that are idle or hold more than is asked for. */
static struct connection *find_hoarder(const struct hub *hub, const size_t *asker, size_t bytes)
{
    struct connection *hoarder = NULL;
    for (struct connection *each = hub->connections; each; each = each->next) {
        bool must_yield = each->waited_ticks > 1 || each->share_bytes > bytes;
        if (&each->share_bytes != asker && must_yield && each->share_bytes > sizeof *each &&
            (!hoarder || each->share_bytes > hoarder->share_bytes)) {
            hoarder = each;
        }
    }
    return hoarder;
}

static void drop_for_memory(struct connection *connection)
{
    const char *cause = "the collector has no memory for its buffers: raise --memory";
    if (connection->output.size == 0 && connection->phase != PARTING) {
        refuse(connection, cause);
        send_output(connection);
    } else {
        log_dropped(connection, cause);
    }
    close_now(connection);
}

bool connections_cede_memory(struct hub *hub, size_t *share, size_t bytes)
{
    while (!allowance_set_share(&hub->allowance, share, bytes)) {
        struct connection *hoarder = find_hoarder(hub, share, bytes);
        if (!hoarder) {
            return false;
        }
        drop_for_memory(hoarder);
    }
    return true;
}

static void watch(struct connection *connection, int events)
{
    if (events != connection->events) {
        connection->events = events;
        uv_poll_start(&connection->poll, events, on_ready);
    }
}

/* Ends a turn: sends, accounts for what is left, and says what to wait for. */
static void settle(struct connection *connection)
{
    if (connection->phase == PARTING) {
        buffer_release(&connection->input);
    }
    send_output(connection);
    size_t held_bytes = sizeof *connection + connection->input.size + connection->output.size;
    if (!connections_cede_memory(connection->hub, &connection->share_bytes, held_bytes)) {
        drop_for_memory(connection);
        return;
    }
    /* Nothing is read while a reply waits. A writable socket also brings the next turn at once. */
    bool has_work = connection->output.size > 0 || connection->has_waiting_messages;
    watch(connection, has_work ? UV_WRITABLE : UV_READABLE);
}

/* It goes out in the connection's own next turn. A program that does not read is asked no more. */
static bool post(void *context, uint32_t type, const struct schema *schema, const void *value)
{
    struct connection *connection = context;
    if (connection->output.size == 0) {
        connection->waited_ticks = 0; /* it has not kept this message waiting yet */
    }
    if ((connection->conversation.feed && connection->output.size > MAX_UNREAD_REQUEST_BYTES) ||
        !wire_encode(&connection->output, type, schema, value)) {
        return false;
    }
    watch(connection, UV_WRITABLE);
    return true;
}

/* However many short programs come and go, the sessions that are connected stay known. */
static void remember_live_sessions(struct hub *hub)
{
    struct admission *admission = &hub->admission;
    if (admission->session_count < admission->renewal_count) {
        return;
    }
    admission->renewal_count = admission->session_count + REMEMBERED_SESSIONS / 2;
    for (const struct connection *each = hub->connections; each; each = each->next) {
        if (each->conversation.feed) {
            admission_remember(admission, each->conversation.party.session);
        }
    }
}

static void supersede_older(struct connection *newer)
{
    for (struct connection *each = newer->hub->connections; each; each = each->next) {
        if (each != newer && each->conversation.feed &&
            each->conversation.party.session == newer->conversation.party.session) {
            refuse(each, "a newer connection has taken its session over");
            send_output(each);
            close_now(each);
            return;
        }
    }
}

static enum wire_step take_frame(struct connection *connection, struct bytes *input,
                                 struct bytes *message, struct failure *failure)
{
    if (connection->phase == AWAITING_MAGIC) {
        enum wire_step step = wire_take_magic(input, failure);
        if (step != WIRE_READY) {
            return step;
        }
        connection->phase = TALKING;
    }
    bool has_begun = conversation_has_begun(&connection->conversation);
    return wire_take_message(input, has_begun ? MAX_MESSAGE_BYTES : MAX_GREETING_BYTES, message,
                             failure);
}

static uint64_t turn_ns(const struct hub *hub)
{
    return MAX(SHORTEST_TURN_NS, MIN(ROUND_NS / hub->connection_count, LONGEST_TURN_NS));
}

static int unread_bytes(const struct connection *connection)
{
    int count = 0;
    ioctl(connection->fd, FIONREAD, &count);
    return count;
}

/*
 * While any input waits here, more may wait on the program's side. If the program has died
 * meanwhile, an answer would reset the connection, and that would be lost.
 */
static bool is_behind(const struct connection *connection)
{
    return connection->conversation.feed && unread_bytes(connection) > 0;
}

static void answer_sync(struct connection *connection)
{
    struct conversation *conversation = &connection->conversation;
    connection->calm_ticks = 0;
    if (conversation->owes_sync && !is_behind(connection)) {
        conversation->owes_sync =
            !wire_encode(&connection->output, MESSAGE_SYNC, &sync_schema, &conversation->owed_sync);
    }
}

/* Input can run out for a moment while more waits, so a sync that was held back waits for calm. */
static void answer_held_sync(struct connection *connection)
{
    struct conversation *conversation = &connection->conversation;
    connection->calm_ticks =
        conversation->owes_sync && !is_behind(connection) ? connection->calm_ticks + 1 : 0;
    if (connection->calm_ticks >= CALM_TICKS) {
        conversation->owes_sync =
            !post(connection, MESSAGE_SYNC, &sync_schema, &conversation->owed_sync);
    }
}

/* Takes messages off `input` until they run out or the turn is over. */
static void take_messages(struct connection *connection, struct bytes *input)
{
    uint64_t turn_end_ns = uv_hrtime() + turn_ns(connection->hub);
    struct failure failure;
    struct bytes message = {0};
    connection->has_waiting_messages = false;
    while (connection->phase != PARTING && !connection->has_waiting_messages) {
        enum wire_step frame = take_frame(connection, input, &message, &failure);
        if (frame == WIRE_INCOMPLETE) {
            break;
        }
        enum conversation_step step =
            frame == WIRE_INVALID ? CONVERSATION_BROKE
                                  : conversation_take(&connection->conversation, connection->hub,
                                                      message, &connection->output, &failure);
        if (step == CONVERSATION_SYNCED || step == CONVERSATION_ENDED) {
            answer_sync(connection);
        }
        if (step == CONVERSATION_BROKE) {
            refuse(connection, failure.text);
        } else if (step == CONVERSATION_ENDED) {
            part(connection);
        } else {
            if (step == CONVERSATION_BEGAN && connection->conversation.feed) {
                supersede_older(connection);
                remember_live_sessions(connection->hub);
            }
            connection->waited_ticks = 0;
            connection->has_waiting_messages =
                input->size > 0 &&
                (connection->output.size > TURN_BYTES || uv_hrtime() > turn_end_ns);
        }
    }
    conversation_pause(&connection->conversation);
}

static void take_input(struct connection *connection, struct bytes fresh)
{
    struct buffer *held = &connection->input;
    bool was_held = held->size > 0;
    if (was_held && !buffer_append(held, fresh.data, fresh.size)) {
        refuse(connection, "the collector is out of memory");
        return;
    }
    struct bytes input = was_held ? buffer_bytes(held) : fresh;
    take_messages(connection, &input);
    if (was_held && input.size == held->size) {
        return;
    }
    /* A new buffer, so that a large message's memory does not outlast it. */
    struct buffer rest = {0};
    if (connection->phase != PARTING && !buffer_append(&rest, input.data, input.size)) {
        refuse(connection, "the collector is out of memory");
    }
    buffer_release(held);
    *held = rest;
}

static void receive(struct connection *connection)
{
    struct hub *hub = connection->hub;
    ssize_t count = recv(connection->fd, hub->scratch, sizeof hub->scratch, 0);
    if (count > 0 && connection->phase != PARTING) {
        hub->received_bytes += (size_t)count;
        if (conversation_has_begun(&connection->conversation)) {
            connection->waited_ticks = 0;
        }
        take_input(connection, (struct bytes){hub->scratch, (size_t)count});
    } else if (count == 0 || (count < 0 && !is_transient(errno))) {
        if (connection->input.size > 0) {
            refuse(connection, "the connection ended in the middle of a message");
            send_output(connection);
        }
        close_now(connection);
    }
}

static void take_turn(struct connection *connection)
{
    if (connection->output.size > 0) {
        /* Only sending is due. */
    } else if (connection->has_waiting_messages) {
        take_input(connection, (struct bytes){0});
    } else {
        receive(connection);
    }
    if (connection->phase != CLOSED) {
        settle(connection);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct connection *connection = poll->data;
    if (status < 0) {
        /* libuv has stopped watching, but a peer that was reset may have left input to read. */
        connection->events = 0;
    }
    take_turn(connection);
}

void connection_open(struct hub *hub, int fd, const struct address *peer, enum peer_owner owner)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || !buffer_append(&connection->output, WIRE_MAGIC, WIRE_MAGIC_BYTES) ||
        uv_poll_init_socket(&hub->loop, &connection->poll, fd) != 0) {
        if (connection) {
            buffer_release(&connection->output);
        }
        free(connection);
        close(fd);
        return;
    }
    connection->poll.data = connection;
    connection->fd = fd;
    connection->conversation =
        (struct conversation){.owner = owner, .party = {.post = post, .context = connection}};
    connection->hub = hub;
    connection->peer = address_format(peer);
    DL_APPEND(hub->connections, connection);
    hub->connection_count++;
    settle(connection);
}

static bool has_waited(const struct connection *connection, unsigned seconds)
{
    return connection->waited_ticks > seconds * TICKS_PER_SECOND;
}

static void apply_deadlines(struct connection *connection)
{
    const char *cause = NULL;
    connection->waited_ticks++;
    if (connection->phase == PARTING) {
        if (has_waited(connection, PARTING_DEADLINE_S)) {
            close_now(connection);
        }
    } else if (!conversation_has_begun(&connection->conversation)) {
        cause = has_waited(connection, GREETING_DEADLINE_S) ? "no greeting came in time" : NULL;
    } else if (connection->output.size > 0 || connection->has_waiting_messages) {
        if (has_waited(connection, READING_DEADLINE_S)) {
            log_dropped(connection, "it stopped reading");
            close_now(connection);
        }
    } else if (connection->input.size > 0 && has_waited(connection, SILENCE_DEADLINE_S)) {
        cause = "it fell silent in the middle of a message";
    }
    if (cause) {
        refuse(connection, cause);
        send_output(connection);
        close_now(connection);
    }
}

void connections_tick(struct hub *hub)
{
    for (struct connection *each = hub->connections, *next; each; each = next) {
        next = each->next;
        answer_held_sync(each);
        apply_deadlines(each);
    }
    relay_tick(&hub->relay);
}

static bool may_be_program(const struct connection *connection)
{
    return connection->phase < PARTING && !connection->conversation.reader;
}

static bool has_unread_input(const struct connection *connection)
{
    return may_be_program(connection) &&
           (connection->has_waiting_messages || unread_bytes(connection) > 0);
}

static struct connection *find(const struct hub *hub, bool (*matches)(const struct connection *))
{
    struct connection *each = hub->connections;
    while (each && !matches(each)) {
        each = each->next;
    }
    return each;
}

bool connections_have_programs(const struct hub *hub)
{
    return find(hub, may_be_program) != NULL;
}

bool connections_have_unread_input(const struct hub *hub)
{
    return find(hub, has_unread_input) != NULL;
}

void connections_close(struct hub *hub)
{
    uint64_t end_ns = uv_hrtime() + LAST_TURNS_NS;
    while (hub->connections) {
        struct connection *first = hub->connections;
        while (has_unread_input(first) && first->output.size == 0 && uv_hrtime() < end_ns) {
            take_turn(first);
        }
        close_now(first);
    }
}
