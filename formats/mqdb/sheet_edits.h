/* Raw records that may be the sheets of an index's images. */
#pragma once

#include "formats/core/edit.h"

/* Gives the name of an image that is cut from the record, or NULL. */
int mqdb_find_sheet_user(const struct archive *archive, const struct entry *entry,
                         const char **image, struct error *error);

/* Replaces a sheet and brings its blocks in line with it. Every piece must still fit. */
int mqdb_replace_sheet(const struct archive *archive, const struct entry *entry, struct data saved,
                       struct edit *edit, struct error *error);
