#include "server/daemon/conversation.h"

#include "protocol/bounds.h"
#include "protocol/text.h"
#include "server/daemon/answering.h"

#include <stdio.h>

enum { LOGGED_NAME_BYTES = 32 };

bool conversation_has_begun(const struct conversation *conversation)
{
    return conversation->feed || conversation->reader;
}

static bool begin_program(struct conversation *conversation, struct hub *hub,
                          const struct hello *hello, struct failure *failure)
{
    snprintf(conversation->name, sizeof conversation->name, "%.*s %u",
             (int)text_cut_length(hello->name, LOGGED_NAME_BYTES), hello->name, hello->pid);
    roll_strike(&hub->roll, hello->session);
    relay_join(&hub->relay, &conversation->party, hello->session);
    conversation->feed = feed_open(hub->model, hello, failure);
    if (conversation->feed && hub->recorder) {
        conversation->tape = tape_begin(hub->recorder, conversation->feed, hello);
        return conversation->tape || FAIL(failure, "the collector is out of memory");
    }
    return conversation->feed != NULL;
}

static bool begin_viewer(struct conversation *conversation, struct hub *hub,
                         struct failure *failure)
{
    snprintf(conversation->name, sizeof conversation->name, "a viewer");
    conversation->reader = reader_open(hub->model);
    hub->viewer_count += conversation->reader != NULL;
    return conversation->reader || FAIL(failure, "the collector has no memory for another viewer");
}

static bool greet(struct conversation *conversation, struct hub *hub, struct bytes message,
                  struct buffer *out, struct failure *failure)
{
    struct arena arena = {.limit_bytes = 4 * MAX_GREETING_BYTES};
    struct hello hello;
    bool begun = greeting_read_hello(message, &hello, &arena, failure) &&
                 admission_check(&hub->admission, &hello, conversation->owner, failure) &&
                 (hello.role == ROLE_PROGRAM ? begin_program(conversation, hub, &hello, failure)
                                             : begin_viewer(conversation, hub, failure));
    arena_release(&arena);
    if (!begun) {
        return false;
    }
    struct welcome welcome = {WIRE_VERSION,
                              conversation->feed ? feed_last_sequence(conversation->feed) : 0};
    return wire_encode(out, MESSAGE_WELCOME, &welcome_schema, &welcome) ||
           FAIL(failure, "the collector is out of memory");
}

static bool take_sync(struct conversation *conversation, struct bytes message,
                      struct failure *failure)
{
    struct arena unused = {0};
    struct sync sync;
    if (!wire_decode(message, &sync_schema, &sync, &unused, failure)) {
        return false;
    }
    /* One of 0 only asks for a sign of life, which any other gives too. */
    if (sync.number != 0 || !conversation->owes_sync) {
        conversation->owed_sync = sync;
    }
    return conversation->owes_sync = true;
}

static bool take_from_program(struct conversation *conversation, uint32_t type,
                              struct bytes message, struct failure *failure)
{
    struct receipt receipt;
    bool records = conversation->tape && type != MESSAGE_RUNNING_FRAME;
    if (records) {
        tape_before_message(conversation->tape, type);
    }
    if (!feed_message(conversation->feed, message, &receipt, failure)) {
        return false;
    }
    if (records) {
        tape_after_message(conversation->tape, message, &receipt);
    }
    return true;
}

enum conversation_step conversation_take(struct conversation *conversation, struct hub *hub,
                                         struct bytes message, struct buffer *out,
                                         struct failure *failure)
{
    if (!conversation_has_begun(conversation)) {
        return greet(conversation, hub, message, out, failure) ? CONVERSATION_BEGAN
                                                               : CONVERSATION_BROKE;
    }
    uint32_t type = wire_type(message);
    bool taken = true;
    if (type == 0) {
        taken = FAIL(failure, "a message does not start with its type");
    } else if (type == MESSAGE_HELLO) {
        /* In a recording it would switch sessions, and keep a token. */
        taken = FAIL(failure, "a second greeting on one connection");
    } else if (type == MESSAGE_SYNC) {
        taken = take_sync(conversation, message, failure);
    } else if (conversation->feed && type == MESSAGE_REPLY) {
        taken = relay_reply(&hub->relay, &conversation->party, message, failure);
    } else if (conversation->reader && type == MESSAGE_REQUEST) {
        taken = relay_request(&hub->relay, &conversation->party, message, failure);
    } else if (conversation->feed) {
        taken = take_from_program(conversation, type, message, failure);
    } else if (type == MESSAGE_QUERY) {
        taken = answer_query(hub, conversation->reader, message, out, failure);
    }
    if (!taken) {
        return CONVERSATION_BROKE;
    }
    return type == MESSAGE_GOODBYE ? CONVERSATION_ENDED
           : type == MESSAGE_SYNC  ? CONVERSATION_SYNCED
                                   : CONVERSATION_GOES_ON;
}

void conversation_pause(struct conversation *conversation)
{
    if (conversation->tape) {
        tape_flush(conversation->tape);
    }
}

void conversation_end(struct conversation *conversation, struct hub *hub)
{
    relay_leave(&hub->relay, &conversation->party);
    if (conversation->tape) {
        struct bytes running = feed_running_frame(conversation->feed);
        if (running.size > 0) {
            tape_after_message(conversation->tape, running, &(struct receipt){.whole = true});
        }
        tape_end(conversation->tape);
    }
    feed_close(conversation->feed, false);
    if (conversation->reader) {
        reader_close(conversation->reader);
        hub->viewer_count--;
    }
    *conversation = (struct conversation){0};
}
