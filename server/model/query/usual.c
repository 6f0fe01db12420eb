#include "server/model/query/usual.h"

#include <math.h>

/* The usual of a huge program's paths is taken from fewer frames, and rows a batch at a time. */
enum { FEWEST_FRAMES = 5, MOST_DECODED_NODES = 1 << 18, BATCH_FIGURES = 1 << 16 };

/* The lower median. It sorts the values, which are few. */
static double median(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at && values[at - 1] > value; at--) {
            values[at] = values[at - 1];
        }
        values[at] = value;
    }
    return count ? values[(count - 1) / 2] : 0;
}

static const struct kept_frame *frame_near(struct inquiry *inquiry, uint64_t number)
{
    struct series *series = inquiry->leading->axis;
    const struct kept_frame *frame = frames_exactly(series, number);
    return frame ? frame : series_before_worst(series, inquiry->first, number);
}

struct frame_range {
    uint64_t from, end;
};

/* The frames around the one in scope that have the same functions on, and so the same self times.
 */
static struct frame_range between_switches(const struct inquiry *inquiry)
{
    struct frame_range range = {1, MAX_FRAME_NUMBER};
    for (size_t i = 0; !inquiry->leading->axis->id && i < KEPT_SWITCHES; i++) {
        uint64_t frame = inquiry->leading->session->switch_frames[i];
        if (frame <= inquiry->first) {
            raise_to(&range.from, frame);
        } else {
            range.end = lesser(range.end, frame);
        }
    }
    return range;
}

static size_t list_kept(struct inquiry *inquiry, struct frame_range range, double *lengths_ns)
{
    size_t count = 0;
    for (uint64_t number = range.from; number < range.end && count < RECENT_FRAMES; number++) {
        const struct kept_frame *frame =
            number == inquiry->first ? NULL : frame_near(inquiry, number);
        if (frame) {
            lengths_ns[count] = as_real(frame->length_ns);
            inquiry->usual_frames.items[count++] = number;
        }
    }
    return count;
}

/* Start-up is never usual. Just after a switch, or where no frame before is kept, those after stand
 * in. */
static void pick_frames(struct inquiry *inquiry)
{
    if (inquiry->usual_frames.items || !(inquiry->usual_frames.items = inquiry_scratch(
                                             inquiry, RECENT_FRAMES, sizeof(uint64_t)))) {
        return;
    }
    uint64_t first = inquiry->first;
    struct frame_range before = {first > RECENT_FRAMES ? first - RECENT_FRAMES : 1, first};
    struct frame_range after = {first + 1, first + 1 + RECENT_FRAMES};
    struct frame_range alike = between_switches(inquiry);
    double lengths_ns[RECENT_FRAMES];
    size_t count = list_kept(inquiry, before, lengths_ns);
    struct frame_range usual = count ? before : after;
    count = count ? count : list_kept(inquiry, after, lengths_ns);
    inquiry->usual_length_ns = median(lengths_ns, count);
    if (alike.from > before.from) {
        alike.end = first - alike.from < FEWEST_FRAMES ? lesser(alike.end, after.end) : first;
        count = list_kept(inquiry, alike, lengths_ns);
        /* Where the lengths differ, the work has changed, and that may be what caused the switch.
         */
        if (count < FEWEST_FRAMES || fabs(median(lengths_ns, count) - inquiry->usual_length_ns) >
                                         inquiry->usual_length_ns / 10) {
            count = list_kept(inquiry, usual, lengths_ns);
        }
    }
    inquiry->usual_frames.count = count;
}

double usual_length_ns(struct inquiry *inquiry)
{
    pick_frames(inquiry);
    return inquiry->usual_length_ns;
}

struct node_row *usual_open(struct inquiry *inquiry)
{
    assert(inquiry->query->scope == SCOPE_FRAME && inquiry->choices.count == 1);
    return inquiry_scratch(inquiry, inquiry->leading->session->nodes.count,
                           sizeof(struct node_row));
}

static void clear_rows(const struct choice *choice, struct figures *rows, size_t count)
{
    const struct session *session = choice->session;
    uint64_t measured = 0;
    for (uint32_t i = 0; i < session->channels.count; i++) {
        measured |= choice->known[i] & ~SAMPLE_MEASURES;
    }
    for (size_t row = 0; row < count; row++) {
        rows[row] = (struct figures){.measured = measured};
    }
}

static void take_sums(struct inquiry *inquiry, uint64_t number, struct frame_sums *sums,
                      size_t first, size_t count, struct figures *rows)
{
    sums->with_further = true;
    frame_sums_take(sums, frame_near(inquiry, number));
    for (size_t i = 0; i < sums->ran.count; i++) {
        size_t row = sums->ran.items[i];
        if (row - first < count) {
            for (size_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
                rows[row - first].of[quantity] = as_real(sums->rows[row][quantity]);
            }
            rows[row - first].measured &= ~(uint64_t)sums->lacking[row];
            figures_complete(&rows[row - first]);
        }
    }
}

/* Puts one measure at the nodes' positions. Returns whether the frame has any of it. */
static bool spread_values(const struct session *session, const struct message_parts *parts,
                          enum measure measure, uint64_t (*values)[2])
{
    bool any = false;
    for (size_t part = 0; part < parts->count; part++) {
        const struct measures *measures = &((const struct frame *)parts->items)[part].measures;
        uint64_t id = 0;
        for (size_t i = 0; measure <= MEASURE_CALLS && i < measures->samples.count; i++) {
            const struct sample *sample = &measures->samples.items[i];
            id += (uint64_t)sample->node_step;
            add_capped(values[session_node(session, id)],
                       measure == MEASURE_SELF ? sample->self_ns : sample->calls);
            any = true;
        }
        for (size_t i = 0; (int)measure >= FIRST_SPARSE_MEASURE && i < measures->further.count;
             i++) {
            const struct further_value *further = &measures->further.items[i];
            if (further->measure == measure) {
                add_capped(values[session_node(session, further->node)], further->value);
                any = true;
            }
        }
    }
    return any;
}

/* The rows from `first` on, in one frame. A measure at a time takes little memory for each node. */
static bool take_frame(struct inquiry *inquiry, uint64_t number, const struct node_row *nodes,
                       size_t first, size_t count, struct figures *rows)
{
    const struct choice *choice = inquiry->leading;
    const struct session *session = choice->session;
    const struct kept_frame *frame = frame_near(inquiry, number);
    struct message_parts parts = {0};
    if (frame && !frames_decode(inquiry->model, frame->messages, &frame_schema, &parts)) {
        return false;
    }

    uint64_t(*values)[2] = inquiry->usual_values;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (MEASURES[measure].rule == BY_MAXIMUM ||
            !spread_values(session, &parts, measure, values)) {
            continue;
        }
        /* Callees stand after their callers. This leaves the values all zero again. */
        for (uint32_t i = session->nodes.count; i--;) {
            uint32_t parent = session->nodes.items[i].parent;
            add_capped(&values[i][1], values[i][0]);
            if (parent != NOWHERE) {
                add_capped(&values[parent][1], values[i][1]);
            }
            size_t row = nodes[i].row - first;
            if (row < count && values[i][1]) {
                rows[row].of[QUANTITY_OF(measure)] += as_real(values[i][0]);
                rows[row].of[HIER_QUANTITY_OF(measure)] +=
                    nodes[i].with_hier && MEASURES[measure].has_hier ? as_real(values[i][1]) : 0;
                rows[row].measured &= choice->known[session_channel_zone_of(session, i)->channel];
            }
            values[i][0] = values[i][1] = 0;
        }
    }
    for (size_t row = 0; row < count; row++) {
        figures_complete(&rows[row]);
    }
    return true;
}

/* A small collector has little room above its limit. */
static size_t batch_figures(const struct model *model)
{
    return lesser(BATCH_FIGURES,
                  RECENT_FRAMES + 1 + model->health.limit_bytes / 64 / sizeof(struct figures));
}

/* From `nodes` or, where that is NULL, from `sums`. */
static const struct usual_row *take_rows(struct inquiry *inquiry, const struct node_row *nodes,
                                         struct frame_sums *sums, size_t row_count)
{
    pick_frames(inquiry);
    if (nodes && !inquiry->usual_values) {
        inquiry->usual_values = inquiry_scratch(inquiry, inquiry->leading->session->nodes.count,
                                                sizeof *inquiry->usual_values);
    }
    uint64_t most =
        nodes ? FEWEST_FRAMES + MOST_DECODED_NODES / inquiry->leading->session->nodes.count
              : RECENT_FRAMES;
    size_t frames = lesser(inquiry->usual_frames.count, most);
    size_t skipped = inquiry->usual_frames.count - frames;
    size_t batch = lesser(row_count, batch_figures(inquiry->model) / (frames + 1));
    struct usual_row *rows = inquiry_scratch(inquiry, row_count, sizeof *rows);
    struct figures *seen = inquiry_scratch(inquiry, (frames + 1) * batch, sizeof *seen);
    for (size_t first = 0; first < row_count && !inquiry->out_of_memory; first += batch) {
        size_t count = lesser(batch, row_count - first);
        for (size_t at = 0; at <= frames; at++) {
            uint64_t number =
                at < frames ? inquiry->usual_frames.items[skipped + at] : inquiry->first;
            clear_rows(inquiry->leading, seen + at * batch, count);
            if (!nodes) {
                take_sums(inquiry, number, sums, first, count, seen + at * batch);
            } else if (!take_frame(inquiry, number, nodes, first + 1, count, seen + at * batch)) {
                return NULL;
            }
        }
        for (size_t i = 0; i < count; i++) {
            struct usual_row *row = &rows[first + i];
            row->now = seen[frames * batch + i];
            for (size_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
                if (!figures_have(&row->now, (uint32_t)quantity)) {
                    continue;
                }
                double values[RECENT_FRAMES];
                for (size_t at = 0; at < frames; at++) {
                    values[at] = seen[at * batch + i].of[quantity];
                }
                row->usual.of[quantity] = median(values, frames);
            }
        }
    }
    return inquiry->out_of_memory ? NULL : rows;
}

const struct usual_row *usual_rows(struct inquiry *inquiry, const struct node_row *nodes,
                                   size_t row_count)
{
    return take_rows(inquiry, nodes, NULL, row_count);
}

const struct usual_row *usual_zone_rows(struct inquiry *inquiry, struct frame_sums *sums,
                                        size_t row_count)
{
    return take_rows(inquiry, NULL, sums, row_count);
}

struct figures usual_excess(const struct usual_row *row)
{
    struct figures over = row->now;
    for (uint32_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        bool has_usual = quantity_is_summed(quantity) && figures_have(&over, quantity);
        over.of[quantity] = has_usual ? over.of[quantity] - row->usual.of[quantity] : 0;
    }
    return over;
}
