/* Three ways to lose a frame without computing anything. */
#ifndef DEMO_MISHAPS_H
#define DEMO_MISHAPS_H

#include "galaxy.h"

/* Waits, as for a slow disk. */
void mishap_save_game(void);

/* Enlarges the picture into memory that has never been touched. */
void mishap_take_photo(const struct galaxy *galaxy);

/* Lets other threads crowd this one off its processor, as other programs might. */
void mishap_share_processor(void);

#endif
