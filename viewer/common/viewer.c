#include "viewer/common/viewer.h"

#include "protocol/failure.h"

#include <stdarg.h>
#include <stdio.h>

const char *viewer_name(enum viewer viewer)
{
    return viewer == VIEWER_TOP ? "iprof-top" : "iprof-report";
}

void viewer_complain(enum viewer viewer, const char *format, ...)
{
    struct failure line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    failure_set(&line, "%s", line.text);
    fprintf(stderr, "%s: %s\n", viewer_name(viewer), line.text);
}
