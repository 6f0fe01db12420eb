#include "tests/unit/client/rig.h"

#include <stdlib.h>

struct rig rig;

uint64_t ticks_at(double ms)
{
    return UINT64_C(1000000000) + (uint64_t)(ms * 1e6);
}

void at(double ms)
{
    clock_set(ticks_at(ms));
}

static uint64_t put_stamped(uint64_t stamp, uint64_t body)
{
    if (ring_room(&rig.channel->ring) == 0) {
        channel_make_room(rig.channel, 1);
    }
    return ring_put(&rig.channel->ring, stamp, body);
}

uint64_t put(enum event_kind kind, uint64_t payload)
{
    return put_stamped(clock_now(), event_body(kind, payload));
}

uint64_t put_about(enum event_kind kind, const struct name *name)
{
    return put_stamped(clock_now(), event_about(kind, name));
}

void leave(uint64_t token)
{
    put_stamped(clock_now(), event_leave(token));
}

struct name *zone_named(const char *name)
{
    return names_intern(NAME_STATIC_ZONE, &(struct zone_definition){.name = name}, true);
}

void name_channel(const char *name)
{
    put_about(EVENT_NAME,
              names_intern(NAME_CHANNEL, &(struct zone_definition){.name = name}, true));
}

struct channel *open_channel(const char *name)
{
    rig.channel = channels_take(rig.marks, NULL, 0);
    put_stamped(100, event_body(EVENT_OWNER, 0));
    name_channel(name);
    return rig.channel;
}

uint64_t begin(const char *zone)
{
    return put_about(EVENT_BEGIN, zone_named(zone));
}

void end(void)
{
    put(EVENT_END, 0);
}

void mark(enum mark_kind kind)
{
    put(EVENT_MARK, marks_add(rig.marks, kind, clock_exact()));
}

void collect(void)
{
    sender_cut_automatically(rig.sender);
    while (sender_collect(rig.sender, rig.collect_flags)) {
    }
    backlog_trim(&rig.sender->backlog, 0);
}

void send_all(void)
{
    collect();
    struct buffer out = {0};
    assert_true(cursor_catch_up(&rig.cursor, rig.sender, &out, SIZE_MAX));
    rig.sent_bytes += out.size;
    struct bytes input = buffer_bytes(&out);
    struct bytes message;
    while (wire_take_message(&input, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY) {
        struct receipt receipt;
        struct failure failure;
        if (!feed_message(rig.feed, message, &receipt, &failure)) {
            fail_msg("%s", failure.text);
        }
    }
    assert_int_equal(input.size, 0);
    buffer_release(&out);
}

static void close_collector(void)
{
    reader_close(rig.reader);
    model_destroy(rig.model);
}

void reconnect(bool to_new_collector)
{
    if (rig.feed) {
        feed_close(rig.feed, false);
    }
    if (to_new_collector) {
        if (rig.model) {
            close_collector();
        }
        rig.model = model_create((size_t)DEFAULT_MEMORY_MIB << 20);
        rig.reader = reader_open(rig.model);
    }
    struct hello hello = {WIRE_VERSION, ROLE_PROGRAM, "", 1, 0, "desk", 100, "./game", 0, "game"};
    rig.feed = feed_open(rig.model, &hello, NULL);
    rig.cursor = (struct cursor){.history_sequence = feed_last_sequence(rig.feed)};
}

struct answer ask(struct query query)
{
    send_all();
    struct answer answer;
    reader_answer(rig.reader, &query, &rig.arena, &answer);
    return answer;
}

struct answer ask_run(void)
{
    return ask((struct query){.parts = PART_ZONES | PART_PERCENTILES});
}

struct answer ask_frame(uint64_t number)
{
    return ask((struct query){.parts = PART_ZONES, .scope = SCOPE_FRAME, .frame = number});
}

const struct zone_row *row_of(const struct answer *answer, const char *name)
{
    static const struct zone_row did_not_run;
    assert_int_equal(answer->status, ANSWER_OK);
    for (size_t i = 0; i < answer->zones.count + answer->own_rows.count; i++) {
        const struct zone_row *row = i < answer->zones.count
                                         ? &answer->zones.items[i]
                                         : &answer->own_rows.items[i - answer->zones.count];
        if (strcmp(row->zone.name, name) == 0) {
            return row;
        }
    }
    return &did_not_run;
}

int rig_set_up(void **state)
{
    (void)state;
    at(0);
    rig = (struct rig){.marks = calloc(1, sizeof *rig.marks),
                       .sender = calloc(1, sizeof *rig.sender)};
    struct calibration calibration;
    calibration_start(&calibration);
    rig.marks->origin_ticks = calibration.first.ticks;
    sender_init(rig.sender, rig.marks, calibration);
    hitches_publish(&rig.sender->hitches, rig.marks, 1);
    names_forget_ids();
    paths_forget_all();
    problems_clear();
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        fold_release(&channel->fold);
        fold_init(&channel->fold, rig.marks, ring_restart(&channel->ring));
        channels_give_back(channel);
    }
    open_channel("main");
    reconnect(true);
    return 0;
}

int rig_tear_down(void **state)
{
    (void)state;
    feed_close(rig.feed, false);
    close_collector();
    arena_release(&rig.arena);
    sender_release(rig.sender);
    free(rig.sender);
    free(rig.marks);
    return 0;
}
