#include "viewer/top/parts/caption.h"

#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"

#include <inttypes.h>
#include <string.h>

static const uint64_t day_ns = UINT64_C(86400000000000);

static void put_frame(const struct app *app, struct pen *pen, const struct frame_info *frame)
{
    bool hitch = emphasis_is_red(frame, app_budget_ns(app));
    putf(pen, STRONG, " Frame %" PRIu64, frame->number);
    if (app_leading_process(app)->duration_ns >= day_ns) {
        putf(pen, PLAIN, " on %s", readout_date(frame->start_unix_ns).text);
    }
    putf(pen, PLAIN, " at %s: ", readout_time_of_day(frame->start_unix_ns).text);
    put(pen, hitch ? BOLD_INK(COLOR_BAD) : STRONG, readout_duration((double)frame->length_ns).text);
    put(pen, QUIET, frame->marks & MARK_STARTUP ? " (start-up)" : "");
}

static void caption_hovered(const struct app *app, struct pen pen, const struct column *column)
{
    if (app_lacks_frames(app) && app->answer.selected.zone.key != 0) {
        putf(&pen, STRONG, " %s  ", readout_time_of_day(column->frame.start_unix_ns).text);
        put_zone(&pen, &app->answer.selected.zone);
        putf(&pen, PLAIN, "  %s calls a second",
             readout_short(column->traffic.calls_per_second).text);
        put_whole(&pen, PLAIN, ", mean %s", readout_duration(column->traffic.mean_ns).text);
        put_whole(&pen, PLAIN, ", longest %s", readout_duration(column->traffic.longest_ns).text);
        return;
    }
    put_frame(app, &pen, &column->frame);
    if (app->answer.selected.zone.key != 0) {
        put(&pen, PLAIN, "  ");
        put_zone(&pen, &app->answer.selected.zone);
        putf(&pen, PLAIN, " %s", quantity_text(app->asked.quantity, column->zone_value).text);
    }
    if (app->asked.scope != SCOPE_FRAME ||
        app->answer.summary.frame.number != column->frame.number) {
        put_whole(&pen, QUIET, "  click to pause on it");
    }
}

static void caption_frame(const struct app *app, struct pen pen)
{
    const struct summary *summary = &app->answer.summary;
    const struct zone_row *selected = &app->answer.selected;
    put_frame(app, &pen, &summary->frame);
    if (selected->zone.key != 0) {
        double excess = selected->over_median.of[app->asked.quantity];

        struct readout amount = readout_signed(quantity_text(app->asked.quantity, excess), excess);
        put(&pen, PLAIN, "  ");
        struct pen name = pen_split(&pen, MIN(text_width(selected->zone.name) + 2,
                                              pen_room(&pen) - text_width(amount.text) - 1));
        put_zone(&name, &selected->zone);
        putf(&pen, STRONG, " %s", excess != 0 ? amount.text : "is");
        put_whole(&pen, PLAIN, " %s its usual", excess > 0 ? "over" : excess < 0 ? "under" : "at");
    }
    if (app->moment.worst_rank > 0) {
        put_whole(&pen, QUIET, "  worst #%" PRId64 ", w for the next", app->moment.worst_rank);
    }
    if (summary->frame.marks & MARK_TIMELINE && app->view != VIEW_TIMELINE) {
        put_whole(&pen, QUIET, "  6 shows its timeline");
    }
}

static void put_extent(struct pen *pen, const struct summary *summary)
{
    putf(pen, PLAIN, ": %s", readout_duration(summary->scope_ns).text);
    if (!summary->automatic_frames) {
        putf(pen, PLAIN, " in %" PRIu64 " frame%s", summary->scope_frames,
             summary->scope_frames == 1 ? "" : "s");
    }
}

static void caption_present(const struct app *app, struct pen pen)
{
    static const char *const speeds[] = {"the last alone", "smoothed over 0.8 s",
                                         "smoothed over 2.5 s"};
    const struct summary *summary = &app->answer.summary;
    if (summary->hitches > 0) {
        char text[80];
        snprintf(text, sizeof text, " %" PRIu64 " hitch%s", summary->hitches,
                 summary->hitches == 1 ? "" : "es");
        put_right(&pen, PLAIN, " shows the worst ");
        put_right(&pen, BOLD_INK(COLOR_ACCENT), "w");
        put_right(&pen, PLAIN, ": ");
        put_right(&pen,
                  emphasis_is_late(summary->frame_ns.max, app_budget_ns(app)) ? BOLD_INK(COLOR_BAD)
                                                                              : PLAIN,
                  text);
    }
    if (app->asked.scope == SCOPE_STRETCH) {
        putf(&pen, STRONG, " %s to %s", readout_time_of_day(summary->stretch.from_ns).text,
             readout_time_of_day(summary->stretch.to_ns).text);
        put_extent(&pen, summary);
    } else if (app->asked.scope == SCOPE_RUN) {
        put(&pen, STRONG, summary->was_reset ? " Since the reset" : " Whole run");
        put_extent(&pen, summary);
    } else {
        put(&pen, STRONG, summary->automatic_frames ? " Per 100 ms" : " Per frame");
        putf(&pen, PLAIN, ", %s", speeds[MIN(app->asked.smoothing, 2)]);
    }
}

void caption_draw(struct app *app, struct pen pen)
{
    const struct column *hovered = graph_hovered_column(app);
    if (hovered != NULL) {
        caption_hovered(app, pen, hovered);
    } else if (app->asked.scope == SCOPE_FRAME) {
        caption_frame(app, pen);
    } else if (app->asked.scope == SCOPE_RANGE) {
        putf(&pen, STRONG, " Frames %" PRIu64 " to %" PRIu64, app->asked.frame,
             app->asked.last_frame);
        put_extent(&pen, &app->answer.summary);
        put_whole(&pen, QUIET, "  move to extend it, v ends it");
    } else {
        caption_present(app, pen);
    }
}

void caption_draw_sentence(const struct app *app, struct rect area, struct style style,
                           const char *sentence)
{
    const char *rest = sentence ? sentence : "";
    for (int line = 0; line < area.height && *rest; line++) {
        struct pen pen = app_pen(app, area, line);
        size_t length = text_words_within(rest, pen_room(&pen));
        /* The pen cuts the last line, and a word that is wider than any. */
        length = length == 0 || line + 1 == area.height ? strlen(rest) : length;
        putf(&pen, style, " %.*s", (int)length, rest);
        rest += length + (rest[length] == ' ');
    }
}

void caption_draw_verdict(const struct app *app, struct rect area)
{
    const struct summary *summary = &app->answer.summary;
    caption_draw_sentence(app, area, summary->frame.marks & MARK_HITCH ? STRONG : QUIET,
                          summary->verdict.sentence);
}
