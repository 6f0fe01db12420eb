#include "viewer/source/preload.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The client follows the add-ons, as it must come before the C library to wrap its calls. */
enum { CLIENT = ADDON_COUNT, LIBRARY_COUNT };
static const char *const LIBRARIES[LIBRARY_COUNT] = {
    [ADDON_ALLOC] = "libiprof-alloc.so." IPROF_RELEASE,
    [ADDON_LOCKS] = "libiprof-locks.so." IPROF_RELEASE,
    [CLIENT] = "libiprof.so." IPROF_RELEASE,
};

/* The folder above that of this program, with all that glob would take for a pattern escaped. */
static bool find_prefix(char prefix[static 2 * PATH_MAX], struct failure *failure)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) {
        return FAIL(failure, "cannot tell where iprof is installed: %s", strerror(errno));
    }
    for (int up = 0; up < 2 && *program; up++) {
        *strrchr(program, '/') = '\0';
    }
    for (const char *next = program; *next; *prefix++ = *next++) {
        if (strchr("*?[\\", *next)) {
            *prefix++ = '\\';
        }
    }
    *prefix = '\0';
    return true;
}

/* Beside this program, so that it is of the same release wherever the installation has moved. */
static bool find_library(const char *name, char path[static PATH_MAX], struct failure *failure)
{
    char prefix[2 * PATH_MAX];
    if (!find_prefix(prefix, failure)) {
        return false;
    }
    const char *const folders[] = {"lib*", "lib*/*"};
    *path = '\0';
    for (size_t i = 0; !*path && i < sizeof folders / sizeof *folders; i++) {
        char pattern[3 * PATH_MAX];
        glob_t found = {0};
        snprintf(pattern, sizeof pattern, "%s/%s/%s", prefix, folders[i], name);
        if (glob(pattern, 0, NULL, &found) == 0) {
            snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
        }
        globfree(&found);
    }
    if (!*path) {
        return FAIL(failure, "%s is not in %.200s/lib*: name it in LD_PRELOAD instead", name,
                    prefix);
    }
    return !strpbrk(path, ":;") ||
           FAIL(failure, "the loader cannot be given a path with ':' or ';': %.200s", path);
}

/* Each of these variables is a list that colons separate. */
static bool extend(struct preload *preload, const char *name, const char *first, const char *last,
                   struct failure *failure)
{
    const char *inherited = getenv(name);
    inherited = inherited ? inherited : "";
    const char *joint = *inherited ? ":" : "";
    if (asprintf(&preload->variables[preload->count], "%s=%s%s%s%s%s", name, first,
                 *first ? joint : "", inherited, *last ? joint : "", last) < 0) {
        return FAIL(failure, OUT_OF_MEMORY);
    }
    preload->count++;
    return true;
}

bool preload_prepare(struct preload *preload, unsigned addons, struct failure *failure)
{
    *preload = (struct preload){0};
    char list[LIBRARY_COUNT * (PATH_MAX + 1)] = "";
    char folder[PATH_MAX] = "";
    for (unsigned addon = 0; addons && addon < LIBRARY_COUNT; addon++) {
        char path[PATH_MAX];
        if (addon != CLIENT && !(addons & 1U << addon)) {
            continue;
        }
        if (!find_library(LIBRARIES[addon], path, failure)) {
            return false;
        }
        /* LD_PRELOAD is also split at spaces, and LD_LIBRARY_PATH is not. */
        bool has_space = strchr(path, ' ');
        if (has_space) {
            snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
        }
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s", length ? ":" : "",
                 has_space ? LIBRARIES[addon] : path);
    }
    /* Ahead of an allocator that the user preloads. AddressSanitizer wants to be first itself. */
    return !addons || (extend(preload, "LD_PRELOAD", list, "", failure) &&
                       extend(preload, "ASAN_OPTIONS", "verify_asan_link_order=0", "", failure) &&
                       (!*folder || extend(preload, "LD_LIBRARY_PATH", "", folder, failure)));
}

void preload_release(struct preload *preload)
{
    while (preload->count > 0) {
        free(preload->variables[--preload->count]);
    }
}
