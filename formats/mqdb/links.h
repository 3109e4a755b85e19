/* What follows from the names in an index: the table that finds them, and each animation's frames.
 *
 * Working that out is most of the cost of reading an index. Replacing a picture moves nearly every
 * block but changes no name, so it is cached by the names and outlasts such edits. */
#pragma once

#include "formats/mqdb/index.h"

/* Given the entries, the rows as stored and the animations' bytes, fills in the rest of the index.
 */
int mqdb_link(const struct archive *archive, struct mqdb_index *index, struct arena *arena,
              struct error *error);
