#include "viewer/report/report.h"

#include "server/export/ask.h"
#include "server/export/diff_report.h"
#include "viewer/report/destination.h"
#include "viewer/report/gate.h"
#include "viewer/report/loading.h"

#include <string.h>
#include <sys/wait.h>

struct report {
    const struct options *options;
    struct asker asker;
    struct query query;
    struct arena arena;
    struct answer base_totals, base_frames;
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

/* Before a command is launched: a bad base then wastes no run, and --record can replace it. */
static bool read_base(struct report *report, struct failure *failure)
{
    struct source_options file = {.files = &report->options->diff_path, .file_count = 1};
    struct source *source = load_source(file, failure);
    if (!source) {
        return false;
    }
    tell_warnings(source);
    /* A name means the same in both runs, but a pid does not. */
    struct query query = report->query;
    const char *process = query.selection.process;
    if (!process || process[strspn(process, "0123456789")] == '\0') {
        query.selection.process = "all";
    }
    struct asker asker = source_asker(source);
    bool read = diff_ask_totals(asker, &query, &report->arena, &report->base_totals, failure) &&
                diff_ask(asker, &query, &report->arena, &report->base_frames, failure);
    source_close(source, NULL);
    return read || FAIL(failure, "in the base %s: %s", file.files[0], failure->text);
}

/* So that the report and its budgets are of one session, also when a newer one connects. */
static bool pin_session(struct report *report, struct failure *failure)
{
    struct query query = {.selection = report->query.selection};
    struct answer answer;
    if (export_ask(report->asker, &query, 0, &report->arena, &answer, failure)) {
        if (answer.summary.processes.count == 1) {
            report->query.selection.session = answer.summary.processes.items[0].id;
        }
        return true;
    }
    if (answer.status == ANSWER_NO_SESSION && report->options->source.command) {
        failure_set(failure,
                    "nothing connected from %s: link it with libiprof, let it enter a zone, and "
                    "do not build or run it with IPROF_ENABLE=0",
                    report->options->source.command[0]);
    }
    return false;
}

static bool write_diff(struct report *report, struct failure *failure)
{
    const struct query *query = &report->query;
    bool base_has_frames = diff_has_frames(&report->base_totals);
    struct answer now;
    if (!(base_has_frames ? diff_ask : diff_ask_totals)(report->asker, query, &report->arena, &now,
                                                        failure)) {
        return false;
    }
    const struct answer *base = diff_has_frames(&now) ? &report->base_frames : &report->base_totals;
    struct diff diff;
    struct diff_report shown = {report->options->format, query, &base->summary, &now.summary,
                                &diff};
    return diff_compare(base, &now, query->quantity, &report->arena, &diff, failure) &&
           destination_write(report->options, diff_report_write, &shown, failure);
}

static bool write_export(void *context, FILE *out, struct failure *failure)
{
    const struct report *report = context;
    export_function *export = report->options->format->export;
    if (export == export_text && report->query.zone_name) {
        export = export_call_graph;
    }
    return export(report->asker, &report->query, out, failure);
}

static void explain_empty_trace(struct report *report)
{
    struct answer answer;
    if (export_ask(report->asker, &report->query, PART_TIMELINES, &report->arena, &answer, NULL) &&
        answer.timelines.count == 0 && answer.next_cursor == 0) {
        viewer_complain(VIEWER_REPORT, "the trace is empty: timelines are kept for hitches, after "
                                       "iprof_capture(), or with IPROF_TIMELINE=all");
    }
}

static bool write_report(struct report *report, struct failure *failure)
{
    if (report->options->diff_path) {
        return write_diff(report, failure);
    }
    if (!destination_write(report->options, write_export, report, failure)) {
        return false;
    }
    if (report->options->format->export == export_trace) {
        explain_empty_trace(report);
    }
    return true;
}

static enum exit_status judge_budgets(struct report *report, const struct budget *budgets)
{
    struct failure why;
    struct answer now;
    if (!diff_ask_totals(report->asker, &report->query, &report->arena, &now, &why)) {
        return failed(&why);
    }
    enum exit_status status = STATUS_OK;
    for (size_t i = 0; i < report->options->budget_count; i++) {
        const char *text = report->options->budgets[i];
        enum verdict verdict = gate_judge(&budgets[i], &now, &report->base_totals, &why);
        if (verdict == VERDICT_BROKEN) {
            viewer_complain(VIEWER_REPORT, "budget '%.200s' is broken: %s", text, why.text);
            status = status == STATUS_OK ? STATUS_OVER_BUDGET : status;
        } else if (verdict == VERDICT_UNKNOWN) {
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

static enum exit_status report_on_source(struct report *report, const struct budget *budgets)
{
    const struct options *options = report->options;
    struct failure failure;
    struct source *source = load_source(options->source, &failure);
    if (!source) {
        return failed(&failure);
    }
    int command_status = 0;
    if (options->source.command) {
        source_command_ended(source, true, &command_status);
    }
    tell_warnings(source);
    report->asker = source_asker(source);

    enum exit_status status = STATUS_OK;
    if (!pin_session(report, &failure) || !write_report(report, &failure)) {
        status = failed(&failure);
    } else if (options->budget_count > 0) {
        status = judge_budgets(report, budgets);
    }
    /* What has not connected yet is missing, and nothing in the data shows that. */
    if (source_was_left_running(source) && status == STATUS_OK) {
        status = STATUS_FAILED;
    }
    if (!source_close(source, &failure)) {
        status = failed(&failure);
    }
    return command_status ? tell_command_status(options->source.command[0], command_status)
                          : status;
}

enum exit_status report_run(const struct options *options, const struct budget *budgets)
{
    struct report report = {.options = options, .query = options->query};
    struct failure failure;
    bool ready =
        (!options->output_path ||
         output_check(options->output_path, output_kind_of(options->format->export), &failure)) &&
        (!options->diff_path || read_base(&report, &failure));
    enum exit_status status = ready ? report_on_source(&report, budgets) : failed(&failure);
    arena_release(&report.arena);
    return status;
}
