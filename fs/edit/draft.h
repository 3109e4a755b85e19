/* A file that is open for writing. Its bytes gather in a spool and are saved at each flush. These
 * functions take the editor's mutex themselves, but for those that are given the editor. */
#pragma once

#include "fs/edit/editor.h"

struct draft;

/* Opens an existing file, or one that names_create() has just made. */
int draft_open(struct editor *editor, const char *path, bool truncate, struct draft **out,
               struct error *error);

ssize_t draft_read(struct draft *draft, void *out, size_t size, uint64_t offset);

/* A failure spoils the draft, so that what was written of it is not taken for the whole. */
int draft_write(struct draft *draft, struct bytes bytes, uint64_t offset);
int draft_truncate(struct draft *draft, uint64_t size);

uint64_t draft_size(const struct draft *draft);

/* Whether it holds bytes that no flush has dealt with, so that its path should show it. */
bool draft_is_showing(const struct draft *draft);

/* Saves what is new, superseding this draft's earlier flushes. EIO if it is refused. */
int draft_flush(struct draft *draft);

/* After the last close. With `abandoned` the writer never closed it, and unsaved bytes are kept
 * aside instead of being saved. */
void draft_close(struct draft *draft, bool abandoned);

/* Drafts follow their files; with a NULL `to` they have none any more. */
void draft_follow(struct editor *editor, const char *from, const char *to);

/* Whether a file of the archive itself, as opposed to a pending one, is open for writing. */
bool draft_any_of_entry(const struct editor *editor);
