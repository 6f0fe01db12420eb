#include "protocol/failure.h"

#include "protocol/text.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(struct failure *failure, const char *format, ...)
{
    if (!failure) {
        return;
    }
    char raw[2 * sizeof failure->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_printable(failure->text, sizeof failure->text, raw);
}
