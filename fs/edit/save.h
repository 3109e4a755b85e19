/* Giving a path new content: into its entry at once if it has one, otherwise as a pending file. */
#pragma once

#include "fs/edit/editor.h"

struct save {
    const char *path;
    struct spool *spool;
    const char *origin;    /* for a pending file; may be NULL */
    const char *attribute; /* likewise */

    /* NULL, or an earlier state of the archive to apply it to, undoing what came since. */
    const struct archive *instead_from;

    bool may_restore; /* it is meant to put original content back, through whichever file */
};

/* Carries out `transaction`, which may hold a rename's other half, together with the save. A
 * refusal is remarked on, with its bytes kept aside, and changes nothing. */
int save_file(struct editor *editor, const struct save *save, struct transaction *transaction,
              struct error *error);

/* Opens a spool so that an edit may refer to its bytes. Release the store with store_put(). */
int save_open_spool(struct editor *editor, const struct spool *spool, struct store **out,
                    struct error *error);

/* Whether the archive has a file at `path` that means the same as `content`. */
bool save_matches(const struct archive *archive, const char *path, struct data content);

/* The same for any frame in the folder of `path`, which need not exist itself. */
bool save_matches_any_frame(const struct archive *archive, const char *path, struct data content);

/* Whether `content` is the original's for `path` although what changed it was another file. */
bool save_is_stale(struct editor *editor, const char *path, struct data content);

/* The name in raw/ of the file's entry, under which the history knows it. */
const char *save_entry_name(const struct archive *archive, const struct catalog_node *node);

/* Sets the format's attribute on a file or folder. */
int save_attribute(struct editor *editor, const char *path, const char *value, struct error *error);
