/* Heroine Anthem's scripts (.sc0), whose strings are shown as .txt. */
#pragma once

#include "formats/core/archive.h"

/* A loose script. */
extern const struct format script_format;

/* Whether an entry begins as a script does. `head` is its first bytes: all, or at least 64. */
bool script_recognise(struct bytes head);

/* Lists text/STEM.txt for the entry at `index`, if it has strings; a loose script passes no stem.
 * Damage goes to archive_damaged(). */
int script_list(const struct archive *archive, uint32_t index, const char *stem,
                struct listing *listing, struct error *error);
