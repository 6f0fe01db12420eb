#include "server/model/averages.h"

#include "server/model/frames.h"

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
    VECTOR_FREE(&model->passing, averages->zones);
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
    struct averages *kept = &inquiry->reader->averages;
    const struct series *series = choice->axis;
    size_t quantity = inquiry->query->quantity;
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

    /* Last, as taking memory can evict frames. */
    while (kept->zones.count < zone_count) {
        if (!VECTOR_MAKE_ROOM(&inquiry->model->passing, kept->zones)) {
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
