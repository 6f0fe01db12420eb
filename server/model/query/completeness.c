/* Says what, if anything, is missing from the data of the chosen sessions. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/store/periods.h"

#include <inttypes.h>

/* The problems that mean a loss. The others are mistakes of the program's, which lose nothing. */
static const struct {
    const char *kind;
    bool in_totals; /* else only figures per frame lack something */
} LOSSES[] = {
    {"no_goodbye", true},        {"realtime_drop", true},    {"gpu_drop", true},
    {"gpu_disjoint", true},      {"interrupted_edge", true}, {"name_limit", true},
    {"node_limit", true},        {"depth_limit", true},      {"channel_limit", true},
    {"site_limit", true},        {"out_of_memory", true},    {"collector_overflow", true},
    {"block_limit", true},       {"task_limit", true},       {"merged_frames", false},
    {"collector_memory", false},
};

static bool reports_no_loss(const struct summary *summary, bool in_totals, struct failure *why)
{
    for (size_t i = 0; i < summary->problems.count; i++) {
        const struct problem *problem = &summary->problems.items[i];
        for (size_t k = 0; k < sizeof LOSSES / sizeof *LOSSES; k++) {
            if (LOSSES[k].in_totals == in_totals && strcmp(LOSSES[k].kind, problem->kind) == 0) {
                return FAIL(why, "%s (%s)", problem->explanation, problem->kind);
            }
        }
    }
    return true;
}

static bool has_whole_stretch(const struct choice *choice, struct failure *why)
{
    const struct session *session = choice->session;
    if (session->merged_count) {
        return FAIL(why, "the earliest processes of %.64s were added up, and have no stretches",
                    session->hello.name);
    }
    for (uint32_t i = 0; i < session->series.count; i++) {
        uint64_t lost = choice->stretch->series[i].lost;
        if (lost) {
            return FAIL(
                why, "up to %" PRIu64 " frames of %.64s %" PRIu32 " in that stretch are not kept",
                lost, session->hello.name, session->hello.pid);
        }
    }
    return true;
}

/* Then no goodbye is needed. Of several live programs, each is a little behind some other. */
static bool ran_past_stretch(const struct choice *choice)
{
    const struct session *session = choice->session;
    return choice->stretch && (session_state(session) == SESSION_LIVE
                                   ? choice->stretch->to_ns < session->measured_until_ns + SECOND_NS
                                   : choice->stretch->to_ns < session->measured_until_ns);
}

/* The names of which every process counts. */
static uint64_t names_wanted(const struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    const char *process = query->selection.process;
    if (process[strspn(process, "0123456789")] != '\0') {
        return strcmp(process, "all") == 0 ? UINT64_MAX : session_name_bit(process);
    }
    bool is_after = query->from.anchor == AFTER_EPOCH &&
                    query->from.ns >= inquiry->model->dropped_until_unix_ns;
    return !*process && !query->selection.session && query_spans_restarts(query) && !is_after
               ? session_name_bit(inquiry->leading->session->hello.name)
               : 0;
}

static bool has_whole_totals(const struct inquiry *inquiry, struct failure *why)
{
    static const char *const ENDS[] = {
        [SESSION_LIVE] = "is still running, and has not said goodbye",
        [SESSION_ENDED] = "went on after it was merged, and some of that was lost",
        [SESSION_LOST] = "ended without a goodbye",
        [SESSION_CUT] = "has a recording that was cut",
        [SESSION_CONTINUED] = "goes on in a piece of the recording that was not named",
    };
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        const struct session *session = choice->session;
        if (choice->stretch && !has_whole_stretch(choice, why)) {
            return false;
        }
        if ((!session->said_goodbye && !ran_past_stretch(choice)) ||
            session_missed_frames(session)) {
            return FAIL(why, "%.64s %" PRIu32 " %s", session->hello.name, session->hello.pid,
                        ENDS[session_state(session)]);
        }
    }
    const struct model *model = inquiry->model;
    if (model->loss) {
        return FAIL(why, "%s", model->loss);
    }
    if (model->dropped_names & names_wanted(inquiry)) {
        return FAIL(why, "some processes were left out for lack of memory");
    }
    return reports_no_loss(&inquiry->answer->summary, true, why);
}

static bool has_every_frame(const struct inquiry *inquiry, struct failure *why)
{
    const struct summary *summary = &inquiry->answer->summary;
    /* A frame that a stretch lacks is missing from its totals. */
    for (size_t i = 0; !inquiry->leading->stretch && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        const struct session *session = choice->session;
        /* Whole-run percentiles also pool the series of channels that mark their own frames. */
        for (size_t k = 0; k < (inquiry->narrowed ? choice->series.count : session->series.count);
             k++) {
            const struct series *series =
                inquiry->narrowed ? choice->series.items[k] : session->series.items[k];
            uint64_t lost =
                series->lost +
                (session->said_goodbye ? excess(series->frames, series->received_end) : 0);
            if (lost && series->marked) {
                return FAIL(why,
                            "%" PRIu64 " of the frames of %.64s %" PRIu32
                            " got lost on the way, or aged out",
                            lost, session->hello.name, session->hello.pid);
            }
            if (inquiry->narrowed && series->marked && series->history_count < series->received) {
                return FAIL(why, "one channel's figures per frame cover only the frames in memory");
            }
        }
    }
    return reports_no_loss(summary, false, why);
}

void summary_completeness(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    struct failure why;
    summary->missing_from_totals =
        has_whole_totals(inquiry, &why) ? "" : inquiry_text(inquiry, why.text);
    summary->missing_from_frames =
        has_every_frame(inquiry, &why) ? "" : inquiry_text(inquiry, why.text);
}
