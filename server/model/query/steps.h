/* The steps of an answer, each in a file of this folder. */
#ifndef SERVER_MODEL_QUERY_STEPS_H
#define SERVER_MODEL_QUERY_STEPS_H

#include "server/model/query/inquiry.h"

/* The steps that every answer takes, in this order. Each is in the file of its name. */
bool inquiry_choose(struct inquiry *inquiry);
bool inquiry_catalog(struct inquiry *inquiry);

bool inquiry_seek(struct inquiry *inquiry);
bool inquiry_figures(struct inquiry *inquiry);
bool inquiry_verdict(struct inquiry *inquiry);
bool inquiry_summary(struct inquiry *inquiry);
bool inquiry_axis(struct inquiry *inquiry);

/* The parts. */
bool answer_sessions(struct inquiry *inquiry);
bool inquiry_growth(struct inquiry *inquiry);
/* Zones that keep growing come first, and then those with most live bytes. */
double growth_rank(const struct inquiry *inquiry, uint32_t entry);
bool growth_fill_rows(struct inquiry *inquiry, struct zone_row *rows);

bool answer_zones(struct inquiry *inquiry);
bool answer_call_graph(struct inquiry *inquiry);

bool answer_tree(struct inquiry *inquiry);
bool answer_graph(struct inquiry *inquiry);
bool answer_traffic(struct inquiry *inquiry);
bool answer_slow_calls(struct inquiry *inquiry);
bool answer_frames(struct inquiry *inquiry);
bool answer_counters(struct inquiry *inquiry);
bool answer_threads(struct inquiry *inquiry);
bool answer_messages(struct inquiry *inquiry);
bool answer_open_zones(struct inquiry *inquiry);

/* catalog.c */
uint32_t catalog_find(const struct inquiry *inquiry, uint64_t key);
struct zone_info catalog_info(struct inquiry *inquiry, uint32_t entry);
struct zone_info catalog_channel_info(struct inquiry *inquiry, const struct known_channel *channel);

/* The entry's position in the answer's frame_zones, where it is added if need be. */
uint32_t catalog_frame_zone(struct inquiry *inquiry, uint32_t entry);

/* heartbeats.c */
bool summary_heartbeats(struct inquiry *inquiry);

/* completeness.c: needs the problems. */
void summary_completeness(struct inquiry *inquiry);

/* zone_statistics.c: heat, percentiles and the histogram, for the entries that have a row. */
bool zone_rows_add_statistics(struct inquiry *inquiry, struct zone_row *rows, size_t count);

/* call_percentiles.c: for the entries that have a row. */
bool zone_rows_add_call_percentiles(struct inquiry *inquiry, struct zone_row *rows);

/* For qsort: main first, the GPU last, and "Worker 2" before "Worker 10". */
int channels_compare(const struct session *session, uint32_t one, uint32_t other);

/* Marks as off the functions that some of the chosen processes may have run unseen. */
bool mark_unseen_functions(struct inquiry *inquiry);
/* Marks as waits the functions in which threads idle. */
bool mark_idle_functions(struct inquiry *inquiry);

/* Where the lengths of each entry's calls are. */
struct length_sources {
    struct length_source **of_entry;
    bool *is_partial; /* they are not those of exactly the chosen calls */
    struct histogram sum;
};

bool length_sources_open(struct inquiry *inquiry, struct length_sources *sources);

/* It lasts until the next call. Running out of memory is noted. */
const struct histogram *length_sources_add_up(struct inquiry *inquiry,
                                              struct length_sources *sources, uint32_t entry);

/* verdict.c: words what was found about a slow call. */
struct finding;
void verdict_of_call(struct inquiry *inquiry, const struct finding *finding, bool has_usual,
                     const char *channel, struct slow_call_row *row);

/* graph.c */
bool zone_rows_add_history(struct inquiry *inquiry, struct zone_row *rows, size_t count);

/* timelines.c */
bool timeline_row_fill(struct inquiry *inquiry, const struct choice *choice,
                       const struct kept_frame *frame, struct timeline_row *row);
bool timeline_row_fill_from(struct inquiry *inquiry, const struct choice *choice,
                            const struct timeline *timeline, struct timeline_row *row);

#endif
