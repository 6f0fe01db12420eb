#include "server/model/lens.h"

#include "server/model/frames.h"

void lens_forget(struct lens *lens, struct model *model)
{
    model_unreserve(model, lens->charged_bytes);
    arena_release(&lens->arena);
    *lens = (struct lens){0};
}

void lens_settle(struct lens *lens, struct model *model)
{
    size_t held = lens->arena.held_bytes;
    if (held <= model->health.limit_bytes / 128 &&
        model_reserve(model, held - lens->charged_bytes)) {
        lens->charged_bytes = held;
    } else {
        lens_forget(lens, model);
    }
}

static struct lens_zone *find_zone(struct lens *lens, const struct pool *pool, uint64_t key)
{
    struct lens_zone *zone = NULL;
    uint32_t at = key_index_find(&lens->of_key, key);
    if (at != NOWHERE) {
        return lens->zones.items[at];
    }
    if (key_index_reserve(&lens->of_key, pool, 1) && VECTOR_MAKE_ROOM(pool, lens->zones) &&
        (zone = pool_take(pool, sizeof *zone))) {
        lens->zones.items[key_index_intern(&lens->of_key, key, lens->zones.count++)] = zone;
    }
    return zone;
}

static bool add_frame(const struct pool *pool, const struct frame_sums *sums, uint64_t number,
                      bool in_percentiles, struct lens_zone **zones)
{
    for (size_t i = 0; i < sums->ran.count; i++) {
        const uint64_t *quantities = sums->rows[sums->ran.items[i]];
        struct lens_zone *zone = zones[sums->ran.items[i]];
        if (number < zone->end) {
            continue;
        }
        for (size_t k = 0; k < QUANTITIES; k++) {
            double value = as_real(quantities[k]);
            zone->sums[k] += value;
            zone->sums[QUANTITIES + k] += value * value;
        }
        if (in_percentiles && !histogram_add(&zone->hier_ns, pool, quantities[QUANTITY_HIER])) {
            return false;
        }
    }
    return true;
}

bool lens_focus(struct inquiry *inquiry, const struct choice *choice, struct frame_sums *sums,
                uint32_t end_position, struct lens_zone **zones)
{
    struct lens *lens = &inquiry->reader->lens;
    const struct series *series = choice->axis;
    uint64_t subject = frames_subject(choice);
    if (lens->subject != subject) {
        lens_forget(lens, inquiry->model);
        lens->subject = subject;
    }
    struct pool pool = pool_of_arena(&lens->arena);
    uint32_t first = frames_first_shown(choice, series);
    uint64_t start = end_position;
    size_t count = 0;
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (entry->row == NOWHERE) {
            continue;
        }
        struct lens_zone *zone = zones[entry->row] = find_zone(lens, &pool, entry->zone->key);
        if (!zone) {
            lens_forget(lens, inquiry->model);
            return false;
        }
        uint64_t from = series_position(series, zone->end);
        raise_to(&from, first);
        zone->frames += as_real(excess(end_position, from));
        start = lesser(start, from);
        count++;
    }
    for (uint32_t at = (uint32_t)start; at < end_position; at++) {
        const struct kept_frame *frame = series_frame_at(series, at);
        frame_sums_take(sums, frame);
        if (!add_frame(&pool, sums, frame->number,
                       frame->number && !inquiry->model->embedded_history_bytes, zones)) {
            lens_forget(lens, inquiry->model);
            return false;
        }
    }
    for (size_t row = 0; row < count; row++) {
        zones[row]->end = series_frame_at(series, end_position - 1)->number + 1;
    }
    return true;
}
