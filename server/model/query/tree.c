/* Call paths, merged over channels of one name and over sessions, and listed depth first. */
#include "server/model/query/steps.h"
#include "server/model/query/usual.h"

/* Merging so few by their share would save nothing. */
enum { FEW_PATHS = 100 };

struct path {
    uint64_t key;
    double figures[BASIC_QUANTITIES]; /* the others are added up only for the rows that are sent */
    double child_calls;
    double waited_ns; /* of a channel, in wait zones */
    uint32_t root;
    const struct known_channel *channel; /* for a path of depth 0 */
    uint32_t parent, entry;
    uint32_t row;                       /* in the answer, plus one; or 0 */
    uint32_t first_child, next_sibling; /* of those that are shown */
    uint16_t depth;
    uint8_t marks;
    bool shown;
};

struct forest {
    struct inquiry *inquiry;
    struct path *paths; /* callees after their callers */
    uint32_t count;
    struct key_index of_key;
    uint32_t first_root;
    uint32_t **path_of_node; /* by choice; NOWHERE for a node that did not run */
};

static uint32_t intern_path(struct forest *forest, const struct choice *choice, uint32_t node,
                            uint32_t parent)
{
    const struct channel_zone *channel_zone = session_channel_zone_of(choice->session, node);
    struct path path = {.parent = parent,
                        .entry = choice->entry_of_zone[channel_zone->zone],
                        .first_child = NOWHERE,
                        .next_sibling = NOWHERE,
                        .depth = choice->session->nodes.items[node].depth};
    if (parent == NOWHERE) {
        path.channel = &choice->session->channels.items[channel_zone->channel];
        path.key = path.channel->key;
        path.root = forest->count;
    } else {
        path.root = forest->paths[parent].root;
        path.key = key_join(forest->paths[parent].key,
                            choice->session->zones.items[channel_zone->zone].key);
    }
    uint32_t at = key_index_intern(&forest->of_key, path.key, forest->count);
    if (at == forest->count) {
        forest->paths[forest->count++] = path;
    }
    return at;
}

/* Sets `ran` for each node that has time or calls, or a callee that has. Returns how many. */
static size_t mark_nodes(const struct choice *choice, uint32_t *ran)
{
    size_t count = 0;
    for (uint32_t i = choice->session->nodes.count; i--;) {
        uint32_t parent = choice->session->nodes.items[i].parent;
        ran[i] = ran[i] || choice->nodes[i].hier_ns > 0 || choice->nodes[i].sums[NODE_CALLS] > 0;
        count += ran[i];
        if (ran[i] && parent != NOWHERE) {
            ran[parent] = true;
        }
    }
    return count;
}

/* `path_of_node` comes in as marks, and each is replaced by the node's path. */
static void merge_nodes(struct forest *forest, const struct choice *choice, uint32_t *path_of_node)
{
    for (uint32_t i = 0; i < choice->session->nodes.count; i++) {
        if (!path_of_node[i]) {
            path_of_node[i] = NOWHERE;
            continue;
        }
        uint32_t caller = choice->session->nodes.items[i].parent;
        uint32_t parent = caller == NOWHERE ? NOWHERE : path_of_node[caller];
        path_of_node[i] = intern_path(forest, choice, i, parent);
        struct path *path = &forest->paths[path_of_node[i]];
        const struct node_in_scope *figures = &choice->nodes[i];
        double calls = figures->sums[NODE_CALLS];
        double recursive = node_recursive_calls(figures);
        path->figures[QUANTITY_SELF] += figures->sums[NODE_SELF];
        path->figures[QUANTITY_HIER] += figures->hier_ns;
        path->figures[QUANTITY_CALLS] += calls;
        path->child_calls += recursive;
        if (forest->inquiry->entries.items[path->entry].flags & ZONE_WAIT) {
            forest->paths[path->root].waited_ns += figures->sums[NODE_SELF];
        }
        if (parent != NOWHERE) {
            forest->paths[parent].child_calls += calls - recursive;
        }
    }
}

static bool grow_forest(struct forest *forest)
{
    struct inquiry *inquiry = forest->inquiry;
    uint32_t **path_of_node = inquiry_scratch(inquiry, inquiry->choices.count, sizeof(uint32_t *));
    forest->path_of_node = path_of_node;
    size_t most = 0;
    for (size_t i = 0; path_of_node && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        path_of_node[i] = inquiry_scratch(inquiry, choice->session->nodes.count, sizeof(uint32_t));
        if (!path_of_node[i]) {
            return false;
        }
        most += mark_nodes(choice, path_of_node[i]);
    }
    forest->paths = inquiry_scratch(inquiry, most, sizeof *forest->paths);
    if (!path_of_node || !forest->paths ||
        !key_index_reserve(&forest->of_key, &inquiry->scratch, most)) {
        return false;
    }
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        merge_nodes(forest, &inquiry->choices.items[i], path_of_node[i]);
    }
    return true;
}

static const char *path_name(const struct forest *forest, const struct path *path)
{
    return path->channel ? path->channel->definition.name
                         : forest->inquiry->entries.items[path->entry].name;
}

/* All channels last as long as the frame, so what tells them apart is their time in zones. */
static double weight_ns(const struct path *path)
{
    return path->figures[QUANTITY_HIER] - (path->channel ? path->figures[QUANTITY_SELF] : 0);
}

static double work_ns(const struct path *path)
{
    return weight_ns(path) - path->waited_ns;
}

static double self_and_hier_of(const struct forest *forest, const struct choice *choice,
                               uint32_t node, uint32_t quantity, double *hier)
{
    struct figures figures = {0};
    choice_add_node(choice, node, true, figures.of, &figures.measured);
    figures = inquiry_figures_of(forest->inquiry, figures.of, figures.measured);
    *hier = figures.of[quantity + MEASURES[quantity_measure(quantity)].has_hier];
    return figures.of[quantity];
}

/* A path that takes no time can still be a large part of the faults, say. */
static void show_large_in(struct forest *forest, uint32_t quantity)
{
    const struct inquiry *inquiry = forest->inquiry;
    double whole = 0;
    for (int showing = 0; showing < 2; showing++) {
        for (size_t i = 0; i < inquiry->choices.count; i++) {
            const struct choice *choice = &inquiry->choices.items[i];
            for (uint32_t node = 0; node < choice->session->nodes.count; node++) {
                uint32_t at = forest->path_of_node[i][node];
                if (at == NOWHERE || forest->paths[at].channel) {
                    continue;
                }
                double hier;
                double self = self_and_hier_of(forest, choice, node, quantity, &hier);
                whole += showing ? 0 : self;
                forest->paths[at].shown |=
                    showing && hier > 0 && hier >= inquiry->query->min_share * whole;
            }
        }
    }
}

/* Links the paths that pass the cut-offs and the filter, and those that lead to them. */
static void link_shown(struct forest *forest, uint32_t root)
{
    double whole_ns = 0;
    for (uint32_t i = 0; i < forest->count; i++) {
        bool is_root = root == NOWHERE ? forest->paths[i].parent == NOWHERE : i == root;
        whole_ns += is_root ? weight_ns(&forest->paths[i]) : 0;
    }
    const struct query *query = forest->inquiry->query;
    double least_ns =
        query->merges_hidden && forest->count <= FEW_PATHS ? 0 : query->min_share * whole_ns;
    forest->first_root = root;
    for (uint32_t i = forest->count; i--;) {
        struct path *path = &forest->paths[i];
        path->shown = path->shown || (path->channel && forest->inquiry->query->merges_hidden) ||
                      (path->figures[QUANTITY_HIER] >= least_ns && quantities_ran(path->figures) &&
                       inquiry_passes(forest->inquiry, path_name(forest, path), path->figures));
        struct path *parent = path->parent == NOWHERE ? NULL : &forest->paths[path->parent];
        if (parent && quantities_ran(path->figures)) {
            parent->marks |= forest->inquiry->query->tree == TREE_ALL ? TREE_HAS_CHILDREN : 0;
        }
        if (!path->shown || i == root || (!parent && root != NOWHERE)) {
            continue;
        }
        uint32_t *first = parent ? &parent->first_child : &forest->first_root;
        path->next_sibling = *first;
        *first = i;
        if (parent) {
            parent->shown = true;
            parent->marks |= TREE_HAS_CHILDREN;
        }
    }
}

static uint32_t hottest_of(const struct forest *forest, uint32_t first)
{
    uint32_t best = first;
    for (uint32_t at = first; at != NOWHERE; at = forest->paths[at].next_sibling) {
        double lead_ns = work_ns(&forest->paths[at]) - work_ns(&forest->paths[best]);
        if (lead_ns > 0 || (lead_ns == 0 && strcmp(path_name(forest, &forest->paths[at]),
                                                   path_name(forest, &forest->paths[best])) < 0)) {
            best = at;
        }
    }
    return best;
}

static uint32_t hottest_of_zone(const struct forest *forest, uint32_t entry)
{
    uint32_t best = NOWHERE;
    for (uint32_t at = 0; at < forest->count; at++) {
        const struct path *path = &forest->paths[at];
        if (path->entry == entry && path->shown &&
            (best == NOWHERE ||
             path->figures[QUANTITY_HIER] > forest->paths[best].figures[QUANTITY_HIER])) {
            best = at;
        }
    }
    return best;
}

static bool open_way_to(struct forest *forest, uint32_t goal)
{
    struct answer *answer = forest->inquiry->answer;
    struct path *paths = forest->paths;
    size_t count = goal == NOWHERE ? 0 : paths[goal].depth + 1U;
    uint64_t *keys = inquiry_items(forest->inquiry, count, sizeof *keys);
    for (uint32_t at = goal; keys && at != NOWHERE; at = paths[at].parent) {
        keys[paths[at].depth] = paths[at].key;
        paths[at].marks |= at == goal ? 0 : TREE_OPEN;
    }
    answer->opened_paths.items = keys;
    answer->opened_paths.count = count;
    return keys != NULL;
}

/* Returns the path that the query asks to be led to, or NOWHERE. */
static uint32_t open_paths(struct forest *forest, uint32_t selected)
{
    const struct query *query = forest->inquiry->query;
    struct path *paths = forest->paths;
    for (size_t i = 0; i < query->open_paths.count; i++) {
        uint32_t at = key_index_find(&forest->of_key, query->open_paths.items[i]);
        if (at != NOWHERE) {
            paths[at].marks |= TREE_OPEN;
        }
    }
    if (query->tree != TREE_HOTTEST) {
        return query->tree == TREE_TO_ZONE ? hottest_of_zone(forest, forest->inquiry->selected)
                                           : NOWHERE;
    }
    uint32_t goal = NOWHERE;
    for (uint32_t at = selected != NOWHERE ? selected : hottest_of(forest, forest->first_root);
         at != NOWHERE; at = hottest_of(forest, paths[at].first_child)) {
        paths[at].marks |= TREE_HOT;
        goal = at;
    }
    return goal;
}

/* Puts the siblings on the stack, the first to be listed on top. Returns the stack's height. */
static uint32_t push_siblings(const struct forest *forest, uint32_t first, struct ranked *ranks,
                              uint32_t *stack, uint32_t height)
{
    size_t count = 0;
    for (uint32_t at = first; at != NOWHERE; at = forest->paths[at].next_sibling) {
        const struct path *path = &forest->paths[at];
        ranks[count++] = ranking_item(work_ns(path), path_name(forest, path), at);
    }
    ranking_sort(ranks, ranks + count, count);
    while (count) {
        stack[height++] = ranks[--count].item;
    }
    return height;
}

static uint32_t *order_paths(struct forest *forest, uint32_t *total)
{
    struct inquiry *inquiry = forest->inquiry;
    size_t shown = 1;
    for (uint32_t i = 0; i < forest->count; i++) {
        shown += forest->paths[i].shown;
    }
    uint32_t *order = inquiry_scratch(inquiry, shown, 2 * sizeof *order);
    struct ranked *ranks = inquiry_ranks(inquiry, shown);
    if (!order || !ranks) {
        return NULL;
    }
    uint32_t *stack = order + shown;
    for (uint32_t height = push_siblings(forest, forest->first_root, ranks, stack, 0); height;) {
        order[*total] = stack[--height];
        struct path *path = &forest->paths[order[(*total)++]];
        bool open = inquiry->query->tree == TREE_ALL || (path->marks & TREE_OPEN);
        path->marks &= (uint8_t)~TREE_OPEN;
        if (open && path->first_child != NOWHERE) {
            path->marks |= TREE_OPEN;
            height = push_siblings(forest, path->first_child, ranks, stack, height);
        }
    }
    return order;
}

/* Until the end, each row's `measured` holds what it lacks. */
static void add_figures(const struct forest *forest, struct tree_row *rows, size_t count)
{
    const struct inquiry *inquiry = forest->inquiry;
    bool merges = inquiry->query->merges_hidden;
    for (struct path *path = forest->paths; merges && path < forest->paths + forest->count;
         path++) {
        if (!path->shown && !path->channel &&
            !entry_is_own_row(&inquiry->entries.items[path->entry])) {
            path->row = forest->paths[path->parent].row;
        }
    }
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        for (uint32_t node = 0; node < choice->session->nodes.count; node++) {
            uint32_t path = forest->path_of_node[i][node];
            if (path != NOWHERE && forest->paths[path].row &&
                !(merges && forest->paths[path].channel)) {
                struct figures *figures = &rows[forest->paths[path].row - 1].figures;
                choice_add_node(choice, node, forest->paths[path].shown, figures->of,
                                &figures->measured);
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        rows[i].figures = inquiry_figures_of(inquiry, rows[i].figures.of, rows[i].figures.measured);
        inquiry_raise_lower_bound(inquiry, inquiry->answer->tree_zones.items[rows[i].zone].flags,
                                  &rows[i].figures);
    }
}

/* By key, as a path's usual also has the nodes that did not run in this frame. */
static bool add_excesses(struct inquiry *inquiry, struct tree_row *rows, size_t count)
{
    const struct choice *choice = inquiry->leading;
    const struct session *session = choice->session;
    struct node_row *nodes = usual_open(inquiry);
    uint64_t *keys = inquiry_scratch(inquiry, session->nodes.count, sizeof *keys);
    struct key_index row_of_key = {0};
    if (!nodes || !keys || !key_index_reserve(&row_of_key, &inquiry->scratch, count)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        key_index_intern(&row_of_key, rows[i].path, i);
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const struct channel_zone *place = session_channel_zone_of(session, i);
        uint32_t parent = session->nodes.items[i].parent;
        keys[i] = parent == NOWHERE ? session->channels.items[place->channel].key
                                    : key_join(keys[parent], session->zones.items[place->zone].key);
        uint32_t row =
            choice->channels[place->channel] ? key_index_find(&row_of_key, keys[i]) : NOWHERE;
        nodes[i] = (struct node_row){row == NOWHERE ? 0 : row + 1, true};
    }
    const struct usual_row *usual = usual_rows(inquiry, nodes, count);
    for (size_t i = 0; usual && i < count; i++) {
        struct figures excess = usual_excess(&usual[i]);
        rows[i].over_median = (struct path_excess){excess.self_ns, excess.hier_ns, excess.calls};
    }
    return usual != NULL;
}

static bool write_rows(const struct forest *forest, const uint32_t *order, size_t count)
{
    struct inquiry *inquiry = forest->inquiry;
    VECTOR(struct zone_info) zones = {0};
    struct tree_row *rows = inquiry_items(inquiry, count, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        struct path *path = &forest->paths[order[i]];
        path->row = (uint32_t)i + 1;
        uint32_t unlisted = NOWHERE;
        uint32_t *zone = path->channel ? &unlisted : &inquiry->entries.items[path->entry].tree_zone;
        if (!rows || !VECTOR_MAKE_ROOM(&inquiry->out, zones)) {
            return false;
        }
        if (*zone == NOWHERE) {
            *zone = zones.count++;
            zones.items[*zone] = path->channel ? catalog_channel_info(inquiry, path->channel)
                                               : catalog_info(inquiry, path->entry);
        }
        rows[i] = (struct tree_row){path->key,
                                    path->channel ? 0 : forest->paths[path->parent].key,
                                    *zone,
                                    path->depth,
                                    path->marks,
                                    {.measured = 0},
                                    path->child_calls,
                                    (struct path_excess){0}};
    }
    struct answer *answer = inquiry->answer;
    answer->tree.items = rows;
    answer->tree.count = count;
    answer->tree_zones.items = zones.items;
    answer->tree_zones.count = zones.count;
    add_figures(forest, rows, count);
    return inquiry->query->scope != SCOPE_FRAME || add_excesses(inquiry, rows, count);
}

bool answer_tree(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    struct forest forest = {.inquiry = inquiry};
    if (!grow_forest(&forest)) {
        return false;
    }
    uint32_t root = key_index_find(&forest.of_key, query->root_path);
    if (query->root_path && root == NOWHERE) {
        return true;
    }
    uint32_t selected = key_index_find(&forest.of_key, query->path);
    for (size_t i = 0; query->merges_hidden && query->min_share > 0 && i < query->quantities.count;
         i++) {
        show_large_in(&forest, QUANTITY_OF(quantity_measure((uint32_t)query->quantities.items[i])));
    }
    link_shown(&forest, root);
    uint32_t goal = open_paths(&forest, selected);
    if (!open_way_to(&forest, goal)) {
        return false;
    }
    selected = goal == NOWHERE ? selected : goal;
    uint32_t total = 0;
    const uint32_t *order = order_paths(&forest, &total);
    if (!order) {
        return false;
    }
    uint32_t revealed = NOWHERE;
    for (uint32_t i = 0; i < total; i++) {
        revealed = order[i] == selected ? i : revealed;
    }
    size_t count = inquiry_window(inquiry, total, revealed, &inquiry->answer->tree_window);
    return write_rows(&forest, order + inquiry->answer->tree_window.offset, count);
}
