#include "viewer/common/option_values.h"

#include "viewer/common/amount.h"

#include <stdlib.h>
#include <string.h>

static bool is_word(const char *typed, const char *word)
{
    return !strchr(typed, '-') && spells(typed, strlen(typed), word);
}

static bool read_sort(const char *text, struct query *query, struct failure *failure)
{
    static const char *const words[] = {
        [QUANTITY_SELF] = "self", [QUANTITY_HIER] = "hier", [QUANTITY_CALLS] = "calls"};
    for (query->quantity = 0; query->quantity < sizeof words / sizeof *words; query->quantity++) {
        if (is_word(text, words[query->quantity])) {
            return true;
        }
    }
    return FAIL(failure, "'%s' is not self, hier or calls", text);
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
        return read_sort(text, query, failure);
    case OPTION_MIN_SELF:
        return amount_parse_time(text, &query->min_self_ns, failure);
    case OPTION_MIN_HIER:
        return amount_parse_time(text, &query->min_hier_ns, failure);
    case OPTION_SMOOTHING:
        return read_smoothing(text, query, failure);
    case OPTION_FRAME:
        return read_frame(text, query, failure);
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
    options->diff_path = values->of[OPTION_DIFF];
    options->no_mouse = values->of[OPTION_NO_MOUSE] != NULL;
    options->source.record_path = values->of[OPTION_RECORD];
    const char *process = values->of[OPTION_PROCESS];
    options->query.selection.process = process && is_word(process, "all") ? "all" : process;
    options->query.selection.channel = values->of[OPTION_CHANNEL];
    options->query.zone_name = values->of[OPTION_CALLGRAPH];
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
    };
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        if (values->of[needs[i].option] && !(format->traits & needs[i].trait)) {
            return FAIL(failure, "--%s does not go with the format %s",
                        option_table[needs[i].option].name, format->name);
        }
    }
    return true;
}

static bool settle_report(const struct option_values *values, struct options *options,
                          struct failure *failure)
{
    if (!options->format && options->output_path) {
        options->format = format_of_path(options->output_path, NULL);
    }
    options->format = options->format ? options->format : &formats[0];

    static const enum option_id clashes[][2] = {
        {OPTION_DIFF, OPTION_CALLGRAPH}, {OPTION_DIFF, OPTION_SMOOTHING},
        {OPTION_DIFF, OPTION_FRAME},     {OPTION_BUDGET, OPTION_SMOOTHING},
        {OPTION_BUDGET, OPTION_FRAME},
    };
    for (size_t i = 0; i < sizeof clashes / sizeof *clashes; i++) {
        if (!refuse_pair(values, clashes[i][0], clashes[i][1], failure)) {
            return false;
        }
    }
    /* JSON has the zones beside the call graph; text has nothing to sort or to cut off. */
    if (options->format->export == export_text &&
        !(refuse_pair(values, OPTION_SORT, OPTION_CALLGRAPH, failure) &&
          refuse_pair(values, OPTION_MIN_SELF, OPTION_CALLGRAPH, failure) &&
          refuse_pair(values, OPTION_MIN_HIER, OPTION_CALLGRAPH, failure))) {
        return false;
    }
    return check_format(values, options->format, failure);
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
    return settle_source(values, options, failure) &&
           refuse_pair(values, OPTION_SMOOTHING, OPTION_FRAME, failure) &&
           (viewer != VIEWER_REPORT || settle_report(values, options, failure));
}
