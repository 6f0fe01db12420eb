/*
 * The `pprof` format. Protobuf messages that follow each other merge into one, so the profile is
 * written as many small ones, and never is in memory as a whole.
 */
#include "protocol/text.h"
#include "server/export/ask.h"
#include "server/export/table.h"

#define ZLIB_CONST
#include <profile.pb-c.h>
#include <string.h>
#include <zlib.h>

/* The strings that come first. Each zone then has two: its name and its file. */
enum {
    EMPTY,
    CHANNEL,
    FIRST_UNIT,
    FIRST_MEASURE = FIRST_UNIT + 3,
    PROCESS_NAME = FIRST_MEASURE + MEASURE_COUNT,
    FIXED_STRINGS
};

enum { MAPPING_ID = 1, GZIP_WINDOW_BITS = 15 + 16, DEFAULT_MEMORY_LEVEL = 8 };

struct writer {
    FILE *out;
    z_stream gzip;
    struct buffer packed;
    bool out_of_memory;
    struct quantity_list values; /* of each sample */
};

static void compress_packed(struct writer *writer, int flush)
{
    unsigned char chunk[16 << 10];
    writer->gzip.next_in = (const unsigned char *)writer->packed.data;
    writer->gzip.avail_in = (unsigned)writer->packed.size;
    do {
        writer->gzip.next_out = chunk;
        writer->gzip.avail_out = sizeof chunk;
        deflate(&writer->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - writer->gzip.avail_out, writer->out);
    } while (writer->gzip.avail_out == 0);
    writer->packed.size = 0;
}

static void write_piece(struct writer *writer, const Pprof__Profile *piece)
{
    if (!buffer_reserve(&writer->packed, pprof__profile__get_packed_size(piece))) {
        writer->out_of_memory = true;
        return;
    }
    writer->packed.size = pprof__profile__pack(piece, (uint8_t *)writer->packed.data);
    compress_packed(writer, Z_NO_FLUSH);
}

/* pprof prints its strings on terminals as they are. */
static void write_string(struct writer *writer, const char *text)
{
    char printable[MAX_PRINTABLE_BYTES];
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_strings = 1;
    piece.strings = (char *[]){text_printable(printable, sizeof printable, text ? text : "")};
    write_piece(writer, &piece);
}

/* pprof shows it as the name of the profiled file. There must be a process. */
static const char *program_name(const struct summary *summary)
{
    const struct session_row *processes = summary->processes.items;
    for (size_t i = 1; i < summary->processes.count; i++) {
        if (strcmp(processes[i].name, processes[0].name) != 0) {
            return "several programs";
        }
    }
    return processes[0].name;
}

/* pprof adds the values up along the stacks, so they are the summed measures of the zone itself. */
static struct quantity_list sample_values(const struct summary *summary)
{
    struct quantity_list list = {2, {QUANTITY_CALLS, QUANTITY_SELF}};
    for (uint32_t measure = FIRST_FURTHER_MEASURE; measure < MEASURE_COUNT; measure++) {
        if ((summary->measured & MEASURE_BIT(measure)) &&
            quantity_is_summed(QUANTITY_OF(measure))) {
            list.items[list.count++] = QUANTITY_OF(measure);
        }
    }
    return list;
}

static Pprof__ValueType value_type(enum measure measure)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.name = FIRST_MEASURE + measure;
    type.unit = FIRST_UNIT + MEASURES[measure].unit;
    return type;
}

static void write_head(struct writer *writer, const struct summary *summary)
{
    Pprof__ValueType types[MEASURE_COUNT];
    Pprof__ValueType *listed_types[MEASURE_COUNT];
    for (size_t i = 0; i < writer->values.count; i++) {
        types[i] = value_type(quantity_measure(writer->values.items[i]));
        listed_types[i] = &types[i];
    }
    Pprof__ValueType time = value_type(MEASURE_SELF);

    /* It tells pprof that there is no binary to look symbols up in. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.file = PROCESS_NAME;
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;

    const struct session_row *first = summary->processes.count ? summary->processes.items : NULL;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_value_types = writer->values.count;
    piece.value_types = listed_types;
    piece.default_value_type = time.name;
    piece.period_type = &time;
    piece.period = 1;
    piece.n_mappings = 1;
    piece.mappings = (Pprof__Mapping *[]){&mapping};
    piece.n_strings = FIRST_MEASURE;
    piece.strings =
        (char *[]){"", "channel", [FIRST_UNIT + IN_NS] = "nanoseconds",
                   [FIRST_UNIT + IN_BYTES] = "bytes", [FIRST_UNIT + IN_NUMBER] = "count"};
    piece.start_unix_ns = first ? (int64_t)first->started_unix_ns : 0;
    if (summary->stretch.to_ns) {
        piece.start_unix_ns = (int64_t)summary->stretch.from_ns;
    }
    piece.duration_ns = number_rounded(summary->scope_ns);
    write_piece(writer, &piece);
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
        write_string(writer, measure == MEASURE_SELF ? "time" : MEASURES[measure].name);
    }
    write_string(writer, first ? program_name(summary) : "");
}

static int64_t name_string(size_t zone)
{
    return FIXED_STRINGS + 2 * (int64_t)zone;
}

/* A zone is one function and one location, whose ids are its index plus 1. */
static void write_zone(struct writer *writer, const struct zone_info *zone, size_t index)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = index + 1;
    function.name = name_string(index);
    function.file = name_string(index) + 1;
    function.first_line = zone->line;

    Pprof__Line line = PPROF__LINE__INIT;
    line.function = function.id;
    line.number = zone->line;

    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = function.id;
    location.mapping = MAPPING_ID;
    location.n_lines = 1;
    location.lines = (Pprof__Line *[]){&line};

    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_functions = piece.n_locations = 1;
    piece.functions = (Pprof__Function *[]){&function};
    piece.locations = (Pprof__Location *[]){&location};
    write_piece(writer, &piece);
    write_string(writer, zone->name);
    write_string(writer, zone->file);
}

static void write_samples(struct writer *writer, const struct answer *answer)
{
    uint64_t stack[MAX_TREE_DEPTH]; /* filled from its end, as pprof wants the innermost first */
    Pprof__Label channel = PPROF__LABEL__INIT;
    channel.key = CHANNEL;
    int64_t values[MEASURE_COUNT];

    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_values = writer->values.count;
    sample.values = values;
    sample.n_labels = 1;
    sample.labels = (Pprof__Label *[]){&channel};

    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_samples = 1;
    piece.samples = (Pprof__Sample *[]){&sample};

    for (size_t i = 0; i < answer->tree.count && !ferror(writer->out); i++) {
        const struct tree_row *row = &answer->tree.items[i];
        if (row->depth == 0) {
            channel.text = name_string(row->zone);
        }
        /* A channel has only what was merged into it, and then stands where those zones would. */
        if (row->depth == 0 && row->figures.self_ns == 0 && row->figures.calls == 0) {
            continue;
        }
        sample.n_locations = row->depth ? row->depth : 1;
        sample.locations = &stack[MAX_TREE_DEPTH - sample.n_locations];
        sample.locations[0] = row->zone + UINT64_C(1);
        for (size_t k = 0; k < writer->values.count; k++) {
            values[k] = number_rounded(row->figures.of[writer->values.items[k]]);
        }
        if (answer->tree_zones.items[row->zone].kind != ZONE_OWN_COST) {
            write_piece(writer, &piece);
        }
    }
}

static bool write_profile(void *out, const struct query *query, const struct answer *answer,
                          struct failure *failure)
{
    (void)query;
    struct writer writer = {.out = out, .values = sample_values(&answer->summary)};
    if (deflateInit2(&writer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        return FAIL(failure, "out of memory");
    }
    write_head(&writer, &answer->summary);
    for (size_t i = 0; i < answer->tree_zones.count; i++) {
        write_zone(&writer, &answer->tree_zones.items[i], i);
    }
    write_samples(&writer, answer);
    compress_packed(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);
    buffer_release(&writer.packed);
    return !writer.out_of_memory || FAIL(failure, "out of memory");
}

bool export_pprof(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct quantity_list values = sample_values(&(struct summary){.measured = ALL_MEASURES});
    uint64_t others[MEASURE_COUNT];
    struct query stacks = query_of_stacks(query);
    stacks.quantities.items = others;
    stacks.quantities.count = 0;
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i] != QUANTITY_SELF) {
            others[stacks.quantities.count++] = values.items[i];
        }
    }
    return export_pages(asker, &stacks, PART_TREE, write_profile, out, out, failure);
}
