/* What iprof-top gets from the parser. The end-to-end tests cover iprof-report's side. */
#include "tests/unit/check.h"
#include "viewer/common/command_line.h"

#include <stdlib.h>

static bool parse(char **words, struct options *options)
{
    int count = 0;
    while (words[count]) {
        count++;
    }
    enum exit_status status;
    bool parsed = command_line_parse(VIEWER_TOP, count, words, options, &status);
    assert_int_equal(status, parsed ? STATUS_OK : STATUS_USAGE);
    return parsed;
}

#define WORDS(...) ((char *[]){"iprof-top", __VA_ARGS__, NULL})

TEST(options_can_stand_between_files)
{
    struct options options;
    assert_true(parse(WORDS("a", "--sort", "Calls", "b", "--no-mouse", "c"), &options));
    assert_int_equal(options.source.file_count, 3);
    assert_string_equal(options.source.files[0], "a");
    assert_string_equal(options.source.files[2], "c");
    assert_null(options.source.command);
    assert_string_equal(options.query.selection.process, "all");
    assert_int_equal(options.query.quantity, QUANTITY_CALLS);
    assert_true(options.no_mouse);
}

TEST(a_command_keeps_its_own_options)
{
    struct options options;
    assert_true(parse(WORDS("--frame=worst", "--", "./game", "--help", "--"), &options));
    assert_string_equal(options.source.command[0], "./game");
    assert_string_equal(options.source.command[1], "--help");
    assert_string_equal(options.source.command[2], "--");
    assert_null(options.source.command[3]);
    assert_int_equal(options.query.seek, SEEK_WORST);
}

TEST(the_frame_budget_is_a_time_or_a_rate)
{
    struct options options;
    assert_true(parse(WORDS("--frame-budget", "16.6"), &options));
    assert_true(options.frame_budget_ns == 16600000);
    assert_true(parse(WORDS("--frame-budget", "500 us"), &options));
    assert_true(options.frame_budget_ns == 500000);
    assert_true(parse(WORDS("--frame-budget", "50 FPS"), &options));
    assert_true(options.frame_budget_ns == 20000000);
    assert_false(parse(WORDS("--frame-budget", "0fps"), &options));
    assert_false(parse(WORDS("--budget", "a:max<1s"), &options));
}

TEST(connect_wins_over_the_environment)
{
    struct options options;
    setenv("IPROF_ADDR", ":1234", 1);
    assert_true(parse(WORDS("--no-mouse"), &options));
    assert_int_equal(options.source.address.port, 1234);
    assert_null(options.query.selection.process);
    assert_true(parse(WORDS("--connect", ":4321"), &options));
    assert_int_equal(options.source.address.port, 4321);
}

int main(void)
{
    unsetenv("IPROF_ADDR");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_can_stand_between_files),
        cmocka_unit_test(a_command_keeps_its_own_options),
        cmocka_unit_test(the_frame_budget_is_a_time_or_a_rate),
        cmocka_unit_test(connect_wins_over_the_environment),
    };
    return cmocka_run_group_tests_name("options", tests, NULL, NULL);
}
