/* From what a program says about a zone to its name. */
#ifndef CLIENT_RECORD_ZONES_H
#define CLIENT_RECORD_ZONES_H

#include "client/base/names.h"

#include <iprof/iprof.h>

/* Registers the site's zone if this is its first use. */
struct name *zones_of_site(struct iprof_site_ *site);

/* The zone of a name that was made at run time. `flags` are those of a site. */
struct name *zones_of_name(const char *name, const char *file, int line, unsigned color,
                           unsigned flags);

#endif
