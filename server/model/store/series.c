#include "server/model/store/series.h"

#include "server/model/store/message_log.h"
#include "server/model/store/periods.h"

enum { HITCH_MIN_EXCESS_NS = 1000000, HITCH_MIN_FRAMES = 3 };

struct series *series_create(struct session *session, uint32_t id)
{
    struct series *series = pool_take_zeroed(&session->pool, sizeof *series);
    if (series) {
        series->session = session;
        series->id = id;
        series->position = session->series.count;
        series->first_number = UINT64_MAX;
        series_forget_statistics(series);
    }
    return series;
}

void series_forget_statistics(struct series *series)
{
    const struct pool *pool = &series->session->pool;
    for (uint32_t i = 0; i < series->tracks.count; i++) {
        histogram_free(&series->hier_ns.items[i], pool);
    }
    VECTOR_FREE(pool, series->tracks);
    VECTOR_FREE(pool, series->hier_ns);
    key_index_free(&series->track_of_zone, pool);
    histogram_free(&series->length_ns, pool);
    series_forget_worst(series);
    series->tag = ++series->session->epochs;
    series->received_end = series->received = series->lost = series->hitches = 0;
    series->recent.count = 0;
    series->decay = (struct decay){0};
    decay_restart(&series->decay, &series->session->epochs);
}

void series_destroy(struct series *series)
{
    series_forget_statistics(series);
    series_forget_history(series);
    periods_forget(&series->aged);
    periods_forget(&series->unnumbered);
    pool_free(&series->session->pool, series, sizeof *series);
}

void series_mark(struct series *series)
{
    if (series->marked) {
        return;
    }
    series->marked = true;
    series->frames = 0;
    periods_unnumber(series);
    series_forget_statistics(series);
    series_forget_history(series);
    session_renumber_messages(series->session, series->id);
}

uint32_t series_track(struct series *series, uint32_t zone)
{
    uint32_t track = key_index_find(&series->track_of_zone, (uint64_t)zone + 1);
    if (track != NOWHERE) {
        return track;
    }
    const struct pool *pool = &series->session->pool;
    if (!VECTOR_MAKE_ROOM(pool, series->tracks) || !VECTOR_MAKE_ROOM(pool, series->hier_ns) ||
        !key_index_reserve(&series->track_of_zone, pool, 1)) {
        return NOWHERE;
    }
    series->hier_ns.items[series->hier_ns.count++] = (struct histogram){0};
    series->tracks.items[series->tracks.count] = (struct track){.zone = zone};
    return key_index_intern(&series->track_of_zone, (uint64_t)zone + 1, series->tracks.count++);
}

bool recent_frames_add(struct recent_frames *recent, const struct frame *frame)
{
    if (frame_holds_startup(frame) || (frame->flags & FRAME_AUTOMATIC)) {
        return false;
    }
    /* Well above the median is the same as well above most of them, which needs no sorting. */
    uint64_t count = lesser(recent->count, RECENT_FRAMES);
    uint64_t well_below = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t length_ns = recent->length_ns[i];
        well_below += frame->length_ns > length_ns + length_ns / 2 &&
                      frame->length_ns >= length_ns + HITCH_MIN_EXCESS_NS;
    }
    recent->length_ns[recent->count++ % RECENT_FRAMES] = frame->length_ns;
    return count >= HITCH_MIN_FRAMES && well_below > count / 2;
}

double series_recent_length_ns(const struct series *series, size_t speed)
{
    return series->smoothed_length.at[speed] *
           decay_scale(&series->decay, series->length_epoch, speed);
}

enum { MAX_STRETCHES = 8192 };

void frame_group_add(struct frame_group *group, struct frame_group frame)
{
    if (frame.marks & MARK_EMPTY) {
        return;
    }
    uint32_t marks = (group->marks | frame.marks) & ~(uint32_t)MARK_EMPTY;
    if ((group->marks & MARK_EMPTY) || frame.length_ns > group->length_ns) {
        *group = frame;
    }
    group->marks = marks;
}

static void join_pairs(struct series *series)
{
    struct frame_group *groups = series->overview.items;
    for (uint32_t i = 0; i < series->overview.count; i++) {
        if (i % 2) {
            frame_group_add(&groups[i / 2], groups[i]);
        } else {
            groups[i / 2] = groups[i];
        }
    }
    series->overview.count = (series->overview.count + 1) / 2;
    series->group_bits++;
}

void series_note_in_overview(struct series *series, struct frame_group frame)
{
    struct model *model = series->session->model;
    if (!model->archive.replay) {
        return;
    }
    while (frame.number >> series->group_bits >= series->overview.count) {
        if (frame.number >> series->group_bits < MAX_STRETCHES &&
            VECTOR_MAKE_ROOM(&series->session->pool, series->overview)) {
            series->overview.items[series->overview.count++] =
                (struct frame_group){.marks = MARK_EMPTY};
        } else if (frame.number >> series->group_bits) {
            join_pairs(series);
        } else {
            return;
        }
    }
    series->first_number = lesser(series->first_number, frame.number);
    frame_group_add(&series->overview.items[frame.number >> series->group_bits], frame);
}
