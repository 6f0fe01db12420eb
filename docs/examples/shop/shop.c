/*
 * The server of docs/servers.md: a libuv loop that hands its searches to the thread pool.
 * `shop [REQUESTS]` listens on a free loopback port, and serves the load that it starts itself.
 */
#include "customers.h"

#include <iprof/iprof.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum { ITEMS = 20000, MOST_FOUND = 64, PAGE_ITEMS = 10, PRICE_RANGE = 100, ARCHIVE_MS = 250 };

struct item {
    int id, price, stars;
};

/* It has one request at a time, and is not read from meanwhile. */
struct connection {
    uv_tcp_t socket;
    uv_work_t work;
    uv_write_t write;
    iprof_task task;
    bool is_archive;
    int price;
    size_t size;
    char text[2048]; /* the request, and then the reply */
};

static struct item catalogue[ITEMS];
static uv_tcp_t listener;
static int visits;

static size_t query(const struct connection *connection, struct item *found)
{
    IPROF_ZONE("query");
    if (connection->is_archive) {
        uv_sleep(ARCHIVE_MS); /* stands in for a slow disk */
    }
    size_t count = 0;
    for (size_t i = 0; i < ITEMS && count < MOST_FOUND; i++) {
        if (abs(catalogue[i].price - connection->price) < PRICE_RANGE) {
            found[count++] = catalogue[i];
        }
    }
    return count;
}

static int by_stars(const void *a, const void *b)
{
    return ((const struct item *)b)->stars - ((const struct item *)a)->stars;
}

static void rank(struct item *found, size_t count)
{
    IPROF_ZONE("rank");
    qsort(found, count, sizeof *found, by_stars);
}

static void render(struct connection *connection, const struct item *found, size_t count)
{
    IPROF_ZONE("render");
    char body[1024] = "";
    size_t size = 0;
    for (size_t i = 0; i < count && i < PAGE_ITEMS; i++) {
        size += (size_t)snprintf(body + size, sizeof body - size, "%s{\"id\":%d,\"price\":%d}",
                                 i ? "," : "", found[i].id, found[i].price);
    }
    connection->size =
        (size_t)snprintf(connection->text, sizeof connection->text,
                         "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n[%s]", size + 2, body);
}

/* On a thread of the pool. */
static void search(uv_work_t *work)
{
    static _Thread_local bool is_named;
    if (!is_named) {
        iprof_thread_name("pool");
        is_named = true;
    }
    struct connection *connection = work->data;
    IPROF_TASK_SCOPE(connection->task);
    struct item found[MOST_FOUND];
    size_t count = query(connection, found);
    rank(found, count);
    render(connection, found, count);
}

static void on_closed(uv_handle_t *socket)
{
    free(socket->data);
    if (++visits == CUSTOMERS) {
        uv_close((uv_handle_t *)&listener, NULL);
    }
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer);

static void lend_room(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer)
{
    struct connection *connection = socket->data;
    (void)suggested;
    *buffer = uv_buf_init(connection->text + connection->size,
                          (unsigned)(sizeof connection->text - connection->size - 1));
}

static void on_written(uv_write_t *request, int status)
{
    struct connection *connection = request->data;
    iprof_task_end(connection->task);
    connection->size = 0;
    if (status != 0 || uv_read_start((uv_stream_t *)&connection->socket, lend_room, on_read) != 0) {
        uv_close((uv_handle_t *)&connection->socket, on_closed);
    }
}

static int reply(struct connection *connection)
{
    IPROF_TASK_SCOPE(connection->task);
    IPROF_ZONE("reply");
    uv_buf_t buffer = uv_buf_init(connection->text, (unsigned)connection->size);
    return uv_write(&connection->write, (uv_stream_t *)&connection->socket, &buffer, 1, on_written);
}

static void on_searched(uv_work_t *work, int status)
{
    struct connection *connection = work->data;
    status = status != 0 ? status : reply(connection);
    if (status != 0) {
        on_written(&connection->write, status);
    }
}

static void parse(struct connection *connection)
{
    IPROF_TASK_SCOPE(connection->task);
    IPROF_ZONE("parse");
    char *line = connection->text;
    line[strcspn(line, "\r")] = '\0';
    iprof_task_text(connection->task, line);
    const char *price = strstr(line, "price=");
    connection->price = price ? (int)(strtoul(price + strlen("price="), NULL, 10) % 100000) : 0;
    connection->is_archive = strstr(line, " /archive") != NULL;
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct connection *connection = socket->data;
    (void)buffer;
    if (size < 0) {
        uv_close((uv_handle_t *)socket, on_closed);
        return;
    }
    connection->size += (size_t)size;
    connection->text[connection->size] = '\0';
    if (strstr(connection->text, "\r\n\r\n")) {
        uv_read_stop(socket);
        connection->task = IPROF_TASK_BEGIN("request");
        parse(connection);
        uv_queue_work(socket->loop, &connection->work, search, on_searched);
    }
}

static void on_connection(uv_stream_t *server, int status)
{
    struct connection *connection = status == 0 ? calloc(1, sizeof *connection) : NULL;
    if (!connection) {
        return;
    }
    uv_stream_t *socket = (uv_stream_t *)&connection->socket;
    uv_tcp_init(server->loop, &connection->socket);
    socket->data = connection->work.data = connection->write.data = connection;
    if (uv_accept(server, socket) != 0 || uv_read_start(socket, lend_room, on_read) != 0) {
        uv_close((uv_handle_t *)socket, on_closed);
    }
}

int main(int argc, char **argv)
{
    long requests = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
    for (int i = 0; i < ITEMS; i++) {
        catalogue[i] = (struct item){i, i * 7907 % 100000, i * 31 % 50};
    }
    signal(SIGPIPE, SIG_IGN);
    struct sockaddr_in address;
    int size = sizeof address;
    uv_ip4_addr("127.0.0.1", 0, &address);
    uv_tcp_init(uv_default_loop(), &listener);
    if (uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) != 0 ||
        uv_listen((uv_stream_t *)&listener, CUSTOMERS, on_connection) != 0 ||
        uv_tcp_getsockname(&listener, (struct sockaddr *)&address, &size) != 0) {
        fputs("shop: cannot listen\n", stderr);
        return 1;
    }
    pid_t load = fork();
    if (load == 0) {
        uv_os_fd_t inherited;
        uv_fileno((uv_handle_t *)&listener, &inherited);
        close(inherited);
        _exit(!customers_visit(&address, requests));
    }
    if (load < 0) {
        perror("shop: fork");
        return 1;
    }
    iprof_thread_name("loop");
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    int status;
    return waitpid(load, &status, 0) != load || status != 0;
}
