/* What every kind of source needs for asking without waiting. */
#ifndef VIEWER_SOURCE_STEP_H
#define VIEWER_SOURCE_STEP_H

#include "protocol/answer.h"
#include "protocol/control.h"
#include "protocol/query.h"

#include <poll.h>

enum source_step { SOURCE_ANSWERED, SOURCE_PENDING, SOURCE_FAILED };

#endif
