/* Where an ID is an entry's position, a removal lowers those after it. The files of an earlier
 * extraction may then each have the ~ID of their neighbour. That shows by the last one's name being
 * gone from the archive. */
#pragma once

#include "fs/tree/tree.h"

/* Looks for a path that was extracted from the archive, and remembers its name in `renumbered` if
 * it is such a duplicate. */
int renumbering_note(struct map *renumbered, const struct volume *volume,
                     const struct archive *archive, const char *path, struct error *error);

/* Whether the path has the ~ID of a name that was remembered, in whichever view. */
bool renumbering_affects(const struct map *renumbered, const struct volume *volume,
                         const char *path);
