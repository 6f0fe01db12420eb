/* Where a viewer's answers come from: a collector, recordings, or a command that it launches. */
#ifndef VIEWER_SOURCE_SOURCE_H
#define VIEWER_SOURCE_SOURCE_H

#include "server/export/export.h"
#include "viewer/source/source_options.h"
#include "viewer/source/step.h"

struct source;

/* Loads the files or launches the command. A collector is not contacted before the first query. */
struct source *source_open(const struct source_options *options, struct failure *failure);

/* Also ends a launched command that still runs. It fails if the recording could not be kept. */
bool source_close(struct source *source, struct failure *failure);

/* Asks and waits, with a deadline. An answer that is still awaited is dropped. */
struct asker source_asker(struct source *source);

/*
 * Asking without waiting, one query at a time. After SOURCE_FAILED the next query connects anew.
 * Call source_receive after source_send. While the answer is pending, poll source_pollfd, and call
 * it again when that is ready or some time has passed.
 */
void source_send(struct source *source, const struct query *query);
enum source_step source_receive(struct source *source, struct arena *arena, struct answer *answer,
                                struct failure *failure);
struct pollfd source_pollfd(const struct source *source);

/* Asks something of a running program. Replies are read along with the answers to queries. */
bool source_request(struct source *source, const struct request *request, struct failure *failure);
bool source_take_reply(struct source *source, struct reply *reply);

/* Lines for the user about what was loaded, such as a file that was cut. NULL past the last. */
const char *source_warning(const struct source *source, size_t index);

/* A launched command's stdout and stderr, not blocking; -1 where they are not captured. */
int source_output_fd(const struct source *source);

/*
 * Whether the launched command and its descendants have ended, and all that they sent has been
 * taken in. If so, `status` is the command's, as from waitpid. With `wait` it blocks until then, or
 * until a signal ends the wait.
 */
bool source_command_ended(struct source *source, bool wait, int *status);

/* Whether a signal ended that wait while some still ran. Those may not even have connected. */
bool source_was_left_running(const struct source *source);

/* Whether such a signal came while the command ran, however it then ended. */
bool source_was_interrupted(const struct source *source);

/* What it is waiting for, where the command has ended and its descendants have not. Else "". */
const char *source_notice(const struct source *source);

#endif
