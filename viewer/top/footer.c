#include "viewer/top/footer.h"

#include "viewer/top/actions.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/notices.h"
#include "viewer/top/parts/prompt.h"

enum { LAST_BAR_RANK = 12, BAR_GAP = 2 };

void status_draw(struct app *app, struct pen pen)
{
    if (app->prompt.question != NULL) {
        prompt_draw(app, pen);
        return;
    }
    if (app->message.text[0] != '\0') {
        putf(&pen, app->message.is_error ? BOLD_INK(COLOR_BAD) : STRONG, " %s", app->message.text);
        return;
    }
    struct notices notices = notices_gather(app);
    if (notices.count == 0 || app->page.id != PAGE_NONE) {
        return;
    }
    const struct notice *first = &notices.items[0];
    if (notices.count > 1 || text_width(first->text) >= pen_room(&pen)) {
        char more[48] = "  ! more ";
        if (notices.count > 1) {
            snprintf(more, sizeof more, "  ! %zu more ", notices.count - 1);
        }
        put_right(&pen, BOLD_INK(COLOR_ACCENT), more);
    }
    putf(&pen, INK(first->color), " %s", first->text);
}

/* "Enter callers" has its key before the first space. Two spaces part such hints. */
static void put_hints(struct pen *pen, const char *hints)
{
    while (*hints != '\0') {
        const char *gap = strstr(hints, "  ");
        int size = (int)(gap != NULL ? (size_t)(gap - hints) + BAR_GAP : strlen(hints));
        int key_size = (int)strcspn(hints, " ");
        putf(pen, BOLD_INK(COLOR_ACCENT), "%.*s", key_size, hints);
        putf(pen, PLAIN, "%.*s", size - key_size, hints + key_size);
        hints += size;
    }
}

static bool in_bar(const struct app *app, const struct action *action)
{
    uint32_t out_of_season = app->moment.paused ? WHEN_LIVE : WHEN_PAUSED;
    out_of_season |= app->base.count == 0 ? WITH_BASE : 0;
    out_of_season |= app->answer.summary.measured & MEASURE_BIT(MEASURE_LOCK_WAIT) ? 0 : WITH_LOCKS;
    out_of_season |= app_lacks_frames(app) ? WITH_FRAMES : NO_FRAMES;
    out_of_season |= app->views.slowest.shown ? NOT_IN_SLOWEST : IN_SLOWEST;
    out_of_season |= app->answer.summary.measured & ALLOCATION_MEASURES ? 0 : WITH_ALLOCATIONS;
    return action->bar != NULL && action_applies(app, action) && !(action->flags & out_of_season) &&
           (app_has_figures(app) || action->flags & NO_FIGURES);
}

static void click_action(struct app *app, uint64_t index)
{
    actions[index].run(app, actions[index].argument);
}

/* The most useful first, as many as fit, and help and quit at the right end. */
void key_bar_draw(struct app *app, struct pen pen)
{
    pen_split(&pen, 1);
    if (app->prompt.question != NULL) {
        put_hints(&pen, app->prompt.question->hint);
        return;
    }
    for (size_t i = action_count; i-- > 0;) {
        if (in_bar(app, &actions[i]) && actions[i].bar_rank == 0) {
            struct pen hint = pen;
            pen.end = hint.x = pen.end - text_width(actions[i].bar) - 1;
            pen.end--;
            hotspot_add(app, &hint, click_action, i);
            put_hints(&hint, actions[i].bar);
        }
    }
    if (app->page.id != PAGE_NONE) {
        put_hints(&pen, "Esc close  ↑↓ scroll  PgUp/PgDn page");
    }
    for (int rank = 1; rank <= LAST_BAR_RANK; rank++) {
        for (size_t i = 0; i < action_count; i++) {
            if (actions[i].bar_rank == rank && in_bar(app, &actions[i]) &&
                text_width(actions[i].bar) < pen_room(&pen)) {
                struct pen hint = pen_split(&pen, text_width(actions[i].bar) + BAR_GAP);
                hotspot_add(app, &hint, click_action, i);
                put_hints(&hint, actions[i].bar);
            }
        }
    }
}
