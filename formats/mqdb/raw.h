/* Records shown as they are, under raw/ and audio/, and changes to the set of records. See format.h
 * for the arguments. */
#pragma once

#include "formats/mqdb/records.h"

int mqdb_list_raw_record(const struct mqdb_lister *lister, uint32_t entry, struct error *error);
int mqdb_list_sound(const struct mqdb_lister *lister, uint32_t entry, struct error *error);

int mqdb_create_record(const struct archive *archive, const struct new_file *file,
                       struct edit *edit, struct error *error);

/* These serve any item that is one record, a picture too. */
int mqdb_remove_record(const struct archive *archive, const struct item *item, struct edit *edit,
                       struct error *error);
int mqdb_rename_record(const struct archive *archive, const struct item *item, const char *name,
                       struct edit *edit, struct error *error);
