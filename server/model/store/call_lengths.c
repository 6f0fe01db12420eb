#include "server/model/store/call_lengths.h"

#include "server/model/store/checks.h"
#include "server/model/store/identity.h"
#include "server/model/store/periods.h"

static bool check_zone_lengths(const struct session *session, const struct zone_lengths *lengths,
                               struct failure *failure)
{
    uint64_t bin = 0;
    for (size_t i = 0; i < lengths->bins.count; i++) {
        bin += (uint64_t)lengths->bins.items[i].bin_step;
        if (bin > histogram_bin_of(MAX_TIME_NS)) {
            return FAIL(failure, "absurd length of a call");
        }
        if (!check_size("number of calls", lengths->bins.items[i].calls, failure)) {
            return false;
        }
    }
    return check_known("zone", lengths->zone, session->defined.zones, failure);
}

static struct counted_zone *counted_zone_at(struct session *session, uint32_t position)
{
    struct known_zone *zone = &session->zones.items[position];
    if (!zone->counted) {
        zone->counted = pool_take_zeroed(&session->pool, sizeof *zone->counted);
    }
    return zone->counted;
}

static bool add_calls(struct histogram *histogram, const struct pool *pool, uint32_t bin,
                      uint64_t calls)
{
    if (calls && !histogram_add_to_bin(histogram, pool, bin, calls)) {
        return false;
    }
    add_capped(&histogram->count, calls);
    return true;
}

static void tell_observer(struct session *session, struct known_zone *zone, uint32_t bin,
                          uint64_t calls)
{
    const struct observer *observer = &session->model->observer;
    if (observer->calls && calls && !session->has_sampled) {
        struct zone_info info = identity_info(zone);
        observer->calls(observer->context, &zone->counted->observer_slot, session->hello.name,
                        &info, histogram_bin_middle(bin), calls);
    }
}

/* A client's totals only grow, so to replace them is to add what is lacking. */
static bool take_zone(struct session *session, const struct call_lengths *message,
                      const struct zone_lengths *lengths)
{
    /* Zones that share a key stay apart here, as each has totals of its own. */
    uint32_t position = lengths->zone + 1;
    struct counted_zone *counted =
        position < session->zones.count ? counted_zone_at(session, position) : NULL;
    if (!counted) {
        return false;
    }
    bool are_totals = message->flags & LENGTHS_ARE_TOTALS;
    bool counts = message->sequence + are_totals > counted->sequence;
    bool tells = counts;
    if (are_totals && !counted->sequence &&
        (session->earlier.lengths_sequence || session_predates_observer(session))) {
        /* Some of them were told before, and which is not known. */
        counted->untold_after = session->earlier.lengths_sequence;
        counted->untold_through = message->sequence;
        tells = false;
    } else if (!are_totals && message->sequence > counted->untold_after &&
               message->sequence <= counted->untold_through) {
        counted->untold_after = message->sequence;
        tells = true;
    }
    raise_to(&counted->sequence, message->sequence);
    bool kept = true;
    uint64_t bin = 0;
    for (size_t i = 0; i < lengths->bins.count; i++) {
        bin += (uint64_t)lengths->bins.items[i].bin_step;
        uint64_t calls = excess(lengths->bins.items[i].calls,
                                are_totals ? histogram_bin_count(&counted->ns, (uint32_t)bin) : 0);
        kept &= !counts || add_calls(&counted->ns, &session->pool, (uint32_t)bin, calls);
        tell_observer(session, &session->zones.items[position], (uint32_t)bin, tells ? calls : 0);
    }
    return kept;
}

bool call_lengths_take(struct session *session, struct bytes message, struct failure *failure)
{
    struct call_lengths lengths;
    if (!wire_decode(message, &call_lengths_schema, &lengths, &session->model->scratch, failure) ||
        !check_size("sequence number", lengths.sequence, failure) ||
        !check_size("start of a stretch of calls", lengths.start_ns, failure) ||
        !check_size("end of a stretch of calls", lengths.end_ns, failure)) {
        return false;
    }
    for (size_t i = 0; i < lengths.zones.count; i++) {
        if (!check_zone_lengths(session, &lengths.zones.items[i], failure)) {
            return false;
        }
    }
    /* Its earlier calls are among the merged ones. */
    if (session->was_merged && ((lengths.flags & LENGTHS_ARE_TOTALS) ||
                                lengths.sequence <= session->earlier.lengths_sequence)) {
        return true;
    }
    raise_to(&session->lengths_sequence, lengths.sequence);
    session->has_sampled |= (lengths.flags & LENGTHS_ARE_SAMPLED) != 0;
    if (!(lengths.flags & LENGTHS_ARE_TOTALS)) {
        periods_add_calls(session, &lengths, message);
    }
    for (size_t i = 0; i < lengths.zones.count; i++) {
        session->unkept += !take_zone(session, &lengths, &lengths.zones.items[i]);
    }
    return true;
}

bool call_lengths_write(const struct session *session, struct buffer *out)
{
    struct call_bin *bins = arena_array(&session->model->scratch, HISTOGRAM_BINS, sizeof *bins);
    bool written = bins != NULL;
    for (uint32_t i = OVERFLOW_ZONE + 1; written && i < session->zones.count; i++) {
        const struct counted_zone *counted = session->zones.items[i].counted;
        if (!counted) {
            continue;
        }
        struct zone_lengths lengths = {i - 1, {bins, histogram_list_bins(&counted->ns, bins)}};
        struct call_lengths totals = {.flags = LENGTHS_ARE_TOTALS |
                                               (session->has_sampled ? LENGTHS_ARE_SAMPLED : 0U),
                                      .sequence = counted->sequence,
                                      .zones = {&lengths, 1}};
        written = wire_encode(out, MESSAGE_CALL_LENGTHS, &call_lengths_schema, &totals);
    }
    return written;
}

static struct hidden_lengths *hidden_from(const struct counted_zone *counted,
                                          const struct reader *reader)
{
    struct hidden_lengths *hidden = counted->hidden;
    while (hidden && hidden->reader != reader) {
        hidden = hidden->next;
    }
    return hidden;
}

bool call_lengths_add_up(const struct known_zone *zone, const struct reader *reader,
                         struct histogram *sum, const struct pool *pool)
{
    const struct counted_zone *counted = zone->counted;
    if (!counted) {
        return true;
    }
    const struct hidden_lengths *hidden = hidden_from(counted, reader);
    for (uint32_t bin = histogram_next_bin(&counted->ns, 0); bin < HISTOGRAM_BINS;
         bin = histogram_next_bin(&counted->ns, bin + 1)) {
        if (!add_calls(sum, pool, bin,
                       excess(histogram_bin_count(&counted->ns, bin),
                              hidden ? histogram_bin_count(&hidden->ns, bin) : 0))) {
            return false;
        }
    }
    return true;
}

static bool hide_more(struct session *session, struct counted_zone *counted,
                      const struct reader *reader, const struct histogram *calls)
{
    const struct pool *pool = &session->model->buffer_pool;
    struct hidden_lengths *hidden = hidden_from(counted, reader);
    if (!hidden && (hidden = pool_take_zeroed(pool, sizeof *hidden))) {
        hidden->reader = reader;
        hidden->next = counted->hidden;
        counted->hidden = hidden;
    }
    return hidden && histogram_merge(&hidden->ns, pool, calls);
}

bool call_lengths_hide(struct session *session, const struct reader *reader)
{
    call_lengths_unhide(session, reader);
    for (uint32_t i = 0; i < session->zones.count; i++) {
        struct counted_zone *counted = session->zones.items[i].counted;
        if (counted && !hide_more(session, counted, reader, &counted->ns)) {
            return false;
        }
    }
    return true;
}

void call_lengths_unhide(struct session *session, const struct reader *reader)
{
    const struct pool *pool = &session->model->buffer_pool;
    for (uint32_t i = 0; i < session->zones.count; i++) {
        struct counted_zone *counted = session->zones.items[i].counted;
        for (struct hidden_lengths **link = counted ? &counted->hidden : NULL; link && *link;) {
            struct hidden_lengths *hidden = *link;
            if (reader && hidden->reader != reader) {
                link = &hidden->next;
                continue;
            }
            *link = hidden->next;
            histogram_free(&hidden->ns, pool);
            pool_free(pool, hidden, sizeof *hidden);
        }
    }
}

bool call_lengths_merge(struct session *into, const struct session *from, const uint32_t *zone_ids)
{
    bool kept = true;
    for (uint32_t i = OVERFLOW_ZONE; i < from->zones.count; i++) {
        const struct counted_zone *added = from->zones.items[i].counted;
        if (!added) {
            continue;
        }
        struct counted_zone *sum = counted_zone_at(into, session_zone(into, zone_ids[i]));
        if (!sum) {
            return false;
        }
        sum->sequence = into->lengths_sequence = 1;
        kept &= histogram_merge(&sum->ns, &into->pool, &added->ns);
        for (const struct hidden_lengths *hidden = added->hidden; hidden; hidden = hidden->next) {
            kept &= hide_more(into, sum, hidden->reader, &hidden->ns);
        }
    }
    return kept;
}

void call_lengths_forget(struct session *session)
{
    call_lengths_unhide(session, NULL);
    periods_forget(&session->call_periods);
    for (uint32_t i = 0; i < session->zones.count; i++) {
        struct counted_zone *counted = session->zones.items[i].counted;
        if (counted) {
            histogram_free(&counted->ns, &session->pool);
            pool_free(&session->pool, counted, sizeof *counted);
        }
    }
}
