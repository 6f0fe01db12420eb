/* From a symbol to the names that people know a function by. */
#ifndef CLIENT_SYMBOLS_DEMANGLE_H
#define CLIENT_SYMBOLS_DEMANGLE_H

#include "protocol/bounds.h"

struct function_names {
    char name[MAX_NAME_BYTES + 1];      /* "grid::at<int>" */
    char signature[MAX_NAME_BYTES + 1]; /* "int grid::at<int>(long) const"; empty for C */
};

void demangle(const char *symbol, struct function_names *names);

#endif
