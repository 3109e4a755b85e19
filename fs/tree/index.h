/* index.json: an archive's entries and views, for scripts. man/index-json.md has the fields. */
#pragma once

#include "formats/core/archive.h"

/* Through the cache; decodes no picture. Release the blob with blob_put(). */
int index_get(const struct archive *archive, const struct blob **out, struct error *error);
