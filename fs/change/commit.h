/* Turning pending creations, removals and renames into changes, and repacking. */
#pragma once

#include "fs/change/remarks.h"
#include "fs/change/repack.h"

/* Makes one version of all that these editors have accepted. A pending change that cannot be
 * applied is undone and complained of, and its bytes are kept. */
void commit_editors(struct editors editors, struct messages *messages);

/* The same for a command that is about to make a version of its own, which a refusal must not stop:
 * that is only news. Returns whether nothing is left to repack. */
bool commit_before_command(struct editors editors, struct messages *messages);

/* The path that `item` was moved from, if nothing has taken its place, or its folder's; or NULL. */
const char *commit_moved_from(const struct editor *editor, const struct pending *item);

/* Stages the end of what is pending at and below `path`. What was moved there returns to where it
 * came from. */
void commit_stage_return(struct editor *editor, const char *path);
