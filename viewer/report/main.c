/* iprof-report: prints, exports, compares and gates what a program measured. */
#include "viewer/common/command_line.h"
#include "viewer/report/destination.h"
#include "viewer/report/report.h"

#include <signal.h>
#include <stdlib.h>

static bool parse_budgets(const struct options *options, struct budget *budgets,
                          struct failure *failure)
{
    for (size_t i = 0; i < options->budget_count; i++) {
        const char *text = options->budgets[i];
        if (!budget_parse(text, &budgets[i], failure)) {
            return FAIL(failure, "--budget '%.200s': %s", text, failure->text);
        }
        if (budgets[i].kind != LIMIT_ABSOLUTE && !options_compare(options)) {
            return FAIL(
                failure,
                "--budget '%.200s': a limit with a sign needs --diff BASE or --against PROGRAM",
                text);
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    /* So that such a write fails, with a cause to print. A launched command gets the defaults. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct options options;
    enum exit_status status;
    if (!command_line_parse(VIEWER_REPORT, argc, argv, &options, &status)) {
        return (int)status;
    }
    struct budget *budgets = calloc(options.budget_count + 1, sizeof *budgets);
    if (!budgets) {
        viewer_complain(VIEWER_REPORT, "out of memory");
        return STATUS_FAILED;
    }
    struct failure failure;
    if (parse_budgets(&options, budgets, &failure) && destination_makes_sense(&options, &failure)) {
        status = report_run(&options, budgets);
    } else {
        viewer_complain(VIEWER_REPORT, "%s", failure.text);
        status = STATUS_USAGE;
    }
    free(budgets);
    return (int)status;
}
