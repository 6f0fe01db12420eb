#include "client/send/live_blocks.h"
#include "tests/unit/check.h"

enum { ADDRESSES = 20000 };

static void it_holds_what_a_plain_array_does(void **state)
{
    (void)state;
    static uint64_t sizes[ADDRESSES];
    struct live_blocks blocks = {.limit = LIVE_BLOCK_LIMIT};
    uint64_t dice = 1;
    for (uint64_t step = 1; step < 400000; step++) {
        dice = dice * UINT64_C(6364136223846793005) + 1;
        uint64_t index = (dice >> 33) % ADDRESSES;
        bool adds = (dice >> 20) % 8 < (step < 200000 ? 6U : 1U);
        struct block old;
        if (adds) {
            assert_true(live_blocks_add(&blocks, block_of(16 * (index + 1), step, 7), &old));
        } else {
            old = live_blocks_remove(&blocks, 16 * (index + 1));
        }
        assert_int_equal(block_size(old), sizes[index]);
        sizes[index] = adds ? step : 0;
        live_blocks_trim(&blocks);
    }
    live_blocks_release(&blocks);
}

static void it_stops_at_its_limit_and_shrinks_again(void **state)
{
    (void)state;
    struct live_blocks blocks = {.limit = 3 << 13};
    struct block old;
    for (uint64_t address = 1; address <= blocks.limit + 100; address++) {
        assert_int_equal(live_blocks_add(&blocks, block_of(address, 1, 1), &old),
                         address <= blocks.limit);
    }
    assert_int_equal(live_blocks_capacity(&blocks), 4 << 13);
    for (uint64_t address = 2; address <= blocks.limit; address++) {
        live_blocks_remove(&blocks, address);
    }
    live_blocks_trim(&blocks);
    assert_int_equal(live_blocks_capacity(&blocks), 4096);
    assert_int_equal(block_owner(live_blocks_remove(&blocks, 1)), 1);
    live_blocks_release(&blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_what_a_plain_array_does),
        cmocka_unit_test(it_stops_at_its_limit_and_shrinks_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
