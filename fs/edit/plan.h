/* What `pack` has to do: a folder of files, compared with its manifest and with the target. */
#pragma once

#include "fs/edit/manifest.h"
#include "fs/tree/tree.h"

struct step {
    struct volume *volume;
    const char *path;      /* in the archive, in the archive's own letter case */
    const char *name;      /* in the folder */
    const char *file;      /* on disk; NULL for a removal */
    const char *entry;     /* the name in raw/ of the entry that it changes, if that exists */
    uint64_t hash;         /* of the file; for a removal, of what was extracted */
    bool is_unchanged;     /* it means the same as what the target has now */
    bool was_packed;       /* it differs from what was extracted, and has been packed before */
    bool may_have_shifted; /* a removed frame whose number an earlier pack may have changed */
};

/* Start it zeroed. */
struct plan {
    void (*progress)(const char *label, size_t files_done); /* optional; set it first */
    struct arena arena;
    struct step *steps; /* by archive; in each, raw/ comes first */
    size_t count;
};

/* Only the views in `parts` (1 << enum view) are looked at. Files that have no place in the target
 * are warned of; changes that cannot be packed are errors. */
int plan_make(struct game *target, const char *folder, const struct manifest *manifest,
              unsigned parts, struct plan *plan, struct error *error);

void plan_destroy(struct plan *plan);
