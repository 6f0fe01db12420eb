/* Opens a source, with progress on a terminal. */
#ifndef VIEWER_REPORT_LOADING_H
#define VIEWER_REPORT_LOADING_H

#include "viewer/source/source.h"

struct source *load_source(struct source_options options, struct failure *failure);

#endif
