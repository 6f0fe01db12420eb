#include "server/export/formats.h"

#include <string.h>
#include <strings.h>

enum {
    ANY_SCOPE = FORMAT_CHANNELS | FORMAT_SMOOTHED | FORMAT_ONE_FRAME,
    ZONE_ROWS = FORMAT_SORTED | FORMAT_CUT_OFF,
};

const struct format formats[] = {
    {"text",
     {".txt"},
     "a table of zones, to read",
     export_text,
     ANY_SCOPE | ZONE_ROWS | FORMAT_DIFF | FORMAT_CALL_GRAPH | FORMAT_SLOW_CALLS | FORMAT_COLUMNS},
    {"tree",
     {".tree", ".tree.txt"},
     "the call tree, to read",
     export_tree,
     ANY_SCOPE | FORMAT_CUT_OFF | FORMAT_COLUMNS},
    {"csv",
     {".csv"},
     "a row for each zone",
     export_csv,
     ANY_SCOPE | ZONE_ROWS | FORMAT_DIFF | FORMAT_COLUMNS},
    {"frames",
     {".frames.csv"},
     "CSV with a row for each zone in each kept frame",
     export_frames,
     FORMAT_CHANNELS | FORMAT_ONE_FRAME | ZONE_ROWS | FORMAT_COLUMNS},
    {"json",
     {".json"},
     "every figure, for scripts",
     export_json,
     ANY_SCOPE | ZONE_ROWS | FORMAT_DIFF | FORMAT_CALL_GRAPH | FORMAT_SLOW_CALLS},
    {"folded",
     {".folded"},
     "stacks for flamegraph.pl",
     export_folded,
     ANY_SCOPE | FORMAT_CUT_OFF | FORMAT_COLUMNS},
    {"pprof",
     {".pb.gz", ".pprof"},
     "a profile for go tool pprof",
     export_pprof,
     FORMAT_BINARY | FORMAT_CHANNELS | FORMAT_ONE_FRAME | FORMAT_CUT_OFF},
    {"trace",
     {".trace.json", ".trace"},
     "the kept timelines, as a Chrome trace",
     export_trace,
     FORMAT_CHANNELS | FORMAT_ONE_FRAME | FORMAT_SLOW_CALLS},
    {"recording", {".iprof"}, "all that is kept, to open again", export_recording, FORMAT_BINARY},
};

const size_t format_count = sizeof formats / sizeof *formats;

struct word_list {
    char text[128];
};

static struct word_list list_formats(bool by_extension)
{
    struct word_list list = {""};
    for (size_t i = 0; i < format_count; i++) {
        size_t length = strlen(list.text);
        const char *joint = i == 0 ? "" : i + 1 < format_count ? ", " : " or ";
        snprintf(list.text + length, sizeof list.text - length, "%s%s", joint,
                 by_extension ? formats[i].extensions[0] : formats[i].name);
    }
    return list;
}

const struct format *format_named(const char *name, struct failure *failure)
{
    for (size_t i = 0; i < format_count; i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            return &formats[i];
        }
    }
    failure_set(failure, "'%s' is not a format: use %s", name, list_formats(false).text);
    return NULL;
}

const struct format *format_of_path(const char *path, struct failure *failure)
{
    const struct format *best = NULL;
    size_t best_length = 0;
    size_t path_length = strlen(path);
    for (size_t i = 0; i < format_count; i++) {
        for (size_t n = 0; n < MAX_FORMAT_EXTENSIONS && formats[i].extensions[n]; n++) {
            size_t length = strlen(formats[i].extensions[n]);
            if (length > best_length && length <= path_length &&
                strcasecmp(path + path_length - length, formats[i].extensions[n]) == 0) {
                best = &formats[i];
                best_length = length;
            }
        }
    }
    if (!best) {
        failure_set(failure, "the name must end in %s", list_formats(true).text);
    }
    return best;
}
