#include "viewer/common/option_values.h"

#include "viewer/common/amount.h"
#include "viewer/common/measure_names.h"
#include "viewer/common/times.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_word(const char *typed, const char *word)
{
    return !strchr(typed, '-') && spells(typed, strlen(typed), word);
}

static bool read_quantity(const char *text, size_t size, uint32_t *quantity,
                          struct failure *failure)
{
    return quantity_parse(text, size, false, quantity) ||
           FAIL(failure, "'%.*s' is not a measure: use %s", size < 80 ? (int)size : 80, text,
                measure_names().text);
}

static bool read_columns(const char *text, struct options *options, struct failure *failure)
{
    struct query *query = &options->query;
    query->quantities.items = options->columns;
    uint64_t listed = 0;
    for (size_t size; *text; text += size + (text[size] == ',')) {
        size = strcspn(text, ",");
        uint32_t quantity = 0;
        /* The name is always the first column. */
        if (spells(text, size, "") || spells(text, size, "name") || spells(text, size, "zone")) {
            continue;
        }
        if (call_percentile_parse(text, size) < CALL_PERCENTILES) {
            query->call_columns |= 1U << call_percentile_parse(text, size);
            continue;
        }
        if (!read_quantity(text, size, &quantity, failure)) {
            return false;
        }
        if (listed >> quantity & 1) {
            return FAIL(failure, "%s is there twice", quantity_name(quantity).text);
        }
        listed |= UINT64_C(1) << quantity;
        options->columns[query->quantities.count++] = quantity;
    }
    return listed || query->call_columns ||
           FAIL(failure, "it lists no measure: use %s", measure_names().text);
}

static bool read_smoothing(const char *text, struct query *query, struct failure *failure)
{
    uint64_t speed;
    if (!amount_parse_whole(text, &speed) || speed > 2) {
        return FAIL(failure, "'%s' is not 0, 1 or 2", text);
    }
    query->scope = SCOPE_SMOOTHED;
    query->smoothing = (uint32_t)speed;
    return true;
}

static bool read_frame(const char *text, struct query *query, struct failure *failure)
{
    query->scope = SCOPE_FRAME;
    query->seek = is_word(text, "worst") ? SEEK_WORST : SEEK_EXACT;
    return query->seek == SEEK_WORST || amount_parse_whole(text, &query->frame) ||
           FAIL(failure, "'%s' is neither a frame's number nor 'worst'", text);
}

static bool read_runs(const char *text, struct options *options, struct failure *failure)
{
    uint64_t runs;
    if (!amount_parse_whole(text, &runs) || runs < 1 || runs > MAX_RUNS) {
        return FAIL(failure, "'%s' is not a number from 1 to %d", text, MAX_RUNS);
    }
    options->runs = (size_t)runs;
    return true;
}

static bool read_format(const char *text, struct options *options, struct failure *failure)
{
    for (size_t i = 0; i < format_count; i++) {
        text = is_word(text, formats[i].name) ? formats[i].name : text;
    }
    options->format = format_named(text, failure);
    return options->format != NULL;
}

static bool read_value(enum option_id id, char *text, struct options *options,
                       struct failure *failure)
{
    struct query *query = &options->query;
    switch (id) {
    case OPTION_CONNECT:
        return address_parse(text, &options->source.address, failure);
    case OPTION_SORT:
        return read_quantity(text, strlen(text), &query->quantity, failure);
    case OPTION_COLUMNS:
        return read_columns(text, options, failure);
    case OPTION_MIN_SELF:
        return amount_parse_time(text, &query->min_self_ns, failure);
    case OPTION_MIN_HIER:
        return amount_parse_time(text, &query->min_hier_ns, failure);
    case OPTION_SMOOTHING:
        return read_smoothing(text, query, failure);
    case OPTION_FRAME:
        return read_frame(text, query, failure);
    case OPTION_FROM:
    case OPTION_TO:
        query->scope = SCOPE_STRETCH;
        return times_parse(text, id == OPTION_FROM ? &query->from : &query->to, failure);
    case OPTION_BASE_FROM:
        return times_parse(text, &options->base_from, failure);
    case OPTION_BASE_TO:
        return times_parse(text, &options->base_to, failure);
    case OPTION_RUNS:
        return read_runs(text, options, failure);
    case OPTION_FORMAT:
        return read_format(text, options, failure);
    case OPTION_FRAME_BUDGET:
        return amount_parse_frame_budget(text, &options->frame_budget_ns, failure);
    default:
        return true;
    }
}

static void take_texts(const struct option_values *values, struct options *options)
{
    const char *output = values->of[OPTION_OUTPUT];
    options->output_path = output && strcmp(output, "-") != 0 ? output : NULL;
    options->against = values->of[OPTION_AGAINST];
    options->no_mouse = values->of[OPTION_NO_MOUSE] != NULL;
    options->source.record_path = values->of[OPTION_RECORD];
    options->source.addons = values->of[OPTION_ALLOCS] ? 1U << ADDON_ALLOC : 0;
    options->source.addons |= values->of[OPTION_LOCKS] ? 1U << ADDON_LOCKS : 0;
    const char *process = values->of[OPTION_PROCESS];
    options->query.selection.process = process && is_word(process, "all") ? "all" : process;
    options->query.selection.channel = values->of[OPTION_CHANNEL];
    const char *slowest = values->of[OPTION_SLOWEST];
    options->query.zone_name = slowest ? slowest : values->of[OPTION_CALLGRAPH];
    options->query.calls = slowest ? CALLS_OF_ZONE : CALLS_NONE;
}

static bool settle_source(const struct option_values *values, struct options *options,
                          struct failure *failure)
{
    struct source_options *source = &options->source;
    if (source->command && source->file_count > 0) {
        return FAIL(failure, "give recordings or a command, not both: '%s' stands before the --",
                    source->files[0]);
    }
    if (source->record_path && !source->command) {
        return FAIL(failure, "--record needs a command to run, after --");
    }
    const char *functions = values->of[OPTION_FUNCTIONS];
    if (functions && (source->file_count > 0 || !functions[strspn(functions, ", ")])) {
        return FAIL(failure, source->file_count > 0
                                 ? "--functions needs a running program, and a recording has none"
                                 : "--functions needs names, globs, auto or none");
    }
    if (functions && source->command && setenv("IPROF_FUNCTIONS", functions, 1) != 0) {
        return FAIL(failure, OUT_OF_MEMORY);
    }
    options->functions = source->command ? NULL : functions;
    if (source->addons && !source->command) {
        return FAIL(failure, "%s needs a command to run, after --",
                    values->of[OPTION_ALLOCS] ? "--allocs" : "--locks");
    }
    if (!source->command && source->file_count == 0) {
        return values->of[OPTION_CONNECT] ||
               address_parse(getenv("IPROF_ADDR"), &source->address, failure) ||
               FAIL(failure, "IPROF_ADDR: %s", failure->text);
    }
    if (values->of[OPTION_CONNECT]) {
        return FAIL(failure, "--connect does not go with %s",
                    source->command ? "a command, which gets a collector of its own"
                                    : "recordings");
    }
    if (!options->query.selection.process) {
        options->query.selection.process = "all";
    }
    return true;
}

static bool refuse_pair(const struct option_values *values, enum option_id one,
                        enum option_id other, struct failure *failure)
{
    return !values->of[one] || !values->of[other] ||
           FAIL(failure, "--%s does not go with --%s", option_table[one].name,
                option_table[other].name);
}

static bool is_in_order(struct time_bound from, struct time_bound to)
{
    return from.anchor != to.anchor || from.anchor == TIME_OPEN ||
           from.anchor == AFTER_LOCAL_MIDNIGHT ||
           (from.anchor == BEFORE_END ? from.ns > to.ns : from.ns < to.ns);
}

static bool settle_stretch(const struct option_values *values, struct options *options,
                           struct failure *failure)
{
    if (values->of[OPTION_BASE_FROM] && !values->of[OPTION_BASE_TO] && !options->diff_count &&
        !options->against) {
        options->base_to = options->query.from;
    }
    if (!is_in_order(options->query.from, options->query.to)) {
        return FAIL(failure, "--from must come before --to");
    }
    if (!is_in_order(options->base_from, options->base_to)) {
        return FAIL(failure, "--base-from must come before --%s",
                    values->of[OPTION_BASE_TO] ? "base-to" : "from");
    }
    return refuse_pair(values, OPTION_FROM, OPTION_FRAME, failure) &&
           refuse_pair(values, OPTION_TO, OPTION_FRAME, failure) &&
           refuse_pair(values, OPTION_FROM, OPTION_SMOOTHING, failure) &&
           refuse_pair(values, OPTION_TO, OPTION_SMOOTHING, failure);
}

static bool check_format(const struct option_values *values, const struct format *format,
                         struct failure *failure)
{
    static const struct {
        enum option_id option;
        uint32_t trait;
    } needs[] = {
        {OPTION_CHANNEL, FORMAT_CHANNELS},     {OPTION_SORT, FORMAT_SORTED},
        {OPTION_MIN_SELF, FORMAT_CUT_OFF},     {OPTION_MIN_HIER, FORMAT_CUT_OFF},
        {OPTION_SMOOTHING, FORMAT_SMOOTHED},   {OPTION_FRAME, FORMAT_ONE_FRAME},
        {OPTION_CALLGRAPH, FORMAT_CALL_GRAPH}, {OPTION_DIFF, FORMAT_DIFF},
        {OPTION_AGAINST, FORMAT_DIFF},         {OPTION_COLUMNS, FORMAT_COLUMNS},
        {OPTION_SLOWEST, FORMAT_SLOW_CALLS},   {OPTION_BASE_FROM, FORMAT_DIFF},
        {OPTION_BASE_TO, FORMAT_DIFF},
    };
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        if (values->of[needs[i].option] && !(format->traits & needs[i].trait)) {
            return FAIL(failure, "--%s does not go with the format %s",
                        option_table[needs[i].option].name, format->name);
        }
    }
    return true;
}

static bool check_quantities(const struct options *options, struct failure *failure)
{
    const struct query *query = &options->query;
    struct quantity_list columns = quantities_listed(query);
    uint32_t first = columns.items[0];
    if (options->format->export == export_folded &&
        (query->quantities.count > 1 || quantity_is_hier(first) || !quantity_is_summed(first))) {
        return FAIL(failure, "the format folded takes one column, which adds up along the stacks, "
                             "such as self or cpu");
    }
    /* There is room, as not every measure has a hier form. */
    columns.items[columns.count++] = query->quantity;
    for (size_t i = 0; options->format->export == export_frames && i < columns.count; i++) {
        if (!quantity_is_summed(columns.items[i])) {
            return FAIL(failure, "the format frames does not have %s",
                        quantity_name(columns.items[i]).text);
        }
    }
    return true;
}

/* A name with no extension gets text, and so does a log, or a file that is numbered or dated. */
static bool choose_format(struct options *options, struct failure *failure)
{
    const char *path = options->output_path;
    options->format = format_of_path(path, failure);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name + (*name == '.'), '.');
    bool is_plain = !dot || dot[1 + strspn(dot + 1, "0123456789-_")] == '\0' ||
                    strcasecmp(dot, ".log") == 0 || strcasecmp(dot, ".out") == 0 ||
                    strcasecmp(dot, ".text") == 0;
    return options->format || is_plain ||
           FAIL(failure, "iprof writes no %.40s files: %s, or --format must name the format", dot,
                failure->text);
}

static bool settle_runs(const struct option_values *values, struct options *options,
                        struct failure *failure)
{
    if ((options->against || options->runs) && !options->source.command) {
        return FAIL(failure, "--%s needs a command to run, after --",
                    options->against ? "against" : "runs");
    }
    if (options->runs && !options->against && !options->diff_count) {
        return FAIL(failure, "--runs needs a base to compare with: --against or --diff");
    }
    options->runs = options->runs ? options->runs : options->against ? DEFAULT_RUNS : 1;
    return refuse_pair(values, OPTION_AGAINST, OPTION_DIFF, failure);
}

static bool settle_report(const struct option_values *values, struct options *options,
                          struct failure *failure)
{
    if (!options->format && options->output_path && !choose_format(options, failure)) {
        return false;
    }
    options->format = options->format ? options->format : &formats[0];

    static const enum option_id clashes[][2] = {
        {OPTION_DIFF, OPTION_SLOWEST},     {OPTION_SMOOTHING, OPTION_SLOWEST},
        {OPTION_COLUMNS, OPTION_SLOWEST},  {OPTION_DIFF, OPTION_CALLGRAPH},
        {OPTION_DIFF, OPTION_SMOOTHING},   {OPTION_DIFF, OPTION_FRAME},
        {OPTION_BUDGET, OPTION_SMOOTHING}, {OPTION_BUDGET, OPTION_FRAME},
        {OPTION_DIFF, OPTION_COLUMNS},
    };
    for (size_t i = 0; i < sizeof clashes / sizeof *clashes; i++) {
        if (!refuse_pair(values, clashes[i][0], clashes[i][1], failure) ||
            (clashes[i][0] == OPTION_DIFF &&
             !(refuse_pair(values, OPTION_AGAINST, clashes[i][1], failure) &&
               refuse_pair(values, OPTION_BASE_FROM, clashes[i][1], failure) &&
               refuse_pair(values, OPTION_BASE_TO, clashes[i][1], failure)))) {
            return false;
        }
    }
    /* JSON has the zones beside the call graph; text has nothing to sort or to cut off. */
    enum option_id zone = values->of[OPTION_SLOWEST] ? OPTION_SLOWEST : OPTION_CALLGRAPH;
    if (options->format->export == export_text &&
        !(refuse_pair(values, OPTION_SORT, zone, failure) &&
          refuse_pair(values, OPTION_MIN_SELF, zone, failure) &&
          refuse_pair(values, OPTION_MIN_HIER, zone, failure))) {
        return false;
    }
    return settle_runs(values, options, failure) &&
           check_format(values, options->format, failure) && check_quantities(options, failure);
}

bool option_values_apply(enum viewer viewer, const struct option_values *values,
                         struct options *options, struct failure *failure)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (values->of[id] && !read_value(id, values->of[id], options, failure)) {
            return FAIL(failure, "--%s: %s", option_table[id].name, failure->text);
        }
    }
    take_texts(values, options);
    if (!settle_source(values, options, failure) || !settle_stretch(values, options, failure) ||
        !refuse_pair(values, OPTION_SMOOTHING, OPTION_FRAME, failure) ||
        !refuse_pair(values, OPTION_SLOWEST, OPTION_FRAME, failure) ||
        !refuse_pair(values, OPTION_SLOWEST, OPTION_CALLGRAPH, failure) ||
        (viewer == VIEWER_REPORT && !settle_report(values, options, failure))) {
        return false;
    }
    export_function *export = viewer == VIEWER_REPORT ? options->format->export : NULL;
    options->query.merges_hidden = (export == export_folded || export == export_pprof) &&
                                   (values->of[OPTION_MIN_SELF] || values->of[OPTION_MIN_HIER]);
    return !options->query.call_columns || export == export_csv ||
           (export == export_text && !options->query.zone_name) ||
           FAIL(failure, "--columns: only the text and CSV tables of iprof-report have call_p50 "
                         "and the like");
}
