/* For functions that take a format and its arguments, as printf does. */
#ifndef VIEWER_TOP_SCREEN_FORMAT_H
#define VIEWER_TOP_SCREEN_FORMAT_H

#include <stdarg.h>
#include <stdio.h>

/* Prints the calling function's arguments after `format` into the array `text`, cut to fit. */
#define FORMAT_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof(text), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

#endif
