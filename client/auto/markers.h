/* Which compiled function an IPROF_FUNCTION(), its marker, stands in. For one thread at a time. */
#ifndef CLIENT_AUTO_MARKERS_H
#define CLIENT_AUTO_MARKERS_H

#include "protocol/stream.h"

/*
 * For a marker that began directly inside the function. That may also be a caller of the marked
 * one, such as an overload or an override, where the marked one is off or inlined.
 */
bool markers_is_own(const struct zone_definition *marker, const struct zone_definition *function);

#endif
