/* Where a name in a folder that is being packed belongs in the target. */
#pragma once

#include "fs/tree/tree.h"

struct spot {
    struct volume *volume; /* NULL if it is in no archive */
    const struct archive *archive;
    const struct catalog_node *node; /* NULL if the archive has no such file */
    struct path path;                /* in the archive's letter case, as far as it has the path */
};

/* Release spot->archive whatever the result. */
int spot_locate(struct game *target, const char *name, struct spot *spot, struct error *error);
