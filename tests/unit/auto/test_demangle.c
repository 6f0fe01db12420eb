#include "client/symbols/demangle.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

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
        {"_ZN12_GLOBAL__N_11fEv", "f", "(anonymous namespace)::f()"},
        {"update.isra.0.cold", "update", ""},
        {"_Z1fi.constprop.0", "f", "f(int)"},
        {"_Z4nameB5cxx11v", "name", "name[abi:cxx11]()"},
        {"_ZN4gridD2Ev", "grid::~grid", "grid::~grid()"},
        {"_ZN4gridD0Ev", "grid::~grid [deleting]", "grid::~grid()"},
        {"_Z2cov.resume", "co [resume]", "co()"},
        {"_Z2coPZ2covE12_Z2cov.Frame.actor", "co [resume]", "co(co()::_Z2cov.Frame*)"},
        {"_Z2coPZ2covE12_Z2cov.Frame.destroy", "co [destroy]", "co(co()::_Z2cov.Frame*)"},
        {"_ZN4gridcvbEv", "grid::operator bool", "grid::operator bool()"},
        {"_ZZ4sortiENKUliE0_clEi", "sort::lambda#2",
         "sort(int)::{lambda(int)#2}::operator()(int) const"},
        {"_ZZ4mainENK3$_0clEv", "main::lambda#1", "main::$_0::operator()() const"},
        {"_ZZNK4gridclEvENKUlvE_clEv", "grid::operator()::lambda#1",
         "grid::operator()() const::{lambda()#1}::operator()() const"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct function_names names;
        demangle(cases[i][0], &names);
        assert_string_equal(names.name, cases[i][1]);
        assert_string_equal(names.signature, cases[i][2]);
    }
}

static void test_long_names_stay_apart(void **state)
{
    (void)state;
    struct function_names names[2];
    for (int i = 0; i < 2; i++) {
        /* f<x, x, x, x, int>::run and the same with long, where x has 400 characters. */
        char symbol[512];
        snprintf(symbol, sizeof symbol, "_ZN1fI400x%0399dS0_S0_S0_%cE3runEv", 0, "il"[i]);
        demangle(symbol, &names[i]);
        assert_memory_equal(names[i].name, "f<...>::run [#", strlen("f<...>::run [#"));
    }
    assert_string_not_equal(names[0].name, names[1].name);
    assert_string_not_equal(names[0].signature, names[1].signature);
    for (int i = 0; i < 2; i++) {
        char symbol[2 * MAX_NAME_BYTES];
        snprintf(symbol, sizeof symbol, "f%01500d", i);
        demangle(symbol, &names[i]);
        assert_int_equal(strlen(names[i].name), MAX_NAME_BYTES);
    }
    assert_string_not_equal(names[0].name, names[1].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_names),
                                       cmocka_unit_test(test_long_names_stay_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
