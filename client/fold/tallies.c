#include "client/fold/tallies.h"

#include "client/base/problems.h"

#include <string.h>

static struct further_tally *further_of(const struct paths *paths, const struct tally *tally)
{
    return ITEMS(struct further_tally, paths->further) + tally->further - 1;
}

void tallies_add_further(struct paths *paths, uint32_t index, enum measure measure, uint64_t value)
{
    assert(measure_is_sparse(measure));
    struct tally *tally = &paths_activate(paths, index)->tally;
    if (!tally->further) {
        struct further_tally empty = {.path = NO_PATH};
        if (!buffer_append(&paths->further, &empty, sizeof empty)) {
            problem_add(PROBLEM_OUT_OF_MEMORY, 1);
            return;
        }
        tally->further = (uint32_t)COUNT(struct further_tally, paths->further);
    }
    struct further_tally *further = further_of(paths, tally);
    further->path = index; /* which says that it is not empty */
    size_t sparse = (size_t)measure - FIRST_SPARSE_MEASURE;
    measure_combine(measure, further->of + sparse, value);
}

void tallies_count(const struct paths *paths, struct slice *slice)
{
    slice->tally_count = (uint32_t)COUNT(uint32_t, paths->active);
    slice->further_count =
        (uint32_t)smaller(slice->tally_count, COUNT(struct further_tally, paths->further));
}

/* Takes those of the active paths from number `first` on. */
static void take_tallies(struct paths *paths, size_t first, struct slice *slice)
{
    const uint32_t *active = ITEMS(uint32_t, paths->active);
    const size_t active_count = COUNT(uint32_t, paths->active);
    uint32_t count = 0;
    uint32_t further_count = 0;
    for (size_t i = first; i < active_count; i++) {
        struct path *path = paths_at(paths, active[i]);
        struct tally *tally = &path->tally;
        bool has_further = tally->further && further_of(paths, tally)->path != NO_PATH;
        if (slice && (tally->self || tally->calls || tally->longest || has_further)) {
            assert(count < slice->tally_count);
            slice_tallies(slice)[count] = *tally;
            slice_tallies(slice)[count++].path = active[i];
        }
        if (has_further) {
            if (slice) {
                slice_further(slice)[further_count++] = *further_of(paths, tally);
            }
            *further_of(paths, tally) = (struct further_tally){.path = NO_PATH};
        }
        *tally = (struct tally){.further = tally->further};
        path->active = false;
    }
    paths->active.size = first * sizeof *active;
    if (slice) {
        const struct further_tally *written = slice_further(slice);
        slice->tally_count = count;
        slice->further_count = further_count;
        memmove(slice_further(slice), written, further_count * sizeof *written);
    }
}

void tallies_take(struct paths *paths, struct slice *slice)
{
    take_tallies(paths, 0, slice);
}

COLD void tallies_copy(struct paths *paths, uint32_t last_path, struct slice *slice)
{
    struct further_tally *further = slice_further(slice);
    slice->tally_count = slice->further_count = 0;
    for (size_t i = 0; i < COUNT(uint32_t, paths->active); i++) {
        uint32_t index = ITEMS(uint32_t, paths->active)[i];
        struct tally *tally = &paths_at(paths, index)->tally;
        if (index <= last_path) {
            slice_tallies(slice)[slice->tally_count] = *tally;
            slice_tallies(slice)[slice->tally_count++].path = index;
            if (tally->further && further_of(paths, tally)->path != NO_PATH) {
                further[slice->further_count++] = *further_of(paths, tally);
            }
        }
    }
    memmove(slice_further(slice), further, slice->further_count * sizeof *further);
}

COLD void tallies_take_some(struct paths *paths, uint32_t root, bool under, struct slice *slice)
{
    uint32_t *active = ITEMS(uint32_t, paths->active);
    size_t left_count = 0;
    for (size_t i = 0; i < COUNT(uint32_t, paths->active); i++) {
        uint32_t index = active[i];
        if ((paths_root_of(paths, index) == root) != under) {
            active[i] = active[left_count];
            active[left_count++] = index;
        }
    }
    take_tallies(paths, left_count, slice);
}
