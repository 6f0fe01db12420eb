#include "server/model/capped.h"
#include "server/model/session.h"

#include <stdlib.h>

enum { MOST_DEPARTURE_BYTES = 256 << 10 };

struct model *model_create(size_t memory_limit_bytes)
{
    struct model *model = calloc(1, sizeof *model);
    if (model) {
        account_open(model, memory_limit_bytes);
    }
    return model;
}

void model_destroy(struct model *model)
{
    if (!model) {
        return;
    }
    while (model->sessions) {
        session_destroy(model->sessions);
    }
    departures_close(&model->departures, &model->lasting);
    account_close(model);
    free(model);
}

struct model_health model_health(const struct model *model)
{
    return model->health;
}

void model_set_archive(struct model *model, struct archive archive)
{
    model->archive = archive;
    model->replayed.session_serial = 0;
}

void model_set_observer(struct model *model, struct observer observer)
{
    model->observer = observer;
    departures_close(&model->departures, &model->lasting);
    departures_open(&model->departures, &model->lasting,
                    lesser(model->health.limit_bytes / 1024, MOST_DEPARTURE_BYTES));
}
