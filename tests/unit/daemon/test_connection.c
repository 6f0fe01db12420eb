/* Deadlines, with the ticks given by hand. */
#include "server/daemon/collector.h"
#include "server/daemon/connection.h"
#include "tests/unit/check.h"

#include <unistd.h>

struct pair {
    struct collector *collector;
    struct hub *hub;
    int peer;
    struct failure logged;
};

static void hear(void *logged, const char *line)
{
    failure_set(logged, "%s", line);
}

static void pair_open(struct pair *pair)
{
    struct collector_options options = {.address = {DEFAULT_HOST, 0}, .log = {hear, &pair->logged}};
    *pair = (struct pair){.collector = collector_open(&options, NULL)};
    assert_non_null(pair->collector);
    pair->hub = collector_hub(pair->collector);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    connection_open(pair->hub, ends[0], &options.address, PEER_TRUSTED);
    pair->peer = ends[1];
}

static void pair_close(struct pair *pair)
{
    close(pair->peer);
    assert_true(collector_close(pair->collector, NULL));
}

static bool send_some(struct pair *pair, const char *data, size_t size)
{
    ssize_t count = send(pair->peer, data, size, MSG_NOSIGNAL);
    uv_run(&pair->hub->loop, UV_RUN_NOWAIT);
    return count == (ssize_t)size;
}

static void let_pass(struct pair *pair, int seconds)
{
    for (int i = 0; i < seconds * TICKS_PER_SECOND + 1; i++) {
        connections_tick(pair->hub);
    }
}

static struct buffer viewer_greeting(void)
{
    struct buffer greeting = {0};
    assert_true(greeting_write_hello(
        &greeting, &(struct hello){.version = WIRE_VERSION, .role = ROLE_VIEWER}));
    return greeting;
}

TEST(a_trickle_does_not_put_off_the_greetings_deadline)
{
    struct pair pair;
    pair_open(&pair);
    struct buffer greeting = viewer_greeting();
    for (int second = 0; second < GREETING_DEADLINE_S; second++) {
        send_some(&pair, greeting.data + second, 1);
        let_pass(&pair, 1);
    }
    assert_int_equal(pair.hub->connection_count, 0);
    assert_contains(pair.logged.text, "no greeting came in time");
    buffer_release(&greeting);
    pair_close(&pair);
}

TEST(a_viewer_that_never_reads_holds_little_and_is_dropped)
{
    struct pair pair;
    pair_open(&pair);
    struct buffer stream = viewer_greeting();
    assert_true(send_some(&pair, stream.data, stream.size));
    let_pass(&pair, 10 * READING_DEADLINE_S);
    assert_int_equal(pair.hub->viewer_count, 1);

    stream.size = 0;
    for (int i = 0; i < 100; i++) {
        assert_true(wire_encode(&stream, MESSAGE_QUERY, &query_schema, &(struct query){0}));
    }
    while (send_some(&pair, stream.data, stream.size)) {
        assert_true(pair.hub->allowance.held_bytes < 3 * TURN_BYTES);
    }
    let_pass(&pair, READING_DEADLINE_S);
    assert_contains(pair.logged.text, "it stopped reading");
    assert_int_equal(pair.hub->viewer_count, 0);
    assert_int_equal(pair.hub->allowance.held_bytes, 0);
    buffer_release(&stream);
    pair_close(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trickle_does_not_put_off_the_greetings_deadline),
        cmocka_unit_test(a_viewer_that_never_reads_holds_little_and_is_dropped),
    };
    return cmocka_run_group_tests_name("connection", tests, NULL, NULL);
}
