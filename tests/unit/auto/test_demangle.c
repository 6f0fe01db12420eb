#include "client/symbols/demangle.h"
#include "tests/unit/check.h"

static void test_names(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"update", "update", ""},
        {"update.lto_priv.0", "update", ""},
        {"memcpy@GLIBC_2.14", "memcpy", ""},
        {"i", "i", ""},
        {"_Zork", "_Zork", ""},
        {"_ZNK4grid2atEl", "grid::at", "grid::at(long) const"},
        {"_ZN4gridclEv", "grid::operator()", "grid::operator()()"},
        {"_Znwm", "operator new", "operator new(unsigned long)"},
        {"_Z5applyPFviE", "apply", "apply(void (*)(int))"},
        {"_Z3maxIjET_S0_", "max<unsigned int>", "unsigned int max<unsigned int>(unsigned int)"},
        {"_ZltIiEb1aT_", "operator< <int>", "bool operator< <int>(a, int)"},
        {"_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f", "(anonymous namespace)::f()"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct function_names names;
        demangle(cases[i][0], &names);
        assert_string_equal(names.name, cases[i][1]);
        assert_string_equal(names.signature, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
