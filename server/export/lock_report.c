#include "server/export/lock_report.h"

#include "protocol/short_name.h"
#include "server/export/table.h"

enum { SHOWN_LOCKS = 10 };

static struct party_text party_text(const struct lock_party *party, size_t name_bytes)
{
    struct party_text text = {"unknown"};
    if (*party->zone) {
        snprintf(text.text, sizeof text.text, "%s on %s",
                 short_name_within(party->zone, name_bytes).text, party->lane.name);
    }
    return text;
}

struct party_text lock_party_text(const struct lock_party *party)
{
    enum { AMPLE_NAME_BYTES = 24 };
    return party_text(party, AMPLE_NAME_BYTES);
}

struct party_text lock_party_whole_text(const struct lock_party *party)
{
    return party_text(party, MAX_NAME_BYTES);
}

struct listing {
    const struct answer *answer;
    struct party_text waiter, holder; /* of the row in hand */
};

static bool fill_lock(void *context, size_t index, struct table_cell *cells)
{
    struct listing *listing = context;
    const struct lock_row *row = &listing->answer->locks.items[index];
    if (row->waiters.count == 0 || row->holders.count == 0) {
        return false;
    }
    listing->waiter = lock_party_text(row->waiters.items);
    listing->holder = lock_party_text(row->holders.items);
    cells[0].text = row->name;
    cells[1].number = number_fixed(row->wait_ns / 1e6, 3);
    cells[2].number = number_count((double)row->waits);
    cells[3].number = number_fixed(row->longest_ns / 1e6, 3);
    cells[4].text = listing->waiter.text;
    cells[5].text = listing->holder.text;
    return true;
}

void lock_report_write_text(const struct answer *answer, FILE *out)
{
    for (size_t i = 0; i < answer->lock_waits.count; i++) {
        const struct lock_wait_row *wait = &answer->lock_waits.items[i];
        fputs(wait->is_deadlocked ? "  Deadlock: " : "  ", out);
        write_printable(lock_party_text(&wait->waiter).text, out);
        fprintf(out, " has waited %s for \"", number_duration((double)wait->length_ns).text);
        write_printable(wait->lock, out);
        fputs("\", held by ", out);
        write_printable(lock_party_text(&wait->holder).text, out);
        fputc('\n', out);
    }
    size_t count = answer->locks.count;
    struct table table = {
        .columns = {{"lock", true},
                    {"wait ms", false},
                    {"waits", false},
                    {"max ms", false},
                    {"main waiter", true},
                    {"main holder", true}},
        .row_count = count < SHOWN_LOCKS ? count : SHOWN_LOCKS,
        .fill = fill_lock,
        .context = &(struct listing){.answer = answer},
    };
    if (count > 0) {
        fputc('\n', out);
        table_write(&table, out);
    }
    if (count > SHOWN_LOCKS) {
        fprintf(out, "The JSON report has all %zu locks.\n", count);
    }
    if (answer->locks_are_partial) {
        fputs("The list of locks covers only the frames that are still kept.\n", out);
    }
}
