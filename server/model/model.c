#include "server/model/session.h"

#include <stdlib.h>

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
}
