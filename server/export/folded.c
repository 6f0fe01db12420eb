/* The `folded` format, which flame graph tools read. */
#include "protocol/buffer.h"
#include "protocol/text.h"
#include "server/export/ask.h"
#include "server/export/table.h"

#include <inttypes.h>
#include <string.h>

/* The format has no escapes, so what its readers would take for structure is replaced. */
static void make_plain(char *name)
{
    for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));) {
        *semicolon = ':';
    }
    /* "apple 3 1200" would be read as the two counts of a differential graph. */
    char *space = strrchr(name, ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0') {
        *space = '_';
    }
}

static bool append_name(struct buffer *stack, const char *name)
{
    char plain[MAX_PRINTABLE_BYTES];
    make_plain(text_printable(plain, sizeof plain, name));
    return (stack->size == 0 || buffer_append(stack, ";", 1)) &&
           buffer_append(stack, plain, strlen(plain));
}

static bool write_stacks(void *out, const struct query *query, const struct answer *answer,
                         struct failure *failure)
{
    uint32_t quantity = quantities_listed(query).items[0];
    if (!((answer->summary.measured | SAMPLE_MEASURES) & MEASURE_BIT(quantity_measure(quantity)))) {
        return FAIL(failure, "%s was not measured in this run", quantity_name(quantity).text);
    }
    struct buffer stack = {0};
    size_t stack_sizes[MAX_TREE_DEPTH + 1] = {0}; /* of the callers of a row at each depth */
    bool fits = true;
    for (size_t i = 0; fits && i < answer->tree.count && !ferror(out); i++) {
        const struct tree_row *row = &answer->tree.items[i];
        const struct zone_info *zone = &answer->tree_zones.items[row->zone];
        stack.size = stack_sizes[row->depth];
        fits = append_name(&stack, zone->name);
        stack_sizes[row->depth + 1] = stack.size;
        if (fits && (row->depth > 0 || row->figures.of[quantity] > 0) &&
            zone->kind != ZONE_OWN_COST && figures_have(&row->figures, quantity)) {
            fwrite(stack.data, 1, stack.size, out);
            fprintf(out, " %" PRId64 "\n", number_rounded(row->figures.of[quantity]));
        }
    }
    buffer_release(&stack);
    return fits || FAIL(failure, "out of memory");
}

bool export_folded(struct asker asker, const struct query *query, FILE *out,
                   struct failure *failure)
{
    struct query stacks = query_of_stacks(query);
    return export_pages(asker, &stacks, PART_TREE, write_stacks, out, out, failure);
}
