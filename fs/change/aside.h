/* Keeping what cannot be applied where the user can find it. */
#pragma once

#include "fs/change/remarks.h"

/* Moves a journal into `aside`, with the files that were saved or wait in it laid out as a mod. */
int aside_journal(struct editor *editor, struct aside *aside, uint64_t generation,
                  struct error *error);

/* If a file of records goes on past what was read of it, keeps the rest and cuts it there. */
int aside_bad_end(struct editor *editor, struct aside *aside, struct record_file *file,
                  const char *name, struct error *error);

/* Keeps the files that were still being written when a daemon was killed, and originals that no
 * version refers to. */
int aside_strays(struct editor *editor, struct aside *aside, struct error *error);

/* Keeps and names the scratch files, unless a version has the same content. With `drops` they are
 * then no longer pending. */
void aside_scratch_files(struct editor *editor, bool drops, struct messages *messages);

/* Keeps and names a pending file, likewise. */
int aside_pending_file(struct editor *editor, struct aside *aside, const struct pending *item,
                       struct buffer *news, struct error *error);
