/* What loading learns of recordings, and the way back to any of their frames. */
#ifndef SERVER_RECORDING_INVENTORY_H
#define SERVER_RECORDING_INVENTORY_H

#include "server/model/store/hash_table.h"
#include "server/recording/frame_index.h"
#include "server/recording/survey.h"

enum { MAX_RECORDED_SESSIONS = 1 << 16 };

struct recorded_session {
    uint64_t id;
    struct place end; /* just past its last good message */
    bool explained;   /* it said goodbye, or a warning tells why not */

    /* While it loads. */
    struct feed *feed;
    struct recorded_session *next_fed;
    bool is_listed;        /* among those that the present file feeds */
    uint64_t whole_offset; /* just past its last message that left nothing half received */

    UT_hash_handle hh;
};

struct inventory {
    struct surveyed_file *files; /* in the order of loading, each cut to its good bytes */
    size_t file_count;
    struct recorded_session *sessions;
    struct frame_index index;
};

void inventory_release(struct inventory *inventory);

/* Finds the session, or adds it. */
struct recorded_session *inventory_session(struct inventory *inventory, uint64_t id,
                                           struct failure *failure);

/* Forgets the sessions that the model no longer has. */
void inventory_forget_absent(struct inventory *inventory, const struct model *model);

struct archive inventory_archive(struct inventory *inventory);

#endif
