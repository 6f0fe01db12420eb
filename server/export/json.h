/* Streams one JSON document through yajl. `key` is NULL for the document and inside an array. */
#ifndef SERVER_EXPORT_JSON_H
#define SERVER_EXPORT_JSON_H

#include "server/export/export.h"
#include "server/export/quantity.h"

enum { JSON_VERSION = 1 };

struct json;

struct json *json_open(FILE *out, bool indented, struct failure *failure);
void json_close(struct json *json);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_text(struct json *json, const char *key, const char *text);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
void json_integer(struct json *json, const char *key, uint64_t value);
void json_number(struct json *json, const char *key, struct number number);
void json_ms(struct json *json, const char *key, double ns);

/* The member `stem`, or for a time `stem`_ms. */
void json_quantity(struct json *json, const char *stem, uint32_t quantity, double value);

/* The members self_ms, hier_ms and calls, each further measure that is there, and `hier`. */
void json_figures(struct json *json, const struct figures *figures);

/* The members name, file, line and color. */
void json_zone(struct json *json, const struct zone_info *zone);

/* The members that describe a run, from clock to problems. */
void json_summary(struct json *json, const struct summary *summary);

/* An object of mean, p50, p95, p99 and max. */
void json_distribution(struct json *json, const char *key, const struct distribution *ns);

#endif
