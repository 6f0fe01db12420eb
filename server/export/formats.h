/* Every format, by name and by file extension. Using it links all of their libraries. */
#ifndef SERVER_EXPORT_FORMATS_H
#define SERVER_EXPORT_FORMATS_H

#include "server/export/export.h"

/* What a format does with a query, beyond its selection of processes. */
enum format_trait {
    FORMAT_BINARY = 1 << 0,
    FORMAT_CHANNELS = 1 << 1,   /* it can be narrowed to a channel */
    FORMAT_SORTED = 1 << 2,     /* it follows the quantity */
    FORMAT_CUT_OFF = 1 << 3,    /* it follows the minimum times */
    FORMAT_SMOOTHED = 1 << 4,   /* it can show SCOPE_SMOOTHED */
    FORMAT_ONE_FRAME = 1 << 5,  /* it can show SCOPE_FRAME */
    FORMAT_CALL_GRAPH = 1 << 6, /* it has a form for one zone's callers and callees */
    FORMAT_DIFF = 1 << 7,       /* it has a form for a comparison */
    FORMAT_COLUMNS = 1 << 8,    /* it shows the quantities that the query lists */
    FORMAT_SLOW_CALLS = 1 << 9,
};

enum { MAX_FORMAT_EXTENSIONS = 3 };

struct format {
    const char *name;                              /* as --format takes it */
    const char *extensions[MAX_FORMAT_EXTENSIONS]; /* with the dot, the usual one first */
    const char *description;
    export_function *export;
    uint32_t traits;
};

/* The first is text, the default. */
extern const struct format formats[];
extern const size_t format_count;

/* In any letter case. The failure lists the names. */
const struct format *format_named(const char *name, struct failure *failure);

/* By the longest extension that fits, in any letter case. The failure lists the extensions. */
const struct format *format_of_path(const char *path, struct failure *failure);

#endif
