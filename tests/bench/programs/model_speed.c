/*
 * model_speed intake FRAMES ACTIVE IDLE ZONES: CPU ns per sample of a bare unpack, then the model.
 * model_speed queries FRAMES ACTIVE IDLE ZONES: the CPU ms of each query that a key press makes.
 */
#include "protocol/bounds.h"
#include "server/model/model.h"

#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FRAME_NS = 16666667, FRAMES_PER_BATCH = 60, CALLEES = 5 };

struct workload {
    uint32_t frames, active, idle, zones;
    struct model *model;
    struct feed *feed;
    struct buffer stream;
    uint64_t random;
};

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "model_speed: %s\n", what);
        exit(1);
    }
}

static void write_message(struct workload *load, uint32_t type, const struct schema *schema,
                          const void *value)
{
    require(wire_encode(&load->stream, type, schema, value), "out of memory");
}

static double unpack_stream(const struct workload *load, msgpack_zone *zone)
{
    double start_ns = cpu_ns();
    struct bytes rest = buffer_bytes(&load->stream);
    for (struct bytes message;
         wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY;) {
        msgpack_object object;
        require(msgpack_unpack(message.data, message.size, NULL, zone, &object) ==
                    MSGPACK_UNPACK_SUCCESS,
                "cannot unpack");
        msgpack_zone_clear(zone);
    }
    return cpu_ns() - start_ns;
}

static double feed_stream(struct workload *load)
{
    double start_ns = cpu_ns();
    struct bytes rest = buffer_bytes(&load->stream);
    struct receipt receipt;
    struct failure failure;
    for (struct bytes message;
         wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY;) {
        require(feed_message(load->feed, message, &receipt, &failure), failure.text);
    }
    load->stream.size = 0;
    return cpu_ns() - start_ns;
}

static uint64_t next_random(struct workload *load)
{
    load->random = load->random * 6364136223846793005U + 1442695040888963407U;
    return load->random >> 33;
}

static void define_all(struct workload *load)
{
    struct channel_definition channel = {
        .id = 1, .flags = CHANNEL_LIVE, .name = "main", .measured = ALL_MEASURES};
    write_message(load, MESSAGE_CHANNEL, &channel_definition_schema, &channel);
    for (uint32_t id = 1; id <= load->zones; id++) {
        char name[32];
        snprintf(name, sizeof name, "zone %u", id);
        struct zone_definition zone = {.id = id, .name = name, .file = "game.c", .line = id};
        write_message(load, MESSAGE_ZONE, &zone_definition_schema, &zone);
    }
    for (uint32_t id = 1, zone = 1; id <= load->active + load->idle; id++) {
        struct node_definition node = {(id + CALLEES - 2) / CALLEES, zone};
        zone = zone == load->zones ? 1 : zone + 1;
        struct node_definitions nodes = {id, {&node, 1}};
        write_message(load, MESSAGE_NODES, &node_definitions_schema, &nodes);
    }
    feed_stream(load);
}

/* Each node has its own usual time, from 0.1 to 200 us, and strays up to a quarter from it. One in
 * 20 is off the processor or faults. */
static void write_frame(struct workload *load, uint64_t number)
{
    static struct sample samples[MAX_SAMPLES_PER_MESSAGE];
    static struct further_value further[MAX_SAMPLES_PER_MESSAGE];
    struct frame frame = {.sequence = number + 1,
                          .number = number,
                          .start_ns = number * FRAME_NS,
                          .length_ns = FRAME_NS + next_random(load) % 500000,
                          .measures.samples.items = samples,
                          .measures.further.items = further};
    for (uint32_t id = 1; id <= load->active; id++) {
        size_t at = frame.measures.samples.count++;
        uint64_t usual_ns = UINT64_C(100) << id % 12;
        uint64_t self_ns = usual_ns + next_random(load) % (usual_ns / 4);
        samples[at] = (struct sample){at ? 1 : id, self_ns, 1 + id % 7, self_ns / (1 + id % 7)};
        if (next_random(load) % 20 == 0) {
            further[frame.measures.further.count++] =
                (struct further_value){id, MEASURE_BLOCKED + id % 3, self_ns / 2};
        }
        if (at + 1 == MAX_SAMPLES_PER_MESSAGE || id == load->active) {
            frame.flags = id == load->active ? 0 : STREAM_MORE;
            write_message(load, MESSAGE_FRAME, &frame_schema, &frame);
            frame.measures.samples.count = frame.measures.further.count = 0;
        }
    }
}

static void time_intake(struct workload *load, double *floor_ns, double *model_ns)
{
    /* One zone for all messages, which is the library's fastest way. */
    msgpack_zone zone;
    require(msgpack_zone_init(&zone, 1 << 20), "out of memory");
    for (uint32_t number = 0; number < load->frames; number++) {
        write_frame(load, number);
        if (number % FRAMES_PER_BATCH == 0 || number + 1 == load->frames) {
            *floor_ns += unpack_stream(load, &zone);
            *model_ns += feed_stream(load);
        }
    }
    msgpack_zone_destroy(&zone);
    require(model_health(load->model).samples == (uint64_t)load->frames * load->active,
            "samples went missing");
}

static void time_queries(const struct workload *load)
{
    const uint32_t table = PART_ZONES | PART_PERCENTILES | PART_ROW_HISTORY | PART_DETAIL;
    const struct {
        const char *name;
        struct query query;
    } cases[] = {
        {"zones", {.parts = table, .scope = SCOPE_SMOOTHED, .limit = 50, .row_columns = 16}},
        {"zones of a channel",
         {.parts = table, .selection.channel = "main", .limit = 50, .row_columns = 16}},
        {"worst frame",
         {.parts = table,
          .scope = SCOPE_FRAME,
          .seek = SEEK_WORST,
          .limit = 50,
          .row_columns = 16}},
        {"a marked range",
         {.parts = PART_ZONES, .scope = SCOPE_RANGE, .last_frame = load->frames, .limit = 50}},
        {"call graph", {.parts = PART_CALL_GRAPH}},
        {"tree", {.parts = PART_TREE, .tree = TREE_HOTTEST, .limit = 50}},
        {"flame", {.parts = PART_TREE, .min_share = 0.002}},
        {"heat", {.parts = PART_ZONES | PART_ROW_HISTORY, .limit = 50}},
        {"graph of the whole run", {.axis.frames_per_column = load->frames / 200 + 1}},
    };
    struct reader *reader = reader_open(load->model);
    struct arena arena = {0};
    for (size_t i = 0; reader && i < sizeof cases / sizeof *cases; i++) {
        struct query query = cases[i].query;
        query.parts |= PART_GRAPH;
        query.axis.columns = 200;
        query.smoothing = 1;
        query.zone_name = "zone 9";
        for (int round = 0; round < 7; round++) {
            struct answer answer;
            arena_reset(&arena);
            double start_ns = cpu_ns();
            reader_answer(reader, &query, &arena, &answer);
            require(answer.status == ANSWER_OK, answer.error);
            printf("%s\t%.3f\n", cases[i].name, (cpu_ns() - start_ns) / 1e6);
        }
    }
    arena_release(&arena);
    reader_close(reader);
}

int main(int argc, char **argv)
{
    require(argc == 6, "usage: model_speed intake|queries FRAMES ACTIVE IDLE ZONES");
    uint32_t numbers[4];
    for (int i = 0; i < 4; i++) {
        numbers[i] = (uint32_t)strtoul(argv[2 + i], NULL, 10);
    }
    require(numbers[3] > 0, "there must be a zone");
    struct workload load = {.frames = numbers[0],
                            .active = numbers[1],
                            .idle = numbers[2],
                            .zones = numbers[3],
                            .model = model_create((size_t)DEFAULT_MEMORY_MIB << 20)};
    struct hello hello = {.session = 1, .name = "game"};
    load.feed = load.model ? feed_open(load.model, &hello, NULL) : NULL;
    require(load.feed, "out of memory");
    define_all(&load);
    double floor_ns = 0;
    double model_ns = 0;
    time_intake(&load, &floor_ns, &model_ns);
    if (argv[1][0] == 'q') {
        time_queries(&load);
    } else {
        double samples = (double)load.frames * load.active;
        printf("%.3f %.3f\n", floor_ns / samples, model_ns / samples);
    }
    buffer_release(&load.stream);
    feed_close(load.feed, false);
    model_destroy(load.model);
    return 0;
}
