#include "protocol/answer.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/target.h"

enum { KEYS = 3 };

static uint32_t seldom(struct dice *dice, uint32_t sides)
{
    return one_in(dice, 4) ? (uint32_t)roll(dice, sides) : 0;
}

static void name_keys(struct dice *dice, const struct answer *seen, struct arena *arena,
                      struct query *query)
{
    uint64_t *zones = arena_array(arena, KEYS, sizeof *zones);
    uint64_t *paths = arena_array(arena, KEYS, sizeof *paths);
    MUST(zones && paths);
    for (size_t i = 0; i < KEYS; i++) {
        zones[i] = seen->zones.items[roll(dice, seen->zones.count)].zone.key;
        paths[i] = seen->tree.items[roll(dice, seen->tree.count)].path;
    }
    query->zone = zones[KEYS - 1];
    query->path = paths[KEYS - 1];
    query->root_path = seldom(dice, 2) ? paths[0] : 0;
    query->held_order.items = zones;
    query->held_order.count = seldom(dice, KEYS + 1);
    query->open_paths.items = paths;
    query->open_paths.count = roll(dice, KEYS + 1);
}

static void choose_time(struct dice *dice, struct query *query)
{
    query->scope = (uint32_t)roll(dice, SCOPE_STRETCH + 1);
    query->from = (struct time_bound){(uint32_t)roll(dice, AFTER_EPOCH), roll(dice, 200) << 20};
    query->to = (struct time_bound){(uint32_t)roll(dice, AFTER_EPOCH), roll(dice, 200) << 20};
    query->smoothing = (uint32_t)roll(dice, 3);
    query->frame = roll(dice, 8);
    query->last_frame = query->frame + roll(dice, 40);
    query->seek = (uint32_t)roll(dice, SEEK_TIMELINE + 1);
    query->step = (int64_t)roll(dice, 5) - 2;
    query->reset = one_in(dice, 6);
    query->whole_run = one_in(dice, 6);
    query->axis.columns = (uint32_t)roll(dice, 12);
    query->axis.frames_per_column = seldom(dice, 9);
    query->axis.end = seldom(dice, 20);
    query->window_offset_ns = seldom(dice, 9000000);
    query->window_length_ns = seldom(dice, 9000000);
    query->neighbours = (uint32_t)seldom(dice, 20);
    query->resolution_ns = seldom(dice, 9000000);
}

struct query script_query(struct dice *dice, const struct answer *seen, struct arena *arena)
{
    static const char *const PROCESSES[] = {"", "", "", "all", "game", "1"};
    static const char *const CHANNELS[] = {"", "", "", "main", "audio"};
    struct query query = {.parts = (uint32_t)roll(dice, PART_RECORDING)};
    query.parts |= (uint32_t)roll(dice, PART_RECORDING);
    query.parts |= one_in(dice, 2) ? PART_THREADS : 0U;
    query.parts |= PART_LOCKS;
    query.waits_last = one_in(dice, 2);
    query.parts |= one_in(dice, 2) ? PART_CALL_PERCENTILES | PART_TRAFFIC : 0U;
    query.parts |= one_in(dice, 2) ? PART_SLOW_CALLS | PART_CALL_TIMELINES : 0U;
    query.calls = (uint32_t)roll(dice, CALLS_OVER_LIMIT + 1);
    query.recent_calls = one_in(dice, 4);
    query.call = seldom(dice, 2);
    query.parts = one_in(dice, 12) ? PART_RECORDING : query.parts;
    query.selection.process = PICK(dice, PROCESSES);
    query.selection.channel = PICK(dice, CHANNELS);
    query.selection.thread = seldom(dice, 3);
    choose_time(dice, &query);
    query.quantity = (uint32_t)roll(dice, QUANTITY_COUNT);
    static uint64_t quantities[] = {QUANTITY_LONGEST, QUANTITY_OF(MEASURE_CPU),
                                    HIER_QUANTITY_OF(MEASURE_FAULTS)};
    query.quantities.items = quantities;
    query.quantities.count = roll(dice, 4);
    query.min_self_ns = seldom(dice, 1000000);
    query.min_share = seldom(dice, 10) / 100.0;
    query.filter = one_in(dice, 6) ? "A" : "";
    query.offset = seldom(dice, 6);
    query.limit = seldom(dice, 6);
    query.reveal = one_in(dice, 2);
    query.tree = (uint32_t)roll(dice, TREE_TO_ZONE + 1);
    query.row_columns = seldom(dice, 5);
    if (seen && seen->zones.count && seen->tree.count) {
        name_keys(dice, seen, arena, &query);
        query.zone_name = one_in(dice, 4) ? seen->zones.items[0].zone.name : "";
    }
    return query;
}
