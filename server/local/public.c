#include "server/local/public.h"

#include "client/record/local_api.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int public_fail(const char *format, ...)
{
    KEEP_HOST_STATE();
    char line[2 * sizeof(struct failure)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    iprof_internal_log(line);
    return -1;
}

void public_read_struct(void *known, size_t known_size, const void *given, size_t first_size)
{
    if (given) {
        size_t size = *(const size_t *)given ? *(const size_t *)given : first_size;
        memcpy(known, given, size < known_size ? size : known_size);
    }
}
