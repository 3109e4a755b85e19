/* Applying a folder of files to a game, all or nothing. */
#pragma once

#include "fs/edit/editing.h"
#include "fs/edit/plan.h"

/* Carries out the plan in editors that are all_or_nothing; nothing is written yet. Each refusal
 * adds a line to `complaints`, and `changes` counts the files that changed something. */
int pack_apply(struct editing *editing, const struct plan *plan, struct buffer *complaints,
               size_t *changes, struct error *error);

/* Replaces the archives that changed: none before all are written. */
int pack_in_place(struct editing *editing, struct error *error);

/* Writes the game as it now is to a file or folder that must not exist yet. `staging` is a folder
 * of ours on the same filesystem. */
int pack_elsewhere(struct game *game, const char *staging, const char *output, struct error *error);

/* Marks in the manifest what the plan has packed. */
int pack_mark(const struct plan *plan, struct manifest *manifest, struct error *error);
