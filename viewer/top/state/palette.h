/* Gives a zone another colour where its own is like a neighbour's, and keeps that in every view. */
#ifndef VIEWER_TOP_STATE_PALETTE_H
#define VIEWER_TOP_STATE_PALETTE_H

#include "protocol/answer.h"

enum { PALETTE_PLACES = 4096 };

struct palette {
    struct {
        uint64_t zone;
        uint32_t color;
    } changed[PALETTE_PLACES]; /* by key; of two zones with one place, the later has it */
};

void palette_apply(struct palette *palette, struct answer *answer, struct arena *scratch);

#endif
