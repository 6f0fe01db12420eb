/* The thread that does a recorder's file operations, in the order in which they were queued. */
#ifndef SERVER_RECORDING_WRITER_H
#define SERVER_RECORDING_WRITER_H

#include "server/recording/piece.h"

struct writer;

/* `directory` is NULL where the only piece is one from piece_open_path. It outlives the writer. */
struct writer *writer_open(const char *directory, uint64_t max_bytes, struct failure *failure);

/* Does all that is queued. Fails if there is trouble that nobody took. */
bool writer_close(struct writer *writer, struct failure *failure);

/* Queues a copy of `parts`, which are written all or not at all. */
bool writer_submit(struct writer *writer, struct piece *piece, const struct bytes *parts,
                   size_t part_count);

/* Queues the end of the piece, which the caller must then leave alone. */
void writer_finish(struct writer *writer, struct piece *piece);

size_t writer_queued_bytes(const struct writer *writer);
uint64_t writer_written_bytes(const struct writer *writer);

/* Holds one failure, the first, until it is taken. */
void writer_note_trouble(struct writer *writer, const struct failure *trouble);
bool writer_take_trouble(struct writer *writer, struct failure *trouble);

#endif
