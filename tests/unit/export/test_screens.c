#include "protocol/short_name.h"
#include "server/export/emphasis.h"
#include "tests/unit/check.h"

TEST(a_cpp_name_shrinks_to_its_class_and_method)
{
    static const char *const cases[][4] = {
        {"ns::Grid<int>::at(int) const", "ns::Grid::at", "Grid::at", "at"},
        {"std::map<a::b, std::pair<int, c::d> >::~map", "std::map::~map", "map::~map", "~map"},
        {"(anonymous namespace)::Mesh::draw (mesh.cpp:12)", "Mesh::draw", "Mesh::draw", "draw"},
        {"a::V<3>::operator<< <int>(int)", "a::V::operator<<", "V::operator<<", "operator<<"},
        {"a::Less<b::c>::operator()(int)", "a::Less::operator()", "Less::operator()", "operator()"},
        {"a::P<T>::operator->", "a::P::operator->", "P::operator->", "operator->"},
        {"A::operator new[](unsigned long)", "A::operator new[]", "A::operator new[]",
         "operator new[]"},
        {"A::run(int) const::{lambda(x::y)#1}::operator()", "A::run::lambda::operator()",
         "lambda::operator()", "operator()"},
        {"a::B::name[abi:cxx11]() [with T = c::d]", "a::B::name", "B::name", "name"},
        {"sort<std::pair<int, int>*>", "sort", "sort", "sort"},
        {"virtual std::vector<a::b> &ns::Grid<int>::cells(int)", "ns::Grid::cells", "Grid::cells",
         "cells"},
        {"static const long unsigned int *a::B::count() const && noexcept", "a::B::count",
         "B::count", "count"},
        {"a::b<cut::off<", "a::b", "a::b", "b"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (enum name_form form = NAME_WHOLE; form <= NAME_ALONE; form++) {
            assert_string_equal(short_name(cases[i][0], form).text, cases[i][form]);
        }
    }
}

TEST(an_instance_has_its_arguments)
{
    static const char *const cases[][2] = {
        {"void ns::Grid<T, U>::at(int) [with T = ns::Box; U = std::pair<int, ns::Hull>]",
         "Grid::at<Box, pair<int, Hull>>"},
        {"void ns::Grid<ns::Box>::at(U) [T = ns::Box, U = char[4]]", "Grid::at<Box, char[4]>"},
        {"void A<T, N>::run() [with T = long int; long unsigned int N = 7]", "A::run<long int, 7>"},
        {"ns::Grid<int>::at(int)", "Grid::at"},
        {"load [size = 3]", "load [size = 3]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(short_name_of_instance(cases[i][0]).text, cases[i][1]);
    }
}

TEST(a_list_keeps_the_arguments_that_fit_and_each_form_can_be_typed)
{
    static const char solve[] = "ns::solve<std::map<std::string, std::vector<float, pool> > >";
    static const struct {
        const char *name;
        size_t bytes;
        const char *shown;
    } cases[] = {
        {solve, 60, solve},
        {solve, 59, "ns::solve<std::map<std::string, std::vector<...> > >..."},
        {solve, 40, "ns::solve<std::map<...> >..."},
        {solve, 20, "ns::solve<...>..."},
        {solve, 13, "ns::solve..."},
        {"V<a::b<int, long> >::operator<< <c<char, short> >", 45,
         "V<a::b<...> >::operator<< <c<...> >..."},
        {"void ns::Grid<T>::at(const Cells<T> &) [with T = float]", 30, "Grid::at<float>..."},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(short_name_in_list(cases[i].name, cases[i].bytes).text, cases[i].shown);
        assert_true(cases[i].shown == solve ||
                    short_name_stands_for(cases[i].shown, cases[i].name, true));
    }
    assert_false(short_name_stands_for("ns::solve<std::set<...> >...", solve, true));
}

TEST(other_names_stay_whole)
{
    static const char *const names[] = {"",
                                        "load <rock.png>",
                                        "(outside)",
                                        "update (game.c:56)",
                                        "::",
                                        "a::",
                                        "GET /a::b",
                                        "größe::x",
                                        "pool[0]",
                                        "tile(3, 4)",
                                        "SELECT id::text, count(*) FROM orders",
                                        "SELECT id::text FROM search(1)",
                                        "phase 2: solve(a)",
                                        "Grid::at(3) second try",
                                        "wait until queue<int> is drained(soon)"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_string_equal(short_name(names[i], NAME_ALONE).text, names[i]);
    }
}

TEST(a_quantile_is_that_of_the_sorted_values)
{
    for (unsigned count = 1; count < 60; count++) {
        for (unsigned rank = 0; rank < count; rank++) {
            double values[60];
            for (unsigned i = 0; i < count; i++) {
                values[i] = (i * 61 + rank) % count >> 1;
            }
            assert_true(
                emphasis_quantile(values, count, count > 1 ? (rank + 0.01) / (count - 1) : 0) ==
                rank >> 1);
        }
    }
}

TEST(one_outlier_does_not_set_the_top_of_a_graph)
{
    double outlier[] = {10, 10, 0, 10, 10, 900, 10, 10, 10, 10, 10};
    assert_true(emphasis_ceiling(outlier, 11) == 24);
    double two_levels[] = {10, 10, 10, 10, 10, 10, 50, 50, 50, 55};
    assert_true(emphasis_ceiling(two_levels, 10) == 55);
    double rare[] = {0, 0, 0, 0, 0, 0, 0, 0, 3, 40};
    assert_true(emphasis_ceiling(rare, 10) == 40);
}

TEST(a_colour_gives_way_to_its_neighbours_and_to_red)
{
    const uint32_t blues[] = {0x5f87ff, 0x5080f0};
    assert_int_equal(emphasis_color_apart(0xd78700, blues, 2), 0xd78700);
    assert_true((emphasis_color_apart(0x5f87f0, blues, 2) & 0xff) < 0xe0);
    assert_int_not_equal(emphasis_color_apart(0xf04040, NULL, 0), 0xf04040);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cpp_name_shrinks_to_its_class_and_method),
        cmocka_unit_test(an_instance_has_its_arguments),
        cmocka_unit_test(a_list_keeps_the_arguments_that_fit_and_each_form_can_be_typed),
        cmocka_unit_test(other_names_stay_whole),
        cmocka_unit_test(a_quantile_is_that_of_the_sorted_values),
        cmocka_unit_test(one_outlier_does_not_set_the_top_of_a_graph),
        cmocka_unit_test(a_colour_gives_way_to_its_neighbours_and_to_red),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
