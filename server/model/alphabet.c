/* Keeps the order of a session's names from one query to the next. */
#include "server/model/inquiry.h"

void alphabet_forget(struct reader *reader)
{
    VECTOR_FREE(&reader->model->passing, reader->alphabet.entries);
}

/* A new zone can also get others' names qualified, so all are sorted; most are in order already. */
static bool add_new_entries(struct inquiry *inquiry, struct alphabet *alphabet)
{
    size_t count = inquiry->entries.count;
    struct ranked *ranks = inquiry_ranks(inquiry, count);
    while (ranks && alphabet->entries.count < count &&
           VECTOR_MAKE_ROOM(&inquiry->model->passing, alphabet->entries)) {
        alphabet->entries.items[alphabet->entries.count] = alphabet->entries.count;
        alphabet->entries.count++;
    }
    if (!ranks || alphabet->entries.count < count) {
        alphabet_forget(inquiry->reader);
        return false;
    }
    uint32_t *entries = alphabet->entries.items;
    for (size_t i = 0; i < count; i++) {
        ranks[i] = ranking_item(0, inquiry->entries.items[entries[i]].name, entries[i]);
    }
    ranking_sort(ranks, ranks + count, count);
    for (size_t i = 0; i < count; i++) {
        entries[i] = ranks[i].item;
    }
    return true;
}

const uint32_t *alphabet_take(struct inquiry *inquiry)
{
    struct alphabet *alphabet = &inquiry->reader->alphabet;
    if (inquiry->choices.count > 1) {
        return NULL;
    }
    if (alphabet->session_serial != inquiry->newest->session->serial) {
        alphabet->session_serial = inquiry->newest->session->serial;
        alphabet->entries.count = 0;
    }
    return alphabet->entries.count == inquiry->entries.count || add_new_entries(inquiry, alphabet)
               ? alphabet->entries.items
               : NULL;
}
