#include "client/send/intake.h"

#include "client/fold/functions.h"
#include "client/os/memory.h"

void intake_init(struct intake *intake)
{
    *intake = (struct intake){.news = MAPPED_BUFFER,
                              .slices = MAPPED_BUFFER,
                              .nodes = MAPPED_BUFFER,
                              .open_calls = MAPPED_BUFFER};
}

void intake_release(struct intake *intake)
{
    buffer_release(&intake->news);
    buffer_release(&intake->slices);
    buffer_release(&intake->nodes);
    buffer_release(&intake->open_calls);
}

static bool move_bytes(struct buffer *to, struct buffer *from)
{
    if (from->size == 0) {
        return true;
    }
    if (to->size == 0) {
        struct buffer empty = *to;
        *to = *from;
        *from = empty;
    } else if (!buffer_append(to, from->data, from->size)) {
        return false;
    }
    array_clear(from);
    return true;
}

static void take_open_calls(struct intake *intake, const struct fold *fold)
{
    for (size_t i = 1; i <= fold_depth(fold) && i <= MAX_OPEN_ZONES; i++) {
        struct open_call call = fold_stack(fold)[i];
        call.started += fold->paused_ticks;
        if (call.level == 1 && !(fold->owner.flags & CHANNEL_LATE)) {
            buffer_append(&intake->open_calls, &call, sizeof call);
        }
    }
}

bool intake_take(struct intake *intake, struct fold *fold, bool with_open_calls)
{
    if (intake->next_slice >= intake->slices.size / 2) {
        buffer_drop_front(&intake->slices, intake->next_slice);
        intake->next_slice = 0;
    }
    intake->open_calls.size = 0;
    if (with_open_calls) {
        take_open_calls(intake, fold);
    }
    return move_bytes(&intake->news, &fold->paths.news) &&
           move_bytes(&intake->slices, &fold->slices);
}

static bool add_node(struct intake *intake, struct catalog *catalog, const struct news *news)
{
    if (!buffer_reserve(&intake->nodes, sizeof(uint32_t))) {
        return false;
    }
    uint64_t key = (uintptr_t)news->name;
    struct name *name =
        key_is_function(key) ? functions_source()->name(key_function(key)) : news->name;
    uint32_t parent = intake_node(intake, news->path);
    const struct catalog_node *caller = parent ? catalog_node(catalog, parent) : NULL;
    uint32_t node;
    if (!name) {
        node = parent | PATH_IS_LEFT_OUT;
    } else if (caller && caller->parent && caller->zone == name->definition.id &&
               (intake_flags(intake, news->path) & PATH_IS_LEFT_OUT)) {
        node = parent | PATH_RECURSES;
    } else {
        node = catalog_add_node(catalog, parent, name);
    }
    return node != 0 && buffer_append(&intake->nodes, &node, sizeof node);
}

static void change_channel(struct intake *intake, struct session *session, const struct news *news)
{
    struct catalog_channel *channel =
        catalog_channel_of(&session->catalog, intake_node(intake, news->path));
    channel->version = ++session->catalog.version;
    if (news->kind == NEWS_RENAME) {
        channel->definition.name = news->name->definition.name;
        return;
    }
    channel->definition.flags = news->flags;
    channel->definition.thread = news->thread;
    channel->definition.since_ns =
        news->flags & CHANNEL_LATE ? 0 : session_time_ns(session, news->since);
}

static void list_open_zones(const struct intake *intake, struct session *session)
{
    for (size_t i = 0; i < COUNT(struct open_call, intake->open_calls) &&
                       COUNT(struct open_zone, session->open_zones) < MAX_OPEN_ZONES;
         i++) {
        const struct open_call *call = ITEMS(struct open_call, intake->open_calls) + i;
        struct open_zone zone = {intake_node(intake, call->path),
                                 session_time_ns(session, call->started)};
        if (!intake_flags(intake, call->path)) {
            buffer_append(&session->open_zones, &zone, sizeof zone);
        }
    }
}

bool intake_read_news(struct intake *intake, struct session *session)
{
    for (size_t i = 0; i < COUNT(struct news, intake->news); i++) {
        const struct news *news = ITEMS(struct news, intake->news) + i;
        if (news->kind != NEWS_PATH) {
            change_channel(intake, session, news);
        } else if (!add_node(intake, &session->catalog, news)) {
            buffer_drop_front(&intake->news, i * sizeof *news);
            return false;
        }
    }
    array_clear(&intake->news);
    list_open_zones(intake, session);
    return true;
}

void intake_pop(struct intake *intake, struct marks *marks)
{
    size_t size = slice_size(intake_peek(intake));
    intake->next_slice += size;
    atomic_fetch_sub_explicit(&marks->unsent_bytes, (int64_t)size, memory_order_relaxed);
}
