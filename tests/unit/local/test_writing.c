#include "tests/unit/local/game.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TEXT_BYTES = 8192 };

static int keep_line(void *text, const char *line, size_t length)
{
    assert_int_equal(strlen(line), length);
    assert_ptr_equal(strchr(line, '\n'), line + length - 1);
    size_t used = strlen(text);
    snprintf((char *)text + used, TEXT_BYTES - used, "%s", line);
    return 0;
}

static const char *written(iprof_view *view, iprof_format format)
{
    static char text[TEXT_BYTES];
    text[0] = '\0';
    assert_int_equal(iprof_report_write_callback(view, format, keep_line, text), 0);
    return text;
}

/* Closes the file. */
static const char *content_of(FILE *file)
{
    static char text[TEXT_BYTES];
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

TEST(each_format_has_the_figures)
{
    iprof_view *view = game_view((iprof_view_options){0});
    play_frame(4);
    assert_contains(written(view, IPROF_FORMAT_CSV),
                    "name,self (ms),hier (ms),calls\r\nsolve,4.000000,4.000000,1\r\n");
    assert_contains(written(view, IPROF_FORMAT_TEXT), "update    1.000    6.500      1  0.00\n");
    assert_contains(written(view, IPROF_FORMAT_TREE), "      solve  ");
    iprof_view_set_minimum(view, 1.5, 0);
    assert_null(strstr(written(view, IPROF_FORMAT_TEXT), "update"));
    iprof_view_set_mode(view, IPROF_MODE_CALL_GRAPH);
    iprof_view_select_zone(view, "sort");
    assert_contains(written(view, IPROF_FORMAT_TEXT), "caller  update        -    1.500      3");
    iprof_view_destroy(view);
}

TEST(a_problem_is_in_the_very_next_text)
{
    IPROF_END();
    iprof_frame();
    assert_contains(written(NULL, IPROF_FORMAT_TEXT), "Problem: unmatched_end, 1 time");
}

TEST(a_stream_and_a_path_get_what_a_callback_gets)
{
    char path[] = "/tmp/iprof-local-XXXXXX";
    close(mkstemp(path));
    FILE *file = tmpfile();
    assert_int_equal(iprof_report_write(NULL, IPROF_FORMAT_CSV, file), 0);
    assert_string_equal(content_of(file), written(NULL, IPROF_FORMAT_CSV));
    assert_int_equal(iprof_report_write_path(NULL, IPROF_FORMAT_CSV, path), 0);
    assert_string_equal(content_of(fopen(path, "r")), written(NULL, IPROF_FORMAT_CSV));

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, limit.rlim_max});
    int result = iprof_report_write_path(NULL, IPROF_FORMAT_TREE, path);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(result, -1);
    assert_contains(game_log, "File too large");
    assert_string_equal(content_of(fopen(path, "r")), written(NULL, IPROF_FORMAT_CSV));
    unlink(path);
}

static int refuse(void *calls, const char *line, size_t length)
{
    (void)line, (void)length;
    errno = EIO;
    return ++*(int *)calls;
}

static void assert_logged(int result, const char *cause)
{
    assert_int_equal(errno, EDOM);
    assert_int_equal(result, -1);
    assert_contains(game_log, cause);
    game_log[0] = '\0';
}

TEST(a_failed_write_is_an_error_and_a_log_line)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    FILE *closed = fdopen(ends[1], "w");
    signal(SIGPIPE, SIG_DFL);
    int calls = 0;
    errno = EDOM;
    assert_logged(iprof_report_write(NULL, IPROF_FORMAT_TEXT, closed), "Broken pipe");
    assert_logged(iprof_report_write(NULL, IPROF_FORMAT_TEXT, NULL), "the file is NULL");
    assert_logged(iprof_report_write(NULL, (iprof_format)9, stdout), "9 is not an iprof_format");
    assert_logged(iprof_report_write_path(NULL, IPROF_FORMAT_CSV, "/dev/full"), "No space left");
    assert_logged(iprof_report_write_path(NULL, IPROF_FORMAT_CSV, "/dev/null/x"), "/dev/null/x");
    assert_logged(iprof_report_write_path(NULL, IPROF_FORMAT_CSV, NULL), "NULL or empty");
    assert_logged(iprof_report_write_path(NULL, IPROF_FORMAT_CSV, ""), "NULL or empty");
    assert_logged(iprof_report_write_callback(NULL, IPROF_FORMAT_CSV, NULL, NULL), "is NULL");
    assert_logged(iprof_report_write_callback(NULL, IPROF_FORMAT_CSV, refuse, &calls), "failed");
    assert_int_equal(calls, 1);
    fclose(closed);
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGPIPE));
}

static void note_start(void *events)
{
    *strchr(events, '\0') = 's';
}

static void note_frame(void *events)
{
    *strchr(events, '\0') = 'f';
    errno = EIO;
    iprof_frame();
}

TEST(callbacks_come_once_for_the_start_and_for_each_counted_frame)
{
    char events[16] = "";
    iprof_report_callbacks callbacks = {
        .context = events, .on_start = note_start, .on_frame = note_frame};
    assert_int_equal(iprof_report_set_callbacks(&callbacks), 0);
    assert_string_equal(events, "s");
    errno = EDOM;
    iprof_frame();
    assert_int_equal(errno, EDOM);
    iprof_frame_discard();
    iprof_stop();
    iprof_frame();
    iprof_start(&(iprof_options){.file = "/dev/null"});
    iprof_channel *audio = iprof_channel_open("audio", IPROF_REALTIME);
    iprof_channel_bind(audio);
    iprof_frame();
    iprof_channel_bind(NULL);
    iprof_channel_close(audio);
    iprof_frame();
    assert_int_equal(iprof_report_set_callbacks(&(iprof_report_callbacks){0}), 0);
    iprof_frame();
    iprof_report_set_callbacks(&callbacks);
    assert_int_equal(iprof_report_set_callbacks(NULL), 0);
    iprof_frame();
    assert_string_equal(events, "sff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_has_the_figures),
        cmocka_unit_test(a_problem_is_in_the_very_next_text),
        cmocka_unit_test(a_stream_and_a_path_get_what_a_callback_gets),
        cmocka_unit_test(a_failed_write_is_an_error_and_a_log_line),
        cmocka_unit_test(callbacks_come_once_for_the_start_and_for_each_counted_frame),
    };
    return cmocka_run_group_tests(tests, game_start, NULL);
}
