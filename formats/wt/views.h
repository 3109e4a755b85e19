/* The files that show an entry, whether of a package or loose. */
#pragma once

#include "formats/core/archive.h"

extern const struct item_type wt_raw_type;

/* Lists the view of the entry at `index`, if it has one. `name` is its name as shown. */
int wt_list_view(const struct archive *archive, uint32_t index, const char *name,
                 struct listing *listing, struct error *error);
