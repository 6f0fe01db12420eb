/* The chosen sessions' messages, newest first. */
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/store/message_log.h"

bool answer_messages(struct inquiry *inquiry)
{
    size_t most = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        most += inquiry->choices.items[i].session->messages.count;
    }
    struct message_row *all = inquiry_scratch(inquiry, most, sizeof *all);
    struct ranked *ranks = inquiry_ranks(inquiry, most);
    if (!all || !ranks) {
        return false;
    }
    uint64_t origin_ns = inquiry->choices.items[0].session->hello.started_unix_ns;
    uint32_t total = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        for (uint32_t age = 0; age < session->messages.count; age++) {
            const struct logged_message *message = session_message_at(session, age);
            uint32_t channel = session_channel(session, message->channel);
            if (inquiry->choices.items[i].channels[channel] &&
                choice_holds_time(&inquiry->choices.items[i], message->time_ns)) {
                all[total] = (struct message_row){
                    message->frame, session->hello.started_unix_ns + message->time_ns,
                    channel ? session->channels.items[channel].definition.name : "", message->text,
                    session->hello.session};
                ranks[total] = ranking_item((double)(all[total].unix_ns - origin_ns), NULL, total);
                total++;
            }
        }
    }
    ranking_sort(ranks, ranks + total, total);
    struct answer *answer = inquiry->answer;
    size_t count = inquiry_window(inquiry, total, NOWHERE, &answer->message_window);
    struct message_row *rows = inquiry_items(inquiry, count, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++) {
        rows[i] = all[ranks[answer->message_window.offset + i].item];
        rows[i].channel = inquiry_text(inquiry, rows[i].channel);
        rows[i].text = inquiry_text(inquiry, rows[i].text);
    }
    answer->messages.items = rows;
    answer->messages.count = count;
    return rows != NULL;
}
