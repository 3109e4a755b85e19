/* Staging a format's edit in its editor, and noting that in the change and the trail. */
#pragma once

#include "fs/change/change.h"

/* Checks that an archive can be repacked and read back, without writing anything. */
int archive_rehearse(const struct archive *archive, struct error *error);

/* A failure leaves the editor's archive as it was. */
int stage_entries(const struct batch *batch, struct editor *editor, struct edit *edit,
                  struct error *error);

/* `node` is what is edited, in `archive`, which is from before the edit; NULL for what is new. */
void stage_note_taken(struct change *change, const struct archive *archive,
                      const struct catalog_node *node, struct edit *edit);

/* Both, unless the edit changes nothing. */
int stage_edit(struct batch *batch, struct change *change, const struct catalog_node *node,
               struct edit *edit, struct error *error);
