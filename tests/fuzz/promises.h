/* What must hold of any archive that opens, however odd it is. */
#pragma once

#include "tests/fuzz/scene.h"

#define ANY_ENTRY UINT32_MAX

/* Lists, explains and indexes the archive, and makes the files of the entry with that index; all
 * files if it shows nothing itself. Names are usable, and saving a file as it is changes nothing.
 */
void promise_readable(struct scene *scene, uint32_t entry);

/* With no edit, a repack gives the very file. */
void promise_unchanged(struct scene *scene);

/* Applies an edit that the format accepted, repacks, and goes on with the reopened file, which has
 * the same format, entries and names. A `raw` edit may turn out not to fit: then it gives false. */
bool promise_repacks(struct scene *scene, struct edit *edit, bool raw);
