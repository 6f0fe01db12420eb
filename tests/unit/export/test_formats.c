#include "server/export/formats.h"
#include "server/export/number.h"
#include "tests/unit/check.h"

/* Gives `answers` one after the other, and keeps the last query. */
struct script {
    const struct answer *answers;
    struct query query;
};

static bool ask_script(void *context, const struct query *query, struct arena *arena,
                       struct answer *answer, struct failure *failure)
{
    (void)arena, (void)failure;
    struct script *script = context;
    script->query = *query;
    *answer = *script->answers++;
    return true;
}

static struct session_row game = {.id = 77, .name = "game", .pid = 1, .command = "./game \"a\""};

/* The text lasts until the next call. */
static const char *exported(export_function *export, struct answer answer)
{
    static char text[4096];
    answer.summary.processes.items = &game;
    answer.summary.processes.count = 1;
    FILE *out = fmemopen(text, sizeof text, "w");
    struct asker asker = {ask_script, &(struct script){.answers = &answer}};
    assert_true(export(asker, &(struct query){0}, out, NULL));
    fclose(out);
    return text;
}

TEST(csv_quotes_names_and_disarms_formulas)
{
    struct zone_row rows[] = {
        {.zone.name = "physics", .figures.of = {812402113, 1204118250, 600}},
        {.zone.name = "map<int, \"a\">", .figures.of = {4100, 4100, 2}},
        {.zone.name = "=1+1", .figures.of = {1, 1, 0.5}},
        {.zone.name = " @x\ny"},
        {.zone.name = "a;=b"},
    };
    assert_string_equal(exported(export_csv, (struct answer){.zones = {rows, 5}}),
                        "\"./game \"\"a\"\"\"\r\n"
                        "name,self (ms),hier (ms),calls\r\n"
                        "physics,812.402113,1204.118250,600\r\n"
                        "\"map<int, \"\"a\"\">\",0.004100,0.004100,2\r\n"
                        "'=1+1,0.000001,0.000001,0.500\r\n"
                        "\"' @x\ny\",0.000000,0.000000,0\r\n"
                        "\"a;=b\",0.000000,0.000000,0\r\n");
}

TEST(text_lines_up_wide_names_in_the_c_locale)
{
    struct zone_row rows[] = {
        {.zone.name = "\u7269\u7406\u6f14\u7b97", .figures.of = {2e6, 3e6, 4}, .heat = 0.5},
        {.zone.name = "e\u0301\033[2J", .figures.of = {1e6, 1e6, 1}},
    };
    assert_contains(exported(export_text, (struct answer){.zones = {rows, 2}}),
                    "zone      self ms  hier ms  calls  heat\n"
                    "\u7269\u7406\u6f14\u7b97    2.000    3.000      4  0.50\n"
                    "e\u0301\\x1b[2J    1.000    1.000      1  0.00\n");
}

TEST(only_tiny_hot_compiled_functions_are_worth_excluding)
{
    struct zone_row rows[] = {
        {{.name = "get (a.c:3)", .flags = ZONE_COMPILED}, .figures.calls = 200, .distorted = true},
        {{.name = "it's<a, b>", .flags = ZONE_COMPILED}, .figures.calls = 300, .distorted = true},
        {{.name = "rare", .flags = ZONE_COMPILED}, .figures.calls = 1, .distorted = true},
        {{.name = "large", .flags = ZONE_COMPILED}, .figures.calls = 249},
        {{.name = "manual"}, .figures.calls = 250, .distorted = true},
    };
    const char *text = exported(export_text, (struct answer){.zones = {rows, 5}});
    assert_contains(text, "take 50% of these calls");
    assert_contains(text, "\n  IPROF_EXCLUDE='it?s<a? b>,get'\n");
}

TEST(later_pages_stay_with_the_first_session)
{
    struct answer pages[] = {
        {.summary.processes = {&game, 1}, .recording = {"ab", 2}, .next_cursor = 5},
        {.recording = {"c", 1}},
    };
    struct script script = {.answers = pages};
    char text[8];
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_true(
        export_recording((struct asker){ask_script, &script}, &(struct query){0}, out, NULL));
    fclose(out);
    assert_string_equal(text, "abc");
    assert_int_equal(script.query.selection.session, 77);
    assert_int_equal(script.query.cursor, 5);
}

TEST(a_page_that_repeats_ends_the_export)
{
    struct answer pages[] = {{.next_cursor = 5}, {.next_cursor = 5}};
    struct asker asker = {ask_script, &(struct script){.answers = pages}};
    struct failure failure;
    assert_false(export_recording(asker, &(struct query){0}, stdout, &failure));
    assert_contains(failure.text, "same page");
}

TEST(the_longest_extension_picks_the_format)
{
    assert_string_equal(format_of_path("a.csv", NULL)->name, "csv");
    assert_string_equal(format_of_path("a.Frames.CSV", NULL)->name, "frames");
    assert_string_equal(format_of_path("dir/a.trace.json", NULL)->name, "trace");
    assert_string_equal(format_of_path("a.iprof", NULL)->name, "recording");
    struct failure failure;
    assert_null(format_of_path("a.csv/b", &failure));
    assert_contains(failure.text, ".txt, .tree, .csv, .frames.csv, .json, .folded, .pb.gz, "
                                  ".trace.json or .iprof");
}

TEST(numbers_keep_their_meaning_at_the_edges)
{
    assert_string_equal(number_signed(-0.0001, 3).text, "0.000");
    assert_string_equal(number_signed(0.25, 2).text, "+0.25");
    assert_string_equal(number_ms(-1500).text, "-0.001500");
    assert_string_equal(number_ms(999999.5).text, "1.000000");
    assert_string_equal(number_count(-3).text, "-3");
    assert_string_equal(number_exact(0.1 + 0.2).text, "0.30000000000000004");
    assert_string_equal(number_fixed(-1.5e300, 3).text, "-1.5e+300");
    assert_string_equal(number_duration(999).text, "999 ns");
    assert_string_equal(number_utc(1798191000012000000, 3).text, "2026-12-25T09:30:00.012Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_quotes_names_and_disarms_formulas),
        cmocka_unit_test(text_lines_up_wide_names_in_the_c_locale),
        cmocka_unit_test(only_tiny_hot_compiled_functions_are_worth_excluding),
        cmocka_unit_test(later_pages_stay_with_the_first_session),
        cmocka_unit_test(a_page_that_repeats_ends_the_export),
        cmocka_unit_test(the_longest_extension_picks_the_format),
        cmocka_unit_test(numbers_keep_their_meaning_at_the_edges),
    };
    return cmocka_run_group_tests_name("formats", tests, NULL, NULL);
}
