/* Which game an archive belongs to. No field says. */
#pragma once

#include "formats/lbx/lbx.h"

extern const struct option_spec lbx_game_option;

/* As `game=` spells it. */
const char *lbx_game_name(enum lbx_game game);

/* Whether `name`, which may be NULL, is a game's. */
bool lbx_game_named(const char *name, enum lbx_game *game);
