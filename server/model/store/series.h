/* One run of numbered frames: its history, its worst frames, and the statistics taken per frame. */
#ifndef SERVER_MODEL_STORE_SERIES_H
#define SERVER_MODEL_STORE_SERIES_H

#include "server/model/store/history.h"

struct series *series_create(struct session *session, uint32_t id);
void series_destroy(struct series *series);

/* The program marks frames now, so all that was taken per automatic frame is forgotten. */
void series_mark(struct series *series);
void series_forget_statistics(struct series *series);

/* The zone's track, which is made if need be; NOWHERE out of memory. */
uint32_t series_track(struct series *series, uint32_t zone);

/* Adds the frame to the recent ones, and says whether it is a hitch among them. */
bool recent_frames_add(struct recent_frames *recent, const struct frame *frame);

double series_recent_length_ns(const struct series *series, size_t speed);

/* The overview outlines an archived series, so that a zoomed-out graph need not read it all. */
void frame_group_add(struct frame_group *group, struct frame_group frame);
void series_note_in_overview(struct series *series, struct frame_group frame);

#endif
