/* From a symbol to the names that people know a function by. */
#ifndef CLIENT_SYMBOLS_DEMANGLE_H
#define CLIENT_SYMBOLS_DEMANGLE_H

#include "protocol/bounds.h"

/* Neither is longer than a zone keeps. The rest of the room is for finding that it would be. */
struct function_names {
    char name[MAX_NAME_BYTES + 32];     /* "grid::at<int>" */
    char signature[MAX_NAME_BYTES + 8]; /* "int grid::at<int>(long) const"; empty for C */
};

void demangle(const char *symbol, struct function_names *names);

#endif
