#include "server/model/query/family.h"

#include "server/model/query/inquiry.h"

#include <math.h>

enum { MAX_GENERATIONS = 64 }; /* a stream can name its own child as its parent */

static const struct session *first_ancestor(const struct session *session)
{
    for (int depth = 0; depth < MAX_GENERATIONS && session->hello.parent; depth++) {
        const struct session *parent = session_find(session->model, session->hello.parent);
        if (!parent) {
            break;
        }
        session = parent;
    }
    return session;
}

uint64_t family_of(const struct session *session)
{
    const struct hello *first = &first_ancestor(session)->hello;
    return first->parent ? first->parent : first->session;
}

static bool marks_frames(const struct session *session)
{
    return session->series.items[0]->marked;
}

/* The oldest that runs, or else the longest; of a launcher's games, the last that was not brief. */
static struct session *first_of_family(const struct model *model, uint64_t family, bool must_mark)
{
    struct session *best = NULL;
    uint64_t to_beat_ns = 0;
    for (struct session *session = model->sessions;
         session && !(best && session_state(best) == SESSION_LIVE); session = session->next) {
        uint64_t duration_ns = session->series.items[0]->duration_ns;
        if (family_of(session) == family && (!must_mark || marks_frames(session)) &&
            (!best || session_state(session) == SESSION_LIVE || duration_ns > to_beat_ns)) {
            best = session;
            to_beat_ns = must_mark ? duration_ns / 10 : duration_ns;
        }
    }
    return best;
}

static double working_calls(const struct session *session)
{
    double calls = 0;
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        uint32_t zone = session_channel_zone_of(session, i)->zone;
        bool waits = session->zones.items[zone].definition.flags & ZONE_WAIT;
        calls += waits ? 0 : as_real(session->nodes.items[i].totals.sums[NODE_CALLS]);
    }
    return calls;
}

/* The working calls of the others in the family of one that marks no frames. */
struct relatives {
    double count, in_frames, frameless;
    double frameless_ns; /* for how long those ran, added up */
};

static struct relatives count_relatives(const struct session *first)
{
    struct relatives sum = {0};
    uint64_t family = family_of(first);
    for (const struct session *session = first->model->sessions; session && !marks_frames(first);
         session = session->next) {
        if (session != first && family_of(session) == family) {
            double calls = working_calls(session), frameless = marks_frames(session) ? 0 : calls;
            sum.count++;
            sum.in_frames += calls - frameless;
            sum.frameless += frameless;
            sum.frameless_ns += frameless > 0 ? as_real(session->series.items[0]->duration_ns) : 0;
        }
    }
    return sum;
}

struct default_choice family_choose_default(const struct model *model)
{
    enum { CALLS_FOR_A_FORK = 16, TIMES_AS_MANY = 10 };
    struct session *newest = model->sessions->prev;
    while (newest != model->sessions && first_ancestor(newest) != newest) {
        newest = newest->prev;
    }
    uint64_t family = family_of(newest);
    struct session *first = first_of_family(model, family, false);
    struct relatives others = count_relatives(first);
    double own = others.count > 0 ? working_calls(first) : 0;
    if (others.in_frames > own + others.frameless) {
        return (struct default_choice){first_of_family(model, family, true), false};
    }
    double own_beyond_forking = fmax(0, own - CALLS_FOR_A_FORK * others.count);
    bool share_work = others.frameless > own / 2 &&
                      others.frameless_ns >= as_real(first->series.items[0]->duration_ns) / 2;
    return (struct default_choice){first, share_work || others.frameless >
                                                            TIMES_AS_MANY * own_beyond_forking};
}

static int generation_of(const struct session *session)
{
    int generation = 0;
    for (; session && session->hello.parent && generation < MAX_GENERATIONS; generation++) {
        session = session_find(session->model, session->hello.parent);
    }
    return generation;
}

/* A fork keeps the name, so a daemon or a launcher's game is known by its place in the family. */
static bool is_earlier_run(const struct session *session, const struct session *program)
{
    return strcmp(session->hello.name, program->hello.name) == 0 &&
           session_state(session) != SESSION_LIVE &&
           (!session->hello.parent || generation_of(session) == generation_of(program)) &&
           (!program->hello.parent || marks_frames(session) == marks_frames(program));
}

bool family_goes_with(const struct session *session, struct default_choice choice,
                      bool has_earlier_runs)
{
    if (!choice.has_relatives) {
        return session == choice.program ||
               (has_earlier_runs && is_earlier_run(session, choice.program));
    }
    return !marks_frames(session) &&
           (family_of(session) == family_of(choice.program) ||
            (has_earlier_runs &&
             is_earlier_run(first_ancestor(session), first_ancestor(choice.program))));
}
