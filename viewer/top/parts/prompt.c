#include "viewer/top/parts/prompt.h"

#include <limits.h>
#include <wchar.h>

void prompt_open(struct app *app, const struct question *question, const char *offer)
{
    struct prompt prompt = {.question = question, .offered = *offer != '\0'};
    snprintf(prompt.text, sizeof prompt.text, "%s", offer);
    prompt.caret = strlen(prompt.text);
    app->prompt = prompt;
}

static void close_with(struct app *app, void (*then)(struct app *app, const char *text))
{
    struct prompt closed = app->prompt;
    app->prompt.question = NULL;
    if (then != NULL) {
        then(app, closed.text);
    }
}

/* The start of the character before or after the one at `at`. */
static size_t neighbour(const char *text, size_t at, int direction)
{
    if (direction < 0 ? at == 0 : text[at] == '\0') {
        return at;
    }
    do {
        at += (size_t)direction;
    } while (at > 0 && (text[at] & 0xc0) == 0x80);
    return at;
}

static void delete_back_to(struct prompt *prompt, size_t start)
{
    char *rest = prompt->text + prompt->caret;
    memmove(prompt->text + start, rest, strlen(rest) + 1);
    prompt->caret = start;
}

static void insert(struct prompt *prompt, uint32_t character)
{
    char bytes[MB_LEN_MAX];
    size_t size = wcrtomb(bytes, (wchar_t)character, &(mbstate_t){0});
    if (prompt->offered) {
        delete_back_to(prompt, 0);
    }
    if (size <= sizeof bytes && strlen(prompt->text) + size < sizeof prompt->text) {
        char *rest = prompt->text + prompt->caret;
        memmove(rest + size, rest, strlen(rest) + 1);
        memcpy(rest, bytes, size);
        prompt->caret += size;
    }
}

static void edit(struct prompt *prompt, uint32_t key)
{
    if (key == PRESS_BACKSPACE) {
        delete_back_to(prompt, neighbour(prompt->text, prompt->caret, -1));
    } else if (key == PRESS_DELETE) {
        size_t start = prompt->caret;
        prompt->caret = neighbour(prompt->text, start, 1);
        delete_back_to(prompt, start);
    } else if (key == PRESS_CONTROL('u')) {
        delete_back_to(prompt, 0);
    } else if (key == PRESS_LEFT || key == PRESS_RIGHT) {
        prompt->caret = neighbour(prompt->text, prompt->caret, key == PRESS_LEFT ? -1 : 1);
    } else if (key == PRESS_HOME || key == PRESS_CONTROL('a')) {
        prompt->caret = 0;
    } else if (key == PRESS_END || key == PRESS_CONTROL('e')) {
        prompt->caret = strlen(prompt->text);
    } else if (key >= ' ' && key < PRESS_UP) {
        insert(prompt, key);
    }
    prompt->offered = false;
}

void prompt_take_key(struct app *app, uint32_t key)
{
    const struct question *question = app->prompt.question;
    if (question->yes_or_no) {
        close_with(app, key == 'y' || key == 'Y' ? question->accept : question->cancel);
    } else if (key == PRESS_ENTER || key == PRESS_ESCAPE) {
        close_with(app, key == PRESS_ENTER ? question->accept : question->cancel);
    } else if (question->step != NULL && (key == PRESS_UP || key == PRESS_DOWN || key == '\t')) {
        question->step(app, key == PRESS_UP ? -1 : 1);
    } else {
        edit(&app->prompt, key);
        if (question->change != NULL) {
            question->change(app, app->prompt.text);
        }
    }
}

static void draw_text(const struct prompt *prompt, struct pen *pen)
{
    const struct style marked = {.attributes = REVERSED};
    const char *text = prompt->text;
    char before[MAX_PROMPT_BYTES];
    snprintf(before, sizeof before, "%.*s", (int)prompt->caret, text);
    size_t first = 0;
    while (before[first] != '\0' && text_width(before + first) > pen_room(pen) - 2) {
        first = neighbour(before, first, 1);
    }
    put(pen, prompt->offered ? marked : PLAIN, before + first);
    size_t after = neighbour(text, prompt->caret, 1);
    putf(pen, marked, "%-1.*s", (int)(after - prompt->caret), text + prompt->caret);
    put(pen, PLAIN, text + after);
}

void prompt_draw(struct app *app, struct pen pen)
{
    const struct question *question = app->prompt.question;
    if (question->yes_or_no) {
        struct style style = BOLD_INK(COLOR_WARNING);
        struct pen subject = pen_split(&pen, MIN(text_width(app->prompt.text) + 1,
                                                 pen_room(&pen) - text_width(question->label)));
        putf(&subject, style, " %s", app->prompt.text);
        put(&pen, style, question->label);
        return;
    }
    if (question->draw_aside != NULL) {
        question->draw_aside(app, &pen);
    }
    putf(&pen, BOLD_INK(COLOR_ACCENT), " %s ", question->label);
    draw_text(&app->prompt, &pen);
}
