/* What `status` says of single edits: losses in accepted ones, and refusals. */
#pragma once

#include "fs/edit/editor.h"

struct editing;

/* Replaces any earlier remark on `path` with the edit's notes, or with nothing. */
void remark_accepted(struct editor *editor, const char *path, struct edit *edit);

/* Remarks on a refusal, keeps `content` (may be NULL) aside, and tells the game's listener.
 * `error` gains where the bytes went. False if they could not be kept. */
bool remark_refused(struct editor *editor, const char *path, const struct data *content,
                    struct error *error);

bool remark_is_refusal(const struct editor *editor, const char *path);

/* A new object with the arrays "pending", "altered", "refused" and "failed"; all empty for a NULL
 * editing. Takes the editors' mutexes itself. */
json_t *remarks_report(struct editing *editing);
