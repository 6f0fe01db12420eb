/* /metrics, in Prometheus' text format. */
#ifndef SERVER_DAEMON_METRICS_PAGE_H
#define SERVER_DAEMON_METRICS_PAGE_H

#include "server/daemon/hub.h"
#include "server/daemon/sums.h"

#include <stdio.h>

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_page_write(const struct hub *hub, const struct sums *sums, FILE *out);

#endif
