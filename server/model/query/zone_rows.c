/* The table of zones: which are in the window, and in what order. */
#include "server/model/query/steps.h"
#include "server/model/query/usual.h"

/* A call is distorted when it is shorter than this many times what measuring it costs. */
enum { DISTORTION_RATIO = 5, MOST_EXTRA_ROWS = 3 };

/* The held zones swap places among themselves, so that they stand in the order that was given. */
static bool hold_order(struct inquiry *inquiry, struct ranked *ranks, size_t count)
{
    enum { UNLISTED, LISTED, HELD };
    const struct query *query = inquiry->query;
    uint8_t *states = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *states);
    uint32_t *held = inquiry_scratch(inquiry, query->held_order.count, sizeof *held);
    if (!states || !held) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        states[ranks[i].item] = LISTED;
    }
    for (size_t i = 0, held_count = 0; i < query->held_order.count; i++) {
        uint32_t entry = catalog_find(inquiry, query->held_order.items[i]);
        if (entry != NOWHERE && states[entry] == LISTED) {
            states[entry] = HELD;
            held[held_count++] = entry;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (states[ranks[i].item] == HELD) {
            ranks[i].item = *held++;
        }
    }
    return true;
}

/* `ranks` has as many spare places after it. */
static void put_waits_last(const struct inquiry *inquiry, struct ranked *ranks, size_t count)
{
    size_t working = 0;
    for (size_t i = 0; i < count; i++) {
        bool waits = inquiry->entries.items[ranks[i].item].flags & ZONE_WAIT;
        ranks[waits ? count + i - working : working] = ranks[i];
        working += !waits;
    }
    memcpy(ranks + working, ranks + count, (count - working) * sizeof *ranks);
}

/* Returns the entries in the window. */
static const struct ranked *rank_zones(struct inquiry *inquiry, size_t *shown)
{
    size_t candidates = inquiry->query->parts & PART_ZONES ? inquiry->entries.count : 0;
    struct ranked *ranks = inquiry_ranks(inquiry, candidates);
    if (!ranks) {
        return NULL;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < candidates; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        bool hangs =
            inquiry_has_open_task(inquiry, entry->flags, entry->figures[QUANTITY_LONGEST]) &&
            inquiry_passes(inquiry, entry->name, entry->figures);
        if (!entry_is_own_row(entry) &&
            (hangs || inquiry_shows(inquiry, entry->name, entry->figures))) {
            double value = inquiry->growths ? growth_rank(inquiry, i)
                                            : entry->figures[inquiry->query->quantity];
            ranks[count++] = ranking_item(value, entry->name, i);
        }
    }
    ranking_sort(ranks, ranks + count, count);
    if (inquiry->query->waits_last) {
        put_waits_last(inquiry, ranks, count);
    }
    if (inquiry->query->held_order.count && !hold_order(inquiry, ranks, count)) {
        return NULL;
    }
    uint32_t revealed = NOWHERE;
    for (uint32_t i = 0; inquiry->query->reveal && i < count; i++) {
        revealed = ranks[i].item == inquiry->selected ? i : revealed;
    }
    *shown = inquiry_window(inquiry, count, revealed, &inquiry->answer->zone_window);
    return ranks + inquiry->answer->zone_window.offset;
}

static void add_row(struct inquiry *inquiry, struct zone_row *rows, size_t *count,
                    uint32_t position)
{
    struct entry *entry = &inquiry->entries.items[position];
    entry->row = (uint32_t)(*count)++;
    struct zone_row *row = &rows[entry->row];
    row->zone = catalog_info(inquiry, position);
    row->figures = inquiry_figures_of(inquiry, entry->figures, entry->lacking);
    inquiry_raise_lower_bound(inquiry, entry->flags, &row->figures);
    row->call_max_ns = entry->figures[QUANTITY_LONGEST];
    row->recursion = entry->deepest;
    if (row->figures.calls >= 1e-9) {
        row->call_mean_ns = row->figures.hier_ns / row->figures.calls;
        row->distorted =
            row->zone.kind <= ZONE_FUNCTION && !(entry->flags & (ZONE_GPU | ZONE_TASK)) &&
            row->call_mean_ns < DISTORTION_RATIO * inquiry->answer->summary.zone_cost_ns;
    }
}

static bool add_excesses(struct inquiry *inquiry, struct zone_row *rows, size_t count)
{
    struct frame_sums sums;
    const struct usual_row *usual = frame_sums_open(inquiry, inquiry->leading, count, &sums)
                                        ? usual_zone_rows(inquiry, &sums, count)
                                        : NULL;
    for (size_t i = 0; usual && i < count; i++) {
        rows[i].over_median = usual_excess(&usual[i]);
    }
    return usual != NULL;
}

/* The rows in the window, then our own rows, then the selected zone's if it is not among them. */
bool answer_zones(struct inquiry *inquiry)
{
    struct answer *answer = inquiry->answer;
    uint32_t parts = inquiry->query->parts;
    size_t shown = 0;
    const struct ranked *ranks = rank_zones(inquiry, &shown);
    struct zone_row *rows = inquiry_items(inquiry, shown + MOST_EXTRA_ROWS, sizeof *rows);
    if (!ranks || !rows) {
        return false;
    }
    size_t count = 0;
    while (count < shown) {
        add_row(inquiry, rows, &count, ranks[count].item);
    }
    for (uint32_t i = 0; (parts & PART_ZONES) && i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (entry_is_own_row(entry) && entry->figures[QUANTITY_SELF] >= 0.5) {
            add_row(inquiry, rows, &count, i);
        }
    }
    answer->zones.items = rows;
    answer->zones.count = shown;
    answer->own_rows.items = rows + shown;
    answer->own_rows.count = count - shown;

    bool detailed = (parts & (PART_DETAIL | PART_CALL_GRAPH)) && inquiry->selected != NOWHERE;
    if (detailed && inquiry->entries.items[inquiry->selected].row == NOWHERE) {
        add_row(inquiry, rows, &count, inquiry->selected);
    }
    if (!zone_rows_add_statistics(inquiry, rows, count) ||
        (inquiry->query->scope == SCOPE_FRAME && !add_excesses(inquiry, rows, count)) ||
        !zone_rows_add_call_percentiles(inquiry, rows) ||
        ((parts & PART_ROW_HISTORY) && !zone_rows_add_history(inquiry, rows, count))) {
        return false;
    }
    if (inquiry->growths && !growth_fill_rows(inquiry, rows)) {
        return false;
    }
    if (detailed) {
        answer->selected = rows[inquiry->entries.items[inquiry->selected].row];
    }
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        inquiry->entries.items[i].row = NOWHERE;
    }
    return true;
}
