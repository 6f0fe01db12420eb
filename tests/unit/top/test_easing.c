#include "tests/unit/check.h"
#include "viewer/top/state/easing.h"

TEST(a_scale_glides_to_its_target_and_then_rests)
{
    struct eased_scale scale = {0};
    easing_step(&scale, 20, 0);
    assert_true(scale.shown == 20);
    int steps = 0;
    for (int64_t now_ms = 5000; scale.shown != 80; now_ms += 40, steps++) {
        double before = scale.shown;
        easing_step(&scale, 80, now_ms);
        assert_true(scale.shown > before && scale.shown <= 80);
    }
    assert_in_range(steps, 8, 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scale_glides_to_its_target_and_then_rests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
