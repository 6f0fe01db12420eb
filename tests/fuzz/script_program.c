#include "protocol/calls.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/target.h"

enum { CHANNELS = 3, COUNTERS = 2, MOST_NODES = 24, MOST_SPANS = 8, USUAL_SELF_NS = 2000000 };

static const char *const NAMES[] = {
    "physics", "draw",          "f", "f",   "(outside)",        "=1+1",
    "a;b c\n", "\033[2J\"x\",", "",  "\\n", "\xe6\xbc\xa2\xff", "map<int, a::b>",
};

struct script {
    struct dice *dice;
    struct buffer *out;
    uint32_t zones, nodes;
    uint64_t sequence, now_ns;
    uint64_t numbers[2]; /* of the next frame: the program's, and the second channel's own */
    bool marked;
    struct sample totals[MOST_NODES];
};

#define SEND(script, type, name, ...)                                                              \
    MUST(wire_encode((script)->out, type, &name##_schema, &(struct name){__VA_ARGS__}))

static void define_names(struct script *script)
{
    static const uint32_t KINDS[] = {ZONE_NAMED,    ZONE_NAMED,    ZONE_NAMED,   ZONE_FUNCTION,
                                     ZONE_FUNCTION, ZONE_OWN_COST, ZONE_OVERFLOW};
    static const char *const FILES[] = {"game.c", "a/b.c", "c/b.c", ""};
    static const char *const SIGNATURES[] = {"", "void a::f(int)", "T b<T>::f() [with T = int]"};
    struct dice *dice = script->dice;
    for (uint32_t id = 1; id <= script->zones; id++) {
        SEND(script, MESSAGE_ZONE, zone_definition, id, PICK(dice, KINDS),
             one_in(dice, 3) ? (uint32_t)roll(dice, 8) : 0, PICK(dice, NAMES),
             PICK(dice, SIGNATURES), PICK(dice, FILES), (uint32_t)roll(dice, 3),
             one_in(dice, 2) ? 0 : 0x1dcd214, 0);
    }
    SEND(script, MESSAGE_CHANNEL, channel_definition, 1, CHANNEL_LIVE, "main", 1, 0, ALL_MEASURES);
    SEND(script, MESSAGE_CHANNEL, channel_definition, 2, (uint32_t)roll(dice, 32), "audio", 2, 0,
         0);
    SEND(script, MESSAGE_CHANNEL, channel_definition, 3, (uint32_t)roll(dice, 32),
         one_in(dice, 2) ? "main" : PICK(dice, NAMES), 3, 5, roll(dice, 2 * ALL_MEASURES));
    for (uint32_t id = 1; id <= COUNTERS; id++) {
        SEND(script, MESSAGE_COUNTER, counter_definition, id, PICK(dice, NAMES), id % 5);
    }
}

static void define_nodes(struct script *script)
{
    struct node_definition nodes[MOST_NODES];
    for (uint32_t i = 0; i < script->nodes; i++) {
        nodes[i].parent = i < CHANNELS ? 0 : 1 + roll(script->dice, i);
        nodes[i].zone = i < CHANNELS ? i + 1 : 1 + roll(script->dice, script->zones);
    }
    SEND(script, MESSAGE_NODES, node_definitions, 1, {nodes, script->nodes});
}

/* Returns how many samples it made, and adds their time to `length_ns`. */
static size_t make_samples(struct script *script, struct sample *samples, uint64_t *length_ns)
{
    uint64_t most_ns = one_in(script->dice, 8) ? 20 * USUAL_SELF_NS : USUAL_SELF_NS;
    size_t count = 0;
    for (uint32_t node = 1, before = 0; node <= script->nodes; node++) {
        if (node == 1 || one_in(script->dice, 2)) {
            uint64_t self_ns = roll(script->dice, most_ns);
            uint64_t calls = node <= CHANNELS ? 0 : roll(script->dice, 5);
            samples[count++] = (struct sample){node - before, self_ns, calls, self_ns};
            script->totals[node - 1].self_ns += self_ns;
            script->totals[node - 1].calls += calls;
            *length_ns += self_ns;
            before = node;
        }
    }
    return count;
}

static void send_timeline(struct script *script, const struct frame *frame)
{
    struct dice *dice = script->dice;
    struct span spans[MOST_SPANS];
    for (size_t i = 0; i < MOST_SPANS; i++) {
        spans[i] = (struct span){1 + roll(dice, CHANNELS), 1 + roll(dice, script->zones), i % 3,
                                 roll(dice, frame->length_ns), roll(dice, USUAL_SELF_NS)};
    }
    struct remark note = {(uint32_t)spans[0].channel, spans[0].offset_ns, PICK(dice, NAMES), 0};
    struct stall stall = {spans[1].channel, MEASURE_BLOCKED, spans[1].offset_ns, 900};
    struct crossing crossings[] = {{0, roll(dice, USUAL_SELF_NS), roll(dice, 2)}, {1, 0, 1}};
    struct counter_reading reading = {1, spans[0].offset_ns, 2.5};
    if (one_in(dice, 3)) {
        SEND(script, MESSAGE_TIMELINE, timeline, STREAM_MORE, frame->series, frame->number,
             {spans, 2}, .notes = {&note, 1});
    }
    SEND(script, MESSAGE_TIMELINE, timeline, one_in(dice, 2) ? TIMELINE_CAPTURED : TIMELINE_CUT,
         frame->series, frame->number, {spans, MOST_SPANS}, {&note, 1}, {&stall, 1}, {crossings, 2},
         .readings = {&reading, 1});
    if (one_in(dice, 3)) {
        SEND(script, MESSAGE_TIMELINE, timeline, TIMELINE_LATE, frame->series, frame->number,
             .spans = {spans, 2});
    }
}

static void send_frame(struct script *script, uint32_t flags, bool own_series)
{
    struct dice *dice = script->dice;
    uint64_t *number = &script->numbers[own_series];
    struct sample samples[MOST_NODES];
    struct recursion recursion = {script->nodes, 1, 2};
    struct further_value further[4];
    for (size_t i = 0; i < 4; i++) {
        further[i] =
            (struct further_value){1 + roll(dice, script->nodes), roll(dice, MEASURE_COUNT + 1),
                                   roll(dice, USUAL_SELF_NS)};
    }
    struct counter_sample counter = {1 + (uint32_t)roll(dice, COUNTERS), 1.5, -2, 1e9};
    struct remark message = {(uint32_t)roll(dice, CHANNELS + 1), 7, PICK(dice, NAMES), 0};
    struct frame frame = {.flags = flags,
                          .sequence = ++script->sequence,
                          .series = own_series ? 2 : 0,
                          .number = flags & FRAME_LATE ? *number - 1 : (*number)++,
                          .start_ns = script->now_ns,
                          .length_ns = 1,
                          .measures = {{samples, 0},
                                       {&recursion, one_in(dice, 3)},
                                       {&counter, one_in(dice, 2)},
                                       {further, roll(dice, 5)}},
                          .messages = {&message, one_in(dice, 4)}};
    frame.measures.samples.count = make_samples(script, samples, &frame.length_ns);
    script->now_ns += own_series ? 0 : frame.length_ns;
    for (uint64_t parts = one_in(dice, 6) ? 2 : 1; parts > 0; parts--) {
        frame.flags = flags | (parts > 1 ? STREAM_MORE : 0);
        MUST(wire_encode(script->out, MESSAGE_FRAME, &frame_schema, &frame));
    }
    if (one_in(dice, 4)) {
        send_timeline(script, &frame);
    }
}

static void send_snapshot(struct script *script)
{
    struct series_total series[] = {{0, script->numbers[0], !script->marked, script->now_ns},
                                    {2, script->numbers[1], 0, script->now_ns}};
    for (uint32_t i = 0; i < script->nodes; i++) {
        script->totals[i].node_step = 1;
    }
    struct counter_sample counter = {1, 3, 0, 4};
    if (one_in(script->dice, 3)) {
        SEND(script, MESSAGE_SNAPSHOT, snapshot, STREAM_MORE, script->sequence, {series, 1},
             {.counters = {&counter, 1}});
    }
    SEND(script, MESSAGE_SNAPSHOT, snapshot, 0, script->sequence,
         {series, script->numbers[1] ? 2 : 1}, {.samples = {script->totals, script->nodes}});
}

static void send_heartbeat(struct script *script)
{
    struct problem problem = {"unmatched_end", 2, PICK(script->dice, NAMES)};
    struct open_zone open[] = {{CHANNELS + 1, 0}, {script->nodes, script->now_ns}};
    SEND(script, MESSAGE_HEARTBEAT, heartbeat, script->now_ns + 900000000, script->now_ns,
         one_in(script->dice, 2) ? "exact" : "sampled", 3000000000, false, 20.5, {&problem, 1},
         {open, COUNT(open)}, script->now_ns, script->now_ns / 100);
}

static void send_calls(struct script *script)
{
    struct dice *dice = script->dice;
    uint32_t zone = 1 + (uint32_t)roll(dice, script->zones);
    struct call_bin bins[] = {{(int64_t)roll(dice, 600), 3}, {(int64_t)roll(dice, 90), 1}};
    struct zone_lengths lengths = {zone, {bins, COUNT(bins)}};
    SEND(script, MESSAGE_CALL_LENGTHS, call_lengths, one_in(dice, 4), script->sequence, 0,
         script->now_ns, {&lengths, 1});
    uint64_t length_ns = roll(dice, 9000000);
    struct inner_zone zones[] = {{zone, 1, 9, length_ns, 0, 4, 0}, {1, 2, length_ns, 7, 5, 0, 1}};
    struct span span = {.channel = 1, .zone = zone, .length_ns = length_ns};
    struct stall stall = {1, MEASURE_BLOCKED, 3, 5};
    struct remark note = {1, 2, PICK(dice, NAMES), 0};
    SEND(script, MESSAGE_SLOW_CALL, slow_call, .flags = (uint32_t)roll(dice, 8), .zone = zone,
         .channel = 1, .measured = one_in(dice, 2) ? ALL_MEASURES : 0, .start_ns = script->now_ns,
         .length_ns = length_ns, .note = note.text, .zones = {zones, COUNT(zones)},
         .spans = {&span, 1}, .stalls = {&stall, 1}, .notes = {&note, 1});
}

static void take_step(struct script *script)
{
    struct dice *dice = script->dice;
    if (!script->marked && one_in(dice, 2)) {
        script->marked = true;
        script->numbers[0] = 0;
    }
    send_frame(script, script->marked ? 0 : FRAME_AUTOMATIC, false);
    if (script->marked && one_in(dice, 8)) {
        send_frame(script, FRAME_LATE, false);
    }
    if (one_in(dice, 6)) {
        send_frame(script, 0, true);
    }
    if (one_in(dice, 3)) {
        send_calls(script);
    }
    if (one_in(dice, 12)) {
        script->sequence += 2;
        script->numbers[0] += 2;
        send_snapshot(script);
    }
}

void script_program(struct dice *dice, uint64_t session, uint32_t frames, struct buffer *out)
{
    struct script script = {.dice = dice, .out = out, .zones = 2 + (uint32_t)roll(dice, 8)};
    script.nodes = CHANNELS + 1 + (uint32_t)roll(dice, MOST_NODES - CHANNELS);
    struct hello hello = {.version = WIRE_VERSION,
                          .role = ROLE_PROGRAM,
                          .session = session,
                          .parent = session - 1,
                          .host = "desk",
                          .pid = (uint32_t)session,
                          .command = PICK(dice, NAMES),
                          .started_unix_ns = UINT64_C(1700000000000000000) + session,
                          .name = "game"};
    MUST(greeting_write_hello(out, &hello));
    define_names(&script);
    define_nodes(&script);
    send_snapshot(&script);
    for (uint32_t i = 0; i < frames; i++) {
        take_step(&script);
    }
    send_heartbeat(&script);
    if (one_in(dice, 2)) {
        send_frame(&script, FRAME_UNFINISHED, false);
        SEND(&script, MESSAGE_GOODBYE, goodbye, script.now_ns);
    }
}
