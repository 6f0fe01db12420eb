#include "client/auto/filters.h"

#include "client/os/memory.h"
#include "client/os/process.h"
#include "protocol/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool globs_add(struct buffer *globs, const char *list)
{
    if (list && !buffer_reserve(globs, strlen(list) + 1)) {
        return false;
    }
    while (list && *(list += strspn(list, "," TEXT_BLANKS))) {
        size_t length = strcspn(list, ",");
        size_t kept = length;
        while (strchr(TEXT_BLANKS, list[kept - 1])) {
            kept--;
        }
        memcpy(globs->data + globs->size, list, kept);
        globs->data[globs->size + kept] = '\0';
        globs->size += kept + 1;
        list += length;
    }
    return true;
}

static void read_globs(struct buffer *globs, const char *variable,
                       const struct hook_services *services)
{
    const char *list = os_variable(variable);
    *globs = MAPPED_BUFFER;
    if (!globs_add(globs, list)) {
        services->complain(variable, list, "there is no memory for the list");
    }
}

void filters_read(struct filters *filters, const struct hook_services *services)
{
    enum { MOST_DIGITS = 18 };
    const char *size = os_variable("IPROF_MIN_SIZE");
    const char *digits = size ? size + strspn(size, TEXT_BLANKS) : "";
    size_t count = strspn(digits, "0123456789");
    if (count <= MOST_DIGITS && !digits[count + strspn(digits + count, TEXT_BLANKS)]) {
        filters->min_size = count ? strtoull(digits, NULL, 10) : 0;
    } else {
        services->complain("IPROF_MIN_SIZE", size, "expected a number of bytes, such as 256");
    }
    read_globs(&filters->modules, "IPROF_MODULES", services);
    read_globs(&filters->excluded, "IPROF_EXCLUDE", services);
}

/* A name such as "operator[]" is no glob for itself, so it is also compared as it is. */
bool glob_matches(const char *glob, const char *text)
{
    return *text && (strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0);
}

static bool matches(const struct buffer *globs, const char *text)
{
    for (size_t at = 0; at < globs->size; at += strlen(globs->data + at) + 1) {
        if (glob_matches(globs->data + at, text)) {
            return true;
        }
    }
    return false;
}

bool filters_keep_module(const struct filters *filters, const char *path)
{
    return filters->modules.size == 0 || matches(&filters->modules, path) ||
           matches(&filters->modules, basename(path));
}

bool filters_keep_function(const struct filters *filters, const struct zone_definition *zone,
                           uint64_t size)
{
    return (size == 0 || size >= filters->min_size) && !matches(&filters->excluded, zone->name) &&
           !matches(&filters->excluded, zone->signature);
}
