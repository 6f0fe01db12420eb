#include "customers.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

static bool ask(int connection, long number, long requests)
{
    char line[128];
    int length = snprintf(line, sizeof line, "GET /%s?price=%ld HTTP/1.1\r\nHost: shop\r\n\r\n",
                          number == requests / 2 ? "archive" : "search", number * 7919 % 100000);
    return write(connection, line, (size_t)length) == length;
}

bool customers_visit(const struct sockaddr_in *shop, long requests)
{
    struct pollfd connections[CUSTOMERS];
    long asked = 0;
    uint64_t start_ns = uv_hrtime();
    for (int i = 0; i < CUSTOMERS; i++) {
        connections[i] = (struct pollfd){socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
        if (connect(connections[i].fd, (const struct sockaddr *)shop, sizeof *shop) != 0 ||
            (asked < requests && !ask(connections[i].fd, asked++, requests))) {
            return false;
        }
    }
    for (long answered = 0; answered < requests;) {
        poll(connections, CUSTOMERS, -1);
        for (int i = 0; i < CUSTOMERS; i++) {
            char reply[4096];
            if (!connections[i].revents) {
                continue;
            }
            ssize_t size = read(connections[i].fd, reply, sizeof reply);
            /* Only the body ends in a bracket. */
            bool is_whole = size > 0 && reply[size - 1] == ']';
            answered += is_whole;
            if (size <= 0 ||
                (is_whole && asked < requests && !ask(connections[i].fd, asked++, requests))) {
                return false;
            }
        }
    }
    fprintf(stderr, "%.0f requests a second\n",
            (double)requests * 1e9 / (double)(uv_hrtime() - start_ns));
    return true;
}
