/* How the game draws stored colours, and the nearest that a PNG's alpha comes to it.
 *
 * A "stored picture" has the archive's own colours, with alpha 0 where the game draws nothing and
 * 255 elsewhere. Blending it gives the view. */
#pragma once

#include "formats/picture/picture.h"

/* Any mode between hidden and opaque is drawn half transparent. */
enum {
    MQDB_BLEND_HIDDEN = 0,
    MQDB_BLEND_SHADOW = 128,
    MQDB_BLEND_OPAQUE = 255,
    MQDB_BLEND_GLOW = 300,
    MQDB_BLEND_SUBTRACT = 400
};

/* The game draws in RGB565 and leaves out whatever is magenta there. */
enum {
    MQDB_MAGENTA_RED_BLUE_MIN = 248,
    MQDB_MAGENTA_GREEN_MAX = 3
};

static inline bool mqdb_is_magenta(struct rgba colour)
{
    return colour.red >= MQDB_MAGENTA_RED_BLUE_MIN && colour.green <= MQDB_MAGENTA_GREEN_MAX &&
           colour.blue >= MQDB_MAGENTA_RED_BLUE_MIN;
}

/* Makes a stored picture of a sheet's colours: magenta is left out, and any alpha is ignored. */
void mqdb_key_magenta(struct picture *picture);

/* A stored colour as the view shows it, and a whole stored picture likewise. */
struct rgba mqdb_blend_colour(struct rgba stored, uint16_t blend);
void mqdb_blend_picture(struct picture *picture, uint16_t blend);

/* The stored colour that comes nearest to a colour of the view. */
struct rgba mqdb_unblend_colour(struct rgba shown, uint16_t blend);

/* Reads a mode's number or name. */
int mqdb_parse_blend(const char *text, uint16_t *blend, struct error *error);
