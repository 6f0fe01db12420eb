/* What a collector sends: decoded and checked as the viewers do, then written in every format. */
#include "protocol/bounds.h"
#include "server/export/diff_report.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/subject.h"
#include "tests/fuzz/target.h"
#include "viewer/report/gate.h"
#include "viewer/source/answer_check.h"

#include <string.h>
#include <yajl/yajl_parse.h>

static bool take_reply(void *context, const struct query *query, struct arena *arena,
                       struct answer *answer, struct failure *failure)
{
    (void)query;
    struct bytes message;
    if (wire_take_message(context, MAX_ANSWER_BYTES, &message, failure) != WIRE_READY) {
        return FAIL(failure, "no more replies");
    }
    return answer_decode(message, arena, answer, failure);
}

static void require_json(struct bytes text)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    REQUIRE(yajl_parse(parser, (const unsigned char *)text.data, text.size) == yajl_status_ok &&
                yajl_complete_parse(parser) == yajl_status_ok,
            text.data);
    yajl_free(parser);
}

struct sheet {
    FILE *out;
    char *text;
    size_t size;
};

static void sheet_open(struct sheet *sheet)
{
    sheet->out = open_memstream(&sheet->text, &sheet->size);
    MUST(sheet->out);
}

/* CSV keeps names as they are, inside quotes; no other text may hold a terminal's escape. */
static void sheet_close(struct sheet *sheet, const struct format *format, bool written)
{
    MUST(fclose(sheet->out) == 0);
    if (!(format->traits & FORMAT_BINARY) && !strstr(format->extensions[0], ".csv")) {
        REQUIRE(!memchr(sheet->text, '\033', sheet->size), format->name);
    }
    if (written && strstr(format->extensions[0], ".json")) {
        require_json((struct bytes){sheet->text, sheet->size});
    }
    free(sheet->text);
}

static void export_as(const struct format *format, export_function *export, struct bytes replies,
                      const struct query *query)
{
    struct sheet sheet;
    struct failure failure = {""};
    sheet_open(&sheet);
    bool written = export((struct asker){take_reply, &replies}, query, sheet.out, &failure);
    REQUIRE(!strchr(failure.text, '\033'), format->name);
    sheet_close(&sheet, format, written);
}

static void compare(const struct diff_runs *runs, const struct query *query, struct arena *arena)
{
    struct diff diff;
    struct failure failure;
    if (!diff_compare(runs, query->quantity, arena, &diff, &failure)) {
        REQUIRE(strstr(failure.text, "not measured"), failure.text);
        return;
    }
    for (const struct format *format = formats; format < formats + format_count; format++) {
        if (format->traits & FORMAT_DIFF) {
            struct diff_report report = {format, query, runs, &diff};
            struct sheet sheet;
            sheet_open(&sheet);
            sheet_close(&sheet, format, diff_report_write(&report, sheet.out, &failure));
        }
    }
}

static void judge(const struct diff_runs *runs)
{
    static const char *const BUDGETS[] = {"physics:p99<2ms", "(frame):mean<+10%", "f:calls<+1"};
    for (size_t i = 0; i < COUNT(BUDGETS); i++) {
        struct budget budget;
        struct failure why;
        REQUIRE(budget_parse(BUDGETS[i], &budget, &why), why.text);
        gate_judge(&budget, runs, NULL, &why);
    }
}

static void compare_first_two(struct bytes replies, const struct query *query)
{
    struct arena arena = {0};
    struct failure failure;
    struct diff_run base, now;
    struct bytes again = replies;
    if (diff_run_ask((struct asker){take_reply, &again}, query, &arena, &base, &failure) &&
        diff_run_ask_totals((struct asker){take_reply, again.size ? &again : &replies}, query,
                            &arena, &now, &failure)) {
        struct diff_runs runs = {&base, &now, 1, 1, false};
        compare(&runs, query, &arena);
        judge(&runs);
    }
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes replies = {(const char *)data, size};
    struct bytes rest = replies;
    struct bytes message;
    struct welcome welcome;
    struct failure failure;
    if (wire_take_message(&rest, MAX_GREETING_BYTES, &message, NULL) == WIRE_READY &&
        !greeting_read_welcome(message, &welcome, &failure)) {
        REQUIRE(!strchr(failure.text, '\033'), "a refusal holds an escape");
    }
    struct query query = {.scope = size % 3, .smoothing = 1, .quantity = size / 3 % 3};
    for (const struct format *format = formats; format < formats + format_count; format++) {
        export_as(format, format->export, replies, &query);
    }
    compare_first_two(replies, &query);
    query.zone_name = "physics";
    export_as(&formats[0], export_call_graph, replies, &query);
    export_as(format_named("json", NULL), export_json, replies, &query);
    return 0;
}

static void append_answer(struct dice *dice, struct buffer *out)
{
    struct buffer stream = {0};
    struct subject subject;
    script_program(dice, 1, 1 + (uint32_t)roll(dice, 5), &stream);
    subject_open(&subject, AMPLE_MEMORY_BYTES);
    subject_take(&subject, buffer_bytes(&stream));
    struct answer seen = subject_survey(&subject);
    struct query query = {.parts = (uint32_t)roll(dice, PART_RECORDING) | PART_ZONES,
                          .scope = (uint32_t)roll(dice, SCOPE_RANGE),
                          .seek = SEEK_LATEST,
                          .zone = seen.zones.count ? seen.zones.items[0].zone.key : 0};
    struct answer answer = subject_ask(&subject, &query);
    MUST(wire_encode(out, MESSAGE_ANSWER, &answer_schema, &answer));
    subject_close(&subject);
    buffer_release(&stream);
}

void target_write_seed(uint64_t number, struct buffer *out)
{
    if (number == 0) {
        MUST(wire_encode(out, MESSAGE_REFUSAL, &refusal_schema, &(struct refusal){1, "no"}));
        return;
    }
    struct dice dice = {.seed = number};
    for (uint64_t i = 0; i <= number % 2; i++) {
        append_answer(&dice, out);
    }
}
