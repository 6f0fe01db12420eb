/* What a reader caches, and the sort, give what the plain way does. */
#include "server/model/query/ranking.h"
#include "tests/unit/model/rig.h"

static void a_channels_heat_is_the_same_however_often_it_is_asked_for(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    uint32_t late = 0;
    for (uint64_t i = 0; i < 900; i++) {
        late = i == 300 ? node_named(game, ROOT, "late") : late;
        FRAME(game, (10 + i % 7) * MS, RUN(work, 1000 + i * 37 % 400, 1 + i % 2),
              RUN(late ? late : ROOT, 900 + i % 90, 1));
        if (i < 5 || (i % 3 == 0 && i / 100 != 5)) {
            struct query query = {.parts = PART_ZONES,
                                  .scope = SCOPE_SMOOTHED,
                                  .smoothing = i < 450 ? 1 : 2,
                                  .quantity = (uint32_t)(i / 200 % 3)};
            const char *name = i > 600 ? "late" : "work";
            double heat = row_named(ask(*state, query, ANSWER_OK), name)->heat;
            query.selection.channel = "main";
            assert_near(1 + row_named(ask(*state, query, ANSWER_OK), name)->heat, 1 + heat, 1e-5);
        }
    }
}

static void further_measures_stay_with_their_nodes_when_those_are_put_in_order(void **state)
{
    enum { NODES = 3000 };
    struct program *game = program_start(*state, "game", 1);
    uint32_t root =
        define_channel(game, (struct channel_definition){.name = "a", .measured = ALL_MEASURES});
    static struct sample samples[NODES];
    static struct further_value further[NODES];
    for (uint32_t i = 0; i < NODES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", i);
        samples[i] = (struct sample){i ? 1 : root + 1, 1 + i, 1, 0};
        node_named(game, root, name);
        uint32_t scattered = i * 7 % NODES;
        further[i] = (struct further_value){root + 1 + scattered, MEASURE_FAULTS, 1 + scattered};
    }
    for (int round = 0; round < 2; round++) {
        struct frame frame = next_frame(game, MS);
        frame.measures =
            (struct measures){.samples = {samples, NODES}, .further = {further, NODES}};
        send_message(game, MESSAGE_FRAME, &frame_schema, &frame);
    }
    const struct answer *answer = ASK(*state, .parts = PART_ZONES);
    assert_int_equal(answer->zones.count, NODES);
    for (size_t i = 0; i < NODES; i++) {
        const struct figures *figures = &answer->zones.items[i].figures;
        assert_exactly(figures->of[QUANTITY_OF(MEASURE_FAULTS)], figures->self_ns);
    }
}

static int by_value_then_item(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : (a->item > b->item) - (a->item < b->item);
}

static void ranking_is_exact_and_stable_at_any_size(void **state)
{
    (void)state;
    enum { MOST = 600 };
    static const double BASES[] = {0, -0.0, 1e-60, 1, -1, 1e12, -1e12, 1e60};
    static struct ranked items[2 * MOST], expected[MOST];
    uint64_t random = 1;
    for (uint32_t count = 0; count <= MOST; count += 15) {
        for (uint32_t i = 0; i < count; i++) {
            random = random * UINT64_C(6364136223846793005) + 1;
            double step = random >> 32 & 1 ? 1e-9 : 0.01;
            double value = BASES[random >> 61] * (1 + step * (double)(random >> 40 & 15));
            items[i] = expected[i] = ranking_item(value, NULL, i);
        }
        ranking_sort(items, items + count, count);
        qsort(expected, count, sizeof *expected, by_value_then_item);
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(items[i].item, expected[i].item);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_channels_heat_is_the_same_however_often_it_is_asked_for),
        RIG_TEST(further_measures_stay_with_their_nodes_when_those_are_put_in_order),
        cmocka_unit_test(ranking_is_exact_and_stable_at_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
