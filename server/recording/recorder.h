/*
 * Keeps the streams that a collector takes in. One thread uses a recorder and its tapes, and never
 * waits for the disk: what the disk cannot take is left out, and a snapshot then mends the totals.
 */
#ifndef SERVER_RECORDING_RECORDER_H
#define SERVER_RECORDING_RECORDER_H

#include "server/model/model.h"

struct recorder_options {
    const char *directory; /* a file for each connection, in here; */
    const char *file;      /* or else all of them in this one */
    uint64_t max_bytes;    /* of the files written to `directory` together; 0 for no limit */
    size_t queue_bytes;    /* the most that waits in memory for the disk */
};

struct recorder_health {
    uint64_t written_bytes;
    uint64_t interruptions;
};

struct recorder;

struct recorder *recorder_open(const struct recorder_options *options, struct failure *failure);

/* Where another run is writing to `file`, the path that this one got instead. Else NULL. */
const char *recorder_other_path(const struct recorder *recorder);

/* Has the one file say that some of the run's data never came. */
void recorder_note_loss(struct recorder *recorder);

/* End its tapes first. Waits for the disk, and fails if there is trouble that nobody took. */
bool recorder_close(struct recorder *recorder, struct failure *failure);

/* Hands over the first thing that went wrong since the last call, if anything did. */
bool recorder_take_trouble(struct recorder *recorder, struct failure *trouble);

struct recorder_health recorder_health(struct recorder *recorder);

/* The recording of one connection. `feed` must outlive it. */
struct tape;

struct tape *tape_begin(struct recorder *recorder, const struct feed *feed,
                        const struct hello *hello);

/* Call these two around feed_message, the second only if the feed took the message. */
void tape_before_message(struct tape *tape, uint32_t type);
void tape_after_message(struct tape *tape, struct bytes message, const struct receipt *receipt);

/* Sends what is whole so far on its way to the disk. */
void tape_flush(struct tape *tape);

void tape_end(struct tape *tape);

#endif
