#include "client/ondemand/finder.h"

#include "client/auto/filters.h"
#include "client/base/array.h"
#include "client/ondemand/choices.h"
#include "client/symbols/demangle.h"
#include "client/symbols/modules.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SUGGESTIONS = 5, SHOWN_BYTES = 80 };

struct finding {
    const char *glob;
    char stem[SHOWN_BYTES]; /* its first run of plain characters */
    unsigned count;
    char similar[MOST_SUGGESTIONS][SHOWN_BYTES];
};

static bool is_match(struct finding *finding, const char *name, const char *signature)
{
    if (glob_matches(finding->glob, name) || glob_matches(finding->glob, signature)) {
        return true;
    }
    bool is_new = *finding->stem && finding->count < MOST_SUGGESTIONS &&
                  strlen(name) < SHOWN_BYTES && strcasestr(name, finding->stem);
    for (unsigned i = 0; is_new && i < finding->count; i++) {
        is_new = strcmp(finding->similar[i], name) != 0;
    }
    if (is_new) {
        stpcpy(finding->similar[finding->count++], name);
    }
    return false;
}

static bool is_in_module(struct finding *finding, uint32_t number)
{
    const struct module *module = modules_at(number);
    const struct image *image = modules_instrumented_image(number);
    /* Stripped functions are named by their places, which are not known until they have run. */
    const char *file = image ? basename(module->path) : NULL;
    size_t length = file ? strlen(file) : 0;
    if (file && (finding->glob[strspn(finding->glob, "*")] == '\0' ||
                 (strncmp(finding->glob, file, length) == 0 && finding->glob[length] == '+'))) {
        return true;
    }
    for (size_t i = 0; image && i < COUNT(struct symbol, image->symbols); i++) {
        struct function_names names;
        demangle(ITEMS(struct symbol, image->symbols)[i].name, &names);
        if (is_match(finding, names.name, names.signature)) {
            return true;
        }
    }
    return false;
}

const char *finder_objection(const char *glob)
{
    static char sentence[(MOST_SUGGESTIONS + 2) * (SHOWN_BYTES + 2)];
    struct finding finding = {.glob = glob};
    const char *stem = glob + strspn(glob, "*?");
    snprintf(finding.stem, sizeof finding.stem, "%.*s", (int)strcspn(stem, "*?[("), stem);
    for (const struct choice *choice = choices.first; choice; choice = choice->next) {
        if (is_match(&finding, choice->name, choice->signature)) {
            return NULL;
        }
    }
    for (uint32_t number = 1; number <= modules_last(); number++) {
        if (is_in_module(&finding, number)) {
            return NULL;
        }
    }
    char *end = sentence + snprintf(sentence, sizeof sentence, "'%.*s'", SHOWN_BYTES, glob);
    for (unsigned i = 0; i < finding.count; i++) {
        end = stpcpy(stpcpy(end, i == 0 ? "; it has " : ", "), finding.similar[i]);
    }
    return sentence;
}
