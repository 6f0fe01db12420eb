#include "server/export/estimate.h"

#include <assert.h>
#include <math.h>

/* Student's t for a two-sided 95% interval. Fractions of a degree of freedom round down. */
static double t_95(double freedom)
{
    static const double FEW[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    freedom = freedom >= 1 ? floor(freedom + 1e-9) : 1;
    if (freedom < 10) {
        return FEW[(size_t)freedom - 1];
    }
    /* The first terms of its series around the normal distribution. */
    return 1.96 + (2.3723 + (2.8226 + 2.556 / freedom) / freedom) / freedom;
}

static double square_deviations(const double *values, size_t count)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += (values[i] - values[0]) / (double)count;
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double deviation = values[i] - values[0] - mean;
        sum += deviation * deviation;
    }
    return sum;
}

/* The middle of some values. A run that a neighbour disturbed is far out, and drops from it. */
struct middle {
    uint64_t members;
    double count, all; /* of its members, and of the values */
    double variance;   /* of its mean, after Yuen: from the values with those outside drawn in */
};

static struct middle middle_of(const struct run_values *values)
{
    size_t count = values->count;
    assert(count <= MAX_RUNS);
    size_t order[MAX_RUNS];
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && values->of[order[at - 1]] > values->of[i]; at--) {
            order[at] = order[at - 1];
        }
        order[at] = i;
    }
    size_t first = count / 5;
    size_t end = count - first;
    struct middle middle = {.count = (double)(end - first), .all = (double)count};
    double drawn_in[MAX_RUNS];
    for (size_t rank = 0; rank < count; rank++) {
        size_t inner = rank < first ? first : rank >= end ? end - 1 : rank;
        drawn_in[rank] = values->of[order[inner]];
        middle.members |= UINT64_C(1) << order[inner];
    }
    if (middle.count > 1) {
        middle.variance = square_deviations(drawn_in, count) / (middle.count * (middle.count - 1));
    }
    return middle;
}

/* Exact where all are equal, so that an unchanged count is no change. */
static double mean_of(const struct run_values *values, struct middle middle)
{
    double origin = middle.members ? values->of[__builtin_ctzll(middle.members)] : 0;
    double offset = 0;
    for (size_t i = 0; i < values->count; i++) {
        offset += middle.members >> i & 1 ? (values->of[i] - origin) / middle.count : 0;
    }
    return origin + offset;
}

static double margin_of_sides(struct middle one, struct middle other)
{
    if (one.count > 1 && other.count > 1) {
        /* Welch's degrees of freedom, as the two need not vary alike. */
        double variance = one.variance + other.variance;
        double weights = one.variance * one.variance / (one.count - 1) +
                         other.variance * other.variance / (other.count - 1);
        return weights > 0 ? t_95(variance * variance / weights) * sqrt(variance) : 0;
    }
    /* A single run is taken to stray as far as one of the other side's. */
    struct middle several = one.count > 1 ? one : other;
    if (several.count <= 1 || one.count == 0 || other.count == 0) {
        return -1;
    }
    return t_95(several.count - 1) * sqrt(several.variance * (several.all + 1));
}

struct estimate estimate_of_runs(const struct run_values *base, const struct run_values *now,
                                 bool in_turns)
{
    struct middle of_base = middle_of(base);
    struct middle of_now = middle_of(now);
    double margin = margin_of_sides(of_base, of_now);
    if (in_turns && base->count == now->count && now->count > 1) {
        struct run_values changes = {.count = now->count};
        for (size_t i = 0; i < changes.count; i++) {
            changes.of[i] = now->of[i] - base->of[i];
        }
        of_base = of_now = middle_of(&changes);
        margin = t_95(of_now.count - 1) * sqrt(of_now.variance);
    }
    return (struct estimate){mean_of(base, of_base), mean_of(now, of_now), of_base.members,
                             of_now.members, margin};
}

/* Frames next to each other are alike, so the blocks are joined into no more stretches than this.
 */
enum { MOST_STRETCHES = 8 };

/* Each stretch's mean per frame, on both sides. */
struct stretches {
    size_t count;
    size_t independent; /* fewer, where they lie close together in the run */
    double base[MOST_STRETCHES], now[MOST_STRETCHES];
};

/* Fails where a stretch has no frame. */
static bool join_blocks(const struct block_sums *blocks, const size_t *chosen, size_t chosen_count,
                        size_t count, double *means)
{
    for (size_t i = 0; i < count; i++) {
        double frames = 0;
        double sum = 0;
        for (size_t k = i * chosen_count / count; k < (i + 1) * chosen_count / count; k++) {
            frames += blocks->frames[chosen[k]];
            sum += blocks->sums[chosen[k]];
        }
        if (!(frames > 0)) {
            return false;
        }
        means[i] = sum / frames;
    }
    return true;
}

/* `sharing` of the stretches have a part in `rest`. */
static double margin_of_rest(const struct stretches *pairs, const double *rest, double sharing)
{
    double independent = (double)pairs->independent;
    return t_95(fmin(sharing, independent) - 1) *
           sqrt(square_deviations(rest, pairs->count) / ((sharing - 1) * independent));
}

/*
 * From what is left of the pairs' differences once the change is taken out, as an amount or as a
 * factor. A factor explains a change along a trend. It would also fit any one spike, and so has
 * only as much freedom as there are stretches that share the figure.
 */
static double margin_of_pairs(const struct stretches *pairs)
{
    size_t count = pairs->count;
    double base_sum = 0, base_squares = 0, now_sum = 0;
    double rest[MOST_STRETCHES];
    for (size_t i = 0; i < count; i++) {
        base_sum += pairs->base[i];
        base_squares += pairs->base[i] * pairs->base[i];
        now_sum += pairs->now[i];
        rest[i] = pairs->now[i] - pairs->base[i];
    }
    double by_amount = margin_of_rest(pairs, rest, (double)count);
    double sharing = base_squares > 0 ? round(base_sum * base_sum / base_squares) : 0;
    if (sharing < 2) {
        return by_amount;
    }
    for (size_t i = 0; i < count; i++) {
        rest[i] = pairs->now[i] - pairs->base[i] * now_sum / base_sum;
    }
    return fmin(by_amount, margin_of_rest(pairs, rest, sharing));
}

/*
 * A zone that runs in one scene of both runs is compared over that scene. Bursts that come by
 * chance, at other times in each, get all the blocks. Returns how many there are.
 */
static size_t choose_blocks(const struct block_sums *base, const struct block_sums *now,
                            size_t *chosen)
{
    enum { FEWEST_SHARED = 3 };
    size_t active = 0, shared = 0;
    for (size_t i = 0; i < FRAME_BLOCKS; i++) {
        active += base->sums[i] != 0 || now->sums[i] != 0;
        shared += base->sums[i] != 0 && now->sums[i] != 0;
    }
    bool is_scene = shared >= FEWEST_SHARED && 3 * shared >= 2 * active;
    size_t count = 0;
    for (size_t i = 0; i < FRAME_BLOCKS; i++) {
        if (!is_scene || base->sums[i] != 0 || now->sums[i] != 0) {
            chosen[count++] = i;
        }
    }
    return count;
}

/* Blocks within one eighth of the run can all be of one burst, or of one slow spell. */
static size_t count_independent(const size_t *chosen, size_t count)
{
    enum { APART = FRAME_BLOCKS / MOST_STRETCHES };
    size_t independent = 0;
    for (size_t i = 0, next = 0; i < count; i++) {
        independent += chosen[i] >= next;
        next = chosen[i] >= next ? chosen[i] + APART : next;
    }
    return independent > 2 ? independent : 2;
}

double margin_of_blocks(const struct block_sums *base, const struct block_sums *now, bool is_moment)
{
    size_t chosen[FRAME_BLOCKS];
    struct stretches pairs;
    size_t used = choose_blocks(base, now, chosen);
    bool now_has_blocks = join_blocks(now, chosen, used, 1, pairs.now);
    double all_frames = 0, chosen_frames = 0;
    for (size_t i = 0; i < FRAME_BLOCKS; i++) {
        all_frames += base->frames[i];
        chosen_frames += i < used ? base->frames[chosen[i]] : 0;
    }
    for (size_t count = used < MOST_STRETCHES ? used : MOST_STRETCHES; count > 1; count /= 2) {
        if (!join_blocks(base, chosen, used, count, pairs.base) ||
            (now_has_blocks && !join_blocks(now, chosen, used, count, pairs.now))) {
            continue;
        }
        pairs.count = count;
        pairs.independent = count_independent(chosen, used);
        pairs.independent = pairs.independent < count ? pairs.independent : count;
        double blocks = (double)count;
        return now_has_blocks
                   ? margin_of_pairs(&pairs) * chosen_frames / all_frames
                   : margin_of_rest(&pairs, pairs.base, blocks) * sqrt(is_moment ? blocks + 1 : 2);
    }
    return -1;
}
