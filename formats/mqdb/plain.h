/* The pictures of an .ff without an index: each PNG record is one, with magenta left out. */
#pragma once

#include "formats/core/edit.h"

extern const struct item_type mqdb_plain_type;

/* Adds the record NAME.PNG. */
int mqdb_plain_create(const struct archive *archive, const char *name, const struct picture *saved,
                      struct edit *edit, struct error *error);
