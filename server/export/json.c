#include "server/export/json.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static yajl_gen generator(struct json *json)
{
    return (yajl_gen)json;
}

/* yajl leaves DEL and the controls from U+0080 to U+009F as they are, and terminals obey those. */
static void write_bytes(void *out, const char *text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t written = 0;
    for (size_t i = 0; i < size; i++) {
        bool is_c1 = bytes[i] == 0xc2 && i + 1 < size && bytes[i + 1] < 0xa0;
        if (is_c1 || bytes[i] == 0x7f) {
            fwrite(text + written, 1, i - written, out);
            i += is_c1;
            fprintf(out, "\\u%04x", bytes[i]);
            written = i + 1;
        }
    }
    fwrite(text + written, 1, size - written, out);
}

struct json *json_open(FILE *out, bool indented, struct failure *failure)
{
    yajl_gen created = yajl_gen_alloc(NULL);
    if (!created) {
        failure_set(failure, "out of memory");
        return NULL;
    }
    yajl_gen_config(created, yajl_gen_print_callback, write_bytes, out);
    yajl_gen_config(created, yajl_gen_beautify, indented);
    yajl_gen_config(created, yajl_gen_indent_string, "  ");
    return (struct json *)created;
}

void json_close(struct json *json)
{
    yajl_gen_free(generator(json));
}

static yajl_gen after_key(struct json *json, const char *key)
{
    if (key) {
        yajl_gen_string(generator(json), (const unsigned char *)key, strlen(key));
    }
    return generator(json);
}

void json_begin_object(struct json *json, const char *key)
{
    yajl_gen_map_open(after_key(json, key));
}

void json_end_object(struct json *json)
{
    yajl_gen_map_close(generator(json));
}

void json_begin_array(struct json *json, const char *key)
{
    yajl_gen_array_open(after_key(json, key));
}

void json_end_array(struct json *json)
{
    yajl_gen_array_close(generator(json));
}

void json_text(struct json *json, const char *key, const char *text)
{
    text = text ? text : "";
    yajl_gen_string(after_key(json, key), (const unsigned char *)text, strlen(text));
}

void json_bool(struct json *json, const char *key, bool value)
{
    yajl_gen_bool(after_key(json, key), value);
}

void json_null(struct json *json, const char *key)
{
    yajl_gen_null(after_key(json, key));
}

void json_number(struct json *json, const char *key, struct number number)
{
    yajl_gen_number(after_key(json, key), number.text, strlen(number.text));
}

void json_integer(struct json *json, const char *key, uint64_t value)
{
    struct number number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    json_number(json, key, number);
}

void json_ms(struct json *json, const char *key, double ns)
{
    json_number(json, key, number_ms(ns));
}

void json_quantity(struct json *json, const char *stem, uint32_t quantity, double value)
{
    struct quantity_label key;
    snprintf(key.text, sizeof key.text, "%s%s", stem, quantity_is_time(quantity) ? "_ms" : "");
    json_number(json, key.text, quantity_precise(quantity, value));
}

void json_figures(struct json *json, const struct figures *figures)
{
    for (uint32_t quantity = 0; quantity < BASIC_QUANTITIES; quantity++) {
        json_quantity(json, quantity_name(quantity).text, quantity, figures->of[quantity]);
    }
    bool any_hier = false;
    for (uint32_t measure = FIRST_FURTHER_MEASURE; measure < MEASURE_COUNT; measure++) {
        uint32_t quantity = QUANTITY_OF(measure);
        if (figures_have(figures, quantity)) {
            json_quantity(json, MEASURES[measure].name, quantity, figures->of[quantity]);
            any_hier |= MEASURES[measure].has_hier;
        }
    }
    if (!any_hier) {
        return;
    }
    json_begin_object(json, "hier");
    for (uint32_t measure = FIRST_FURTHER_MEASURE; measure < MEASURE_COUNT; measure++) {
        uint32_t quantity = HIER_QUANTITY_OF(measure);
        if (MEASURES[measure].has_hier && figures_have(figures, quantity)) {
            json_quantity(json, MEASURES[measure].name, quantity, figures->of[quantity]);
        }
    }
    json_end_object(json);
}

void json_zone(struct json *json, const struct zone_info *zone)
{
    char color[sizeof "#rrggbb"];
    snprintf(color, sizeof color, "#%06" PRIx32, zone->color & 0xffffff);
    json_text(json, "name", zone->name);
    json_text(json, "file", zone->file);
    json_integer(json, "line", zone->line);
    json_text(json, "color", color);
    if (zone_is_partial(zone)) {
        json_bool(json, "partial", true);
    }
    if (zone->since_ns > 0) {
        json_ms(json, "on_since_ms", (double)zone->since_ns);
    }
}

void json_distribution(struct json *json, const char *key, const struct distribution *ns)
{
    json_begin_object(json, key);
    json_ms(json, "mean", ns->mean);
    json_ms(json, "p50", ns->p50);
    json_ms(json, "p95", ns->p95);
    json_ms(json, "p99", ns->p99);
    json_ms(json, "max", ns->max);
    json_end_object(json);
}
