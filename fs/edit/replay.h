/* Applying the records that an earlier process left in a journal. */
#pragma once

#include "fs/edit/editor.h"

/* Reads the editor's journal on from `header`, which it takes over, and makes the result the
 * volume's. EBADMSG if the journal cannot be used. */
int replay_journal(struct editor *editor, json_t *header, struct error *error);
