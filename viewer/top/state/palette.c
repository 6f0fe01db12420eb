#include "viewer/top/state/palette.h"

#include "protocol/bounds.h"
#include "server/export/emphasis.h"

enum { MAX_PAIRS = 1024, MAX_NEIGHBOURS = 8, MAX_LEVELS = 64, NARROWEST_IN_FRAME = 400 };

/* Zones that are drawn next to each other. The second comes later, and is the one to give way. */
struct pairs {
    const struct zone_info *items[MAX_PAIRS][2];
    size_t count;
};

static uint32_t color_of(const struct palette *palette, const struct zone_info *zone)
{
    size_t place = zone->key % PALETTE_PLACES;
    return zone->flags & ZONE_COLORED || zone->kind > ZONE_FUNCTION ? zone->color
           : palette->changed[place].zone == zone->key              ? palette->changed[place].color
                                                       : emphasis_color_apart(zone->color, NULL, 0);
}

static bool shows_color(const struct zone_info *zone)
{
    return zone != NULL && zone->kind <= ZONE_FUNCTION && !(zone->flags & ZONE_WAIT);
}

static void add_pair(struct pairs *pairs, const struct zone_info *first,
                     const struct zone_info *second)
{
    if (pairs->count < MAX_PAIRS && shows_color(first) && shows_color(second) &&
        first->key != second->key) {
        bool swapped = second->flags & ZONE_COLORED;
        pairs->items[pairs->count][swapped] = first;
        pairs->items[pairs->count++][!swapped] = second;
    }
}

/* Of boxes that come depth first: each touches the last at its own depth, and its caller. */
static void add_box(struct pairs *pairs, const struct zone_info **last_at, uint64_t depth,
                    const struct zone_info *zone)
{
    if (depth < MAX_LEVELS) {
        add_pair(pairs, last_at[depth], zone);
        add_pair(pairs, depth > 0 ? last_at[depth - 1] : NULL, zone);
        last_at[depth] = zone;
    }
}

static void find_pairs(const struct answer *answer, struct pairs *pairs)
{
    for (size_t i = 1; i < answer->zones.count; i++) {
        add_pair(pairs, &answer->zones.items[i - 1].zone, &answer->zones.items[i].zone);
    }
    for (size_t i = 1; i < answer->callers.count; i++) {
        add_pair(pairs, &answer->callers.items[i - 1].zone, &answer->callers.items[i].zone);
    }
    for (size_t i = 1; i < answer->callees.count; i++) {
        add_pair(pairs, &answer->callees.items[i - 1].zone, &answer->callees.items[i].zone);
    }
    const struct zone_info *last_at[MAX_LEVELS] = {0};
    for (size_t i = 0; i < answer->tree.count; i++) {
        const struct tree_row *row = &answer->tree.items[i];
        add_box(pairs, last_at, row->depth, &answer->tree_zones.items[row->zone]);
    }
    for (size_t i = 0; answer->timelines.count > 0 && i < answer->timelines.items->spans.count;
         i++) {
        const struct timeline_row *timeline = answer->timelines.items;
        const struct span *span = &timeline->spans.items[i];
        if (span->length_ns > timeline->frame.length_ns / NARROWEST_IN_FRAME) {
            add_box(pairs, last_at, span->depth, &answer->frame_zones.items[span->zone]);
        }
    }
}

static void move_apart(struct palette *palette, const struct pairs *pairs,
                       const struct zone_info *zone)
{
    uint32_t neighbours[MAX_NEIGHBOURS];
    size_t count = 0;
    for (size_t i = 0; i < 2 * pairs->count && count < MAX_NEIGHBOURS; i++) {
        if (pairs->items[i / 2][i % 2]->key == zone->key) {
            neighbours[count] = color_of(palette, pairs->items[i / 2][!(i % 2)]);
            size_t first = 0;
            while (neighbours[first] != neighbours[count]) {
                first++;
            }
            count += first == count;
        }
    }
    size_t place = zone->key % PALETTE_PLACES;
    palette->changed[place].color =
        emphasis_color_apart(color_of(palette, zone), neighbours, count);
    palette->changed[place].zone = zone->key;
}

/* Each item starts with its zone. */
static void recolor(const struct palette *palette, void *items, size_t count, size_t item_size)
{
    for (size_t i = 0; i < count; i++) {
        struct zone_info *zone = (void *)((char *)items + i * item_size);
        zone->color = color_of(palette, zone);
    }
}

#define RECOLOR(palette, list) recolor(palette, (list).items, (list).count, sizeof *(list).items)
_Static_assert(offsetof(struct zone_row, zone) + offsetof(struct edge_row, zone) +
                       offsetof(struct inner_zone_row, zone) ==
                   0,
               "it is first");

void palette_apply(struct palette *palette, struct answer *answer, struct arena *scratch)
{
    struct pairs *pairs = arena_array(scratch, 1, sizeof *pairs);
    if (pairs != NULL) {
        find_pairs(answer, pairs);
    }
    for (size_t i = 0; pairs != NULL && i < pairs->count; i++) {
        const struct zone_info *zone = pairs->items[i][1];
        uint32_t own = color_of(palette, zone);
        uint32_t other = color_of(palette, pairs->items[i][0]);
        if (!(zone->flags & ZONE_COLORED) && emphasis_color_apart(own, &other, 1) != own) {
            move_apart(palette, pairs, zone);
        }
    }
    RECOLOR(palette, answer->zones);
    RECOLOR(palette, answer->callers);
    RECOLOR(palette, answer->callees);
    RECOLOR(palette, answer->tree_zones);
    RECOLOR(palette, answer->frame_zones);
    for (size_t i = 0; i < answer->slow_calls.count; i++) {
        struct slow_call_row *call = &answer->slow_calls.items[i];
        call->zone.color = color_of(palette, &call->zone);
        RECOLOR(palette, call->zones);
    }
    answer->selected.zone.color = color_of(palette, &answer->selected.zone);
}
