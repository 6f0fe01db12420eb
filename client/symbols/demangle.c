#include "client/symbols/demangle.h"

#include "client/os/auto/loader.h"
#include "client/symbols/reading.h"
#include "protocol/short_name.h"
#include "protocol/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *out, size_t *size, int *status);

/* Weak, so that a C program does not have to link the C++ library. */
extern demangler linked_demangler __asm__("__cxa_demangle") __attribute__((weak));

static demangler *find_demangler(void)
{
    static demangler *loaded;
    if (!linked_demangler && !loaded) {
        *(void **)&loaded = os_loaded_function("libstdc++.so.6", "__cxa_demangle");
    }
    return linked_demangler ? linked_demangler : loaded;
}

/* Only a template has a return type, which ends at the last space outside all brackets. */
static const char *skip_return_type(const char *signature, const char *end)
{
    const char *name = signature;
    int depth = 0;
    for (const char *at = signature; at < end && end[-1] == '>'; at++) {
        if (depth == 0 && skip(&(const char *){at}, "operator")) {
            break;
        }
        depth += (*at == '<' || *at == '(' || *at == '{' || *at == '[') -
                 (*at == '>' || *at == ')' || *at == '}' || *at == ']');
        if (depth == 0 && *at == ' ' && strncmp(at, " const::", strlen(" const::")) != 0) {
            name = at + 1;
        }
    }
    return name;
}

/* Passes gcc's "{lambda(int)#2}" or clang's "$_1", and gives the number. 0 where there is none. */
static unsigned long skip_lambda(const char **at)
{
    const char *rest = *at;
    char *end = NULL;
    unsigned long number = 0;
    if (skip(&rest, "{lambda") && (rest = strchr(rest, '(')) &&
        *(rest = skip_brackets(rest)) == '#') {
        number = strtoul(rest + 1, &end, 10);
        rest = end + (*end == '}');
    } else if (rest == *at && skip(&rest, "$_")) {
        number = strtoul(rest, &end, 10) + 1;
        rest = end;
    }
    if (number > 0) {
        skip(&rest, "::operator()");
        *at = rest;
    }
    return number;
}

static void write_name(char *name, size_t capacity, const char *at)
{
    size_t used = 0;
    while (*at && used + sizeof "lambda#18446744073709551615" < capacity) {
        unsigned long lambda = skip_lambda(&at);
        if (lambda > 0) {
            used += (size_t)snprintf(name + used, capacity - used, "lambda#%lu", lambda);
        } else if (skip(&at, "operator()")) {
            used = (size_t)(stpcpy(name + used, "operator()") - name);
        } else if (!skip_clutter(&at) && *at) {
            name[used++] = *at++;
        }
    }
    name[used] = '\0';
}

/*
 * A text that is too long loses its deepest template arguments, or else its end. It then gets a
 * hash of the whole symbol, so that no two become one.
 */
static void put_within_limit(char out[MAX_NAME_BYTES + 1], const char *text, const char *symbol)
{
    enum { ROOM = MAX_NAME_BYTES - (sizeof " [#12345678]" - 1) };
    if (strlen(text) <= MAX_NAME_BYTES) {
        stpcpy(out, text);
        return;
    }
    uint32_t hash = 0;
    for (; *symbol; symbol++) {
        hash = (hash ^ (unsigned char)*symbol) * 0x1000193;
    }
    struct short_name folded;
    text = short_name_fold(text, ROOM, &folded) ? folded.text : text;
    snprintf(out, MAX_NAME_BYTES + 1, "%.*s [#%08" PRIx32 "]", (int)text_cut_length(text, ROOM),
             text, hash);
}

/* Compilers and linkers add such endings as ".lto_priv.0" and "@GLIBC_2.2.5". */
static size_t length_without_endings(const char *symbol)
{
    const char *at = symbol + (*symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    /* gcc has this inside the name of a coroutine's frame. */
    if (skip(&at, ".Frame") || skip(&at, ".frame")) {
        at += strcspn(at, ".@");
    }
    return (size_t)(at - symbol);
}

/* These run besides the function that they are named after, and would add to its calls. */
static const char *role_of(const char *symbol, const char *name)
{
    const char *ending = symbol + length_without_endings(symbol);
    if (strchr(name, '~') && ending - symbol > 4 && strncmp(ending - 4, "D0Ev", 4) == 0) {
        return " [deleting]";
    }
    return strstr(ending, ".actor") || strstr(ending, ".resume")      ? " [resume]"
           : strstr(ending, ".destroy") || strstr(ending, ".cleanup") ? " [destroy]"
                                                                      : "";
}

void demangle(const char *symbol, struct function_names *names)
{
    enum { ENDING_BYTES = 32 }; /* room for a lambda's number, or for a role */
    char *plain = strndup(symbol, length_without_endings(symbol));
    demangler *run = plain && strncmp(plain, "_Z", 2) == 0 ? find_demangler() : NULL;
    int status = 0;
    char *signature = run ? run(plain, NULL, NULL, &status) : NULL;
    const char *whole = plain ? plain : symbol;
    put_within_limit(names->signature, signature ? signature : "", whole);
    /* clang's "$_1" grows the most, to "lambda#2". */
    size_t capacity = 3 * strlen(signature ? signature : whole) + (size_t)2 * ENDING_BYTES;
    char *name = malloc(capacity);
    if (name && signature) {
        signature[find_arguments(signature) - signature] = '\0';
        write_name(name, capacity - ENDING_BYTES,
                   skip_return_type(signature, strchr(signature, '\0')));
    } else if (name) {
        stpcpy(name, whole);
    }
    if (name) {
        stpcpy(strchr(name, '\0'), role_of(symbol, name));
    }
    put_within_limit(names->name, name ? name : whole, whole);
    free(name);
    free(signature);
    free(plain);
}
