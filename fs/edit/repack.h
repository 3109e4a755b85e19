/* Replacing the archive on disk, so that at every moment it is wholly old or wholly new and a
 * journal exists that belongs to it. */
#pragma once

#include "fs/edit/editor.h"

bool repack_is_needed(const struct editor *editor);

/* Writes a file that must not exist yet, with the mode and owner of `like`, and syncs it. `hash`
 * may be NULL. */
int repack_write(const char *path, struct data file, const struct stat *like, uint64_t *hash,
                 struct error *error);

/* The two halves, for replacing several archives together. After the first, either publish or
 * abandon. */
int repack_prepare(struct editor *editor, struct error *error);
int repack_publish(struct editor *editor, struct error *error);
void repack_abandon(struct editor *editor);

/* Both halves if any entry has changed; otherwise just starts a clean journal if need be. The
 * outcome is kept for `status`. */
int repack_now(struct editor *editor, struct error *error);

/* Puts the original back, byte for byte. The file it replaces is kept in the state folder. */
int repack_original(struct editor *editor, struct error *error);

/* Drops the changes that wait for the first repack. Needs no room for a copy. */
int repack_forgo(struct editor *editor, struct error *error);
