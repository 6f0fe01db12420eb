#include "client/symbols/demangle.h"

#include "client/os/auto/loader.h"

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

/* The bracket that opens the last list of arguments, or the end. */
static const char *find_arguments(const char *signature)
{
    const char *at = strrchr(signature, ')');
    for (int depth = 0; at && at > signature; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            return at;
        }
    }
    return signature + strlen(signature);
}

/* Only a template has a return type, which ends at the last space outside all brackets. */
static const char *skip_return_type(const char *signature, const char *end)
{
    const char *name = signature;
    int depth = 0;
    for (const char *at = signature; at < end && end[-1] == '>'; at++) {
        if (depth == 0 && strncmp(at, "operator", strlen("operator")) == 0) {
            break;
        }
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (depth == 0 && *at == ' ' && strncmp(at, " const::", strlen(" const::")) != 0) {
            name = at + 1;
        }
    }
    return name;
}

void demangle(const char *symbol, struct function_names *names)
{
    /* Compilers and linkers add such endings as ".lto_priv.0" and "@GLIBC_2.2.5". */
    char *plain = strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    demangler *run = plain && strncmp(plain, "_Z", 2) == 0 ? find_demangler() : NULL;
    int status = 0;
    char *signature = run ? run(plain, NULL, NULL, &status) : NULL;
    if (signature) {
        const char *end = find_arguments(signature);
        const char *start = skip_return_type(signature, end);
        snprintf(names->name, sizeof names->name, "%.*s", (int)(end - start), start);
    } else {
        snprintf(names->name, sizeof names->name, "%s", plain ? plain : symbol);
    }
    snprintf(names->signature, sizeof names->signature, "%s", signature ? signature : "");
    free(signature);
    free(plain);
}
