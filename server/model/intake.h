/* Applies whole, checked messages to a session. */
#ifndef SERVER_MODEL_INTAKE_H
#define SERVER_MODEL_INTAKE_H

#include "server/model/session.h"

bool intake_frame(struct session *session, const struct parts *parts, struct failure *failure);

/* Of `parts`, only the last is decoded. */
bool intake_snapshot(struct session *session, const struct parts *parts, struct failure *failure);

bool intake_timeline(struct session *session, const struct parts *parts, struct failure *failure);

/* Adds checked measures to totals that stand at the nodes' positions. */
void intake_sum_measures(const struct session *session, const struct measures *measures,
                         struct node_totals *totals);

/* With `replace` the samples are of the whole run. */
void intake_counters(struct session *session, const struct measures *measures, bool replace);

#endif
