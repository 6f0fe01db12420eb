#include "client/auto/markers.h"

#include "client/base/array.h"
#include "client/base/order.h"
#include "client/fold/switching.h"
#include "client/symbols/reading.h"
#include "protocol/bounds.h"

#include <ctype.h>
#include <string.h>

struct owner {
    const struct zone_definition *marker;
    uint64_t signature_hash;
};

static struct buffer owners;

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* In a name of ours, or as gcc or clang has it. What is left begins with its arguments. */
static bool skip_any_lambda(const char **at)
{
    const char *rest = *at;
    if (skip(at, "lambda#")) {
        *at += strspn(*at, "0123456789");
    } else if (skip(&rest, "(anonymous class)") ||
               strncmp(rest, "(lambda", strlen("(lambda")) == 0) {
        *at = skip_brackets(*at);
        skip(at, "::operator()");
    } else if (skip(at, "<lambda")) {
        /* One that is around another has no arguments in a name of ours. */
        rest = skip_brackets(*at);
        *at = skip(&rest, ">::") ? rest - 2 : *at;
    } else {
        return false;
    }
    return true;
}

/* How much after the word "operator" is its name. That of a conversion is spelt in several ways. */
static size_t operator_length(const char **at)
{
    if (**at == ' ') {
        *at += strcspn(*at, "(");
        return 0;
    }
    return strncmp(*at, "()", 2) == 0 ? 2 : strspn(*at, "<>=-,");
}

/* Without what compilers and the demangler spell differently, such as the arguments of templates.
 */
static const char *outline(char out[MAX_NAME_BYTES + 1], const char *text)
{
    enum { MOST_AT_ONCE = sizeof "operator<=>" };
    const char *const start = text;
    char *end = out;
    for (int depth = 0; *text && end + MOST_AT_ONCE < out + MAX_NAME_BYTES;) {
        bool begins_word = depth == 0 && (text == start || !is_in_word(text[-1]));
        if (begins_word && skip_any_lambda(&text)) {
            end = stpcpy(end, "lambda#");
        } else if (begins_word && !strncmp(text, "operator", strlen("operator")) &&
                   !is_in_word(text[strlen("operator")])) {
            text += strlen("operator");
            size_t length = smaller(operator_length(&text), strlen("<=>"));
            end = mempcpy(stpcpy(end, "operator"), text, length);
            text += length;
        } else if (!skip(&text, "{anonymous}::") && !skip_clutter(&text) && *text) {
            depth += *text == '<';
            *end = *text;
            end += depth == 0;
            depth -= *text++ == '>' && depth > 0;
        }
    }
    *end = '\0';
    return out;
}

/* Of the list that opens at `at`. -1 where it has a pack, which can stand for any number. */
static int count_commas(const char *at)
{
    int count = 0, depth = 0;
    for (const char *end = skip_brackets(at); at < end; at++) {
        depth += (*at == '(') - (*at == ')');
        count += *at == ',' && depth == 1;
        if (depth == 1 && strncmp(at, "...", 3) == 0) {
            return -1;
        }
    }
    return count;
}

static bool has_same_name(const struct zone_definition *marker,
                          const struct zone_definition *function)
{
    if (!*function->signature || !marker->signature || !*marker->signature) {
        return strcmp(marker->name, function->name) == 0;
    }
    char marked[MAX_NAME_BYTES + 1], compiled[MAX_NAME_BYTES + 1];
    size_t length = strlen(outline(compiled, function->name));
    outline(marked, marker->signature);
    for (const char *name = marked; length > 0 && (name = strstr(name, compiled)); name++) {
        if ((name == marked || strchr(" *&:", name[-1])) && name[length] == '(') {
            int commas = count_commas(name + length);
            return commas < 0 ||
                   commas == count_commas(outline(compiled, find_arguments(function->signature)));
        }
    }
    return false;
}

bool markers_is_own(const struct zone_definition *marker, const struct zone_definition *function)
{
    bool is_elsewhere =
        function->line > 0 && (function->line > marker->line ||
                               strcmp(basename(function->file), basename(marker->file)) != 0);
    if (is_elsewhere || !has_same_name(marker, function)) {
        return false;
    }
    struct owner owner = {marker, switching_hash(function->signature)};
    for (size_t i = 0; i < COUNT(struct owner, owners); i++) {
        if (ITEMS(struct owner, owners)[i].marker == marker) {
            return ITEMS(struct owner, owners)[i].signature_hash == owner.signature_hash;
        }
    }
    return buffer_append(&owners, &owner, sizeof owner);
}
