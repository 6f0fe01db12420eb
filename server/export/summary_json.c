/* What both the report and the comparison say of a run in JSON. */
#include "server/export/json.h"

static const char *state_name(uint32_t state)
{
    static const char *const names[] = {
        [SESSION_LIVE] = "live", [SESSION_ENDED] = "ended",         [SESSION_LOST] = "lost",
        [SESSION_CUT] = "cut",   [SESSION_CONTINUED] = "continued",
    };
    return state < sizeof names / sizeof *names ? names[state] : "unknown";
}

static void write_processes(struct json *json, const struct summary *summary)
{
    json_begin_array(json, "processes");
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        json_begin_object(json, NULL);
        json_text(json, "name", process->name);
        json_text(json, "host", process->host);
        json_integer(json, "pid", process->pid);
        json_text(json, "command", process->command);
        json_text(json, "started", number_utc(process->started_unix_ns, 0).text);
        json_text(json, "state", state_name(process->state));
        if (process->merged) {
            json_integer(json, "merged", process->merged);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_channels(struct json *json, const struct summary *summary)
{
    json_begin_array(json, "channels");
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_row *channel = &summary->channels.items[i];
        json_begin_object(json, NULL);
        json_text(json, "name", channel->name);
        json_bool(json, "own_frames", channel->own_frames);
        json_number(json, "busy_share", number_fixed(channel->busy_share, 6));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_problems(struct json *json, const struct summary *summary)
{
    json_begin_array(json, "problems");
    for (size_t i = 0; i < summary->problems.count; i++) {
        const struct problem *problem = &summary->problems.items[i];
        json_begin_object(json, NULL);
        json_text(json, "kind", problem->kind);
        json_integer(json, "count", problem->count);
        json_text(json, "explanation", problem->explanation);
        json_end_object(json);
    }
    json_end_array(json);
}

void json_summary(struct json *json, const struct summary *summary)
{
    const char *missing = summary_missing(summary, true);
    json_bool(json, "complete", !missing);
    if (missing) {
        json_text(json, "missing", missing);
    }
    if (summary->stretch.to_ns) {
        json_begin_object(json, "stretch");
        json_text(json, "from", number_utc(summary->stretch.from_ns, 3).text);
        json_text(json, "to", number_utc(summary->stretch.to_ns, 3).text);
        json_bool(json, "aged", summary->stretch.has_aged);
        json_end_object(json);
    }
    json_text(json, "clock", summary->clock);
    json_integer(json, "frames", summary->frames);
    json_bool(json, "automatic_frames", summary->automatic_frames);
    json_integer(json, "lost_frames", summary->lost_frames);
    json_integer(json, "hitches", summary->hitches);
    json_ms(json, "duration_ms", summary->duration_ns);
    json_ms(json, "stalled_ms", (double)summary->stalled_ns);
    if (summary->frame_ns.count || !summary->automatic_frames) {
        json_distribution(json, "frame_ms", &summary->frame_ns);
    }
    json_bool(json, "kept_frames_only", summary->kept_frames_only);
    json_begin_object(json, "cost");
    json_number(json, "zone_ns", number_fixed(summary->zone_cost_ns, 1));
    json_number(json, "share", number_fixed(summary->cost_share, 6));
    json_end_object(json);
    write_processes(json, summary);
    write_channels(json, summary);
    write_problems(json, summary);
    json_begin_array(json, "functions_off");
    for (size_t i = 0; i < summary->functions_off.listed.count; i++) {
        json_text(json, NULL, summary->functions_off.listed.items[i].name);
    }
    json_end_array(json);
}
