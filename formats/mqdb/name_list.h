/* The name list of an edited archive. */
#pragma once

#include "formats/mqdb/container.h"

/* Appends the payload of the record that holds the names. Rows that are still true keep their bytes
 * and their order, and new ones are sorted in among them. */
int mqdb_write_name_list(const struct archive *archive, struct buffer *out, struct error *error);
