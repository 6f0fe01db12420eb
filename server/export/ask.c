#include "server/export/ask.h"

#include <errno.h>
#include <string.h>

enum { PAGED_PARTS = PART_FRAMES | PART_TIMELINES | PART_RECORDING };

bool export_ask(struct asker asker, const struct query *query, uint32_t parts, struct arena *arena,
                struct answer *answer, struct failure *failure)
{
    struct query whole = *query;
    whole.parts = parts;
    whole.offset = 0;
    whole.limit = 0;
    whole.held_order.count = 0;
    whole.tree = TREE_ALL;
    whole.root_path = 0;
    *answer = (struct answer){0};
    if (!asker.ask(asker.context, &whole, arena, answer, failure)) {
        return false;
    }
    if (answer->status != ANSWER_OK) {
        return FAIL(failure, "%s", answer->error);
    }
    if (answer->tree.count > 0 && answer->tree.items[0].depth != 0) {
        return FAIL(failure, "the collector's call tree does not start at a channel");
    }
    return true;
}

void query_pin_stretch(struct query *query, const struct summary *summary)
{
    if (query->scope == SCOPE_STRETCH) {
        query->from = (struct time_bound){AFTER_EPOCH, summary->stretch.asked_from_ns};
        query->to = (struct time_bound){AFTER_EPOCH, summary->stretch.asked_to_ns};
    }
}

static bool write_pages(struct asker asker, struct query query, uint32_t parts, page_writer *write,
                        void *context, FILE *out, struct arena *arena, struct failure *failure)
{
    for (query.cursor = 0;; arena_reset(arena)) {
        struct answer answer;
        if (!export_ask(asker, &query, parts, arena, &answer, failure) ||
            !write(context, &query, &answer, failure) || !export_flush(out, failure)) {
            return false;
        }
        if (!(parts & PAGED_PARTS) || answer.next_cursor == 0) {
            return true;
        }
        if (answer.next_cursor == query.cursor) {
            return FAIL(failure, "the collector sends the same page again and again");
        }
        if (answer.summary.processes.count == 1) {
            query.selection.session = answer.summary.processes.items[0].id;
        }
        query_pin_stretch(&query, &answer.summary);
        query.cursor = answer.next_cursor;
        query.reset = false;
    }
}

bool export_pages(struct asker asker, const struct query *query, uint32_t parts, page_writer *write,
                  void *context, FILE *out, struct failure *failure)
{
    struct arena arena = {0};
    bool written = write_pages(asker, *query, parts, write, context, out, &arena, failure);
    arena_release(&arena);
    return written;
}

const struct zone_row *answer_zone(const struct answer *answer, uint64_t key)
{
    for (size_t i = 0; i < answer->zones.count; i++) {
        if (answer->zones.items[i].zone.key == key) {
            return &answer->zones.items[i];
        }
    }
    return NULL;
}

bool export_flush(FILE *out, struct failure *failure)
{
    if (fflush(out) != 0 || ferror(out)) {
        return FAIL(failure, "cannot write the report: %s", strerror(errno ? errno : EIO));
    }
    return true;
}

struct query query_of_stacks(const struct query *query)
{
    static const double ONE_PIXEL = 1.0 / 4000;
    struct query stacks = *query;
    /* The viewers say with it that cut-offs were given, even of 0. */
    stacks.min_share = query->merges_hidden ? 0 : ONE_PIXEL;
    stacks.merges_hidden = true;
    return stacks;
}
