/* One run of one process: what it defined, and its totals. */
#ifndef SERVER_MODEL_STORE_SESSION_H
#define SERVER_MODEL_STORE_SESSION_H

#include "server/model/store/series.h"

struct session *session_find(const struct model *model, uint64_t id);

/* A new session has no feed. */
struct session *session_create(struct model *model, const struct hello *hello);
void session_destroy(struct session *session);

/* Gives the session its feed, or with NULL leaves it without one. */
void session_set_feed(struct session *session, struct feed *feed);

enum session_state session_state(const struct session *session);

/* The series with that id, which is made if need be; NULL out of memory. */
struct series *session_series(struct session *session, uint32_t id);

/* The model's `dropped_names` bit for a process name. */
uint64_t session_name_bit(const char *name);

/* Whether, having come back after it was merged, it has totals that no frame brought. */
bool session_missed_frames(const struct session *session);
/* Counts the definitions that found no memory, and `more`. */
struct problem session_overflow_problem(const struct session *session, uint64_t more);

/* A heartbeat is kept as it came. One that never came reads as all zero. */
bool session_keep_heartbeat(struct session *session, struct bytes message);
bool session_read_heartbeat(const struct session *session, struct arena *arena,
                            struct heartbeat *heartbeat);

#endif
