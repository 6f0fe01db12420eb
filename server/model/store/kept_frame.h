/* One frame of the history: its messages as they came, and its sums by zone for quick scans. */
#ifndef SERVER_MODEL_STORE_KEPT_FRAME_H
#define SERVER_MODEL_STORE_KEPT_FRAME_H

#include "server/model/store/sample_sum.h"

/* Decodes messages that each follow their length. */
bool parts_decode(struct message_parts *parts, struct bytes encoded, const struct schema *schema,
                  struct arena *arena, struct failure *failure);

/* A frame with one reference, or NULL out of memory. */
struct kept_frame *kept_frame_create(const struct pool *pool, const struct message_parts *parts,
                                     const struct sample_sum *sum);

/* Out of memory, or amended too often, these leave the frame as it was. */
bool kept_frame_extend(struct kept_frame *frame, const struct pool *pool,
                       const struct message_parts *parts, const struct sample_sum *sum);
bool kept_frame_set_timeline(struct kept_frame *frame, const struct pool *pool,
                             const struct message_parts *parts);

size_t kept_frame_cost(const struct kept_frame *frame);

/* Both take NULL. */
struct kept_frame *kept_frame_hold(struct kept_frame *frame);
void kept_frame_release(struct kept_frame *frame, const struct pool *pool);

#endif
