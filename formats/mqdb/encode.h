/* Turns a saved picture into colours that the game can hold, and those into a PNG record. */
#pragma once

#include "formats/core/edit.h"
#include "formats/picture/picture.h"

struct mqdb_target {
    const struct picture *old; /* the stored picture (see blend.h) that is replaced, or NULL */
    uint16_t old_blend;
    uint16_t blend;
    bool keyed; /* by `key`, as in a block; a plain picture has only magenta */
    uint8_t key;
};

/* Makes the stored picture whose view comes nearest to `saved`. It is paletted unless the old one
 * was not, and keeps the old indices as far as a palette has room. Losses are noted in `edit`. The
 * caller destroys `out`, failed or not. */
int mqdb_encode_picture(const struct picture *saved, const struct mqdb_target *target,
                        struct picture *out, struct edit *edit, struct error *error);

/* The colour that the game's own sheets have at their key. */
struct rgba mqdb_key_colour(uint16_t blend);

/* A stored picture as a PNG without alpha, in the edit's arena. */
int mqdb_encode_png(const struct picture *stored, struct edit *edit, struct data *out,
                    struct error *error);
