/* Picking up from what an earlier process left in an archive's state folder. */
#pragma once

#include "fs/edit/editor.h"

/* Replays the journal that belongs to the archive. If there is none because another program has
 * changed the archive, or it is damaged, sets things aside and says where. */
int recover_editor(struct editor *editor, struct error *error);

/* Whether the archive at this real path has edits that were never repacked. Writes nothing. */
bool recover_is_needed(struct store_pool *stores, const char *archive_path);
