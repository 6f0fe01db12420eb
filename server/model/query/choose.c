/* Finds the sessions, channels and series that a query's selection means. */
#include "server/model/query/family.h"
#include "server/model/query/steps.h"
#include "server/model/store/call_lengths.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

static bool process_matches(const struct session *session, const char *process)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%u", session->hello.pid);
    return strcmp(process, "all") == 0 || strcmp(process, session->hello.name) == 0 ||
           strcmp(process, pid) == 0;
}

static bool goes_before(const struct choice *later, const struct choice *earlier)
{
    const struct session *a = later->session, *b = earlier->session;
    bool is_live = session_state(a) == SESSION_LIVE;
    if (later->axis->marked != earlier->axis->marked) {
        return later->axis->marked;
    }
    if (is_live != (session_state(b) == SESSION_LIVE)) {
        return is_live;
    }
    uint64_t end = a->hello.started_unix_ns + a->series.items[0]->duration_ns;
    uint64_t other_end = b->hello.started_unix_ns + b->series.items[0]->duration_ns;
    return is_live || end == other_end ? family_of(a) != family_of(b) : end > other_end;
}

void inquiry_find_leading(struct inquiry *inquiry)
{
    inquiry->leading = inquiry->choices.items;
    inquiry->marked_series = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        struct choice *choice = &inquiry->choices.items[i];
        inquiry->leading = goes_before(choice, inquiry->leading) ? choice : inquiry->leading;
        for (size_t k = 0; k < choice->series.count; k++) {
            inquiry->marked_series += choice->series.items[k]->marked;
        }
    }
}

/* A frame is of the only process that marks any; the latest timeline is that of the graph's. */
static void keep_to_owner_of_frames(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    bool marks_alone = inquiry->marked_series == 1 && inquiry->leading->axis->marked;
    if ((query->scope == SCOPE_FRAME || query->scope == SCOPE_RANGE) &&
        (marks_alone || query->seek == SEEK_TIMELINE)) {
        inquiry->choices.items = inquiry->leading;
        inquiry->choices.count = 1;
        inquiry_find_leading(inquiry);
    }
}

static bool choose_sessions(struct inquiry *inquiry)
{
    const struct selection *selection = &inquiry->query->selection;
    const struct model *model = inquiry->model;
    if (!model->sessions) {
        return inquiry_fail(inquiry, ANSWER_NO_SESSION, "no program has connected yet");
    }
    struct default_choice by_default = selection->session || *selection->process
                                           ? (struct default_choice){0}
                                           : family_choose_default(model);
    struct session *program = by_default.program;
    bool has_earlier_runs = query_spans_restarts(inquiry->query);
    bool single = selection->session || (program && !by_default.has_relatives && !has_earlier_runs);
    struct choice *choices =
        inquiry_scratch(inquiry, single ? 1 : HASH_COUNT(model->sessions_by_id), sizeof *choices);
    if (!choices) {
        return false;
    }
    inquiry->choices.items = choices;
    if (single) {
        choices->session = selection->session ? session_find(model, selection->session) : program;
        inquiry->choices.count = 1;
        return choices->session || inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no session %016" PRIx64,
                                                selection->session);
    }
    for (struct session *session = model->sessions; session; session = session->next) {
        if (program ? family_goes_with(session, by_default, has_earlier_runs)
                    : process_matches(session, selection->process)) {
            choices[inquiry->choices.count++].session = session;
        }
    }
    return inquiry->choices.count ||
           inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no process has the name or pid '%s'%s",
                        selection->process,
                        model->merged.count ? ", unless it is among those that were merged" : "");
}

/* The system gives a thread's id out again, so a live thread goes before one that has ended. */
static uint32_t find_thread(const struct session *session, uint32_t thread)
{
    uint32_t found = NOWHERE;
    for (uint32_t i = 1; i < session->channels.count; i++) {
        const struct channel_definition *channel = &session->channels.items[i].definition;
        if (channel->thread == thread && !(channel->flags & CHANNEL_CUSTOM) &&
            (found == NOWHERE || (channel->flags & CHANNEL_LIVE))) {
            found = i;
        }
    }
    return found;
}

static void choose_series(struct choice *choice, bool narrowed)
{
    const struct session *session = choice->session;
    bool shared = !narrowed;
    bool axis_is_live = false;
    choice->axis = session->series.items[0];
    for (uint32_t i = 0; narrowed && i < session->channels.count; i++) {
        const struct known_channel *channel = &session->channels.items[i];
        bool live = channel->definition.flags & CHANNEL_LIVE;
        if (choice->channels[i] && channel->series) {
            choice->series.items[choice->series.count++] = channel->series;
            choice->axis = live || !axis_is_live ? channel->series : choice->axis;
            axis_is_live = axis_is_live || live;
        } else if (choice->channels[i]) {
            shared = true;
        }
    }
    if (shared) {
        choice->series.items[choice->series.count++] = session->series.items[0];
    }
}

/* A name that a channel has, such as "pool[0]", is no pattern. */
static bool is_pattern(const struct session *session, const char *wanted)
{
    bool may_be = strpbrk(wanted, "*?[") != NULL;
    for (uint32_t i = 0; may_be && i < session->channels.count; i++) {
        may_be = strcmp(wanted, session->channels.items[i].definition.name) != 0;
    }
    return may_be;
}

static bool choose_channels(struct inquiry *inquiry, struct choice *choice)
{
    const struct selection *selection = &inquiry->query->selection;
    const struct session *session = choice->session;
    choice->channels = inquiry_scratch(inquiry, session->channels.count, sizeof(bool));
    choice->series.items = inquiry_scratch(inquiry, session->series.count, sizeof(struct series *));
    if (!choice->channels || !choice->series.items) {
        return false;
    }
    uint32_t thread = selection->thread ? find_thread(session, selection->thread) : NOWHERE;
    bool by_pattern = is_pattern(session, selection->channel);
    for (uint32_t i = 0; i < session->channels.count; i++) {
        const struct channel_definition *channel = &session->channels.items[i].definition;
        choice->channels[i] =
            selection->thread ? i == thread
            : by_pattern      ? fnmatch(selection->channel, channel->name, 0) == 0
                         : !*selection->channel || strcmp(selection->channel, channel->name) == 0;
        if (i == thread && (channel->flags & CHANNEL_REUSED)) {
            choice->reused = true;
            choice->since_ns = channel->since_ns;
        }
    }
    choose_series(choice, inquiry->narrowed);
    return true;
}

bool inquiry_choose(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    inquiry->narrowed = query->selection.thread || *query->selection.channel;
    if (!choose_sessions(inquiry)) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        struct choice choice = inquiry->choices.items[i];
        if (!choose_channels(inquiry, &choice)) {
            return false;
        }
        if (!choice.series.count) {
            continue;
        }
        if (query->reset && !(baseline_take(choice.session, inquiry->reader) &&
                              call_lengths_hide(choice.session, inquiry->reader))) {
            return inquiry_fail(inquiry, ANSWER_REFUSED, "no memory to reset the totals");
        }
        choice.baseline = query->whole_run ? NULL : baseline_find(choice.session, inquiry->reader);
        inquiry->choices.items[count++] = choice;
    }
    inquiry->choices.count = count;
    if (!count && query->selection.thread) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no thread has the id %u",
                            query->selection.thread);
    }
    if (!count) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no channel is named '%s'",
                            query->selection.channel);
    }
    inquiry_find_leading(inquiry);
    keep_to_owner_of_frames(inquiry);
    return true;
}
