/* From the first event to a session that runs. Call these under a guard. */
#ifndef CLIENT_RUNTIME_BEGIN_H
#define CLIENT_RUNTIME_BEGIN_H

#include "client/runtime/runtime.h"

#include <iprof/iprof.h>

/* Reads the settings. It needs state_lock, and no worker. False where one of them is bad. */
bool runtime_apply_options(const iprof_options *options);

/* Reads the settings unless they have been read. */
void runtime_configure(void);

/* Begins the session unless it has begun, and leaves its threads due. Returns whether it runs. */
bool runtime_begin(void);

#endif
