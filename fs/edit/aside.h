/* Keeping what cannot be applied where the user can find it, with a warning that says where. */
#pragma once

#include "fs/edit/editor.h"

/* Moves the journals of these generations (uint64_t each) and their files to a new folder, and
 * saves there the entries that they hold. */
int aside_journals(struct editor *editor, struct bytes generations, bool with_original,
                   const char *reason, struct error *error);

/* If the journal goes on past what was read of it, keeps a copy and cuts it there. */
int aside_bad_end(struct editor *editor, const struct pending_list *pending, bool is_damage,
                  struct error *error);

/* Moves the files that nothing pending refers to into `aside`, or with NULL removes them. */
void aside_unused_files(const struct editor *editor, const struct pending_list *pending,
                        const char *aside);
