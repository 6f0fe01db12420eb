/* One query while it is being answered. A function that returns false has ended the inquiry. */
#ifndef SERVER_MODEL_INQUIRY_H
#define SERVER_MODEL_INQUIRY_H

#include "server/model/averages.h"
#include "server/model/baseline.h"
#include "server/model/capped.h"
#include "server/model/lens.h"
#include "server/model/ranking.h"

/* How far a reader has got with the recording that it is fetching. */
struct saving {
    uint64_t cursor; /* that the next page must be asked for with; 0 while there is none */
    VECTOR(struct saved_session) sessions;
    uint32_t session;
    bool started, ended; /* its head is written; it had said goodbye by then */
    uint32_t series_count;
    struct buffer head;
    size_t head_sent;
    uint64_t sequence; /* of the head: no later frame is sent */
    uint32_t run;      /* counts each series' worst frames, then each one's history */
    uint64_t number;
};

/* The sums of a range of frames, kept because a viewer asks for the same range many times. */
struct range_sums {
    uint64_t subject; /* a hash of the series and, for a thread's totals, of when they start */
    uint64_t late_sequence, late_number;
    uint32_t node_count;
    uint64_t first, end; /* they hold the frames from `first` to before `end` */
    uint64_t frames, length_ns;
    struct node_totals *nodes;
};

/* One session's entries in the order of their names, so that a glance's ties need no comparing. */
struct alphabet {
    uint64_t session_serial;
    VECTOR(uint32_t) entries;
};

struct reader {
    struct model *model;
    struct alphabet alphabet;
    struct saving saving;
    struct range_sums range;
    struct lens lens;
    struct averages averages;
};

/* A node's figures in the query's scope. */
struct node_figures {
    double sums[NODE_SUMS];
    double hier_ns;
};

/* A stream can claim more of them than there were calls. */
static inline double node_recursive_calls(const struct node_figures *figures)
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
    uint32_t *entry_of_zone;
    struct node_figures *nodes;
    const struct node_totals *range_totals; /* of the frames in scope; NULL for those of the run */
};

/* A zone of any of the chosen sessions. */
struct entry {
    const struct known_zone *zone;
    const char *name;
    double figures[QUANTITIES];
    uint64_t longest_ns;
    uint32_t deepest;
    uint32_t flags;
    uint32_t kind;
    uint32_t row;                   /* for the frame sums in hand, or NOWHERE */
    uint32_t tree_zone, frame_zone; /* in the answer's lists, or NOWHERE */
};

struct inquiry {
    struct reader *reader;
    struct model *model;
    const struct query *query;
    struct answer *answer;
    struct pool out;     /* the answer's arena */
    struct pool scratch; /* gone after the answer */
    bool out_of_memory;
    const struct row_sink *glance; /* NULL but in reader_glance */

    LIST(struct choice) choices; /* oldest first */
    struct choice *newest;
    bool narrowed;        /* to a channel or a thread */
    uint64_t first, last; /* the frame or the range, for those scopes */
    LIST(struct entry) entries;
    struct key_index entry_of_key;
    double (*medians)[QUANTITIES]; /* by entry, for SCOPE_FRAME; else NULL */
    uint32_t selected;             /* an entry, or NOWHERE */
    VECTOR(struct zone_info) frame_zones;
    LIST(struct column) columns;
    size_t valued_columns; /* this many of the last have their zone_value already */
};

/* The first entry, as every session's first zone. */
enum { OUTSIDE_ENTRY = OUTSIDE_ZONE };

/* Zeroed items for the answer, or for working in. Running out of memory is noted. */
void *inquiry_items(struct inquiry *inquiry, size_t count, size_t item_size);
void *inquiry_scratch(struct inquiry *inquiry, size_t count, size_t item_size);

/* A copy in the answer. Out of memory it is "", and that is noted. */
const char *inquiry_text(struct inquiry *inquiry, const char *text);

/* Sets the answer's status and error, and returns false. */
__attribute__((format(printf, 3, 4))) bool
inquiry_fail(struct inquiry *inquiry, enum answer_status status, const char *format, ...);

/* Room to rank `count` items, with as many again after them to pass as the spare ones. */
struct ranked *inquiry_ranks(struct inquiry *inquiry, size_t count);

/* The query's window on `total` rows, moved to hold `revealed` if the query asks for that. */
size_t inquiry_window(const struct inquiry *inquiry, size_t total, uint32_t revealed,
                      struct window *window);

/* An average never gets to 0, so what has all but decayed counts as not having run. */
static inline bool quantities_ran(const double *figures)
{
    return figures[QUANTITY_HIER] >= 0.5 || figures[QUANTITY_CALLS] >= 1e-4;
}

/* Whether a row gets past the query's cut-offs and filter. */
static inline bool inquiry_shows(const struct inquiry *inquiry, const char *name,
                                 const double *figures)
{
    const struct query *query = inquiry->query;
    return quantities_ran(figures) && figures[QUANTITY_SELF] >= query->min_self_ns &&
           figures[QUANTITY_HIER] >= query->min_hier_ns &&
           (!*query->filter || strcasestr(name, query->filter));
}

/* (outside) and (iprof), which are no zones of the program's. */
static inline bool entry_is_own_row(const struct entry *entry)
{
    return entry->kind == ZONE_OUTSIDE || entry->kind == ZONE_OWN_COST;
}

static inline struct figures quantities_as_figures(const double *figures)
{
    return (struct figures){
        .of = {figures[QUANTITY_SELF], figures[QUANTITY_HIER], figures[QUANTITY_CALLS]}};
}

/* All zero outside SCOPE_FRAME. */
static inline struct figures entry_over_median(const struct inquiry *inquiry, uint32_t entry)
{
    double over[QUANTITIES] = {0};
    for (size_t i = 0; inquiry->medians && i < QUANTITIES; i++) {
        over[i] = inquiry->entries.items[entry].figures[i] - inquiry->medians[entry][i];
    }
    return quantities_as_figures(over);
}

static inline uint32_t choice_entry(const struct choice *choice, uint32_t node)
{
    return choice->entry_of_zone[session_site_of(choice->session, node)->zone];
}

/* The steps that every answer takes, in this order. Each is in the file of its name. */
bool inquiry_choose(struct inquiry *inquiry);
bool inquiry_catalog(struct inquiry *inquiry);
bool inquiry_name_zones(struct inquiry *inquiry);
bool inquiry_seek(struct inquiry *inquiry);
bool inquiry_figures(struct inquiry *inquiry);
bool inquiry_medians(struct inquiry *inquiry);
bool inquiry_summary(struct inquiry *inquiry);
bool inquiry_axis(struct inquiry *inquiry);

/* The parts. */
bool answer_sessions(struct inquiry *inquiry);
bool answer_zones(struct inquiry *inquiry);
bool answer_call_graph(struct inquiry *inquiry);
bool answer_far_ends(struct inquiry *inquiry); /* in zone_rows.c: of a glance's call graph */
bool answer_tree(struct inquiry *inquiry);
bool answer_graph(struct inquiry *inquiry);
bool answer_frames(struct inquiry *inquiry);
bool answer_counters(struct inquiry *inquiry);
bool answer_messages(struct inquiry *inquiry);
bool answer_open_zones(struct inquiry *inquiry);
bool answer_recording(struct inquiry *inquiry);

/* catalog.c */
uint32_t catalog_find(const struct inquiry *inquiry, uint64_t key);
struct zone_info catalog_info(struct inquiry *inquiry, uint32_t entry);
struct zone_info catalog_channel_info(struct inquiry *inquiry, const struct known_channel *channel);

/* The entry's position in the answer's frame_zones, where it is added if need be. */
uint32_t catalog_frame_zone(struct inquiry *inquiry, uint32_t entry);

/* session_rows.c */
struct session_row session_row_of(struct inquiry *inquiry, const struct session *session);
bool summary_channels(struct inquiry *inquiry);

/* vitals.c */
bool summary_vitals(struct inquiry *inquiry);

/* zone_statistics.c: heat, percentiles and the histogram, for the entries that have a row. */
bool zone_rows_add_statistics(struct inquiry *inquiry, struct zone_row *rows, size_t count);
const double *zone_heats(struct inquiry *inquiry, size_t count);

/* alphabet.c: every entry, by name. NULL out of memory, or where several sessions are chosen. */
const uint32_t *alphabet_take(struct inquiry *inquiry);
void alphabet_forget(struct reader *reader);

/* graph.c */
bool zone_rows_add_history(struct inquiry *inquiry, struct zone_row *rows, size_t count);

/* timelines.c */
bool timeline_row_fill(struct inquiry *inquiry, const struct choice *choice,
                       const struct kept_frame *frame, struct timeline_row *row);

void saving_end(struct reader *reader);

/* range_sums.c: the reader's own sums if it pays and there is memory for them, else `spare`. */
const struct range_sums *range_sums_take(struct inquiry *inquiry, const struct choice *choice,
                                         uint64_t first, uint64_t last, struct range_sums *spare);
void range_sums_forget(struct reader *reader);

#endif
