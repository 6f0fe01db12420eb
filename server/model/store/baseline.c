#include "server/model/store/baseline.h"

#include "server/model/store/node_totals.h"

static size_t baseline_size(size_t nodes, size_t series, size_t tracks)
{
    return sizeof(struct baseline) + nodes * sizeof(struct node_baseline) +
           series * sizeof(struct series_baseline) + tracks * sizeof(struct track_baseline);
}

static void copy_node(const struct session *session, uint32_t position, struct node_baseline *copy)
{
    const struct decay *decay = &session_series_of(session, position)->decay;
    struct node_totals totals = session_node_totals(session, position);
    memcpy(copy->sums, totals.sums, sizeof copy->sums);
    for (size_t speed = 0; speed < SPEEDS; speed++) {
        double averages[NODE_SUMS];
        session_node_averages(session, position, decay, speed, averages);
        for (size_t i = 0; i < NODE_SUMS; i++) {
            copy->averages[i].at[speed] = averages[i];
        }
    }
}

static void copy_tracks(const struct series *series, struct track_baseline *copies)
{
    for (uint32_t at = 0; at < series->tracks.count; at++) {
        const struct track *track = &series->tracks.items[at];
        memcpy(copies[at].sums, track->sums, sizeof copies[at].sums);
        for (size_t speed = 0; speed < SPEEDS; speed++) {
            double scale = decay_scale(&series->decay, track->epoch, speed);
            for (size_t i = 0; i < 2 * BASIC_QUANTITIES; i++) {
                copies[at].averages[i].at[speed] = track->smoothed[i].at[speed] * scale;
            }
        }
    }
}

bool baseline_take(struct session *session, const struct reader *reader)
{
    size_t track_count = 0;
    for (uint32_t i = 0; i < session->series.count; i++) {
        track_count += session->series.items[i]->tracks.count;
    }
    struct baseline *baseline =
        pool_take(&session->model->buffer_pool,
                  baseline_size(session->nodes.count, session->series.count, track_count));
    uint32_t lock_count = session->lock_totals.count;
    struct lock_baseline *locks =
        baseline && lock_count ? pool_take(&session->model->buffer_pool, lock_count * sizeof *locks)
                               : NULL;
    if (!baseline || (lock_count && !locks)) {
        pool_free(&session->model->buffer_pool, baseline,
                  baseline_size(session->nodes.count, session->series.count, track_count));
        return false;
    }
    for (uint32_t i = 0; i < lock_count; i++) {
        const struct lock_wait *sum = &session->lock_totals.items[i].sum;
        locks[i] = (struct lock_baseline){sum->wait_ns, sum->waits};
    }
    baselines_forget(session, reader);
    *baseline = (struct baseline){reader,
                                  session->baselines,
                                  session->series.count,
                                  session->nodes.count,
                                  track_count,
                                  (void *)(baseline->nodes + session->nodes.count),
                                  lock_count,
                                  locks};
    session->baselines = baseline;
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        copy_node(session, i, &baseline->nodes[i]);
    }
    struct track_baseline *tracks = (void *)(baseline->series + session->series.count);
    for (uint32_t i = 0; i < session->series.count; i++) {
        const struct series *series = session->series.items[i];
        baseline->series[i] = (struct series_baseline){
            series->tag,
            series->frames,
            series->duration_ns,
            series->received_end,
            series->hitches,
            series->decay.frames,
            series->decay.elapsed_ns,
            {{series_recent_length_ns(series, 0), series_recent_length_ns(series, 1)}},
            series->tracks.count,
            tracks};
        copy_tracks(series, tracks);
        tracks += series->tracks.count;
    }
    return true;
}

/* Gives it a place for each of the session's nodes. */
static bool widen(struct session *session, struct baseline **link)
{
    const struct pool *pool = &session->model->buffer_pool;
    struct baseline *old = *link;
    size_t size = baseline_size(session->nodes.count, old->series_count, old->track_count);
    struct baseline *wide = pool_take_zeroed(pool, size);
    if (!wide) {
        return false;
    }
    memcpy(wide, old, baseline_size(old->node_count, 0, 0));
    wide->node_count = session->nodes.count;
    wide->series = (void *)(wide->nodes + wide->node_count);
    memcpy(wide->series, old->series, size - baseline_size(wide->node_count, 0, 0));
    const struct track_baseline *tracks = (void *)(wide->series + wide->series_count);
    for (uint32_t i = 0; i < wide->series_count; tracks += wide->series[i++].track_count) {
        wide->series[i].tracks = tracks;
    }
    *link = wide;
    pool_free(pool, old, baseline_size(old->node_count, old->series_count, old->track_count));
    return true;
}

void baselines_follow_moves(struct session *session, const struct move *moves)
{
    for (struct baseline **link = &session->baselines; *link; link = &(*link)->next) {
        if ((*link)->node_count == session->nodes.count || widen(session, link)) {
            for (uint32_t i = 0; i < session->nodes.count; i++) {
                move_sums(moves[i], (*link)->nodes[i].sums, (*link)->nodes[moves[i].to].sums);
            }
        }
    }
}

const struct baseline *baseline_find(const struct session *session, const struct reader *reader)
{
    const struct baseline *baseline = session->baselines;
    while (baseline && baseline->reader != reader) {
        baseline = baseline->next;
    }
    return baseline;
}

void baselines_forget(struct session *session, const struct reader *reader)
{
    for (struct baseline **link = &session->baselines; *link;) {
        struct baseline *baseline = *link;
        if (reader && baseline->reader != reader) {
            link = &baseline->next;
            continue;
        }
        *link = baseline->next;
        pool_free(&session->model->buffer_pool, baseline->locks,
                  baseline->lock_count * sizeof *baseline->locks);
        pool_free(
            &session->model->buffer_pool, baseline,
            baseline_size(baseline->node_count, baseline->series_count, baseline->track_count));
    }
}

struct series_baseline baseline_of_series(const struct baseline *baseline,
                                          const struct series *series)
{
    if (!baseline || series->position >= baseline->series_count) {
        return (struct series_baseline){0};
    }
    const struct series_baseline *old = &baseline->series[series->position];
    return old->tag == series->tag ? *old
                                   : (struct series_baseline){.duration_ns = old->duration_ns};
}

struct fading baseline_fading(const struct baseline *baseline, const struct series *series,
                              size_t speed)
{
    struct series_baseline old = baseline_of_series(baseline, series);
    if (old.tag && series->decay.frames == old.smoothed_frames) {
        return (struct fading){0, 0};
    }
    if (old.smoothed_frames < OUTRIGHT_FRAMES) {
        return (struct fading){0, 1};
    }
    double faded = decay_factor(series->decay.elapsed_ns - old.smoothed_ns, speed);
    return (struct fading){faded, faded < 1 ? 1 / (1 - faded) : 0};
}

bool baselines_merge(struct session *into, const struct session *from, const uint32_t *nodes)
{
    for (const struct baseline *added = from->baselines; added; added = added->next) {
        const struct baseline *old = baseline_find(into, added->reader);
        struct baseline *sum =
            pool_take_zeroed(&into->model->buffer_pool, baseline_size(into->nodes.count, 1, 0));
        if (!sum) {
            return false;
        }
        *sum = (struct baseline){.reader = added->reader,
                                 .series_count = 1,
                                 .node_count = into->nodes.count,
                                 .series = (void *)(sum->nodes + into->nodes.count)};
        if (old) {
            memcpy(sum->nodes, old->nodes, old->node_count * sizeof *old->nodes);
        }
        for (uint32_t i = 0; i < added->node_count; i++) {
            for (size_t k = 0; k < NODE_SUMS; k++) {
                add_capped(&sum->nodes[nodes[i]].sums[k], added->nodes[i].sums[k]);
            }
        }
        struct series_baseline first = baseline_of_series(old, into->series.items[0]);
        struct series_baseline second = baseline_of_series(added, from->series.items[0]);
        *sum->series =
            (struct series_baseline){.tag = into->series.items[0]->tag,
                                     .frames = first.frames + second.frames,
                                     .duration_ns = first.duration_ns + second.duration_ns,
                                     .hitches = first.hitches + second.hitches};
        baselines_forget(into, added->reader);
        sum->next = into->baselines;
        into->baselines = sum;
    }
    return true;
}
