#include "server/daemon/log.h"
#include "tests/unit/check.h"

#include <stdio.h>

struct heard {
    int count;
    char last[256];
};

static void hear(void *context, const char *line)
{
    struct heard *heard = context;
    heard->count++;
    snprintf(heard->last, sizeof heard->last, "%s", line);
}

TEST(a_flood_is_cut_off_counted_and_hides_no_other_topic)
{
    struct heard heard = {0};
    struct log log = {.sink = {hear, &heard}};
    log_tick(&log, 500);
    for (int i = 0; i < LOG_BURST_LINES + 7; i++) {
        log_line(&log, LOG_OF_PEERS, "peer %d", i);
    }
    log_tick(&log, 500 + LOG_LINE_EVERY_MS - 1);
    assert_int_equal(heard.count, LOG_BURST_LINES);

    log_line(&log, LOG_OF_RECORDING, "disk full");
    assert_string_equal(heard.last, "disk full");

    log_tick(&log, 500 + LOG_LINE_EVERY_MS);
    assert_string_equal(heard.last, "left out 7 more lines about peers");
    log_line(&log, LOG_OF_PEERS, "earned");
    log_line(&log, LOG_OF_PEERS, "not earned");
    assert_string_equal(heard.last, "earned");
}

TEST(a_line_is_not_repeated_at_once_and_holds_no_escapes)
{
    struct heard heard = {0};
    struct log log = {.sink = {hear, &heard}};
    log_line(&log, LOG_OF_PEERS, "%s", "a\033[2J\n");
    log_line(&log, LOG_OF_PEERS, "%s", "a\033[2J\n");
    assert_int_equal(heard.count, 1);
    assert_string_equal(heard.last, "a\\x1b[2J\\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_is_cut_off_counted_and_hides_no_other_topic),
        cmocka_unit_test(a_line_is_not_repeated_at_once_and_holds_no_escapes),
    };
    return cmocka_run_group_tests_name("log", tests, NULL, NULL);
}
