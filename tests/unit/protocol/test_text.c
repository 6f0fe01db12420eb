#include "protocol/address.h"
#include "protocol/text.h"
#include "tests/unit/check.h"

TEST(addresses_are_read_in_every_form)
{
    const char *cases[][2] = {{NULL, "127.0.0.1:7470"}, {"", "127.0.0.1:7470"},
                              {":9", "127.0.0.1:9"},    {"desk", "desk:7470"},
                              {"desk:0", "desk:0"},     {"[::1]", "[::1]:7470"},
                              {"[::1]:80", "[::1]:80"}, {"127.0.0.2:65535", "127.0.0.2:65535"},
                              {" desk:9\r", "desk:9"}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct address address;
        assert_true(address_parse(cases[i][0], &address, NULL));
        struct address_text text = address_format(&address);
        assert_string_equal(text.text, cases[i][1]);
    }
}

TEST(bad_addresses_name_the_cause)
{
    const char *cases[][2] = {{":70000", "0 to 65535"}, {"desk:", "0 to 65535"},
                              {":-1", "0 to 65535"},    {":80x", "0 to 65535"},
                              {"::1", "brackets"},      {"[::1", "IPv6"},
                              {"7470", "colon"},        {"tcp://desk", "host:port"},
                              {"a b", "host:port"},     {"[]:1", "IPv6"}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct address address;
        struct failure failure;
        assert_false(address_parse(cases[i][0], &address, &failure));
        assert_contains(failure.text, cases[i][1]);
    }
}

TEST(printable_text_has_no_controls)
{
    char out[64];
    assert_string_equal(text_printable(out, sizeof out, "a\n\x1b[m\xc2\x9b\xff\xe6\x97\xa5"),
                        "a\\n\\x1b[m\\u009b\\xff\xe6\x97\xa5");
    assert_string_equal(text_printable(out, sizeof out, "\xe2\x80\xa8"), "\\u2028");
    assert_string_equal(text_printable(out, 4, "a\xe6\x97\xa5"), "a");
}

TEST(overlong_forms_and_surrogates_are_not_characters)
{
    char out[33];
    text_copy_valid(out, 32, "\xc0\x80\xed\xa0\x80\0\xf0\x9f\x8d\x8e\xe6", 11);
    assert_string_equal(out, "\\xc0\\x80\\xed\\xa0\\x80\\x00\xf0\x9f\x8d\x8e\\xe6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_read_in_every_form),
        cmocka_unit_test(bad_addresses_name_the_cause),
        cmocka_unit_test(printable_text_has_no_controls),
        cmocka_unit_test(overlong_forms_and_surrogates_are_not_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
