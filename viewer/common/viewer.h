/* What iprof-top and iprof-report have in common as programs: names, errors, exit statuses. */
#ifndef VIEWER_COMMON_VIEWER_H
#define VIEWER_COMMON_VIEWER_H

enum viewer { VIEWER_TOP = 1 << 0, VIEWER_REPORT = 1 << 1 };

enum exit_status { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_OVER_BUDGET = 3 };

const char *viewer_name(enum viewer viewer);

/* Prints one line on stderr, after the program's name, in a form that is safe on a terminal. */
__attribute__((format(printf, 2, 3))) void viewer_complain(enum viewer viewer, const char *format,
                                                           ...);

#endif
