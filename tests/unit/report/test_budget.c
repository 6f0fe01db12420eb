#include "tests/unit/check.h"
#include "viewer/report/gate.h"

#include <stdio.h>

static struct budget parsed(const char *text)
{
    struct budget budget;
    struct failure failure;
    if (!budget_parse(text, &budget, &failure)) {
        fail_msg("%s: %s", text, failure.text);
    }
    return budget;
}

TEST(reads_budgets_as_people_type_them)
{
    static const struct {
        const char *text, *zone;
        enum statistic statistic;
        enum limit_kind kind;
        double limit;
    } cases[] = {
        {"physics:p99<2ms", "physics", STATISTIC_P99, LIMIT_ABSOLUTE, 2e6},
        {" load map : P95 < 1.1 MS ", "load map", STATISTIC_P95, LIMIT_ABSOLUTE, 1100000},
        {"ns::solve:p50<250us", "ns::solve", STATISTIC_P50, LIMIT_ABSOLUTE, 250e3},
        {"map<a::b>::operator<:max<3\u00b5s", "map<a::b>::operator<", STATISTIC_MAX, LIMIT_ABSOLUTE,
         3e3},
        {"(frame):total<=.5s", "(frame)", STATISTIC_TOTAL, LIMIT_ABSOLUTE, 5e8},
        {"a:Call Mean<40ns", "a", STATISTIC_CALL_MEAN, LIMIT_ABSOLUTE, 40},
        {"a:call-max<+0.5ms", "a", STATISTIC_CALL_MAX, LIMIT_OFFSET, 5e5},
        {"a:calls<1e6", "a", STATISTIC_TOTAL, LIMIT_ABSOLUTE, 1e6},
        {"a:mean< + 10 %", "a", STATISTIC_MEAN, LIMIT_PERCENT, 10},
        {"a:self<-2.5%", "a", STATISTIC_TOTAL, LIMIT_PERCENT, -2.5},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct budget budget = parsed(cases[i].text);
        assert_string_equal(budget.zone, cases[i].zone);
        assert_int_equal(budget.statistic, cases[i].statistic);
        assert_int_equal(budget.kind, cases[i].kind);
        assert_true(budget.limit == cases[i].limit);
    }
}

TEST(names_what_is_wrong_with_a_budget)
{
    static const char *const cases[][2] = {
        {"", "ZONE:STAT<LIMIT"},
        {"physics:p99", "in quotes"},
        {"physics<2ms", "ZONE:STAT<LIMIT"},
        {"physics:p99>2ms", "upper limit"},
        {" :p99<2ms", "names no zone"},
        {"a:p90<2ms", "'p90' is not a statistic"},
        {"ns::solve<2ms", "'solve' is not a statistic"},
        {"a:p99<", "no limit"},
        {"a:p99<2", "needs a unit"},
        {"a:p99<60fps", "needs a unit"},
        {"a:p99<2,5ms", "with a point"},
        {"a:p99<1.2.3ms", "not a number"},
        {"a:p99<nanms", "not a number"},
        {"a:p99<0x10ms", "'x10ms' is not a unit"},
        {"a:p99<1e999s", "too large"},
        {"a:p99<2 minutes", "'minutes' is not a unit"},
        {"a:p99<10%", "needs a sign"},
        {"a:calls<5ms", "no unit"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct budget budget;
        struct failure failure;
        assert_false(budget_parse(cases[i][0], &budget, &failure));
        assert_contains(failure.text, cases[i][1]);
    }
}

TEST(refuses_a_name_that_would_not_fit)
{
    struct budget budget;
    char text[sizeof budget.zone + sizeof ":max<1s"];
    memset(text, 'z', sizeof budget.zone);
    memcpy(text + sizeof budget.zone, ":max<1s", sizeof ":max<1s");
    assert_false(budget_parse(text, &budget, NULL));
    assert_true(budget_parse(text + 1, &budget, NULL));
    assert_int_equal(strlen(budget.zone), sizeof budget.zone - 1);
}

static struct zone_row physics = {
    .zone.name = "physics",
    .per_frame_ns = {.count = 9, .mean = 1, .p50 = 2, .p95 = 3, .p99 = 4, .max = 5},
    .figures = {.of = {7, 6, 8, [QUANTITY_OF(MEASURE_CPU)] = 11, 12},
                .measured = MEASURE_BIT(MEASURE_CPU)},
    .call_mean_ns = 9,
    .call_max_ns = 10,
};

static enum budget_result judge(const struct budget *budget, const struct answer *now,
                                const struct answer *base, struct failure *why)
{
    struct diff_run runs[] = {{.totals = *now}, {.totals = base ? *base : *now}};
    return gate_judge(budget, &(struct diff_runs){&runs[1], &runs[0], base != NULL, 1, false}, NULL,
                      why);
}

TEST(each_statistic_is_its_own_figure)
{
    struct answer answer = {.zones = {&physics, 1}};
    static const char *const budgets[] = {
        "mean<1ns",      "p50<2ns",  "p95<3ns",      "p99<4ns",       "max<5ns",
        "total<6ns",     "self<7ns", "calls<8",      "call_mean<9ns", "call_max<10ns",
        "self_cpu<11ns", "CPU<12ns", "hier cpu<12ns"};
    for (size_t i = 0; i < sizeof budgets / sizeof *budgets; i++) {
        char text[64];
        snprintf(text, sizeof text, "physics:%s", budgets[i]);
        struct budget budget = parsed(text);
        struct failure why;
        assert_int_equal(judge(&budget, &answer, NULL, &why), BUDGET_BROKEN);
        budget.inclusive = true;
        assert_int_equal(judge(&budget, &answer, NULL, &why), BUDGET_KEPT);
    }
}

TEST(a_missing_figure_is_never_a_pass)
{
    struct zone_row load = {.zone.name = "load", .figures.of = {5, 5, 1}};
    struct answer now = {.zones = {&physics, 1}}, base = {.zones = {&load, 1}};
    struct failure why;
    struct budget budget = parsed("Physics:max<1s");
    assert_int_equal(judge(&budget, &now, NULL, &why), BUDGET_UNKNOWN);
    assert_string_equal(why.text, "the zone 'Physics' never ran; did you mean 'physics'?");

    budget = parsed("physics:max<+5%");
    assert_int_equal(judge(&budget, &now, &base, &why), BUDGET_UNKNOWN);
    assert_string_equal(why.text, "in the base, the zone 'physics' never ran");

    budget = parsed("physics:faults<1");
    assert_int_equal(judge(&budget, &now, NULL, &why), BUDGET_UNKNOWN);
    assert_string_equal(why.text, "faults was not measured in this run");

    budget = parsed("load:p99<1s");
    assert_int_equal(judge(&budget, &base, NULL, &why), BUDGET_UNKNOWN);
    assert_contains(why.text, "use total");

    budget = parsed("(frame):max<1s");
    assert_int_equal(judge(&budget, &now, NULL, &why), BUDGET_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_budgets_as_people_type_them),
        cmocka_unit_test(names_what_is_wrong_with_a_budget),
        cmocka_unit_test(refuses_a_name_that_would_not_fit),
        cmocka_unit_test(each_statistic_is_its_own_figure),
        cmocka_unit_test(a_missing_figure_is_never_a_pass),
    };
    return cmocka_run_group_tests_name("budget", tests, NULL, NULL);
}
