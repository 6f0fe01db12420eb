/* Makes frames of the channels' slices: adds them to the totals and puts them in the backlog. */
#ifndef CLIENT_SEND_FRAMES_H
#define CLIENT_SEND_FRAMES_H

#include "client/send/sender.h"

/* The program's frame that ends at this mark, and the channels' own frames before it. */
void frames_make(struct sender *sender, uint64_t mark_index);

/* The channels' own and late frames that are ready once `mark_count` marks have their frames. */
void frames_make_own(struct sender *sender, uint64_t mark_count);

/* Past this many, to cut a frame early costs less than to make it three times. */
enum { RUNNING_FRAME_PATH_LIMIT = 8192 };

/* A frame of the program's that has run so long may be a loading screen, or hang. */
enum { LONG_FRAME_MS = 60 };

/*
 * Appends what the automatic or long frame holds so far, for a receiver that has all else. It
 * changes no total. False when `out` has no room.
 */
bool frames_write_running(struct sender *sender, struct buffer *out);

#endif
