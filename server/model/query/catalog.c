/* Joins the chosen sessions' zones into one list of entries. */
#include "protocol/short_name.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/store/identity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum name_level { PLAIN, SCOPED, WITH_ARGUMENTS, WITH_FILE, WITH_LINE, WITH_PATH, WITH_KEY };

/* Who keeps a shared name: the one zone with the strongest claim. */
enum claim { GPU_FUNCTION, GPU_NAMED, CPU_FUNCTION, CPU_NAMED, TASK_NAMED, OWN_ROW };

/* How far an entry's name has been qualified. */
struct naming {
    struct entry *entry;
    uint64_t hash;
    uint32_t claims; /* the position of those on its name */
    uint8_t level;
    bool as_gpu;
};

struct claimants {
    uint8_t strongest;
    bool contested; /* by several of that strength */
};

struct text_slice {
    const char *text;
    int length;
};

static enum claim claim_of(const struct naming *naming)
{
    const struct zone_definition *zone = &naming->entry->zone->definition;
    if (identity_own_name(zone->kind)) {
        return OWN_ROW;
    }
    /* A name that was made up never takes one from a zone that was given it. */
    bool named = zone->kind == ZONE_NAMED && !naming->level;
    if (named && (zone->flags & ZONE_TASK)) {
        return TASK_NAMED;
    }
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
static struct text_slice scoped_name(const struct zone_definition *zone, bool with_arguments)
{
    const char *name = find_name(zone->signature, zone->name);
    if (!name) {
        const char *whole = with_arguments && *zone->signature ? zone->signature : zone->name;
        return (struct text_slice){whole, (int)strlen(whole)};
    }
    const char *start = name;
    for (int depth = 0; start > zone->signature && (depth || !strchr(" *&", start[-1])); start--) {
        depth += (start[-1] == '>' || start[-1] == ')') - (start[-1] == '<' || start[-1] == '(');
    }
    const char *end = name + strlen(with_arguments ? name : zone->name);
    return (struct text_slice){start, (int)(end - start)};
}

static void write_name(const struct naming *naming, char *out, size_t size)
{
    const struct zone_definition *zone = &naming->entry->zone->definition;
    const char *slash = strrchr(zone->file, '/');
    const char *file = slash && naming->level != WITH_PATH ? slash + 1 : zone->file;
    char place[MAX_NAME_BYTES + 32] = "";
    if (naming->level >= WITH_KEY) {
        snprintf(place, sizeof place, " #%016" PRIx64, naming->entry->zone->key);
    } else if (zone->kind != ZONE_FUNCTION) {
        snprintf(place, sizeof place, "%s", naming->level ? " (zone)" : "");
    } else if (naming->level == WITH_FILE && *file) {
        snprintf(place, sizeof place, " (%s)", file);
    } else if (naming->level > WITH_FILE && *file) {
        snprintf(place, sizeof place, " (%s:%u)", file, zone->line);
    }
    struct text_slice name = {zone->name, (int)strlen(zone->name)};
    if (zone->kind == ZONE_FUNCTION && naming->level) {
        name = scoped_name(zone, naming->level == WITH_ARGUMENTS);
    }
    snprintf(out, size, "%.*s%s%s", name.length, name.text, place, naming->as_gpu ? " (GPU)" : "");
}

static bool qualify(struct inquiry *inquiry, struct naming *naming, enum claim strongest)
{
    struct entry *entry = naming->entry;
    if ((entry->flags & ZONE_GPU) && !naming->as_gpu && strongest >= CPU_FUNCTION) {
        naming->as_gpu = true;
    } else if (entry->kind != ZONE_FUNCTION && naming->level) {
        naming->level = WITH_KEY;
    } else {
        naming->level++;
    }
    char name[2 * MAX_NAME_BYTES + 64];
    write_name(naming, name, sizeof name);
    if (strcmp(name, entry->name) != 0) {
        entry->name = arena_text(inquiry->scratch.owner, name);
        naming->hash = identity_of_text(name);
    }
    return entry->name != NULL;
}

static void collect_claims(const struct inquiry *inquiry, struct key_index *names,
                           struct claimants *claims, struct naming *namings)
{
    key_index_clear(names);
    uint32_t count = (uint32_t)inquiry->entries.count;
    const char *const reserved[] = {identity_own_name(ZONE_OWN_COST), "(frame)"};
    for (uint32_t i = 0; i < 2; i++) {
        key_index_intern(names, identity_of_text(reserved[i]), count + i);
        claims[count + i] = (struct claimants){OWN_ROW, false};
    }
    for (uint32_t i = 0; i < count; i++) {
        uint8_t claim = (uint8_t)claim_of(&namings[i]);
        uint32_t first = key_index_intern(names, namings[i].hash, i);
        if (first == i || claim > claims[first].strongest) {
            claims[first] = (struct claimants){claim, false};
        } else if (claim == claims[first].strongest && claim != OWN_ROW) {
            claims[first].contested = true;
        }
        namings[i].claims = first;
    }
}

/* Qualifies the names that several zones share, a step at a time, until they differ. */
static bool name_zones(struct inquiry *inquiry)
{
    if (inquiry->choices.count == 1 && !inquiry->leading->session->names_are_shared) {
        return true;
    }
    size_t count = inquiry->entries.count;
    struct key_index names = {0};
    struct claimants *claims = inquiry_scratch(inquiry, count + 2, sizeof *claims);
    struct naming *namings = inquiry_scratch(inquiry, count, sizeof *namings);
    if (!claims || !namings || !key_index_reserve(&names, &inquiry->scratch, count + 2)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        namings[i].entry = &inquiry->entries.items[i];
        namings[i].hash = namings[i].entry->zone->name_hash;
    }
    /* Bounded, as names can be made up to collide with each new qualified one in turn. */
    bool changed = true;
    for (int round = 0; changed && round < 2 * WITH_KEY; round++) {
        changed = false;
        collect_claims(inquiry, &names, claims, namings);
        for (size_t i = 0; i < count; i++) {
            struct naming *naming = &namings[i];
            struct claimants shared = claims[naming->claims];
            if (naming->level < WITH_KEY &&
                (shared.contested || claim_of(naming) < shared.strongest)) {
                changed = true;
                if (!qualify(inquiry, naming, shared.strongest)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/* An entry's time counts from the start of the first process. */
static void take_since(const struct inquiry *inquiry, const struct choice *choice,
                       uint64_t since_ns, struct entry *entry)
{
    uint64_t start_ns = excess(choice->session->hello.started_unix_ns,
                               inquiry->choices.items->session->hello.started_unix_ns);
    if (since_ns == SINCE_BEFORE_THE_FORK) {
        /* Earlier children that had no event never connected, and so were never asked. */
        entry->since_ns = entry->since_ns || choice->stretch ? entry->since_ns : start_ns;
    } else if (since_ns > (choice->stretch ? choice->stretch->from_ns : 0)) {
        raise_to(&entry->since_ns, start_ns + since_ns);
    }
}

static bool add_zones(struct inquiry *inquiry, struct choice *choice, uint32_t *capacity)
{
    const struct session *session = choice->session;
    choice->entry_of_zone = inquiry_scratch(inquiry, session->zones.count, sizeof(uint32_t));
    /* A single session has an index of its own. */
    bool merges = inquiry->choices.count > 1;
    if (!choice->entry_of_zone ||
        (merges &&
         !key_index_reserve(&inquiry->entry_of_key, &inquiry->scratch, session->zones.count))) {
        return false;
    }
    for (uint32_t i = 0; i < session->zones.count; i++) {
        const struct known_zone *zone = &session->zones.items[i];
        uint32_t count = (uint32_t)inquiry->entries.count;
        uint32_t entry = zone->first < i ? choice->entry_of_zone[zone->first]
                         : merges ? key_index_intern(&inquiry->entry_of_key, zone->key, count)
                                  : count;
        if (entry == *capacity) {
            inquiry->entries.items = pool_grow(&inquiry->scratch, inquiry->entries.items, capacity,
                                               sizeof(struct entry));
            if (entry == *capacity) {
                return false;
            }
        }
        if (entry == count) {
            inquiry->entries.items[inquiry->entries.count++] =
                (struct entry){.zone = zone,
                               .name = zone->definition.name,
                               .kind = zone->definition.kind,
                               .row = NOWHERE,
                               .tree_zone = NOWHERE,
                               .frame_zone = NOWHERE};
        }
        inquiry->entries.items[entry].flags |= zone->definition.flags;
        take_since(inquiry, choice, zone->definition.since_ns, &inquiry->entries.items[entry]);
        choice->entry_of_zone[i] = entry;
    }
    return true;
}

uint32_t catalog_find(const struct inquiry *inquiry, uint64_t key)
{
    if (inquiry->choices.count > 1) {
        return key_index_find(&inquiry->entry_of_key, key);
    }
    uint32_t zone = key_index_find(&inquiry->leading->session->zone_of_key, key);
    return zone == NOWHERE ? NOWHERE : inquiry->leading->entry_of_zone[zone];
}

static bool select_by_name(struct inquiry *inquiry, const char *name)
{
    const struct entry *like[2] = {NULL, NULL};
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (strcmp(entry->name, name) == 0) {
            inquiry->selected = i;
            return true;
        }
    }
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (strcmp(entry->zone->definition.name, name) == 0 ||
            short_name_stands_for(name, entry->name, entry->kind == ZONE_FUNCTION)) {
            like[like[0] != NULL] = entry;
        }
    }
    if (like[0] && !like[1] &&
        short_name_stands_for(name, like[0]->name, like[0]->kind == ZONE_FUNCTION)) {
        inquiry->selected = (uint32_t)(like[0] - inquiry->entries.items);
        return true;
    }
    if (like[1]) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                            "several zones are named '%s': say which, as in '%s' or '%s'", name,
                            like[0]->name, like[1]->name);
    }
    return inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no zone is named '%s'%s", name,
                        HASH_COUNT(inquiry->model->sessions_by_id) > inquiry->choices.count
                            ? " in the chosen processes"
                            : "");
}

static bool has_functions(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        if (inquiry->entries.items[i].flags & ZONE_COMPILED) {
            return true;
        }
    }
    return false;
}

bool inquiry_catalog(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    uint32_t capacity = inquiry->leading->session->zones.count;
    inquiry->entries.items = inquiry_scratch(inquiry, capacity, sizeof(struct entry));
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        if (!inquiry->entries.items || !add_zones(inquiry, &inquiry->choices.items[i], &capacity)) {
            return false;
        }
    }
    bool marks_are_set =
        !has_functions(inquiry) || (mark_unseen_functions(inquiry) && mark_idle_functions(inquiry));
    if (!marks_are_set || !name_zones(inquiry)) {
        return false;
    }
    if (query->zone) {
        inquiry->selected = catalog_find(inquiry, query->zone);
        return true;
    }
    return !*query->zone_name || select_by_name(inquiry, query->zone_name);
}

struct zone_info catalog_info(struct inquiry *inquiry, uint32_t entry)
{
    const struct entry *known = &inquiry->entries.items[entry];
    struct zone_info info = identity_info(known->zone);
    info.plain_name = known->name == info.name ? "" : inquiry_text(inquiry, info.name);
    info.since_ns = known->since_ns;
    info.name = inquiry_text(inquiry, known->name);
    info.file = inquiry_text(inquiry, info.file);
    info.flags = known->flags | (known->zone->definition.color ? ZONE_COLORED : 0U);
    return info;
}

struct zone_info catalog_channel_info(struct inquiry *inquiry, const struct known_channel *channel)
{
    struct zone_info info = identity_info(inquiry->entries.items[OUTSIDE_ENTRY].zone);
    info.key = channel->key;
    info.name = inquiry_text(inquiry, channel->definition.name);
    info.file = "";
    return info;
}

uint32_t catalog_frame_zone(struct inquiry *inquiry, uint32_t entry)
{
    uint32_t *position = &inquiry->entries.items[entry].frame_zone;
    if (*position != NOWHERE) {
        return *position;
    }
    if (!VECTOR_MAKE_ROOM(&inquiry->out, inquiry->frame_zones)) {
        inquiry->out_of_memory = true;
        return 0;
    }
    *position = inquiry->frame_zones.count++;
    inquiry->frame_zones.items[*position] = catalog_info(inquiry, entry);
    return *position;
}
