/* The shortcuts for a report at every frame give what the long way does. */
#include "server/model/ranking.h"
#include "server/model/stock.h"
#include "tests/unit/model/rig.h"

enum { ZONES = 120 };

struct poured {
    struct zone_row rows[ZONES + 8];
    size_t count;
};

static bool make_room(void *poured, size_t count)
{
    ((struct poured *)poured)->count = 0;
    return count <= ZONES + 8;
}

static void take_row(void *context, const struct zone_info *zone, const struct figures *figures,
                     double heat)
{
    struct poured *poured = context;
    poured->rows[poured->count++] =
        (struct zone_row){.zone = *zone, .figures = *figures, .heat = heat};
}

static void glance(struct rig *rig, struct query query, struct arena *arena, struct poured *poured)
{
    struct answer answer;
    reader_glance(rig->reader, &query, &(struct row_sink){make_room, take_row, poured}, arena,
                  &answer);
    assert_int_equal(answer.status, ANSWER_OK);
}

static void assert_same_row(const struct zone_row *row, const struct zone_row *expected)
{
    assert_string_equal(row->zone.name, expected->zone.name);
    assert_memory_equal(&row->figures, &expected->figures, sizeof row->figures);
    assert_exactly(row->heat, expected->heat);
}

static void assert_glances_agree(struct rig *rig)
{
    for (uint32_t i = 0; i < 3 * 3; i++) {
        struct query query = {
            .parts = PART_ZONES, .quantity = i % 3, .scope = i / 3, .smoothing = 1, .frame = 2};
        struct arena arena = {0};
        struct poured poured;
        glance(rig, query, &arena, &poured);
        const struct answer *answer = ask(rig, query, ANSWER_OK);
        assert_int_equal(poured.count, answer->zones.count);
        for (size_t row = 0; row < poured.count; row++) {
            assert_same_row(&poured.rows[row], &answer->zones.items[row]);
        }
        arena_release(&arena);
    }
}

static void a_glance_has_the_rows_of_an_answer(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    struct run runs[ZONES + 1];
    for (uint32_t i = 0; i < ZONES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", i * 7 % ZONES);
        runs[i] = (struct run)RUN(node_named(game, ROOT, name), 0, 1 + i % 2);
        for (uint32_t k = 0; k <= i; k++) {
            runs[k].self_ns = 1 + (k + i) % 5;
        }
        send_frame(game, next_frame(game, MS), runs, i + 1);
        if (i % 40 == 39) {
            assert_glances_agree(*state);
        }
    }
    /* A namesake gets a qualified name, which no session holds. */
    uint32_t zone = define_zone(game, (struct zone_definition){.name = "7", .flags = ZONE_GPU});
    runs[ZONES] = (struct run)RUN(define_node(game, ROOT, zone), 3, 1);
    send_frame(game, next_frame(game, MS), runs, ZONES + 1);
    assert_glances_agree(*state);
}

static void a_call_graph_alone_pours_each_neighbour_once(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t even = node_named(game, ROOT, "even");
    uint32_t odd = node_named(game, even, "odd");
    uint32_t again = node_named(game, odd, "even");
    uint32_t apart = node_named(game, ROOT, "apart");
    for (uint64_t i = 1; i < 4; i++) {
        FRAME(game, 99, RUN(even, 9 + i, 1), RUN(odd, 2, 1), RUN(again, 4, 1), RUN(apart, 1, 1));
    }
    struct arena arena = {0};
    struct poured poured;
    glance(*state, (struct query){.parts = PART_CALL_GRAPH, .zone_name = "odd"}, &arena, &poured);
    assert_int_equal(poured.count, 1);
    assert_true(poured.rows[0].heat > 0);
    assert_same_row(&poured.rows[0], row_named(ASK(*state, .parts = PART_ZONES), "even"));
    arena_release(&arena);
}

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

static void the_stock_gives_only_blocks_that_fit(void **state)
{
    (void)state;
    struct stock stock = {0};
    assert_null(stock_take(&stock, 100));
    stock_fill(&stock, 100, 3200);
    assert_null(stock_take(&stock, 3401));
    assert_null(stock_take(&stock, 2000));
    for (size_t i = 0; i < STOCKED_FRAMES; i++) {
        void *block = stock_take(&stock, 3400);
        assert_non_null(block);
        free(block);
    }
    assert_null(stock_take(&stock, 3200));
    stock_release(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_glance_has_the_rows_of_an_answer),
        RIG_TEST(a_call_graph_alone_pours_each_neighbour_once),
        RIG_TEST(a_channels_heat_is_the_same_however_often_it_is_asked_for),
        cmocka_unit_test(ranking_is_exact_and_stable_at_any_size),
        cmocka_unit_test(the_stock_gives_only_blocks_that_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
