/* Steps through the text of a C++ name. */
#ifndef CLIENT_SYMBOLS_READING_H
#define CLIENT_SYMBOLS_READING_H

#include <stdbool.h>
#include <string.h>

static inline bool skip(const char **at, const char *text)
{
    bool is_there = **at == *text && strncmp(*at, text, strlen(text)) == 0;
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

/* Past the bracket that closes the one at `at`. */
static inline const char *skip_brackets(const char *at)
{
    int depth = 0;
    do {
        depth += (*at == '(') - (*at == ')');
    } while (*at && *++at && depth > 0);
    return at;
}

/* Passes what nobody writes in a name, and the arguments of a function around a local one. */
static inline bool skip_clutter(const char **at)
{
    if (skip(at, "[abi:")) {
        *at += strcspn(*at, "]");
        return skip(at, "]");
    }
    if (skip(at, "(anonymous namespace)::")) {
        return true;
    }
    const char *rest = **at == '(' ? skip_brackets(*at) : NULL;
    if (rest) {
        skip(&rest, " const");
    }
    bool is_around = rest && strncmp(rest, "::", 2) == 0;
    *at = is_around ? rest : *at;
    return is_around;
}

/* The bracket that opens the last list of arguments, or the end. */
static inline const char *find_arguments(const char *signature)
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

#endif
