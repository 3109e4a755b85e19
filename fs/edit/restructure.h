/* Asking a format to add, remove or rename one thing. Each success is one transaction.
 * `start` is the archive that had the given path, which an earlier step
 * may have changed by shifting a ~ID. */
#pragma once

#include "fs/edit/editor.h"

/* What has gone already, with its entry say, counts as removed. */
int restructure_remove(struct editor *editor, const struct archive *start, const char *path,
                       struct error *error);

int restructure_rename(struct editor *editor, const struct archive *start, const char *from,
                       const char *to, struct error *error);

/* Creates a pending file in the archive, or overwrites what has come to be there. */
int restructure_file(struct editor *editor, const struct pending *file, struct error *error);

/* Creates in one transaction those new files in raw/ that are just one more entry each, so that
 * thousands take linear time. All others stay pending, for restructure_file() to add or explain. */
void restructure_new_entries(struct editor *editor, const struct pending_list *items);

/* Gives a folder of frames what `items` and the catalog together show in it. */
int restructure_folder(struct editor *editor, const struct pending_list *items, const char *path,
                       struct error *error);
