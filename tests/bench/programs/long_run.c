/* long_run FRAMES SESSION: writes the stream of a game with 200 active nodes to stdout. */
#include "protocol/stream.h"

#include <stdio.h>
#include <stdlib.h>

enum { ZONES = 200, CHILDREN = 6, FRAME_NS = 16666667, HITCH_EVERY = 5000 };

static void put(uint32_t type, const struct schema *schema, const void *value, struct buffer *out)
{
    if (!wire_encode(out, type, schema, value)) {
        abort();
    }
}

static void define(struct buffer *out)
{
    put(MESSAGE_CHANNEL, &channel_definition_schema,
        &(struct channel_definition){.id = 1, .flags = CHANNEL_LIVE, .name = "main"}, out);
    struct node_definition nodes[1 + ZONES] = {{0, 1}};
    for (uint32_t id = 1; id <= ZONES; id++) {
        char name[32];
        snprintf(name, sizeof name, "zone %u", id);
        put(MESSAGE_ZONE, &zone_definition_schema,
            &(struct zone_definition){.id = id, .name = name, .file = "game.c", .line = id}, out);
        nodes[id] = (struct node_definition){1 + (id - 1) / CHILDREN, id};
    }
    put(MESSAGE_NODES, &node_definitions_schema, &(struct node_definitions){1, {nodes, 1 + ZONES}},
        out);
}

/* Each zone has a size of its own, from 1 to 100 us, and varies by half of it. */
static uint64_t measure(uint64_t number, uint64_t *random, struct sample *samples)
{
    uint64_t busy_ns = 0;
    for (uint64_t zone = 1; zone <= ZONES; zone++) {
        *random = *random * 6364136223846793005U + 1442695040888963407U;
        uint64_t usual_ns = 1000 * (1 + zone * 37 % 100);
        uint64_t self_ns = usual_ns + (usual_ns * (*random >> 48) >> 17);
        uint64_t calls = 1 + zone % 4;
        self_ns += zone == 7 && number % HITCH_EVERY == 100 ? 2 * FRAME_NS : 0;
        samples[zone] = (struct sample){1, self_ns, calls, self_ns / calls};
        busy_ns += self_ns;
    }
    uint64_t length_ns = busy_ns > FRAME_NS ? busy_ns : FRAME_NS + (*random >> 50);
    samples[0] = (struct sample){1, length_ns - busy_ns, 0, 0};
    return length_ns;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    uint64_t frames = strtoull(argv[1], NULL, 10);
    uint64_t random = strtoull(argv[2], NULL, 10);
    struct hello hello = {WIRE_VERSION, ROLE_PROGRAM, "", random, 0, "desk", 1, "game", 1, "game"};
    struct buffer out = {0};
    greeting_write_hello(&out, &hello);
    define(&out);

    struct sample samples[1 + ZONES];
    struct frame frame = {.measures.samples = {samples, 1 + ZONES}};
    for (; frame.number < frames; frame.number++) {
        frame.sequence++;
        frame.start_ns += frame.length_ns;
        frame.length_ns = measure(frame.number, &random, samples);
        put(MESSAGE_FRAME, &frame_schema, &frame, &out);
        if (out.size > 1 << 20) {
            fwrite(out.data, 1, out.size, stdout);
            out.size = 0;
        }
    }
    put(MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){frame.start_ns + frame.length_ns},
        &out);
    fwrite(out.data, 1, out.size, stdout);
    buffer_release(&out);
    return fflush(stdout) != 0 || ferror(stdout);
}
