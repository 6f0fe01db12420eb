#include "viewer/common/option_table.h"

#include "protocol/address.h"
#include "server/export/formats.h"
#include "server/export/quantity.h"

enum { BOTH = VIEWER_TOP | VIEWER_REPORT, HELP_COLUMN = 28 };

const struct option_entry option_table[OPTION_COUNT] = {
    [OPTION_CONNECT] = {"connect", 0, "ADDR", BOTH, "the collector, in place of IPROF_ADDR"},
    [OPTION_RECORD] = {"record", 0, "FILE", BOTH, "with a command: also keep its recording"},
    [OPTION_ALLOCS] = {"allocs", 0, NULL, BOTH, "with a command: count its allocations"},
    [OPTION_FUNCTIONS] = {"functions", 0, "GLOBS", BOTH,
                          "on demand: switch these on; or none, or auto"},
    [OPTION_LOCKS] = {"locks", 0, NULL, BOTH, "with a command: time its waits for locks"},
    [OPTION_PROCESS] = {"process", 0, "NAME|PID|all", BOTH, "only these processes, merged"},
    [OPTION_CHANNEL] = {"channel", 0, "GLOB", BOTH, "only the threads or channels that match"},
    [OPTION_SORT] = {"sort", 0, "MEASURE", BOTH, "the order of the zones (default: self)"},
    [OPTION_COLUMNS] = {"columns", 0, "LIST", BOTH, "the measures to show: self,cpu,calls"},
    [OPTION_MIN_SELF] = {"min-self", 0, "MS", BOTH, "leave out zones with less self time"},
    [OPTION_MIN_HIER] = {"min-hier", 0, "MS", BOTH, "leave out zones with less hier time"},
    [OPTION_SMOOTHING] = {"smoothing", 0, "0|1|2", BOTH,
                          "per frame: the last one, or over 0.8 s or 2.5 s"},
    [OPTION_FRAME] = {"frame", 0, "N|worst", BOTH, "one frame; the first is 0"},
    [OPTION_FROM] = {"from", 0, "TIME", BOTH, "a stretch: 90s, -5min, 14:02 or an ISO 8601 time"},
    [OPTION_TO] = {"to", 0, "TIME", BOTH, "its end"},
    [OPTION_CALLGRAPH] = {"callgraph", 0, "ZONE", BOTH, "its callers, itself and its callees"},
    [OPTION_SLOWEST] = {"slowest", 0, "ZONE", BOTH, "its slowest calls, and why each was slow"},
    [OPTION_DIFF] = {"diff", 0, "BASE", BOTH, "compare with the recording BASE; repeatable"},
    [OPTION_BASE_FROM] = {"base-from", 0, "TIME", VIEWER_REPORT,
                          "compare with this stretch, of BASE or the source"},
    [OPTION_BASE_TO] = {"base-to", 0, "TIME", VIEWER_REPORT, "its end (default: where --from is)"},
    [OPTION_AGAINST] = {"against", 0, "PROGRAM", VIEWER_REPORT,
                        "with a command: run this as the base, in turns"},
    [OPTION_RUNS] = {"runs", 0, "N", VIEWER_REPORT, "how often to run each (with --against: 10)"},
    [OPTION_BUDGET] = {"budget", 0, "ZONE:STAT<LIMIT", VIEWER_REPORT,
                       "exit with 3 unless this holds; repeatable"},
    [OPTION_FORMAT] = {"format", 0, "FORMAT", VIEWER_REPORT,
                       "default: by the extension of FILE, else text"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", VIEWER_REPORT, "write here, not to stdout"},
    [OPTION_FRAME_BUDGET] = {"frame-budget", 0, "MS", VIEWER_TOP,
                             "the line in the frame graph: 16.7, or 60fps"},
    [OPTION_NO_MOUSE] = {"no-mouse", 0, NULL, VIEWER_TOP, "leave the mouse to the terminal"},
    [OPTION_HELP] = {"help", 'h', NULL, BOTH, "print this help"},
    [OPTION_VERSION] = {"version", 0, NULL, BOTH, "print the version"},
};

static void write_option(const struct option_entry *entry, FILE *out)
{
    int width = entry->letter ? fprintf(out, "  -%c, ", entry->letter) : fprintf(out, "  ");
    width += fprintf(out, "--%s %s", entry->name, entry->value ? entry->value : "");
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", entry->help);
}

static void write_measures(FILE *out)
{
    fputs("\nMeasures, of the zone itself and with its callees:\n", out);
    for (uint32_t measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct measure_row *row = &MEASURES[measure];
        if (quantity_exists(QUANTITY_OF(measure))) {
            fprintf(out, "  %-11s %-17s%s\n", row->name,
                    row->has_hier ? quantity_name(HIER_QUANTITY_OF(measure)).text : "",
                    row->meaning);
        }
    }
}

static void write_report_notes(FILE *out)
{
    fputs("\nFormats:\n", out);
    for (size_t i = 0; i < format_count; i++) {
        fprintf(out, "  %-11s%-15s%s\n", formats[i].name, formats[i].extensions[0],
                formats[i].description);
    }
    fputs(
        "\nBudgets, quoted for the shell:\n"
        "  'physics:p99<2ms'  '(frame):max<33ms'  'physics:mean<+10%' (with a base)\n"
        "  per frame: mean, p50, p95, p99, max\n"
        "  per call:  call_mean, call_p50, call_p95, call_p99, call_p999, call_max\n"
        "  a counter: counter_min, counter_max, with < or >\n"
        "  whole run: total, or a measure; cpu and the like hold callees\n"
        "  best, best_cpu and so on: that total, with each frame from the run where it was least\n"
        "\nExit status: 0, 1 for a failure, 2 for wrong usage, 3 for a broken budget.\n",
        out);
}

void viewer_write_help(enum viewer viewer, FILE *out)
{
    fprintf(out, "Usage: %s [OPTION...] [SOURCE]\n%s\n", viewer_name(viewer),
            viewer == VIEWER_TOP ? "Shows the zones of a running program, live."
                                 : "Prints, exports and checks where a program's time went.");
    fprintf(out,
            "\nSources:\n"
            "  (nothing)                 the collector at IPROF_ADDR, else %s:%d\n"
            "  FILE...                   recordings, merged\n"
            "  -- COMMAND [ARG...]       run it under a private collector\n"
            "\nOptions:\n",
            DEFAULT_HOST, DEFAULT_PORT);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (option_table[i].viewers & viewer) {
            write_option(&option_table[i], out);
        }
    }
    write_measures(out);
    if (viewer == VIEWER_REPORT) {
        write_report_notes(out);
    } else {
        fputs("\nOnce it runs, ? lists the keys and q quits.\n", out);
    }
}
