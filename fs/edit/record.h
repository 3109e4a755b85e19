/* Changes to entries and pending items as a journal's JSON, and back. What is read is distrusted:
 * a journal may have come with a mod. man/stored-formats.md has the fields. */
#pragma once

#include "formats/core/edit.h"
#include "fs/edit/journal.h"
#include "fs/tree/pending.h"

/* The two files that a record's ranges refer to. */
struct record_stores {
    struct store *archive; /* NULL when reading: then only what the journal holds is found */
    const struct journal *journal;
};

/* Moves the edit's data into the record that is appended next: bytes that are in neither store go
 * to `payload`, and the edit is rewritten to refer to where they will be. Without `self_contained`
 * ranges of other files stay where they are, and the record cannot be read back. */
int record_write_changes(struct edit *edit, struct record_stores stores, bool self_contained,
                         struct rope *payload, json_t *record, struct error *error);

/* Adds the record's changes to `edit`. */
int record_read_changes(const json_t *record, struct record_stores stores, struct edit *edit,
                        struct error *error);

/* Whether an item is one that a commit would act on. The rest are never journaled. */
bool record_is_for(const struct pending *pending);

/* Adds an item to the record; one that is not for the journal is written as PENDING_NONE. */
int record_write_pending(json_t *record, const struct pending *pending, struct error *error);

/* Applies the record's items to `list`. Their spools are kept, and not yet measured. */
int record_read_pending(const json_t *record, const char *state_folder, struct pending_list *list,
                        struct error *error);
