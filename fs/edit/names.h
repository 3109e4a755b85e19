/* Creating, removing and renaming. None of it reaches the archive before a commit, because programs
 * save a file by removing and recreating it, or by renaming a temporary over it. Each function
 * returns the errno for its system call. */
#pragma once

#include "fs/edit/save.h"

/* An empty pending file, or the entry again if that name had been removed. */
int names_create(struct editor *editor, const char *path, struct error *error);
int names_make_folder(struct editor *editor, const char *path, struct error *error);

/* A file, or an empty folder. */
int names_remove(struct editor *editor, const char *path, struct error *error);

/* A file or a whole folder. Renaming a file over an entry saves it there; EIO if that is refused.
 */
int names_rename(struct editor *editor, const char *from, const char *to, struct error *error);

/* The names that a folder shows, each ended by NUL. */
int names_list(const struct editor *editor, const char *folder, struct buffer *out);

/* Steps through such a list: start with NULL; NULL at the end. */
const char *names_next(const struct buffer *list, const char *previous);

/* A file, or a folder with all in it. */
int names_remove_all(struct editor *editor, const char *path, struct error *error);

/* Saves a file whether or not it and its folders exist. */
int names_save(struct editor *editor, const struct save *save, struct error *error);
