/* Games' character sets: any that iconv knows and that extends ASCII, or a mapping for a game
 * whose font redraws some bytes. One codepage serves one thread at a time. */
#pragma once

#include "formats/core/archive.h"

struct codepage;

/* `-o codepage=`; formats that have text or names list it among their options. */
extern const struct option_spec codepage_option;

/* `name` is an iconv name, a mapping that we ship, or the path of a mapping file. Cheap until a
 * byte outside ASCII needs converting. */
int codepage_open(const char *name, struct codepage **out, struct error *error);

/* The one that `codepage=` names, or else `usual`. */
int codepage_open_for(const struct archive *archive, const char *usual, struct codepage **out,
                      struct error *error);

void codepage_close(struct codepage *codepage);
