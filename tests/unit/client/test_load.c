/* What the folds charge libiprof-ondemand's governor for the paths of a frame. */
#include "client/fold/fold.h"
#include "client/fold/load.h"
#include "tests/unit/check.h"

enum { PATHS = 300, US = 1000 };

static struct switching switching;
static struct marks marks;
static struct fold fold;
static struct chunks sites;

static int call_functions(void **state)
{
    (void)state;
    static const struct function_source source = {.sites = &sites, .switching = &switching};
    function_source = &source;
    marks.ns_per_tick = 1;
    assert_true(fold_init(&fold, &marks, 0));
    uint32_t root = paths_root(&fold.paths, &unnamed_name);
    paths_activate(&fold.paths, paths_own_cost(&fold.paths, root))->tally.calls = 1;
    for (uint32_t i = 0; i < PATHS; i++) {
        uint32_t path = paths_child(&fold.paths, root, root, function_key(FIRST_SITE + i));
        paths_activate(&fold.paths, path)->tally.calls = 1 + i;
    }
    return 0;
}

static int release(void **state)
{
    (void)state;
    fold_release(&fold);
    return 0;
}

static uint64_t price_of_a_path(uint64_t frame_us)
{
    switching.samples = switching.samples_ns = 0;
    fold.now = frame_us * US;
    load_add_frame(&fold, 0);
    assert_int_equal(switching.samples, PATHS);
    return switching.samples_ns / PATHS;
}

TEST(test_paths_cost_little_in_short_frames_and_no_more_past_a_long_one)
{
    assert_in_range(price_of_a_path(500), 1, 50);
    assert_in_range(price_of_a_path(16000), 700, 900);
    assert_int_equal(price_of_a_path(100000), price_of_a_path(16000));
}

TEST(test_a_copy_of_the_running_frame_adds_to_the_price_of_its_samples)
{
    uint64_t price = price_of_a_path(100000);
    load_add_running_frame(&fold);
    assert_int_equal(switching.samples, PATHS);
    assert_int_equal(switching.samples_ns, 2 * price * PATHS);
}

/* Whether an entry at `now`, right under a call that began at `began`, is taken for its callee. */
static bool is_found_callee(uint64_t began, uint64_t now)
{
    struct call_site *site = call_site_at(&sites, FIRST_SITE + 1);
    struct open_call calls[] = {{.started = began, .site = FIRST_SITE},
                                {.path = fold_stack(&fold)->path, .site = FIRST_SITE + 1}};
    site->is_called_by_opened = false;
    fold.now = now;
    load_note_entry(&fold, calls + 1);
    return site->is_called_by_opened;
}

TEST(test_pauses_do_not_make_an_old_call_look_as_if_it_began_after_the_switch)
{
    static struct call_site chunk[FIRST_SITE + 2];
    sites.pages[0] = (char *)chunk;
    chunk[FIRST_SITE].key = (uint32_t)function_key(FIRST_SITE);
    chunk[FIRST_SITE].is_being_opened = true;
    switching.opened_hash = 1;
    switching.opened_from_ticks = 1000;
    assert_false(is_found_callee(900, 1100));
    fold.paused_ticks = 500;
    assert_false(is_found_callee(900, 1700));
    assert_true(is_found_callee(1300, 1900));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_paths_cost_little_in_short_frames_and_no_more_past_a_long_one),
        cmocka_unit_test(test_a_copy_of_the_running_frame_adds_to_the_price_of_its_samples),
        cmocka_unit_test(test_pauses_do_not_make_an_old_call_look_as_if_it_began_after_the_switch),
    };
    return cmocka_run_group_tests(tests, call_functions, release);
}
