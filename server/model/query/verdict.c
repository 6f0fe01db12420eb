/* Says in one sentence why the frame in scope was slow. Every front end shows these very words. */
#include "protocol/short_name.h"
#include "protocol/text.h"
#include "server/model/query/culprit.h"
#include "server/model/query/locks.h"
#include "server/model/query/steps.h"
#include "server/model/query/usual.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* A frame that is no hitch, and within this share of its usual, has nothing to explain. */
static const double USUAL_SHARE = 0.1;

/* Past the first a C++ name shrinks, so that a sentence fits two lines of a small terminal. */
enum { AMPLE_NAME_BYTES = 32, SHOWN_NAME_BYTES = 80 };

struct sentence {
    char text[9 * SHOWN_NAME_BYTES];
    size_t length;
};

struct phrase {
    char text[SHOWN_NAME_BYTES + 4];
};

__attribute__((format(printf, 2, 3))) static void say(struct sentence *sentence, const char *format,
                                                      ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->text + sentence->length, sizeof sentence->text - sentence->length, format,
              arguments);
    va_end(arguments);
    sentence->length += strlen(sentence->text + sentence->length);
}

/* In ms, to about three digits. Whole numbers print the same in every locale. */
static struct phrase ms(double ns)
{
    struct phrase phrase;
    int decimals = ns >= 99.95e6 ? 0 : ns >= 0.995e6 ? 1 : ns >= 0.0995e6 ? 2 : 3;
    long long one = llround(pow(10, decimals));
    long long digits = llround(fmin(ns, 1e18) / 1e6 * (double)one);
    snprintf(phrase.text, sizeof phrase.text, "%lld%s%.*lld", digits / one, decimals ? "." : "",
             decimals, digits % one);
    return phrase;
}

static struct phrase name(const char *whole)
{
    struct short_name shorter = short_name_within(whole, AMPLE_NAME_BYTES);
    struct short_name instance = short_name_of_instance(whole);
    bool is_instance = strlen(whole) > AMPLE_NAME_BYTES &&
                       strlen(instance.text) <= SHOWN_NAME_BYTES && short_name_is_instance(whole);
    const char *text = is_instance ? instance.text : shorter.text;
    struct phrase phrase;
    int length = (int)text_cut_length(text, SHOWN_NAME_BYTES);
    snprintf(phrase.text, sizeof phrase.text, "%.*s%s", length, text, text[length] ? "..." : "");
    return phrase;
}

static const char *channel_name(const struct inquiry *inquiry, uint32_t channel)
{
    return inquiry->leading->session->channels.items[channel].definition.name;
}

static void say_spread(struct sentence *sentence, const struct finding *finding)
{
    say(sentence, " That is spread over many zones");
    for (size_t i = 0; i < NAMED_SUSPECTS && finding->leaders[i].place; i++) {
        say(sentence, "%s %s +%s ms", i ? "," : ", led by",
            name(finding->leaders[i].entry->name).text, ms(finding->leaders[i].excess_ns).text);
    }
}

static void say_lock(struct sentence *sentence, const struct lock_row *lock)
{
    if (!lock) {
        say(sentence, " on a lock");
        return;
    }
    const struct lock_party *holder = lock->holders.items;
    say(sentence, " on the lock \"%s\"", name(lock->name).text);
    if (lock->holders.count > 0 && *holder->zone) {
        say(sentence, ", which %s on %s held%s",
            strcmp(holder->zone, "(outside)") == 0 ? "code in no zone" : name(holder->zone).text,
            name(holder->lane.name).text, holder->wait_ns < 0.75 * lock->wait_ns ? " longest" : "");
    }
}

/* A fault on a huge page, or under a hypervisor, can cost a hundred times what is reckoned. */
static void say_faults(struct sentence *sentence, const struct finding *finding)
{
    enum { TIMES_USUAL = 4, FEWEST_MORE = 16, DEAREST_NS = 1000 * 1000 };
    double faults = finding->culprit.figures->now.of[QUANTITY_OF(MEASURE_FAULTS)];
    double usual = finding->culprit.figures->usual.of[QUANTITY_OF(MEASURE_FAULTS)];
    if (faults >= fmax(TIMES_USUAL * usual, usual + FEWEST_MORE) &&
        (faults - usual) * DEAREST_NS > finding->reason_ns / 3) {
        say(sentence, ", with %.0f page faults instead of %.0f", faults, usual);
    }
}

static void say_culprit(struct sentence *sentence, const struct inquiry *inquiry,
                        const struct finding *finding, const char *channel)
{
    if (finding->reason == REASON_PREEMPTED) {
        say(sentence, " The machine was busy: %s was preempted for %s ms", name(channel).text,
            ms(finding->excess_ns).text);
        return;
    }
    const struct suspect *culprit = &finding->culprit;
    const struct figures *now = &culprit->figures->now;
    const struct figures *usual = &culprit->figures->usual;
    if ((culprit->entry->flags & ZONE_TASK) && strcmp(culprit->entry->name, WAITING_NAME) == 0) {
        say(sentence, " It lay waiting for %s ms%s, with no thread at work on it",
            ms(finding->excess_ns).text,
            usual->self_ns > finding->excess_ns / 100 ? " longer" : "");
        return;
    }
    say(sentence, " %s%s on %s", strcmp(culprit->entry->name, channel) == 0 ? "The zone " : "",
        culprit->place->zone == OUTSIDE_ZONE ? "Code in no zone" : name(culprit->entry->name).text,
        name(channel).text);
    if (finding->has_gap) {
        const struct entry *entries = inquiry->entries.items;
        say(sentence, ", between %s and %s,",
            finding->before_gap == NOWHERE ? "the start of the frame"
                                           : name(entries[finding->before_gap].name).text,
            finding->after_gap == NOWHERE ? "the end of the frame"
                                          : name(entries[finding->after_gap].name).text);
    }
    /* "Longer" only where there is a usual to speak of. */
    const char *longer = usual->self_ns > finding->excess_ns / 100 ? " longer" : "";
    switch (finding->reason) {
    case REASON_COMPUTING:
        say(sentence, " computed for %s ms%s", ms(finding->reason_ns).text, longer);
        say_faults(sentence, finding);
        break;
    case REASON_BLOCKED:
        say(sentence, " was blocked for %s ms%s", ms(finding->reason_ns).text,
            (culprit->entry->flags & ZONE_WAIT) ||
                    usual->of[QUANTITY_OF(MEASURE_BLOCKED)] > finding->excess_ns / 100
                ? longer
                : "");
        break;
    case REASON_LOCK:
        say(sentence, " was blocked for %s ms%s", ms(finding->reason_ns).text,
            usual->of[QUANTITY_OF(MEASURE_LOCK_WAIT)] > finding->excess_ns / 100 ? longer : "");
        say_lock(sentence, finding->lock);
        break;
    case REASON_MORE_CALLS:
        say(sentence, " took %s ms longer, with %.0f calls instead of %.0f",
            ms(finding->excess_ns).text, now->calls, usual->calls);
        break;
    case REASON_FAULTS:
        say(sentence, " took %s ms%s, with %.0f page faults", ms(finding->excess_ns).text, longer,
            now->of[QUANTITY_OF(MEASURE_FAULTS)]);
        break;
    default:
        say(sentence, " took %s ms%s", ms(finding->excess_ns).text, longer);
    }
}

static void say_besides(struct sentence *sentence, const struct inquiry *inquiry,
                        const struct finding *finding, const char *channel)
{
    if (finding->besides.place) {
        struct finding other = {0};
        culprit_blame(&other, &finding->besides);
        say(sentence, ".");
        say_culprit(sentence, inquiry, &other, channel);
    }
}

static struct phrase size(double bytes)
{
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; unit < 3 && bytes >= 10000; unit++) {
        bytes /= 1024;
    }
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.0f %s", bytes, UNITS[unit]);
    return phrase;
}

/* Only where the culprit allocated far more than usual: some times as much, and much in itself. */
static void say_allocations(struct sentence *sentence, const struct suspect *culprit)
{
    enum { TIMES_USUAL = 4, FEWEST_MORE_CALLS = 100, FEWEST_MORE_BYTES = 1 << 20 };
    const struct figures *now = &culprit->figures->now;
    const struct figures *usual = &culprit->figures->usual;
    double calls = now->of[QUANTITY_OF(MEASURE_ALLOCS)];
    double bytes = now->of[QUANTITY_OF(MEASURE_ALLOC_BYTES)];
    double usual_calls = usual->of[QUANTITY_OF(MEASURE_ALLOCS)];
    double usual_bytes = usual->of[QUANTITY_OF(MEASURE_ALLOC_BYTES)];
    if (calls >= fmax(TIMES_USUAL * usual_calls, usual_calls + FEWEST_MORE_CALLS)) {
        say(sentence, ". It allocated %.0f times instead of %.0f, for %s", calls, usual_calls,
            size(bytes).text);
    } else if (bytes >= fmax(TIMES_USUAL * usual_bytes, usual_bytes + FEWEST_MORE_BYTES)) {
        say(sentence, ". It allocated %s instead of %s", size(bytes).text, size(usual_bytes).text);
    }
}

static bool explain(struct inquiry *inquiry, struct sentence *sentence, double excess_ns)
{
    struct summary *summary = &inquiry->answer->summary;
    struct finding finding;
    if (!culprit_find(inquiry, excess_ns, &finding)) {
        return false;
    }
    if (finding.channel == NOWHERE) {
        say_spread(sentence, &finding);
        return true;
    }
    if (finding.reason == REASON_LOCK) {
        finding.lock = locks_most_awaited(inquiry, finding.culprit.place);
    }
    say_culprit(sentence, inquiry, &finding, channel_name(inquiry, finding.channel));
    if (finding.was_awaited && finding.marker != NOWHERE) {
        say(sentence, ", while %s waited", name(channel_name(inquiry, finding.marker)).text);
    }
    if (finding.missed) {
        say(sentence, ", so %s waited for a later tick", name(finding.missed->name).text);
    }
    say_besides(sentence, inquiry, &finding, channel_name(inquiry, finding.channel));
    if (finding.reason != REASON_PREEMPTED) {
        say_allocations(sentence, &finding.culprit);
    }
    const struct entry *entry = finding.culprit.entry;
    summary->culprit = entry && !entry_is_own_row(entry) ? entry->zone->key : 0;
    summary->verdict.zone = entry ? inquiry_text(inquiry, entry->name) : "";
    summary->verdict.channel = inquiry_text(inquiry, channel_name(inquiry, finding.channel));
    summary->verdict.reason = finding.reason;
    summary->verdict.excess_ns = finding.excess_ns;
    return true;
}

bool inquiry_verdict(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    if (inquiry->query->scope != SCOPE_FRAME) {
        return true;
    }
    struct sentence sentence = {0};
    double length_ns = as_real(summary->frame.length_ns);
    double usual_ns = summary->verdict.usual_ns = usual_length_ns(inquiry);
    say(&sentence, "Frame %" PRIu64 " took %s ms", summary->frame.number, ms(length_ns).text);
    if (summary->frame.marks & MARK_STARTUP) {
        say(&sentence, ", and holds start-up");
    } else if (!inquiry->usual_frames.count) {
        say(&sentence, ", and no frame near it is kept to compare it with");
    } else if (length_ns < usual_ns * (1 - USUAL_SHARE)) {
        say(&sentence, ", %s less than usual", ms(usual_ns - length_ns).text);
    } else if (length_ns <= usual_ns * (1 + USUAL_SHARE)) {
        say(&sentence, ", about as usual");
    } else {
        say(&sentence, ", %s more than usual.", ms(length_ns - usual_ns).text);
        if (!explain(inquiry, &sentence, length_ns - usual_ns)) {
            return false;
        }
    }
    say(&sentence, ".");
    summary->verdict.sentence = inquiry_text(inquiry, sentence.text);
    return true;
}

void verdict_of_call(struct inquiry *inquiry, const struct finding *finding, bool has_usual,
                     const char *channel, struct slow_call_row *row)
{
    struct verdict *verdict = &row->verdict;
    struct sentence sentence = {0};
    double length_ns = as_real(row->length_ns);
    verdict->zone = verdict->channel = "";
    say(&sentence, "This call of %s took %s ms", name(row->zone.name).text, ms(length_ns).text);
    if (has_usual && length_ns <= verdict->usual_ns * (1 + USUAL_SHARE)) {
        say(&sentence, ", no more than usual");
    } else {
        if (has_usual) {
            say(&sentence, ", %s more than usual.", ms(length_ns - verdict->usual_ns).text);
        } else {
            say(&sentence, ", and it has too few calls for a usual.");
        }
        if (finding->channel == NOWHERE) {
            say_spread(&sentence, finding);
        } else {
            say_culprit(&sentence, inquiry, finding, channel);
            if (finding->excess_ns > length_ns) {
                say(&sentence, ", summed over threads that worked side by side");
            }
            say_besides(&sentence, inquiry, finding, channel);
            const struct entry *entry = finding->culprit.entry;
            verdict->zone = entry ? inquiry_text(inquiry, entry->name) : "";
            verdict->channel = channel;
            verdict->reason = finding->reason;
            verdict->excess_ns = finding->excess_ns;
        }
    }
    say(&sentence, ".");
    verdict->sentence = inquiry_text(inquiry, sentence.text);
}
