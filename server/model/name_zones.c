/* Qualifies the names that several zones share, a step at a time, until they differ. */
#include "server/model/identity.h"
#include "server/model/inquiry.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum name_level { PLAIN, SCOPED, WITH_ARGUMENTS, WITH_FILE, WITH_LINE, WITH_PATH, WITH_KEY };

/* Who keeps a shared name: the one zone with the strongest claim. */
enum claim { GPU_FUNCTION, GPU_NAMED, CPU_FUNCTION, CPU_NAMED, OWN_ROW };

struct claimants {
    uint8_t strongest;
    bool contested; /* by several of that strength */
};

struct slice {
    const char *text;
    int length;
};

static enum claim claim_of(const struct entry *entry)
{
    const struct zone_definition *zone = &entry->zone->definition;
    if (identity_own_name(zone->kind)) {
        return OWN_ROW;
    }
    /* A name that was made up never takes one from a zone that was given it. */
    bool named = zone->kind == ZONE_NAMED && !entry->name_level;
    if (zone->flags & ZONE_GPU) {
        return named ? GPU_NAMED : GPU_FUNCTION;
    }
    return named ? CPU_NAMED : CPU_FUNCTION;
}

/* Where the function's own name stands in its signature: before its arguments. */
static const char *find_name(const char *signature, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = length ? strstr(signature, name) : NULL; at; at = strstr(at + 1, name)) {
        bool starts = at == signature || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        if (starts && (at[length] == '(' || (at[length] == '<' && !strstr(at, ">::")))) {
            return at;
        }
    }
    return NULL;
}

/* The signature without its return type, up to the end of the name or to its own end. */
static struct slice scoped_name(const struct zone_definition *zone, bool with_arguments)
{
    const char *name = find_name(zone->signature, zone->name);
    if (!name) {
        const char *whole = with_arguments && *zone->signature ? zone->signature : zone->name;
        return (struct slice){whole, (int)strlen(whole)};
    }
    const char *start = name;
    for (int depth = 0; start > zone->signature && (depth || !strchr(" *&", start[-1])); start--) {
        depth += (start[-1] == '>' || start[-1] == ')') - (start[-1] == '<' || start[-1] == '(');
    }
    const char *end = name + strlen(with_arguments ? name : zone->name);
    return (struct slice){start, (int)(end - start)};
}

static void write_name(const struct entry *entry, char *out, size_t size)
{
    const struct zone_definition *zone = &entry->zone->definition;
    const char *slash = strrchr(zone->file, '/');
    const char *file = slash && entry->name_level != WITH_PATH ? slash + 1 : zone->file;
    char place[MAX_NAME_BYTES + 32] = "";
    if (entry->name_level >= WITH_KEY) {
        snprintf(place, sizeof place, " #%016" PRIx64, entry->zone->key);
    } else if (zone->kind != ZONE_FUNCTION) {
        snprintf(place, sizeof place, "%s", entry->name_level ? " (zone)" : "");
    } else if (entry->name_level == WITH_FILE && *file) {
        snprintf(place, sizeof place, " (%s)", file);
    } else if (entry->name_level > WITH_FILE && *file) {
        snprintf(place, sizeof place, " (%s:%u)", file, zone->line);
    }
    struct slice name = {zone->name, (int)strlen(zone->name)};
    if (zone->kind == ZONE_FUNCTION && entry->name_level) {
        name = scoped_name(zone, entry->name_level == WITH_ARGUMENTS);
    }
    snprintf(out, size, "%.*s%s%s", name.length, name.text, place,
             entry->named_as_gpu ? " (GPU)" : "");
}

static bool qualify(struct inquiry *inquiry, struct entry *entry, enum claim strongest)
{
    if ((entry->flags & ZONE_GPU) && !entry->named_as_gpu && strongest >= CPU_FUNCTION) {
        entry->named_as_gpu = true;
    } else if (entry->zone->definition.kind != ZONE_FUNCTION && entry->name_level) {
        entry->name_level = WITH_KEY;
    } else {
        entry->name_level++;
    }
    char name[2 * MAX_NAME_BYTES + 64];
    write_name(entry, name, sizeof name);
    if (strcmp(name, entry->name) != 0) {
        entry->name = arena_text(inquiry->scratch.owner, name);
        entry->name_hash = identity_of_text(name);
    }
    return entry->name != NULL;
}

static void collect_claims(const struct inquiry *inquiry, struct key_index *names,
                           struct claimants *claims, uint32_t *claims_of_entry)
{
    key_index_clear(names);
    uint32_t count = (uint32_t)inquiry->entries.count;
    const char *const reserved[] = {identity_own_name(ZONE_OWN_COST), "(frame)"};
    for (uint32_t i = 0; i < 2; i++) {
        key_index_intern(names, identity_of_text(reserved[i]), count + i);
        claims[count + i] = (struct claimants){OWN_ROW, false};
    }
    for (uint32_t i = 0; i < count; i++) {
        uint8_t claim = (uint8_t)claim_of(&inquiry->entries.items[i]);
        uint32_t first = key_index_intern(names, inquiry->entries.items[i].name_hash, i);
        if (first == i || claim > claims[first].strongest) {
            claims[first] = (struct claimants){claim, false};
        } else if (claim == claims[first].strongest && claim != OWN_ROW) {
            claims[first].contested = true;
        }
        claims_of_entry[i] = first;
    }
}

bool inquiry_name_zones(struct inquiry *inquiry)
{
    if (inquiry->choices.count == 1 && !inquiry->newest->session->names_are_shared) {
        return true;
    }
    size_t count = inquiry->entries.count;
    struct key_index names = {0};
    struct claimants *claims = inquiry_scratch(inquiry, count + 2, sizeof *claims);
    uint32_t *claims_of_entry = inquiry_scratch(inquiry, count, sizeof *claims_of_entry);
    if (!claims || !claims_of_entry || !key_index_reserve(&names, &inquiry->scratch, count + 2)) {
        return false;
    }
    /* Bounded, as names can be made up to collide with each new qualified one in turn. */
    bool changed = true;
    for (int round = 0; changed && round < 2 * WITH_KEY; round++) {
        changed = false;
        collect_claims(inquiry, &names, claims, claims_of_entry);
        for (size_t i = 0; i < count; i++) {
            struct entry *entry = &inquiry->entries.items[i];
            struct claimants shared = claims[claims_of_entry[i]];
            if (entry->name_level < WITH_KEY &&
                (shared.contested || claim_of(entry) < shared.strongest)) {
                changed = true;
                if (!qualify(inquiry, entry, shared.strongest)) {
                    return false;
                }
            }
        }
    }
    return true;
}
