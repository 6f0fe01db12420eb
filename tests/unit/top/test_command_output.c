#include "tests/unit/check.h"
#include "viewer/top/state/command_output.h"

#include <unistd.h>

/* Byte by byte, as a read can end anywhere. */
static void assert_shown(const char *written, const char *shown)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct command_output output = {.fd = ends[0]};
    for (const char *byte = written; *byte != '\0'; byte++) {
        assert_int_equal(write(ends[1], byte, 1), 1);
        assert_true(command_output_read(&output));
    }
    assert_string_equal(command_output_line(&output, command_output_count(&output) - 1), shown);
    command_output_release(&output);
    close(ends[0]);
    close(ends[1]);
}

TEST(escapes_leave_nothing_behind)
{
    assert_shown("\033[1;31mred\033(B\033[m and plain", "red and plain");
    assert_shown("\033]0;a title\adone", "done");
    assert_shown("\033]8;;file:///a.c\033\\a.c\033]8;;\033\\:12", "a.c:12");
    assert_shown("\033]0;never ended\nnext", "next");
}

TEST(a_carriage_return_starts_the_line_again)
{
    assert_shown("10%\r20%", "20%");
    assert_shown("a\tb\r\n", "a       b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_leave_nothing_behind),
        cmocka_unit_test(a_carriage_return_starts_the_line_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
