/* The pictures of a Disciples I .dbi, one to a record. */
#pragma once

#include "formats/core/edit.h"
#include "formats/picture/picture.h"

extern const struct item_type mqdb_dbi_type;

/* Adds a record for a new picture. */
int mqdb_dbi_create(const struct archive *archive, const char *name, const struct picture *saved,
                    struct edit *edit, struct error *error);

/* Gives the entry's data with `name` in place of the old name that a picture repeats inside. */
int mqdb_dbi_rename(const struct entry *entry, const char *name, struct edit *edit,
                    struct data *out, struct error *error);
