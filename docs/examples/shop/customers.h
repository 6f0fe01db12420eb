/* The load on the shop. It is not profiled. */
#ifndef SHOP_CUSTOMERS_H
#define SHOP_CUSTOMERS_H

#include <netinet/in.h>
#include <stdbool.h>

enum { CUSTOMERS = 16 };

/* Sends so many requests over that many connections, one of them for /archive, and prints the rate.
 */
bool customers_visit(const struct sockaddr_in *shop, long requests);

#endif
