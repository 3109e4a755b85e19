/* Going back to the original. */
#pragma once

#include "fs/edit/editing.h"

/* Reverts what is at a path from the game's root: a file or folder in an archive, an archive, or
 * all archives in a folder. Repacks them, adds lines for the user, and returns whether all went
 * well. */
bool revert_in_game(struct editing *editing, struct game *game, const char *path,
                    struct buffer *lines);
