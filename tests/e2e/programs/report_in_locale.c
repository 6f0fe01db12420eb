/* Writes the formats that are linked into users' programs, in the locale of the environment. */
#include "server/export/export.h"

#include <locale.h>

static bool ask_fixed(void *context, const struct query *query, struct arena *arena,
                      struct answer *answer, struct failure *failure)
{
    (void)context, (void)query, (void)arena, (void)failure;
    static struct zone_row zone = {
        .zone = {.key = 1, .name = "physics"},
        .figures.of = {1234.5e6, 1234.5e6, 2.5},
    };
    static struct tree_row row = {.figures.of = {1234.5e6, 1234.5e6, 0}};
    static struct counter_row counter = {.name = "load", .last = 0.75};
    *answer = (struct answer){
        .zones = {&zone, 1},
        .selected = zone,
        .tree = {&row, 1},
        .tree_zones = {&zone.zone, 1},
        .counters = {&counter, 1},
    };
    return true;
}

int main(void)
{
    setlocale(LC_ALL, "");
    export_function *exports[] = {export_text, export_call_graph, export_tree, export_csv};
    for (size_t i = 0; i < sizeof exports / sizeof *exports; i++) {
        if (!export_to_path(exports[i], (struct asker){ask_fixed, NULL}, &(struct query){0},
                            "/dev/stdout", NULL)) {
            return 1;
        }
    }
    printf("the host's own: %.1f\n", 0.5);
    return 0;
}
