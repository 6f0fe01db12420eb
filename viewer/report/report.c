#include "viewer/report/report.h"

#include "server/export/ask.h"
#include "server/export/caption.h"
#include "server/export/diff_report.h"
#include "viewer/common/times.h"
#include "viewer/report/destination.h"
#include "viewer/report/functions.h"
#include "viewer/report/gate.h"
#include "viewer/report/loading.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct report {
    const struct options *options;
    struct asker asker;
    struct query query;
    struct arena arena;
    const struct budget *budgets;
    struct diff_runs runs;
    struct diff_run base[MAX_RUNS], now[MAX_RUNS];
    struct best_sides best[MAX_BUDGETS];
    uint64_t covered_from_ns; /* of the new side's stretch */
    bool was_interrupted;
};

static enum exit_status failed(const struct failure *failure)
{
    viewer_complain(VIEWER_REPORT, "%s", failure->text);
    return STATUS_FAILED;
}

static void tell_warnings(const struct source *source)
{
    for (size_t i = 0; source_warning(source, i); i++) {
        viewer_complain(VIEWER_REPORT, "%s", source_warning(source, i));
    }
}

/* Keeps what the comparison and the budgets need of a run, whose source can then be closed. */
static bool take_run(struct report *report, struct asker asker, const struct query *query,
                     bool is_base, struct failure *failure)
{
    const struct options *options = report->options;
    size_t *count = is_base ? &report->runs.base_count : &report->runs.now_count;
    struct diff_run *run = (is_base ? report->base : report->now) + *count;
    bool compares = options_compare(options);
    bool taken =
        (compares ? diff_run_ask : diff_run_ask_totals)(asker, query, &report->arena, run, failure);
    for (size_t i = 0; taken && i < options->budget_count; i++) {
        struct best_frames *best = is_base ? &report->best[i].base : &report->best[i].now;
        taken = gate_gather(&report->budgets[i], asker, query, &run->totals, best, &report->arena,
                            failure);
    }
    *count += taken;
    return taken;
}

/* So that later answers are of the same session and stretch, while programs come and go on. */
static bool pin_query(struct report *report, struct asker asker, struct query *query,
                      struct answer *answer, struct failure *failure)
{
    struct query asked = {.selection = query->selection, .from = query->from, .to = query->to};
    if (times_need_day(&asked)) {
        struct query run = {.selection = query->selection};
        if (!export_ask(asker, &run, 0, &report->arena, answer, failure)) {
            return false;
        }
        times_settle_days(&asked, &answer->summary);
    }
    asked.scope = query->scope == SCOPE_STRETCH ? SCOPE_STRETCH : SCOPE_RUN;
    if (!export_ask(asker, &asked, 0, &report->arena, answer, failure)) {
        return false;
    }
    query_pin_stretch(query, &answer->summary);
    if (answer->summary.processes.count == 1) {
        query->selection.session = answer->summary.processes.items[0].id;
    }
    return true;
}

static bool has_base_in_source(const struct options *options)
{
    return options_have_base_stretch(options) && !options->against && !options->diff_count;
}

static bool take_base(struct report *report, struct asker asker, struct failure *failure)
{
    /* A name means the same in both runs, but a pid does not. */
    struct query query = report->options->query;
    const char *process = query.selection.process;
    if (!has_base_in_source(report->options) &&
        (!process || process[strspn(process, "0123456789")] == '\0')) {
        query.selection.process = "all";
    }
    if (options_have_base_stretch(report->options)) {
        query.scope = SCOPE_STRETCH;
        query.from = report->options->base_from;
        query.to = report->options->base_to;
    }
    struct answer answer;
    if (!pin_query(report, asker, &query, &answer, failure)) {
        return false;
    }
    /* A period of aged frames that both reach into is the new side's, or the base would hold the
     * change. */
    if (has_base_in_source(report->options) && query.to.ns <= report->query.from.ns &&
        query.to.ns > report->covered_from_ns) {
        query.to.ns = report->covered_from_ns;
    }
    return take_run(report, asker, &query, true, failure);
}

/* Before a command is launched: a bad base then wastes no run, and --record can replace it. */
static bool read_bases(struct report *report, struct failure *failure)
{
    for (size_t i = 0; i < report->options->diff_count; i++) {
        struct source_options file = {.files = &report->options->diff_paths[i], .file_count = 1};
        struct source *source = load_source(file, failure);
        if (!source) {
            return false;
        }
        tell_warnings(source);
        bool read = take_base(report, source_asker(source), failure);
        source_close(source, NULL);
        if (!read) {
            return FAIL(failure, "in the base %s: %s", file.files[0], failure->text);
        }
    }
    return true;
}

static bool pin_session(struct report *report, const struct source_options *source,
                        struct failure *failure)
{
    report->query = report->options->query;
    struct answer answer;
    if (pin_query(report, report->asker, &report->query, &answer, failure)) {
        report->covered_from_ns = answer.summary.stretch.from_ns;
        return true;
    }
    if (answer.status == ANSWER_NO_SESSION && source->command) {
        failure_set(failure,
                    "nothing connected from %s: link it with libiprof, let it enter a zone, and "
                    "do not build or run it with IPROF_ENABLE=0",
                    source->command[0]);
    }
    return false;
}

static bool write_diff(struct report *report, struct failure *failure)
{
    struct diff diff;
    struct diff_report shown = {report->options->format, &report->query, &report->runs, &diff};
    return diff_compare(&report->runs, report->query.quantity, &report->arena, &diff, failure) &&
           destination_write(report->options, diff_report_write, &shown, failure);
}

static bool write_export(void *context, FILE *out, struct failure *failure)
{
    const struct report *report = context;
    export_function *export = report->options->format->export;
    if (export == export_text && report->query.zone_name) {
        export = report->query.calls ? export_slow_calls : export_call_graph;
    }
    return export(report->asker, &report->query, out, failure);
}

static void explain_empty_trace(struct report *report)
{
    struct answer answer;
    struct query of_calls = report->query;
    of_calls.calls = of_calls.calls ? of_calls.calls : CALLS_OVER_LIMIT;
    if (export_ask(report->asker, &report->query, PART_TIMELINES, &report->arena, &answer, NULL) &&
        answer.timelines.count == 0 && answer.next_cursor == 0 &&
        export_ask(report->asker, &of_calls, PART_CALL_TIMELINES, &report->arena, &answer, NULL) &&
        answer.timelines.count == 0) {
        viewer_complain(VIEWER_REPORT,
                        "the trace has no timeline: those are kept for slow frames, after "
                        "iprof_capture(), or with IPROF_TIMELINE=all; --slowest ZONE gives those "
                        "of its slowest calls");
    }
}

/* Such formats as CSV have no place to say that a row has only a part of the run. */
static void tell_partial_functions(struct report *report)
{
    struct query query = {.selection = report->query.selection};
    struct answer answer;
    if (export_ask(report->asker, &query, 0, &report->arena, &answer, NULL)) {
        caption_write_functions(&answer.summary, "iprof-report: ", stderr);
    }
}

static bool tell_aged_frames(struct report *report)
{
    struct answer answer;
    bool has_aged = report->query.scope == SCOPE_STRETCH &&
                    export_ask(report->asker, &report->query, 0, &report->arena, &answer, NULL) &&
                    answer.summary.stretch.has_aged;
    if (has_aged) {
        viewer_complain(VIEWER_REPORT, "frames of that stretch have aged out, and are not listed");
    }
    return has_aged;
}

static bool write_report(struct report *report, struct failure *failure)
{
    if (!destination_write(report->options, write_export, report, failure)) {
        return false;
    }
    export_function *export = report->options->format->export;
    if (export != export_text && export != export_tree && export != export_json) {
        tell_partial_functions(report);
    }
    bool has_aged = (export == export_trace || export == export_frames) && tell_aged_frames(report);
    if (export == export_trace && !has_aged) {
        explain_empty_trace(report);
    }
    return true;
}

static enum exit_status judge_budgets(const struct report *report)
{
    struct failure why;
    enum exit_status status = STATUS_OK;
    for (size_t i = 0; i < report->options->budget_count; i++) {
        const char *text = report->options->budgets[i];
        enum budget_result result =
            gate_judge(&report->budgets[i], &report->runs, &report->best[i], &why);
        if (result == BUDGET_BROKEN) {
            viewer_complain(VIEWER_REPORT, "budget '%.200s' is broken: %s", text, why.text);
            status = status == STATUS_OK ? STATUS_OVER_BUDGET : status;
        } else if (result == BUDGET_UNKNOWN) {
            viewer_complain(VIEWER_REPORT, "cannot check budget '%.200s': %s", text, why.text);
            status = STATUS_FAILED;
        }
    }
    return status;
}

static enum exit_status tell_command_status(const char *command, int status)
{
    if (WIFSIGNALED(status)) {
        viewer_complain(VIEWER_REPORT, "%s was ended by signal %d (%s)", command, WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
    } else {
        viewer_complain(VIEWER_REPORT, "%s exited with status %d", command, WEXITSTATUS(status));
    }
    return STATUS_FAILED;
}

/* What is done with a source while it is open. */
typedef bool source_use(struct report *report, struct failure *failure);

static bool use_as_base(struct report *report, struct failure *failure)
{
    return take_base(report, report->asker, failure);
}

/* Whether each was started on its own, after the one before had ended. */
static bool are_separate_runs(const struct summary *summary)
{
    const struct session_row *rows = summary->processes.items;
    for (size_t i = 1; i < summary->processes.count; i++) {
        if (rows[i].parent ||
            rows[i].started_unix_ns < rows[i - 1].started_unix_ns + rows[i - 1].duration_ns) {
            return false;
        }
    }
    return summary->processes.count > 1;
}

/* A glob after --diff names one base, and the shell puts the other files on the new side. */
static bool sides_are_alike(const struct report *report, struct failure *failure)
{
    const struct summary *now = &report->now[0].totals.summary;
    return !report->options->diff_count || report->options->source.file_count < 2 ||
           report->base[0].totals.summary.processes.count != 1 || !are_separate_runs(now) ||
           FAIL(failure,
                "the new side would add up %zu runs, against one of the base; name one run there, "
                "and give each run of the base a --diff of its own",
                now->processes.count);
}

static bool use_as_now(struct report *report, struct failure *failure)
{
    if (has_base_in_source(report->options) && !take_base(report, report->asker, failure)) {
        return FAIL(failure, "in the base: %s", failure->text);
    }
    if (!take_run(report, report->asker, &report->query, false, failure)) {
        return false;
    }
    bool are_alike = sides_are_alike(report, failure);
    report->runs.now_count -= !are_alike;
    return are_alike;
}

static bool use_alone(struct report *report, struct failure *failure)
{
    return write_report(report, failure) &&
           (report->options->budget_count == 0 || use_as_now(report, failure));
}

/* A command that fails is used all the same. */
static enum exit_status use_source(struct report *report, const struct source_options *options,
                                   source_use *use)
{
    struct failure failure;
    struct source *source = load_source(*options, &failure);
    if (!source) {
        return failed(&failure);
    }
    int command_status = 0;
    if (options->command) {
        source_command_ended(source, true, &command_status);
        report->was_interrupted = source_was_interrupted(source);
    }
    tell_warnings(source);
    report->asker = source_asker(source);
    const char *functions = report->options->functions;
    enum exit_status status =
        pin_session(report, options, &failure) &&
                (!functions ||
                 functions_switch(source, &report->query.selection, functions, &failure)) &&
                use(report, &failure)
            ? STATUS_OK
            : failed(&failure);
    /* What has not connected yet is missing, and nothing in the data shows that. */
    if (source_was_left_running(source)) {
        status = STATUS_FAILED;
    }
    if (!source_close(source, &failure)) {
        status = failed(&failure);
    }
    return command_status ? tell_command_status(options->command[0], command_status) : status;
}

/* The same words with another program. NULL out of memory. */
static char **command_of_base(struct report *report)
{
    char *const *words = report->options->source.command;
    size_t count = 0;
    while (words[count]) {
        count++;
    }
    char **copy = arena_array(&report->arena, count + 1, sizeof *copy);
    if (copy) {
        memcpy(copy, words, count * sizeof *copy);
        copy[0] = report->options->against;
    }
    return copy;
}

/* Each goes first in every other round, so that neither a drift nor a warm cache favours one. */
static enum exit_status take_turns(struct report *report)
{
    const struct options *options = report->options;
    struct source_options base = options->source;
    base.record_path = NULL;
    if (options->against && !(base.command = command_of_base(report))) {
        viewer_complain(VIEWER_REPORT, "out of memory");
        return STATUS_FAILED;
    }
    /* Where the input is a file, every run reads all of it. */
    off_t input_start = options->source.command ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    size_t turns = options->against ? 2 * options->runs : options->runs;
    enum exit_status status = STATUS_OK;
    for (size_t turn = 0; turn < turns && status == STATUS_OK; turn++) {
        if (report->was_interrupted) {
            viewer_complain(VIEWER_REPORT, "interrupted after %zu of %zu runs", turn, turns);
            return STATUS_FAILED;
        }
        if (input_start >= 0) {
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        }
        struct source_options now = options->source;
        now.record_path = report->runs.now_count == 0 ? now.record_path : NULL;
        bool is_base = options->against && (turn % 4 == 0 || turn % 4 == 3);
        status =
            is_base ? use_source(report, &base, use_as_base) : use_source(report, &now, use_as_now);
    }
    return status;
}

static enum exit_status report_and_judge(struct report *report)
{
    const struct options *options = report->options;
    struct failure failure;
    if ((options->output_path &&
         !output_check(options->output_path, output_kind_of(options->format->export), &failure)) ||
        !read_bases(report, &failure)) {
        return failed(&failure);
    }
    bool compares = options_compare(options);
    enum exit_status status =
        compares ? take_turns(report) : use_source(report, &options->source, use_alone);
    if (report->runs.now_count == 0 || (compares && report->runs.base_count == 0)) {
        return status;
    }
    if (compares && !write_diff(report, &failure)) {
        return failed(&failure);
    }
    enum exit_status judged = judge_budgets(report);
    return status == STATUS_OK ? judged : status;
}

enum exit_status report_run(const struct options *options, const struct budget *budgets)
{
    struct report *report = calloc(1, sizeof *report);
    if (!report) {
        viewer_complain(VIEWER_REPORT, "out of memory");
        return STATUS_FAILED;
    }
    report->options = options;
    report->budgets = budgets;
    report->runs = (struct diff_runs){
        .base = report->base, .now = report->now, .in_turns = options->against != NULL};
    enum exit_status status = report_and_judge(report);
    arena_release(&report->arena);
    free(report);
    return status;
}
