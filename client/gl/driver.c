#include "client/gl/driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GL_RENDERER = 0x1f01,
    GL_VERSION = 0x1f02,
    GL_EXTENSIONS = 0x1f03,
    GL_NUM_EXTENSIONS = 0x821d,
    GL_QUERY_COUNTER_BITS = 0x8864,
    GL_QUERY_RESULT = 0x8866,
    GL_QUERY_RESULT_AVAILABLE = 0x8867,
    GL_TIMESTAMP = 0x8e28,
    GL_GPU_DISJOINT = 0x8fbb,
};

typedef const char *get_string(unsigned what);
typedef const char *get_string_at(unsigned what, unsigned index);
typedef void get_query(unsigned target, unsigned what, int *value);

/* Each way of asking is a GL error in some version, and the program must find none of ours. */
static bool has_extension(const struct driver *driver, iprof_gl_loader load, long major,
                          const char *wanted)
{
    if (major < 3) {
        const char *all = ((get_string *)load("glGetString"))(GL_EXTENSIONS);
        return all && strstr(all, wanted);
    }
    get_string_at *string_at = (get_string_at *)load("glGetStringi");
    int count = 0;
    driver->integer(GL_NUM_EXTENSIONS, &count);
    for (int i = 0; string_at && i < count; i++) {
        const char *name = string_at(GL_EXTENSIONS, (unsigned)i);
        if (name && strcmp(name, wanted) == 0) {
            return true;
        }
    }
    return false;
}

/* A loader may return an address for any name at all, so the version has to say. */
static bool has_timer_queries(const struct driver *driver, iprof_gl_loader load,
                              const char *version)
{
    char *rest;
    long major = (long)strtoull(version + strcspn(version, "0123456789"), &rest, 10);
    if (driver->can_be_disjoint) {
        return has_extension(driver, load, major, "GL_EXT_disjoint_timer_query");
    }
    return major > 3 || (major == 3 && *rest == '.' && rest[1] >= '3') ||
           has_extension(driver, load, major, "GL_ARB_timer_query");
}

static iprof_gl_function load_query_function(const struct driver *driver, iprof_gl_loader load,
                                             const char *name)
{
    char suffixed[sizeof "glGetQueryObjectui64vEXT"];
    snprintf(suffixed, sizeof suffixed, "%s%s", name, driver->can_be_disjoint ? "EXT" : "");
    return load(suffixed);
}

/* Returns how many bits a timestamp has, which is 0 where there are none. */
static int load_queries(struct driver *driver, iprof_gl_loader load)
{
    get_query *query = (get_query *)load_query_function(driver, load, "glGetQueryiv");
    driver->generate = (void (*)(int, unsigned *))load_query_function(driver, load, "glGenQueries");
    driver->destroy =
        (void (*)(int, const unsigned *))load_query_function(driver, load, "glDeleteQueries");
    driver->counter =
        (void (*)(unsigned, unsigned))load_query_function(driver, load, "glQueryCounter");
    driver->result = (void (*)(unsigned, unsigned, uint64_t *))load_query_function(
        driver, load, "glGetQueryObjectui64v");
    int bits = 0;
    if (query && driver->generate && driver->destroy && driver->counter && driver->result) {
        query(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    }
    return bits;
}

bool driver_load(struct driver *driver, iprof_gl_loader load, struct failure *failure)
{
    if (!load) {
        return FAIL(failure, "iprof_gl_init was given no loader");
    }
    *driver = (struct driver){.integer = (void (*)(unsigned, int *))load("glGetIntegerv"),
                              .flush = load("glFlush")};
    get_string *string = (get_string *)load("glGetString");
    if (!string || !driver->integer || !driver->flush) {
        return FAIL(failure, "the loader finds no OpenGL functions");
    }
    const char *version = string(GL_VERSION);
    const char *renderer = string(GL_RENDERER);
    if (!version || !renderer) {
        return FAIL(failure, "no OpenGL context is current");
    }
    driver->can_be_disjoint = strstr(version, "OpenGL ES") == version;
    /* It stamps a batch of commands as a whole, so a zone has to be a batch of its own. */
    driver->needs_flushes = strstr(renderer, "llvmpipe") != NULL;
    int bits = has_timer_queries(driver, load, version) ? load_queries(driver, load) : 0;
    if (bits <= 0) {
        return FAIL(failure, "%s (%s) has no timestamp queries", renderer, version);
    }
    driver->counter_mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    driver_disjoints(driver);
    return true;
}

void driver_stamp(const struct driver *driver, unsigned *query)
{
    int saved_errno = errno;
    if (*query == 0) {
        driver->generate(1, query);
    }
    if (driver->needs_flushes) {
        driver->flush();
    }
    driver->counter(*query, GL_TIMESTAMP);
    if (driver->needs_flushes) {
        driver->flush();
    }
    errno = saved_errno;
}

static uint64_t ask(const struct driver *driver, unsigned query, unsigned what)
{
    int saved_errno = errno;
    uint64_t value = 0;
    driver->result(query, what, &value);
    errno = saved_errno;
    return value;
}

bool driver_is_ready(const struct driver *driver, unsigned query)
{
    return ask(driver, query, GL_QUERY_RESULT_AVAILABLE) != 0;
}

uint64_t driver_wait_for_stamp(const struct driver *driver, unsigned query)
{
    return ask(driver, query, GL_QUERY_RESULT);
}

void driver_delete(const struct driver *driver, unsigned *queries, int count)
{
    int saved_errno = errno;
    driver->destroy(count, queries);
    memset(queries, 0, (size_t)count * sizeof *queries);
    errno = saved_errno;
}

uint64_t driver_disjoints(struct driver *driver)
{
    int saved_errno = errno;
    int disjoint = 0;
    if (driver->can_be_disjoint) {
        driver->integer(GL_GPU_DISJOINT, &disjoint);
    }
    errno = saved_errno;
    return driver->disjoints += disjoint != 0;
}

uint64_t driver_elapsed_ns(const struct driver *driver, uint64_t from, uint64_t to)
{
    uint64_t elapsed_ns = (to - from) & driver->counter_mask;
    return (int64_t)elapsed_ns < 0 ? 0 : elapsed_ns;
}
