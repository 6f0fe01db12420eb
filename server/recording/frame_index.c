#include "server/recording/frame_index.h"

#include "server/model/store/hash_table.h"

#include <stdlib.h>

enum {
    MAX_STRIDES = 1 << 15,
    MIN_STRIDE_BYTES = 32 << 10,
};

struct entry {
    uint64_t number;
    struct place place;
};

struct series_key {
    uint64_t session, series;
};

struct indexed_series {
    struct series_key key;
    struct entry *entries; /* by rising number */
    size_t count;
    bool automatic;
    uint64_t bytes_since_entry;
    UT_hash_handle hh;
};

struct frame_index frame_index_for(uint64_t total_bytes)
{
    uint64_t stride = total_bytes / MAX_STRIDES;
    return (struct frame_index){stride > MIN_STRIDE_BYTES ? stride : MIN_STRIDE_BYTES, NULL};
}

static void release_series(struct indexed_series *series)
{
    free(series->entries);
    free(series);
}

void frame_index_release(struct frame_index *index)
{
    HASH_RELEASE(index->series, release_series);
}

void frame_index_forget_absent(struct frame_index *index, const struct model *model)
{
    struct indexed_series *series, *next;
    HASH_ITER(hh, index->series, series, next)
    {
        if (!model_has_session(model, series->key.session)) {
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is unlinked first. */
            HASH_DELETE(hh, index->series, series);
            release_series(series);
        }
    }
}

static struct indexed_series *find_series(const struct frame_index *index, struct series_key key)
{
    struct indexed_series *series;
    HASH_FIND(hh, index->series, &key, sizeof key, series);
    return series;
}

static struct indexed_series *add_series(struct frame_index *index, struct series_key key)
{
    struct indexed_series *series = calloc(1, sizeof *series);
    if (!series) {
        return NULL;
    }
    series->key = key;
    series->automatic = true;
    HASH_ADD(hh, index->series, key, sizeof key, series);
    if (!series->hh.tbl) {
        free(series);
        return NULL;
    }
    return series;
}

static bool add_entry(struct indexed_series *series, struct entry entry)
{
    bool is_full = (series->count & (series->count - 1)) == 0; /* room doubles, from one */
    if (is_full) {
        size_t capacity = series->count ? 2 * series->count : 1;
        struct entry *entries = reallocarray(series->entries, capacity, sizeof entry);
        if (!entries) {
            return false;
        }
        series->entries = entries;
    }
    series->entries[series->count++] = entry;
    series->bytes_since_entry = 0;
    return true;
}

bool frame_index_note(struct frame_index *index, uint64_t session, const struct receipt *frame,
                      struct place place, uint64_t size, struct failure *failure)
{
    if (frame->flags & (FRAME_LATE | FRAME_UNFINISHED)) {
        return true;
    }
    struct series_key key = {session, frame->series};
    struct indexed_series *series = find_series(index, key);
    if (!series && HASH_COUNT(index->series) == MAX_INDEXED_SERIES) {
        return FAIL(failure, "more than %d series of frames", MAX_INDEXED_SERIES);
    }
    if (!series && !(series = add_series(index, key))) {
        return FAIL(failure, OUT_OF_MEMORY);
    }
    bool automatic = frame->flags & FRAME_AUTOMATIC;
    if (series->automatic && !automatic) {
        /* The program's first mark: numbers start again. */
        series->automatic = false;
        series->count = 0;
    }
    bool is_due = series->count == 0 || (series->bytes_since_entry >= index->stride_bytes &&
                                         frame->number > series->entries[series->count - 1].number);
    if (is_due && automatic == series->automatic &&
        !add_entry(series, (struct entry){frame->number, place})) {
        return FAIL(failure, OUT_OF_MEMORY);
    }
    series->bytes_since_entry += size;
    return true;
}

bool frame_index_find(const struct frame_index *index, uint64_t session, uint32_t series,
                      uint64_t number, struct place *place)
{
    const struct indexed_series *found = find_series(index, (struct series_key){session, series});
    if (!found || found->count == 0) {
        return false;
    }
    size_t low = 0;
    for (size_t high = found->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(found->entries[middle].number <= number ? &low : &high) = middle;
    }
    *place = found->entries[low].place;
    return true;
}
