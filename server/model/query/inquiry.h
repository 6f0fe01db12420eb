/* One query while it is being answered. A function that returns false has ended the inquiry. */
#ifndef SERVER_MODEL_QUERY_INQUIRY_H
#define SERVER_MODEL_QUERY_INQUIRY_H

#include "server/model/query/ranking.h"
#include "server/model/store/baseline.h"
#include "server/model/store/node_totals.h"
#include "server/model/store/session.h"

#include <math.h>

/* A node's figures in the query's scope. */
struct node_in_scope {
    double sums[NODE_FIRST_SPARSE];
    double hier_ns;
};

/* The rest of them, for a node that has a sparse node. */
struct sparse_in_scope {
    double self[SPARSE_MEASURES], hier[SPARSE_MEASURES];
};

/* A stream can claim more of them than there were calls. */
static inline double node_recursive_calls(const struct node_in_scope *figures)
{
    double claimed = figures->sums[NODE_RECURSIVE_CALLS];
    return claimed < figures->sums[NODE_CALLS] ? claimed : figures->sums[NODE_CALLS];
}

/* A chosen session. */
struct choice {
    struct session *session;
    bool *channels;               /* which are chosen */
    LIST(struct series *) series; /* those of the chosen channels; without a choice, series 0 */
    struct series *axis;          /* the one of them that frame numbers refer to */
    bool reused;                  /* the chosen thread shares its nodes with earlier ones */
    uint64_t since_ns;            /* and has had them since then */
    const struct baseline *baseline;
    uint64_t *known; /* by channel, the set of measures */
    uint32_t *entry_of_zone;
    struct node_in_scope *nodes;
    struct sparse_in_scope *sparse_nodes;
    struct session_stretch *stretch;        /* stretch.h; NULL in any other scope */
    const struct node_totals *range_totals; /* of the frames in scope; NULL for those of the run */
};

/* NULL where the node has none. If it has one, so have its callers. */
static inline struct sparse_in_scope *choice_sparse_node(const struct choice *choice, uint32_t node)
{
    uint32_t place = choice->session->nodes.items[node].sparse;
    return place ? &choice->sparse_nodes[place - 1] : NULL;
}

/* A zone of any of the chosen sessions. */
struct entry {
    const struct known_zone *zone;
    const char *name;
    double figures[QUANTITY_COUNT];
    uint64_t lacking; /* the measures that are absent from any of its nodes that ran */
    uint64_t since_ns;
    uint32_t deepest;
    uint32_t flags;
    uint32_t kind;
    uint32_t row;                   /* for the frame sums in hand, or NOWHERE */
    uint32_t tree_zone, frame_zone; /* in the answer's lists, or NOWHERE */
};

enum { GROWTH_STRETCHES = 24 };

/* Of a zone's live bytes. */
struct growth {
    double floors[GROWTH_STRETCHES]; /* the least in each stretch of frames, less the latest */
    double bytes_per_s;
};

struct inquiry {
    const struct reader *reader;    /* whose reset counts */
    struct range_sums *range_sums;  /* the reader's */
    struct statistics_cache *cache; /* the reader's */
    struct averages *averages;      /* the reader's */
    struct model *model;
    const struct query *query;
    struct answer *answer;
    struct pool out;     /* the answer's arena */
    struct pool scratch; /* gone after the answer */
    bool out_of_memory;

    LIST(struct choice) choices; /* oldest first */
    struct choice *leading;
    uint32_t marked_series; /* how many of the chosen ones have frames of the program's own */
    struct growth *growths; /* by entry; NULL without PART_GROWTH */
    bool narrowed;          /* to a channel or a thread */
    uint64_t first, last;   /* the frame or the range, for those scopes */
    LIST(struct entry) entries;
    struct key_index entry_of_key;

    uint32_t selected; /* an entry, or NOWHERE */
    VECTOR(struct zone_info) frame_zones;
    LIST(struct column) columns;
    size_t valued_columns; /* this many of the last have their zone_value already */

    /* usual.c's, from its first call on. */
    LIST(uint64_t) usual_frames;
    double usual_length_ns;
    uint64_t (*usual_values)[2]; /* by node: one measure, and its hier form */
};

/* The first entry, as every session's first zone. */
enum { OUTSIDE_ENTRY = OUTSIDE_ZONE };

/* Zeroed items for the answer, or for working in. Running out of memory is noted. */
void *inquiry_items(struct inquiry *inquiry, size_t count, size_t item_size);
void *inquiry_scratch(struct inquiry *inquiry, size_t count, size_t item_size);

/* A copy in the answer. Out of memory it is "", and that is noted. */
const char *inquiry_text(struct inquiry *inquiry, const char *text);

/* The bins that hold anything, in the answer. Running out of memory is noted. */
struct histogram_bin *inquiry_bins(struct inquiry *inquiry, const struct histogram *histogram,
                                   size_t *count);

/* Sets the answer's status and error, and returns false. */
__attribute__((format(printf, 3, 4))) bool
inquiry_fail(struct inquiry *inquiry, enum answer_status status, const char *format, ...);

/* Room to rank `count` items, with as many again after them to pass as the spare ones. */
struct ranked *inquiry_ranks(struct inquiry *inquiry, size_t count);

/* The query's window on `total` rows, moved to hold `revealed` if the query asks for that. */
size_t inquiry_window(const struct inquiry *inquiry, size_t total, uint32_t revealed,
                      struct window *window);

/* A time by the clock, or a stretch that ended a while ago, can lie before a restart. */
static inline bool query_spans_restarts(const struct query *query)
{
    return query->scope == SCOPE_STRETCH &&
           (query->from.anchor == AFTER_EPOCH || query->to.anchor == AFTER_EPOCH ||
            (query->from.anchor == BEFORE_END && query->to.anchor == BEFORE_END &&
             query->to.ns > 0));
}

/* An average never gets to 0, so what has all but decayed counts as not having run. */
static inline bool quantities_ran(const double *figures)
{
    return figures[QUANTITY_HIER] >= 0.5 || figures[QUANTITY_CALLS] >= 1e-4;
}

/* A zone can allocate between two ticks of the sampled clock, and another can free that. */
static inline bool quantities_count_something(const double figures[static QUANTITY_COUNT])
{
    bool any = false;
    for (uint32_t measure = FIRST_SPARSE_MEASURE; measure < MEASURE_COUNT; measure++) {
        any |= MEASURES[measure].unit != IN_NS && quantity_exists(QUANTITY_OF(measure)) &&
               fabs(figures[QUANTITY_OF(measure)]) >= 1;
    }
    return any;
}

/* A task that hangs has nothing but its age. Other periods have the longest call of the whole run.
 */
static inline bool inquiry_has_open_task(const struct inquiry *inquiry, uint32_t zone_flags,
                                         double longest_ns)
{
    uint32_t scope = inquiry->query->scope;
    return (zone_flags & ZONE_TASK) && longest_ns > 0 &&
           (scope == SCOPE_STRETCH || (scope == SCOPE_RUN && !inquiry->leading->baseline));
}

/* Whether a row gets past the query's cut-offs and filter. */
static inline bool inquiry_passes(const struct inquiry *inquiry, const char *name,
                                  const double figures[static BASIC_QUANTITIES])
{
    const struct query *query = inquiry->query;
    return figures[QUANTITY_SELF] >= query->min_self_ns &&
           figures[QUANTITY_HIER] >= query->min_hier_ns &&
           (!*query->filter || strcasestr(name, query->filter));
}

static inline bool inquiry_shows(const struct inquiry *inquiry, const char *name,
                                 const double figures[static QUANTITY_COUNT])
{
    return (quantities_ran(figures) || quantities_count_something(figures)) &&
           inquiry_passes(inquiry, name, figures);
}

/* (outside) and (iprof), which are no zones of the program's. */
static inline bool entry_is_own_row(const struct entry *entry)
{
    return entry->kind == ZONE_OUTSIDE || entry->kind == ZONE_OWN_COST;
}

/* What heat and histories are of. A maximum has no value in each frame, so hier time stands in. */
static inline uint32_t inquiry_frame_quantity(const struct inquiry *inquiry)
{
    return quantity_is_summed(inquiry->query->quantity) ? inquiry->query->quantity : QUANTITY_HIER;
}

/*
 * Adds a node to the quantities of a zone, a path or an edge, and what its channel does not measure
 * to `lacking`. The hier forms are left out where a caller has brought them already.
 */
void choice_add_node(const struct choice *choice, uint32_t node, bool with_hier, double *quantities,
                     uint64_t *lacking);

/* For the answer, from quantities that were added up so. */
struct figures inquiry_figures_of(const struct inquiry *inquiry, const double *quantities,
                                  uint64_t lacking);

/* A call is timed whole, so where callees may be missing, the longest is a better bound. */
static inline void inquiry_raise_lower_bound(const struct inquiry *inquiry, uint32_t zone_flags,
                                             struct figures *figures)
{
    if ((zone_flags & ZONE_HIER_IS_LOWER_BOUND) && inquiry->query->scope == SCOPE_RUN &&
        !inquiry->leading->baseline && figures->of[QUANTITY_LONGEST] > figures->hier_ns) {
        figures->hier_ns = figures->of[QUANTITY_LONGEST];
    }
}

/* Of the frames in scope or, where those are averaged, of the run. */
static inline struct node_totals choice_totals(const struct choice *choice, uint32_t node)
{
    return choice->range_totals ? choice->range_totals[node]
                                : session_node_totals(choice->session, node);
}

static inline uint32_t choice_entry(const struct choice *choice, uint32_t node)
{
    return choice->entry_of_zone[session_channel_zone_of(choice->session, node)->zone];
}

/* Sets `leading`, as docs/numbers.md defines it, and `marked_series`. */
void inquiry_find_leading(struct inquiry *inquiry);

/* Beside frames that a program marks, the automatic ones of its helpers are none. */
static inline bool inquiry_counts_frames(const struct inquiry *inquiry, const struct series *series)
{
    return series->marked || !inquiry->marked_series;
}

/* It marks no frames, beside another process that does. */
static inline bool inquiry_is_helper(const struct inquiry *inquiry, const struct choice *choice)
{
    return !choice->axis->marked && inquiry->leading->axis->marked;
}

#endif
