#include "client/send/session.h"

#include "client/fold/functions.h"
#include "client/os/memory.h"
#include "client/os/time.h"
#include "client/send/frames.h"
#include "client/send/intake.h"

enum { FRAMES_IN_A_BATCH = 256, HANDLER_PATIENCE_MS = 500 };

void session_init(struct session *session, struct marks *marks, struct calibration calibration)
{
    session->marks = marks;
    session->calibration = calibration;
    catalog_init(&session->catalog);
    session->backlog.bytes = session->intakes = session->open_zones = MAPPED_BUFFER;
    session->frames.automatic = true;
    session->cut_ticks = marks->origin_ticks;
}

void session_release(struct session *session)
{
    for (size_t i = 0; i < COUNT(struct intake, session->intakes); i++) {
        intake_release(ITEMS(struct intake, session->intakes) + i);
    }
    catalog_release(&session->catalog);
    buffer_release(&session->backlog.bytes);
    buffer_release(&session->intakes);
    buffer_release(&session->open_zones);
}

static uint64_t ticks_in(const struct session *session, uint64_t ms)
{
    return (uint64_t)((double)(ms * NS_PER_MS) / session->calibration.ns_per_tick);
}

uint64_t session_cut_automatically(struct session *session)
{
    struct marks *marks = session->marks;
    if (atomic_load_explicit(&marks->program_marks, memory_order_relaxed)) {
        return UINT64_MAX;
    }
    calibration_update(&session->calibration);
    uint64_t now = clock_exact();
    uint64_t count = marks_pass(marks, now);
    uint64_t last = count ? marks_get(marks, count - 1, now).ticks : marks->origin_ticks;
    uint64_t due = last + ticks_in(session, AUTOMATIC_FRAME_MS);
    if (now < due) {
        return session_span_ns(session, due - now);
    }
    marks_add(marks, MARK_AUTOMATIC, now);
    return AUTOMATIC_FRAME_MS * NS_PER_MS;
}

static bool collect_channel(struct session *session, struct intake *intake, struct channel *channel,
                            uint64_t through, unsigned flags)
{
    /* It folds no event whose site is newer than the look-up. */
    pthread_mutex_lock(&channel->lock);
    uint64_t head = ring_head(&channel->ring);
    pthread_mutex_unlock(&channel->lock);
    functions_resolve();
    pthread_mutex_lock(&channel->lock);
    channel_drain_to(channel, head, through,
                     flags & COLLECT_IMPATIENT ? 0 : ticks_in(session, HANDLER_PATIENCE_MS));
    fold_cut_through(&channel->fold, through);
    bool taken = intake_take(intake, &channel->fold, flags & COLLECT_OPEN_ZONES);
    uint64_t tail = channel->fold.tail;
    bool is_realtime = channel->fold.owner.flags & CHANNEL_REALTIME;
    pthread_mutex_unlock(&channel->lock);

    uint64_t events = intake->seen_tail ? tail - intake->seen_tail : 1;
    uint64_t *most = is_realtime ? &session->load.most_realtime_events : &session->load.most_events;
    *most = events > *most ? events : *most;
    session->load.events += events;
    intake->seen_tail = tail;
    return taken && intake_read_news(intake, session);
}

static bool collect_channels(struct session *session, uint64_t through, unsigned flags)
{
    uint32_t count = channels_count();
    while (COUNT(struct intake, session->intakes) < count) {
        struct intake *intake = array_extend(&session->intakes, sizeof *intake);
        if (!intake) {
            return false;
        }
        intake_init(intake);
    }
    if (flags & COLLECT_OPEN_ZONES) {
        session->open_zones.size = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct channel *channel = channels_at(i);
        struct intake *intake = ITEMS(struct intake, session->intakes) + i;
        if (channel && !collect_channel(session, intake, channel, through, flags)) {
            return false;
        }
    }
    return true;
}

bool session_collect(struct session *session, unsigned flags)
{
    struct marks *marks = session->marks;
    calibration_update(&session->calibration);
    uint64_t sealed = atomic_load_explicit(&marks->sealed, memory_order_relaxed);
    uint64_t count = marks_pass(marks, clock_exact());
    uint64_t through = count - sealed > FRAMES_IN_A_BATCH ? sealed + FRAMES_IN_A_BATCH : count;
    session->load.marks += through - sealed;
    if (!collect_channels(session, through, flags)) {
        return false;
    }
    for (uint64_t index = sealed; index < through; index++) {
        frames_make(session, index);
    }
    frames_make_own(session, through);
    atomic_store_explicit(&marks->sealed, through, memory_order_release);
    if (through > sealed) {
        hitches_publish(&session->hitches, marks, session->calibration.ns_per_tick);
    }
    session->collected_ns = session_time_ns(session, clock_exact());
    return through < count;
}
