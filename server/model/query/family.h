/* A program with the processes that it forked, and which of them a viewer opens on. */
#ifndef SERVER_MODEL_QUERY_FAMILY_H
#define SERVER_MODEL_QUERY_FAMILY_H

#include "server/model/store/state.h"

/* What a query without a selection means. */
struct default_choice {
    struct session *program;
    bool has_relatives; /* those of its family that mark no frames go with it */
};

/* The same for a program and all that it forked, also where the program itself is not known. */
uint64_t family_of(const struct session *session);

/*
 * It is neither a server's short child, nor the parent that a daemon leaves, nor a game's launcher.
 * Where a server's work is spread over processes, one of them would say too little.
 */
struct default_choice family_choose_default(const struct model *model);

/* Whether the session is chosen too. Earlier runs are those before a restart. */
bool family_goes_with(const struct session *session, struct default_choice choice,
                      bool has_earlier_runs);

#endif
