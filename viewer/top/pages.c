#include "viewer/top/pages.h"

#include "protocol/text.h"
#include "viewer/top/actions.h"
#include "viewer/top/parts/notices.h"

enum { HELP_COLUMN_WIDTH = 68, HELP_KEYS_WIDTH = 13 };

/* Hands out a page's lines in order. Those that are scrolled away get a pen that writes nothing. */
struct sheet {
    struct app *app;
    struct rect area;
    int offset, lines;
    int lines_per_column; /* 0 for one column */
};

struct page {
    const char *title;
    void (*write)(struct sheet *sheet);
    bool in_columns;
};

static struct pen next_line(struct sheet *sheet)
{
    int line = sheet->lines++;
    if (sheet->lines_per_column == 0) {
        return app_pen(sheet->app, sheet->area, line - sheet->offset);
    }
    struct pen pen = app_pen(sheet->app, sheet->area, line % sheet->lines_per_column);
    pen_split(&pen, line / sheet->lines_per_column * HELP_COLUMN_WIDTH);
    return pen_split(&pen, HELP_COLUMN_WIDTH);
}

static void write_entry(struct sheet *sheet, const char *keys, const char *help)
{
    struct pen pen = next_line(sheet);
    struct pen label = pen_split(&pen, HELP_KEYS_WIDTH);
    putf(&label, BOLD_INK(COLOR_ACCENT), "  %s", keys);
    put(&pen, PLAIN, help);
}

static void write_heading(struct sheet *sheet, const char *title)
{
    if (sheet->lines > 0) {
        next_line(sheet);
    }
    struct pen pen = next_line(sheet);
    putf(&pen, STRONG, " %s", title);
}

static void write_help(struct sheet *sheet)
{
    static const char *const legend[][2] = {
        {"self, hier", "time in the zone alone; with all that it calls"},
        {"▁ ▃ ▅ ▇", "heat: how uneven a zone is; grey if it is too small to matter"},
        {"↑", "a bar that is taller than its graph"},
        {"▲ △", "a frame with a timeline; a hitch without one"},
        {"◆ × ╌", "a message; lost frames; the frame budget"},
        {"○ ~", "a zone that waits; one too short to measure well"},
        {"mouse", "hover, click, and wheel to scroll or zoom the graph"},
    };
    for (const struct action *action = actions; action < actions + action_count; action++) {
        if (action->run == NULL) {
            write_heading(sheet, action->label);
        } else if (action->help != NULL) {
            write_entry(sheet, action->label, action->help);
        }
    }
    write_heading(sheet, "On the screen");
    for (size_t i = 0; i < sizeof legend / sizeof *legend; i++) {
        write_entry(sheet, legend[i][0], legend[i][1]);
    }
}

/* No character is wider than its bytes, so lines that are measured in bytes fit. */
static void write_wrapped(struct sheet *sheet, struct style style, const char *text)
{
    size_t width = (size_t)MAX(sheet->area.width - 4, 8);
    for (const char *bullet = " · "; *text != '\0'; bullet = "   ") {
        size_t size = text_cut_length(text, width);
        const char *space = text[size] != '\0' ? memrchr(text, ' ', size) : NULL;
        size = space != NULL ? (size_t)(space - text) + 1 : MAX(size, 1);
        struct pen pen = next_line(sheet);
        putf(&pen, style, "%s%.*s", bullet, (int)size, text);
        text += size;
    }
}

static void write_notices(struct sheet *sheet)
{
    struct notices notices = notices_gather(sheet->app);
    for (size_t i = 0; i < notices.count; i++) {
        write_wrapped(sheet, INK(notices.items[i].color), notices.items[i].text);
    }
    if (notices.count == 0) {
        write_wrapped(sheet, PLAIN, "There are none.");
    }
}

static void write_output(struct sheet *sheet)
{
    const struct command_output *output = &sheet->app->output;
    for (size_t i = 0; i < command_output_count(output); i++) {
        struct pen pen = next_line(sheet);
        pen_split(&pen, 1);
        put(&pen, PLAIN, command_output_line(output, i));
    }
    if (sheet->lines == 0) {
        bool launched = sheet->app->options->source.command != NULL;
        write_wrapped(sheet, PLAIN,
                      launched ? "The command has written nothing."
                               : "No command was launched. Try: iprof-top -- COMMAND");
    }
}

static const struct page pages[] = {
    [PAGE_HELP] = {"Help", write_help, true},
    [PAGE_NOTICES] = {"Warnings and problems", write_notices, false},
    [PAGE_OUTPUT] = {"Output", write_output, false},
};

/* Finds the page's length by writing it nowhere, and scrolls no further than that. */
static struct sheet measure(struct app *app, struct rect area)
{
    struct page_state *state = &app->page;
    const struct page *page = &pages[state->id];
    struct sheet dry = {.app = app, .area = {.width = area.width}};
    page->write(&dry);
    int columns = page->in_columns ? area.width / HELP_COLUMN_WIDTH : 1;
    struct sheet sheet = {.app = app, .area = area, .lines = dry.lines};
    if (columns > 1 && dry.lines <= columns * area.height) {
        sheet.lines = sheet.lines_per_column = MIN(area.height, dry.lines);
    }
    int last = MAX(sheet.lines - area.height, 0);
    sheet.offset = (int)MAX(MIN(state->offset + (state->from_end ? last : 0), last), 0);
    /* Once at its end, it stays there as it grows. */
    state->from_end = sheet.offset == last && (last > 0 || state->id == PAGE_OUTPUT);
    state->offset = state->from_end ? 0 : sheet.offset;
    return sheet;
}

void page_draw(struct app *app, struct rect area)
{
    const struct page *page = &pages[app->page.id];
    struct pen title = app_pen(app, rect_take_top(&area, 1), 0);
    struct sheet sheet = measure(app, area);
    put_title(&title, STRONG, page->title);
    if (sheet.offset + area.height < sheet.lines) {
        put_right(&title, BOLD_INK(COLOR_ACCENT), " ↓ more ");
    }
    put_rule(&title);
    sheet.lines = 0;
    page->write(&sheet);
}
