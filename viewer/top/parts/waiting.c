#include "viewer/top/parts/waiting.h"

#include "viewer/top/parts/notices.h"
#include "viewer/top/screen/format.h"

struct writer {
    struct app *app;
    struct rect area;
    int line;
};

/* A newline at the start of `format` leaves a line empty first. */
__attribute__((format(printf, 3, 4))) static void say(struct writer *writer, struct style style,
                                                      const char *format, ...)
{
    char text[1024];
    FORMAT_ARGUMENTS(text, format);
    bool spaced = *format == '\n';
    writer->line += spaced;
    struct pen pen = app_pen(writer->app, writer->area, writer->line++);
    put(&pen, style, text + spaced);
}

static void explain_linking(struct writer *writer)
{
    say(writer, PLAIN, "\nA program shows up once it is linked with libiprof and enters a zone:");
    say(writer, INK(COLOR_ACCENT), "\n    IPROF_ZONE(\"physics\");");
    say(writer, INK(COLOR_ACCENT), "    cc game.c $(pkg-config --cflags --libs iprof)");
}

static void explain_command(struct writer *writer)
{
    struct app *app = writer->app;
    const char *command = app->options->source.command[0];
    if (app->output.ended) {
        say(writer, BOLD_INK(COLOR_BAD), "Nothing connected, and %s %s", command,
            notices_command_fate(app));
    } else {
        say(writer, STRONG, "Waiting for %s to connect", command);
        if (*source_notice(app->source) != '\0') {
            say(writer, PLAIN, "%s", source_notice(app->source));
        }
    }
    explain_linking(writer);
}

static void explain_collector(struct writer *writer)
{
    const struct address *address = &writer->app->options->source.address;
    const struct fetcher *fetcher = &writer->app->fetcher;
    struct address_text where = address_format(address);
    bool usual = address->port == DEFAULT_PORT && strcmp(address->host, DEFAULT_HOST) == 0;
    if (fetcher->offline || !fetcher->answered) {
        say(writer, STRONG, "Waiting for a collector at %s", where.text);
        say(writer, INK(COLOR_WARNING), "%s", fetcher->offline ? fetcher->failure.text : "");
        say(writer, PLAIN, "\nStart one in another terminal, and it is picked up here:");
        say(writer, INK(COLOR_ACCENT), "\n    iprof-server%s%s", usual ? "" : " --listen ",
            usual ? "" : where.text);
        say(writer, PLAIN, "\nOr quit, and run a program under a collector of its own:");
        say(writer, INK(COLOR_ACCENT), "\n    iprof-top -- ./game");
        return;
    }
    say(writer, STRONG, "Waiting for a program to connect to the collector at %s", where.text);
    explain_linking(writer);
    say(writer, INK(COLOR_ACCENT), "    %s%s%s./a.out",
        usual ? "" : "IPROF_ADDR=", usual ? "" : where.text, usual ? "" : " ");
    say(writer, PLAIN, "\nIf yours runs already, IPROF_LOG=1 makes it say why it cannot connect.");
}

void waiting_draw(struct app *app, struct rect area)
{
    const struct source_options *source = &app->options->source;
    struct writer writer = {app, {area.x + 3, area.y, area.width - 4, area.height}, 1};
    if (app->answer.status > ANSWER_NO_SESSION && !app->fetcher.offline) {
        say(&writer, BOLD_INK(COLOR_BAD), "%s", app->answer.error);
        say(&writer, PLAIN, "\nPress 8 to pick from what there is, or Esc to widen the choice.");
        say(&writer, PLAIN, "%s",
            source->file_count > 0 ? "" : "Otherwise it is shown as soon as it comes.");
    } else if (source->command != NULL) {
        explain_command(&writer);
    } else if (source->file_count > 0) {
        say(&writer, STRONG, app->fetcher.answered ? "The recording holds no figures" : "Loading");
        say(&writer, PLAIN, "%s", app->fetcher.offline ? app->fetcher.failure.text : "");
    } else {
        explain_collector(&writer);
    }
}
