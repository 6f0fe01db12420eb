#include "viewer/top/parts/quantity.h"

const char *quantity_name(uint32_t quantity)
{
    return quantity == QUANTITY_SELF ? "self" : quantity == QUANTITY_HIER ? "hier" : "calls";
}

struct readout quantity_text(uint32_t quantity, double value)
{
    return quantity == QUANTITY_CALLS ? readout_count(value) : readout_duration(value);
}

struct readout quantity_cell(uint32_t quantity, double value)
{
    return quantity == QUANTITY_CALLS ? readout_count(value) : readout_ms(value);
}

void put_excess(const struct app *app, const struct table *table, struct pen line, int column,
                uint32_t quantity, const struct figures *over_median)
{
    double excess = diff_quantity(over_median, quantity);
    double excess_ns = quantity == QUANTITY_HIER ? over_median->hier_ns : over_median->self_ns;
    double share = share_of(excess_ns, app->answer.summary.scope_ns);
    struct style style = share > 0.15 ? BOLD_INK(COLOR_BAD) : share > 0.03 ? PLAIN : QUIET;
    table_put(table, line, column, style,
              readout_signed(quantity_cell(quantity, excess), excess).text);
}

int excess_width(const struct app *app)
{
    return app->asked.scope == SCOPE_FRAME ? 10 : 0;
}
