/* Inside the fold: reads from the call log what ran inside a call. See call_log.h. */
#ifndef CLIENT_FOLD_CALL_CAPTURE_H
#define CLIENT_FOLD_CALL_CAPTURE_H

#include "client/fold/state.h"

/* Adds the call at this place of the log to the captured ones. `head` has what the log has not. */
void call_capture(struct fold *fold, size_t index, struct captured_call head);

/* Shortens the log to what a capture of any open call would need. All of it has been counted. */
void call_capture_compact(struct fold *fold);

#endif
