/* The one function that applies changes. */
#pragma once

#include "fs/change/change.h"

/* Those of one archive must follow each other. Judges all changes, then stages them in their
 * editors: whole versions and entries, raw files, names, the other views, and last the sounds,
 * whatever the archives are called. Then it refuses what the game would not load. One that is
 * refused may be staged in part, so discard the editors' stages unless all were taken. An error
 * means that the machine failed. */
int changes_apply(struct batch *batch, struct error *error);

/* The same for one change of entries that are encoded already. */
int changes_apply_entries(struct editor *editor, struct edit *entries, struct error *error);
