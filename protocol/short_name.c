#include "protocol/short_name.h"

#include "protocol/text.h"

#include <string.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$~"
#define FOLDED "<...>"
/* Follows a name in a list, so that it is not taken for another zone's whole name. */
#define SHORTENED_MARK "..."

enum { MOST_KEPT_LEVELS = 4 };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Past the bracket that closes the one at `at`, or at the end of a name that was cut. */
static const char *past_brackets(const char *at)
{
    int depth = 0;
    do {
        bool arrow = *at == '>' && at[-1] == '-';
        depth += (strchr("<([{", *at) != NULL) - (!arrow && strchr(">)]}", *at) != NULL);
    } while (*++at != '\0' && depth > 0);
    return at;
}

/* The length of the name that starts one level of scope, without its brackets. */
static size_t word_length(const char *at)
{
    size_t length = strspn(at, WORD);
    if (length != strlen("operator") || !starts_with(at, "operator")) {
        return length;
    }
    const char *sign = at + length;
    if (starts_with(sign, "()") || starts_with(sign, "[]")) {
        return length + 2;
    }
    /* "operator new" or "operator<<". The demangler puts a space before template arguments. */
    return length + (*sign == ' ' ? strcspn(sign, "<(") : strspn(sign, "+-*/%^&|~!=<>,"));
}

static bool is_keyword(const char *word, size_t length)
{
    static const char *const keywords[] = {
        "const",    "volatile", "mutable", "noexcept",  "static",    "virtual",
        "unsigned", "signed",   "long",    "short",     "typename",  "struct",
        "class",    "enum",     "inline",  "constexpr", "consteval", "explicit"};
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        if (strlen(keywords[i]) == length && starts_with(word, keywords[i])) {
            return true;
        }
    }
    return false;
}

/* What may follow a signature: its qualifiers, and in brackets its template arguments or file. */
static bool is_trailer(const char *at)
{
    for (at += strspn(at, " &"); *at != '\0'; at += strspn(at, " &")) {
        size_t length = word_length(at);
        if (length > 0 ? !is_keyword(at, length) : strchr("([", *at) == NULL) {
            return false;
        }
        at = length > 0 ? at + length : past_brackets(at);
    }
    return true;
}

struct scopes {
    size_t size;            /* of the bare name */
    size_t outer, function; /* where its last two levels start */
};

static void add_level(char *out, struct scopes *scopes, const char *word, size_t length)
{
    size_t start = scopes->size + (scopes->size > 0 ? 2 : 0);
    if (length > 0 && start + length <= MAX_NAME_BYTES) {
        memset(out + scopes->size, ':', start - scopes->size);
        memcpy(out + start, word, length);
        *scopes = (struct scopes){start + length, scopes->function, start};
    }
}

/* Returns false where `at` is no C++ name. */
static bool strip(const char *at, char *out, struct scopes *scopes)
{
    for (;; at += 2) {
        size_t length = word_length(at);
        if (length > 0) {
            add_level(out, scopes, at, length);
        } else if (*at == '\0' || strchr("<({", *at) == NULL) {
            return false;
        } else if (starts_with(at + 1, "lambda") || starts_with(at + 1, "anonymous class")) {
            add_level(out, scopes, "lambda", strlen("lambda"));
        }
        bool is_operator = starts_with(at, "operator");
        at += length + (is_operator && starts_with(at + length, " <"));
        bool had_brackets = false;
        for (; *at != '\0' && strchr("<([{", *at) != NULL; had_brackets = true) {
            at = past_brackets(at);
        }
        at += starts_with(at, " const::") ? strlen(" const") : 0;
        if (!starts_with(at, "::")) {
            bool is_signature = had_brackets || (scopes->function > 0 &&
                                                 (starts_with(at, " (") || starts_with(at, " [#")));
            return *at == '\0' || (*at == ' ' && is_signature && is_trailer(at));
        }
    }
}

/* Past the return type of a signature, as in __PRETTY_FUNCTION__ or a demangled template. */
static const char *past_return_type(const char *name)
{
    const char *start = name;
    /* One names the type and one the function. Any more, and it is a sentence or a query. */
    unsigned names = 0;
    for (const char *at = name; *at != '\0' && names <= 2;) {
        size_t length = word_length(at);
        if (length > 0) {
            names += at == start && !is_keyword(at, length);
            at += length;
        } else if (*at == '(' && at > start && at[-1] != ':') {
            return start;
        } else if (strchr("<([{", *at) != NULL) {
            at = past_brackets(at);
        } else if (starts_with(at, "::")) {
            at += 2;
        } else if (strchr(" *&", *at) != NULL) {
            start = at[1] != '<' ? at + 1 : start;
            at++;
        } else {
            break;
        }
    }
    return name;
}

struct short_name short_name(const char *name, enum name_form form)
{
    struct short_name result;
    struct scopes scopes = {0};
    const char *start = name;
    size_t length = text_cut_length(name, MAX_NAME_BYTES);
    /* Brackets alone, as in "pool[0]", are likelier a part of a name that the program made. */
    if (form != NAME_WHOLE && strpbrk(name, ":<") &&
        strip(past_return_type(name), result.text, &scopes) && scopes.size > 0) {
        size_t skipped = form == NAME_BARE       ? 0
                         : form == NAME_IN_CLASS ? scopes.outer
                                                 : scopes.function;
        start = result.text + skipped;
        length = scopes.size - skipped;
    }
    memmove(result.text, start, length);
    result.text[length] = '\0';
    return result;
}

struct short_name short_name_of_instance(const char *name)
{
    struct short_name result = short_name(name, NAME_IN_CLASS);
    const char *list = strstr(name, " [");
    size_t size = strlen(result.text);
    if (!list || !strstr(list, " = ") || strcmp(result.text, name) == 0 ||
        size + 3 > MAX_NAME_BYTES) {
        return result;
    }
    result.text[size++] = '<';
    size_t word = size, argument = size;
    bool is_gccs = starts_with(list, " [with ");
    for (const char *at = list + 2; *at != '\0' && size + 1 < MAX_NAME_BYTES; at++) {
        /* Namespaces go, and parameters' names with the type that gcc gives a constant's. */
        if (is_gccs && at == list + 2) {
            at += strlen("with");
        } else if (starts_with(at, " = ") || starts_with(at, "::")) {
            size = word = is_gccs && *at == ' ' ? argument : word;
            at += *at == ' ' ? 2 : 1;
        } else if (*at != ']' || at[1] != '\0') {
            result.text[size++] = (char)(*at == ';' ? ',' : *at);
            word = strchr(WORD, *at) ? word : size;
            argument = at[-1] == ';' ? size : argument;
        }
    }
    result.text[size++] = '>';
    result.text[size] = '\0';
    return result;
}

bool short_name_is_instance(const char *name)
{
    return strcmp(short_name_of_instance(name).text, short_name(name, NAME_IN_CLASS).text) != 0;
}

struct short_name short_name_within(const char *name, size_t bytes)
{
    struct short_name result = short_name(name, strlen(name) <= bytes ? NAME_WHOLE : NAME_BARE);
    return strlen(result.text) <= bytes ? result : short_name(name, NAME_IN_CLASS);
}

/* With FOLDED for each list of template arguments that is inside `kept` others. */
static bool fold_below(const char *at, unsigned kept, size_t bytes, struct short_name *out)
{
    size_t size = 0;
    for (unsigned depth = 0; *at != '\0';) {
        bool is_folded = *at == '<' && depth == kept;
        size_t length = is_folded ? strlen(FOLDED) : word_length(at);
        if (length == 0) {
            depth += (unsigned)(*at == '<') - (*at == '>' && depth > 0);
            length = starts_with(at, "->") ? 2 : 1;
        }
        if (size + length > bytes) {
            return false;
        }
        memcpy(out->text + size, is_folded ? FOLDED : at, length);
        size += length;
        at = is_folded ? past_brackets(at) : at + length;
    }
    out->text[size] = '\0';
    return true;
}

bool short_name_fold(const char *name, size_t bytes, struct short_name *out)
{
    for (unsigned kept = MOST_KEPT_LEVELS + 1; kept-- > 0;) {
        if (fold_below(name, kept, bytes < MAX_NAME_BYTES ? bytes : MAX_NAME_BYTES, out)) {
            return true;
        }
    }
    return false;
}

/* The form that has the arguments that tell it from other instances. */
static struct short_name with_arguments(const char *name)
{
    return short_name_is_instance(name) ? short_name_of_instance(name)
                                        : short_name(name, NAME_WHOLE);
}

struct short_name short_name_in_list(const char *name, size_t bytes)
{
    struct short_name form = short_name(name, NAME_WHOLE);
    if (strlen(name) <= bytes) {
        return form;
    }
    bytes -= bytes < strlen(SHORTENED_MARK) ? bytes : strlen(SHORTENED_MARK);
    if (!short_name_fold(with_arguments(name).text, bytes, &form)) {
        form = short_name_within(name, bytes);
    }
    size_t length = strlen(form.text);
    if (strcmp(form.text, name) != 0 && length + sizeof SHORTENED_MARK <= sizeof form.text) {
        memcpy(form.text + length, SHORTENED_MARK, sizeof SHORTENED_MARK);
    }
    return form;
}

static bool is_typed_as(const char *typed, struct short_name form)
{
    size_t length = strlen(form.text);
    return starts_with(typed, form.text) &&
           (typed[length] == '\0' || strcmp(typed + length, SHORTENED_MARK) == 0);
}

static bool is_typed_folded(const char *typed, const char *name)
{
    struct short_name whole = with_arguments(name), form;
    for (unsigned kept = 0; kept <= MOST_KEPT_LEVELS; kept++) {
        if (fold_below(whole.text, kept, MAX_NAME_BYTES, &form) && is_typed_as(typed, form)) {
            return true;
        }
    }
    return false;
}

bool short_name_stands_for(const char *typed, const char *name, bool is_function)
{
    return (is_function || strstr(typed, "::")) &&
           (is_typed_as(typed, short_name(name, NAME_IN_CLASS)) ||
            is_typed_as(typed, short_name(name, NAME_BARE)) ||
            is_typed_as(typed, short_name_of_instance(name)) ||
            (strstr(typed, FOLDED) && is_typed_folded(typed, name)));
}
