#include "viewer/top/parts/quantity.h"

#include <ctype.h>
#include <math.h>

struct readout quantity_text(uint32_t quantity, double value)
{
    enum measure_unit unit = MEASURES[quantity_measure(quantity)].unit;
    return unit == IN_NS      ? readout_duration(value)
           : unit == IN_BYTES ? readout_bytes(value)
                              : readout_count(value);
}

struct readout quantity_cell(uint32_t quantity, double value)
{
    return quantity_is_time(quantity) ? readout_ms(value) : quantity_text(quantity, value);
}

struct readout counter_text(double value, uint32_t unit)
{
    struct readout text = unit == COUNTER_IN_BYTES ? readout_bytes(value)
                          : unit == COUNTER_IN_SECONDS && fabs(value) < 1e9
                              ? readout_duration(value * 1e9)
                              : readout_short(value);
    size_t size = strlen(text.text);
    snprintf(text.text + size, sizeof text.text - size, "%s",
             unit == COUNTER_IN_PERCENT ? "%" : "");
    return text;
}

void put_excess(const struct app *app, const struct table *table, struct pen line, int column,
                uint32_t quantity, const struct figures *over_median)
{
    if (!quantity_is_summed(quantity) || !figures_have(over_median, quantity)) {
        return;
    }
    double excess = over_median->of[quantity];
    double excess_ns = quantity_is_time(quantity) ? excess : over_median->self_ns;
    double share = share_of(excess_ns, app->answer.summary.scope_ns);
    struct style style = share > 0.15 ? BOLD_INK(COLOR_BAD) : share > 0.03 ? PLAIN : QUIET;
    table_put(table, line, column, style,
              readout_signed(quantity_cell(quantity, excess), excess).text);
}

int excess_width(const struct app *app)
{
    return app->asked.scope == SCOPE_FRAME ? 10 : 0;
}

struct quantity_label quantity_heading(uint32_t quantity)
{
    struct quantity_label label = quantity_title(quantity, " ms");
    for (size_t i = strlen(quantity_name(quantity).text); i--;) {
        label.text[i] = (char)toupper(label.text[i]);
    }
    return label;
}

void quantity_columns_add(struct quantity_columns *columns, const struct app *app,
                          struct table *table, int first, uint32_t own_figures, int optional)
{
    struct query query = {.quantity = app->asked.quantity,
                          .quantities.items = app->options->query.quantities.items,
                          .quantities.count = app->options->query.quantities.count};
    bool chosen = query.quantities.count > 0;
    columns->first = first;
    columns->shown = quantities_added(&query, &app->answer.summary);
    for (int i = 0; chosen && i < first; i++) {
        table->columns[i].width = own_figures >> i & 1 ? 0 : table->columns[i].width;
    }
    for (size_t i = 0; i < columns->shown.count; i++) {
        uint32_t quantity = columns->shown.items[i];
        bool sorted = quantity == query.quantity;
        columns->titles[i] = quantity_heading(quantity);
        int width = MAX(text_width(columns->titles[i].text) + 2, 9);
        table->columns[first + (int)i] = (struct table_column){columns->titles[i].text, width,
                                                               sorted   ? 0
                                                               : chosen ? 1
                                                                        : optional,
                                                               0, sorted};
    }
}

void quantity_columns_put(const struct quantity_columns *columns, const struct table *table,
                          struct pen line, struct style style, const struct figures *figures,
                          bool with_self)
{
    for (size_t i = 0; i < columns->shown.count; i++) {
        uint32_t quantity = columns->shown.items[i];
        if (!with_self && quantity_is_self(quantity)) {
            continue;
        }
        bool measured = figures_have(figures, quantity);
        table_put(table, line, columns->first + (int)i, measured ? style : QUIET,
                  measured ? quantity_cell(quantity, figures->of[quantity]).text : "-");
    }
}
