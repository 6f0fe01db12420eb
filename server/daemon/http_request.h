/* What the metrics endpoint answers. */
#ifndef SERVER_DAEMON_HTTP_REQUEST_H
#define SERVER_DAEMON_HTTP_REQUEST_H

#include "server/daemon/hub.h"
#include "server/daemon/sums.h"

#include <microhttpd.h>

struct http_site {
    struct hub *hub;
    struct sums sums;
    struct http_request *suspended; /* for profiles that are being taken */
};

/* libmicrohttpd's callbacks. Their first argument is the site. */
enum MHD_Result http_request_handle(void *site, struct MHD_Connection *connection, const char *path,
                                    const char *method, const char *version, const char *upload,
                                    size_t *upload_size, void **state);
void http_request_complete(void *site, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode code);

/* Also ends the profiles that nobody waits for. Returns the ms until the next one is due, or
 * UINT64_MAX. */
uint64_t http_requests_resume_due(struct http_site *site);
void http_requests_resume_all(struct http_site *site);

uint64_t http_unix_now_ns(void);

#endif
