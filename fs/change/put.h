/* Asking a format for the edit that gives a file or folder its content. */
#pragma once

#include "fs/change/change.h"

/* Overwrites what the change is about, or makes it. EAGAIN for OUTCOME_WAITS. */
int change_put_content(struct batch *batch, struct change *change, struct error *error);

/* For a change that only makes or overwrites a picture, what joins it with others; or NULL. */
edit_joiner *change_joiner(const struct change *change);

/* Its part of that; safe from any thread. If this fails, change_put_content() knows what else to
 * try, and what to say. */
int change_prepare(const struct change *change, struct edit *part, struct error *error);

/* Adds to `edit` the making of a file that is new. */
int change_create(const struct change *change, struct edit *edit, struct error *error);

/* Refuses a change to a file that a raw file of the same batch has changed in another way. */
int change_check_overlap(const struct change *change, bool is_mod, struct error *error);
