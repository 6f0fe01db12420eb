#include "client/auto/markers.h"

#include "client/base/array.h"
#include "client/fold/switching.h"
#include "protocol/bounds.h"

#include <string.h>

struct owner {
    const struct zone_definition *marker;
    uint64_t signature_hash;
};

static struct buffer owners;

/* Without the arguments of templates, which the compiler and the demangler spell differently. */
static const char *outline(char out[MAX_NAME_BYTES + 1], const char *text)
{
    size_t used = 0;
    for (int depth = 0; *text && used < MAX_NAME_BYTES && strncmp(text, " [", 2) != 0; text++) {
        depth += *text == '<';
        if (depth == 0) {
            out[used++] = *text;
        }
        depth -= *text == '>' && depth > 0;
    }
    out[used] = '\0';
    return out;
}

static size_t count_commas(const char *text)
{
    size_t count = 0;
    for (; *text; text++) {
        count += *text == ',';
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
    const char *name =
        strstr(outline(marked, marker->signature), outline(compiled, function->name));
    return name && (name == marked || strchr(" *&:", name[-1])) && name[strlen(compiled)] == '(' &&
           count_commas(marked) == count_commas(outline(compiled, function->signature));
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
