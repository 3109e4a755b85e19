/* Battle.wdt's table of the sounds that each unit makes, shown as CSV. */
#pragma once

#include "formats/core/archive.h"

/* Lists text/SNDINFO.DAT.csv if the archive has that record. */
int unit_sounds_list(const struct archive *archive, struct listing *listing, struct error *error);
