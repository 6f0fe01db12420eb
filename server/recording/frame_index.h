/* Where in a set of recordings to start reading for a frame. Its size is bounded by its stride. */
#ifndef SERVER_RECORDING_FRAME_INDEX_H
#define SERVER_RECORDING_FRAME_INDEX_H

#include "server/model/model.h"

/* The most series of all sessions together. */
enum { MAX_INDEXED_SERIES = 1 << 17 };

struct place {
    size_t file;
    uint64_t offset;
};

struct frame_index {
    uint64_t stride_bytes;
    struct indexed_series *series;
};

/* An empty index for recordings of that size. */
struct frame_index frame_index_for(uint64_t total_bytes);
void frame_index_release(struct frame_index *index);
void frame_index_forget_absent(struct frame_index *index, const struct model *model);

/* Call it for every frame, in order. `size` is that of all its messages. */
bool frame_index_note(struct frame_index *index, uint64_t session, const struct receipt *frame,
                      struct place place, uint64_t size, struct failure *failure);

/* The last known place at or before the frame, or else the series' first. */
bool frame_index_find(const struct frame_index *index, uint64_t session, uint32_t series,
                      uint64_t number, struct place *place);

#endif
