/* Where pictures can gain frames, the file images/NAME.png and the folder images/NAME/ are two
 * forms of one picture, and content that is given to one takes the place of the other's. */
#pragma once

#include "fs/change/change.h"

/* The file or folder in a view that content saved at `path` goes to: for a frame that is its
 * folder, and for a preview the folder of its frames. */
struct path form_of(const struct archive *archive, const char *path);

/* The form that form_of() is not, or "" if the archive has no such thing, or has both as two
 * pictures. */
struct path form_other(const struct archive *archive, const char *path);

/* Among the applied changes to one archive: refuses a file if the folder has taken content too.
 * `folders` starts zeroed, and is given every change to a folder first. */
int form_check_change(const struct change *change, struct map *folders, struct error *error);

/* Refuses a save or revert of `path` that the next commit would undo with what waits under the
 * picture's other names. A save is staged already. */
int form_check_waiting(const struct editor *editor, const struct archive *before, const char *path,
                       struct error *error);
