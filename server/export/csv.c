#include "server/export/csv.h"

#include "protocol/text.h"
#include "server/export/table.h"

#include <string.h>
#include <unistd.h>

struct csv csv_open(FILE *out)
{
    return (struct csv){out, isatty(fileno(out)) == 1};
}

/* Spreadsheets skip white space before they look for a formula. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    return *text == '\t' || *text == '\r' || (first != '\0' && strchr("=+-@", first));
}

void csv_write_text(const struct csv *csv, const char *text)
{
    char printable[MAX_PRINTABLE_BYTES];
    if (csv->on_terminal) {
        text = text_printable(printable, sizeof printable, text);
    }
    /* Some spreadsheets also split at semicolons and tabs. */
    bool quoted = *text == '\0' || strpbrk(text, ",\"\r\n;\t");
    if (quoted) {
        fputc('"', csv->out);
    }
    if (looks_like_formula(text)) {
        fputc('\'', csv->out);
    }
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        fwrite(text, 1, (size_t)(quote - text), csv->out);
        fputs("\"\"", csv->out);
    }
    fputs(text, csv->out);
    if (quoted) {
        fputc('"', csv->out);
    }
}

void csv_write_quantity(const struct csv *csv, const struct figures *figures, uint32_t quantity)
{
    fputc(',', csv->out);
    if (figures_have(figures, quantity)) {
        fputs(quantity_precise(quantity, figures->of[quantity]).text, csv->out);
    }
}
