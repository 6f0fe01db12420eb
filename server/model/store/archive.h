/*
 * Reads a series' frames from memory or, a bounded run at a time, from the archive. A frame that is
 * returned lasts only until the next is asked for.
 */
#ifndef SERVER_MODEL_STORE_ARCHIVE_H
#define SERVER_MODEL_STORE_ARCHIVE_H

#include "server/model/store/series.h"

/* How long after its frame a late message is looked for. */
enum { LATE_FRAMES = 32 };

/* The nearest frame at or after `number`, or at or before it; NULL if there is none. */
const struct kept_frame *frames_from(struct series *series, uint64_t number);
const struct kept_frame *frames_until(struct series *series, uint64_t number);
const struct kept_frame *frames_exactly(struct series *series, uint64_t number);

/* The number at which the history in memory starts. */
uint64_t frames_memory_start(const struct series *series);

/* Whether the frame with this number is to be looked for in the archive. */
bool frames_archived(const struct series *series, uint64_t number);

/* The last number, in that direction, of the archived stretches next to it that lack the mark. */
uint64_t frames_skip_unmarked(const struct series *series, uint64_t number, bool forward,
                              uint32_t mark);

/* Decodes a frame's messages or timeline. That lasts until the next is decoded or asked for. */
bool frames_decode(struct model *model, struct bytes encoded, const struct schema *schema,
                   struct message_parts *parts);

#endif
