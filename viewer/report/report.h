/* One run of iprof-report, once its command line is understood. */
#ifndef VIEWER_REPORT_REPORT_H
#define VIEWER_REPORT_REPORT_H

#include "viewer/common/options.h"
#include "viewer/common/viewer.h"
#include "viewer/report/budget.h"

/* `budgets` are those of the options, parsed. It says on stderr whatever goes wrong. */
enum exit_status report_run(const struct options *options, const struct budget *budgets);

#endif
