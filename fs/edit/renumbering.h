/* Duplicates change their names when an entry is removed: the second holder of a name inherits it
 * from the first, and where an ID is a position, all later ones are lowered. A file of an earlier
 * extraction may then name its neighbour. That shows by an extracted ~ID being gone from the
 * archive. */
#pragma once

#include "fs/edit/spot.h"

/* Start it zeroed. */
struct renumbering {
    struct map stems; /* that have lost a ~ID */
    struct map heirs; /* entries that have the name of a file that was removed */
};

void renumbering_destroy(struct renumbering *renumbering);

/* Tell it first of all extracted files that have a ~ in their name or were removed by a pack. */
int renumbering_note(struct renumbering *renumbering, const struct spot *spot, bool was_removed,
                     struct error *error);

enum renumbered {
    RENUMBERED_NOT,
    RENUMBERED_SHIFTED,  /* the name may be another duplicate's now, or nobody's */
    RENUMBERED_INHERITED /* its entry was removed, and another has the name */
};

/* What became of an extracted file's name. */
enum renumbered renumbering_judge(const struct renumbering *renumbering, const struct spot *spot);
