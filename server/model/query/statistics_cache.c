#include "server/model/query/statistics_cache.h"

#include "server/model/store/account.h"

void statistics_cache_forget(struct statistics_cache *cache, struct model *model)
{
    account_refund(model, cache->charged_bytes);
    arena_release(&cache->arena);
    *cache = (struct statistics_cache){0};
}

void statistics_cache_settle(struct statistics_cache *cache, struct model *model)
{
    size_t held = cache->arena.held_bytes;
    if (held <= model->health.limit_bytes / 128 &&
        account_charge(model, held - cache->charged_bytes)) {
        cache->charged_bytes = held;
    } else {
        statistics_cache_forget(cache, model);
    }
}

static struct cached_zone *find_zone(struct statistics_cache *cache, const struct pool *pool,
                                     uint64_t key)
{
    struct cached_zone *zone = NULL;
    uint32_t at = key_index_find(&cache->of_key, key);
    if (at != NOWHERE) {
        return cache->zones.items[at];
    }
    if (key_index_reserve(&cache->of_key, pool, 1) && VECTOR_MAKE_ROOM(pool, cache->zones) &&
        (zone = pool_take(pool, sizeof *zone))) {
        cache->zones.items[key_index_intern(&cache->of_key, key, cache->zones.count++)] = zone;
    }
    return zone;
}

static bool add_frame(const struct pool *pool, const struct frame_sums *sums, uint64_t number,
                      uint32_t quantity, bool in_percentiles, struct cached_zone **zones)
{
    for (size_t i = 0; i < sums->ran.count; i++) {
        const uint64_t *quantities = sums->rows[sums->ran.items[i]];
        struct cached_zone *zone = zones[sums->ran.items[i]];
        if (number < zone->end) {
            continue;
        }
        double value = as_real(quantities[quantity]);
        zone->moments.sum += value;
        zone->moments.square_sum += value * value;
        if (in_percentiles && !histogram_add(&zone->hier_ns, pool, quantities[QUANTITY_HIER])) {
            return false;
        }
    }
    return true;
}

bool statistics_cache_update(struct inquiry *inquiry, const struct choice *choice,
                             struct frame_sums *sums, uint32_t end_position,
                             struct cached_zone **zones)
{
    struct statistics_cache *cache = inquiry->cache;
    const struct series *series = choice->axis;
    uint64_t subject = key_join(frames_subject(choice), inquiry_frame_quantity(inquiry));
    if (cache->subject != subject) {
        statistics_cache_forget(cache, inquiry->model);
        cache->subject = subject;
    }
    struct pool pool = pool_of_arena(&cache->arena);
    uint32_t first = frames_first_shown(choice, series);
    uint64_t start = end_position;
    size_t count = 0;
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (entry->row == NOWHERE) {
            continue;
        }
        struct cached_zone *zone = zones[entry->row] = find_zone(cache, &pool, entry->zone->key);
        if (!zone) {
            statistics_cache_forget(cache, inquiry->model);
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
        if (!add_frame(&pool, sums, frame->number, inquiry_frame_quantity(inquiry),
                       !(frame->marks & MARK_STARTUP) && !inquiry->model->embedded_history_bytes,
                       zones)) {
            statistics_cache_forget(cache, inquiry->model);
            return false;
        }
    }
    for (size_t row = 0; row < count; row++) {
        zones[row]->end = series_frame_at(series, end_position - 1)->number + 1;
    }
    return true;
}

static const double NEGLIGIBLE_WEIGHT = 1e-7;

double averages_weigh(const struct kept_frame *frame, size_t speed, double *remaining)
{
    bool ends = frame->number < OUTRIGHT_FRAMES || *remaining < NEGLIGIBLE_WEIGHT;
    double kept = ends ? 0 : decay_factor(frame->length_ns, speed);
    double weight = *remaining * (1 - kept);
    *remaining *= kept;
    return weight;
}

void averages_forget(struct averages *averages, struct model *model)
{
    VECTOR_FREE(&model->buffer_pool, averages->zones);
    *averages = (struct averages){0};
}

/* Goes back from `end` to `start`, and returns what is left for the frames before. */
static double add_frames(struct averages *into, struct frame_sums *sums,
                         const struct series *series, uint32_t start, uint32_t end, size_t quantity,
                         size_t speed)
{
    double remaining = 1;
    for (uint32_t at = end; at > start && remaining > 0; at--) {
        const struct kept_frame *frame = series_frame_at(series, at - 1);
        double weight = averages_weigh(frame, speed, &remaining);
        into->weight += weight;
        frame_sums_take(sums, frame);
        for (size_t i = 0; i < sums->ran.count; i++) {
            double value = as_real(sums->rows[sums->ran.items[i]][quantity]);
            into->zones.items[sums->ran.items[i]].sum += weight * value;
            into->zones.items[sums->ran.items[i]].square_sum += weight * value * value;
        }
    }
    return remaining;
}

const struct averages *averages_take(struct inquiry *inquiry, const struct choice *choice,
                                     uint32_t end_position, size_t speed)
{
    struct averages *kept = inquiry->averages;
    const struct series *series = choice->axis;
    size_t quantity = inquiry_frame_quantity(inquiry);
    uint64_t subject = key_join(frames_subject(choice), quantity * SPEEDS + speed);
    /* Where the last frame that they hold has aged out, so may others that they lack. */
    if (kept->subject != subject || kept->end < frames_memory_start(series)) {
        averages_forget(kept, inquiry->model);
        kept->subject = subject;
    }
    uint32_t zone_count = choice->session->zones.count;
    struct averages fresh = {.zones.items =
                                 inquiry_scratch(inquiry, zone_count, sizeof(struct moments))};
    struct frame_sums sums;
    if (!fresh.zones.items || !frame_sums_open_by_zone(inquiry, choice, &sums)) {
        return NULL;
    }
    uint64_t start = series_position(series, kept->end);
    raise_to(&start, frames_first_shown(choice, series));
    double remaining =
        add_frames(&fresh, &sums, series, (uint32_t)start, end_position, quantity, speed);
    kept->end = series_frame_at(series, end_position - 1)->number + 1;
    kept->weight = kept->weight * remaining + fresh.weight;

    while (kept->zones.count < zone_count) {
        if (!VECTOR_MAKE_ROOM(&inquiry->model->buffer_pool, kept->zones)) {
            averages_forget(kept, inquiry->model);
            return NULL;
        }
        kept->zones.items[kept->zones.count++] = (struct moments){0};
    }
    for (uint32_t i = 0; i < zone_count; i++) {
        struct moments *zone = &kept->zones.items[i];
        zone->sum = zone->sum * remaining + fresh.zones.items[i].sum;
        zone->square_sum = zone->square_sum * remaining + fresh.zones.items[i].square_sum;
        /* Or an idle zone's would decay into subnormal numbers, which are slow. */
        *zone = zone->sum < 1e-100 ? (struct moments){0} : *zone;
    }
    return kept;
}
