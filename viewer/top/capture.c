#include "viewer/top/capture.h"

/* Longer than the collector waits for a program. */
enum { CAPTURE_DEADLINE_MS = 8000 };

void capture_ask(struct app *app, int frames)
{
    if (app->capture.awaited > 0) {
        return;
    }
    struct capture *capture = &app->capture;
    *capture = (struct capture){.frames = frames};
    struct failure failure = {"no program that is shown still runs"};
    const struct summary *summary = &app->answer.summary;
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        /* The pid comes back as the id, and says who refused. */
        struct request request = {process->pid, process->id, REQUEST_CAPTURE, (uint64_t)frames, ""};
        if (process->state == SESSION_LIVE && source_request(app->source, &request, &failure)) {
            capture->awaited++;
        }
    }
    if (capture->awaited == 0) {
        failure_set(&failure, "Nothing is captured: %s", failure.text);
        app_complain(app, failure.text);
        return;
    }
    capture->deadline_ms = clock_now_ms() + CAPTURE_DEADLINE_MS;
    app_say(app, "Asking for the timelines of the next %d frames…", frames);
}

static void tell_outcome(struct app *app)
{
    const struct capture *capture = &app->capture;
    struct failure line = capture->objection;
    if (*line.text == '\0') {
        app_say(app, "Capturing the timelines of %d frames: 6 shows them, t and T step through",
                capture->frames);
    } else if (capture->done > 0) {
        failure_set(&line, "Captured in only some of the processes: %s", line.text);
        app_complain(app, line.text);
    } else {
        failure_set(&line, "Nothing is captured: %s", line.text);
        app_complain(app, line.text);
    }
    app->stale_screen = true;
}

void capture_step(struct app *app)
{
    struct capture *capture = &app->capture;
    bool was_waiting = capture->awaited > 0;
    for (struct reply reply; source_take_reply(app->source, &reply);) {
        capture->awaited -= capture->awaited > 0;
        capture->done += reply.status == REPLY_DONE;
        if (reply.status != REPLY_DONE) {
            reply_explain(&reply, (uint32_t)reply.id, &capture->objection);
        }
    }
    if (capture->awaited > 0 && clock_now_ms() > capture->deadline_ms) {
        capture->awaited = 0;
        failure_set(&capture->objection, "the collector did not answer: it is stuck, or is 0.1");
    }
    if (was_waiting && capture->awaited == 0) {
        tell_outcome(app);
    }
}
