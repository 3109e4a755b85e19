/* Turning pending creations, deletions and renames into changes to entries. */
#pragma once

#include "fs/edit/editor.h"

/* Settles the items at or below `folder` ("" for all). One that the format refuses is undone and
 * remarked on, its bytes are kept aside, and it adds a line to `complaints`. An error means that
 * the disk failed, and that the rest is still pending. */
int settle_pending(struct editor *editor, const char *folder, struct buffer *complaints,
                   struct error *error);
