/* Recordings in a model of this process, behind the same steps as a collector. */
#ifndef VIEWER_SOURCE_FILES_H
#define VIEWER_SOURCE_FILES_H

#include "viewer/source/source_options.h"
#include "viewer/source/step.h"

struct files;

struct files *files_open(const struct source_options *options, struct failure *failure);
void files_close(struct files *files);

/* As the source functions of the same names. */
void files_send(struct files *files, const struct query *query);
enum source_step files_receive(struct files *files, struct arena *arena, struct answer *answer,
                               struct failure *failure);
struct pollfd files_pollfd(const struct files *files);
const char *files_warning(const struct files *files, size_t index);

#endif
