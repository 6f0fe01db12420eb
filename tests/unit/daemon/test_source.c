/* What iprof-top needs of a source: asking without waiting, and a command's output. */
#include "server/daemon/collector.h"
#include "server/daemon/hub.h"
#include "tests/unit/check.h"
#include "viewer/source/source.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEADLINE_MS = 30000 };

/* Runs the collector, if there is one, on this thread while it waits. */
static enum source_step await_answer(struct source *source, struct collector *collector,
                                     uint64_t *id, struct failure *failure)
{
    struct arena arena = {0};
    struct answer answer = {0};
    enum source_step step;
    while ((step = source_receive(source, &arena, &answer, failure)) == SOURCE_PENDING) {
        if (collector) {
            uv_run(&collector_hub(collector)->loop, UV_RUN_NOWAIT);
        }
    }
    *id = answer.id;
    arena_release(&arena);
    return step;
}

TEST(only_the_last_query_is_answered_and_a_new_collector_is_picked_up)
{
    struct collector_options options = {.address = {DEFAULT_HOST, 0}};
    struct collector *collector = collector_open(&options, NULL);
    options.address = collector_address(collector);
    struct failure failure;
    struct source *source =
        source_open(&(struct source_options){.address = options.address}, &failure);
    uint64_t id;
    source_send(source, &(struct query){.id = 1});
    source_send(source, &(struct query){.id = 2});
    assert_int_equal(await_answer(source, collector, &id, &failure), SOURCE_ANSWERED);
    assert_int_equal(id, 2);

    assert_true(collector_close(collector, NULL));
    source_send(source, &(struct query){.id = 3});
    assert_int_equal(await_answer(source, NULL, &id, &failure), SOURCE_FAILED);
    assert_contains(failure.text, "lost the collector at 127.0.0.1:");

    collector = collector_open(&options, NULL);
    assert_non_null(collector);
    source_send(source, &(struct query){.id = 4});
    assert_int_equal(await_answer(source, collector, &id, &failure), SOURCE_ANSWERED);
    assert_int_equal(id, 4);
    assert_true(source_close(source, NULL) && collector_close(collector, NULL));
}

static struct source *launch(const char *script)
{
    struct failure failure;
    struct source_options options = {.command = (char *[]){"sh", "-c", (char *)script, NULL},
                                     .capture_output = true};
    struct source *source = source_open(&options, &failure);
    assert_non_null(source);
    return source;
}

static struct failure read_line(const struct source *source)
{
    struct failure line = {""};
    struct pollfd output = {source_output_fd(source), POLLIN, 0};
    for (char *next = line.text; !strchr(line.text, '\n'); next++) {
        assert_int_equal(poll(&output, 1, DEADLINE_MS), 1);
        assert_int_equal(read(output.fd, next, 1), 1);
    }
    return line;
}

TEST(a_commands_output_and_status_are_kept)
{
    struct source *source = launch("echo out; echo err >&2; cat; exit 7");
    int status;
    assert_true(source_command_ended(source, true, &status));
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    assert_string_equal(read_line(source).text, "out\n");
    assert_string_equal(read_line(source).text, "err\n");
    assert_int_equal(poll(&(struct pollfd){source_output_fd(source), POLLIN, 0}, 1, 0), 0);
    assert_true(source_close(source, NULL));
}

TEST(closing_ends_a_command_that_will_not_end)
{
    struct source *source = launch("trap '' TERM HUP; echo $$; exec sleep 600");
    pid_t pid = (pid_t)strtol(read_line(source).text, NULL, 10);
    int status;
    assert_false(source_command_ended(source, false, &status));
    assert_true(source_close(source, NULL));
    assert_int_equal(kill(pid, 0), -1);
}

int main(void)
{
    unsetenv("IPROF_TOKEN");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_last_query_is_answered_and_a_new_collector_is_picked_up),
        cmocka_unit_test(a_commands_output_and_status_are_kept),
        cmocka_unit_test(closing_ends_a_command_that_will_not_end),
    };
    return cmocka_run_group_tests_name("source", tests, NULL, NULL);
}
