/* Looks for functions by name, also among those that have not run. It needs the resolver's lock. */
#ifndef CLIENT_ONDEMAND_FINDER_H
#define CLIENT_ONDEMAND_FINDER_H

/* NULL if some function matches. Else the glob and some names like it, until the next call. */
const char *finder_objection(const char *glob);

#endif
