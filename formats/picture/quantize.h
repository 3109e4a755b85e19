/* Making a new palette for a saved picture. */
#pragma once

#include "formats/core/edit.h"
#include "formats/picture/canvas.h"

/* Gives `palette` at most `colour_limit` opaque colours from index 0 on, and `out` their indices:
 * exactly, if the picture has no more colours than that. Alpha below 128 is undrawn and any other
 * is opaque. Losses are noted in `edit`. Deterministic. */
int quantize_picture(const struct picture *saved, uint16_t colour_limit, struct palette *palette,
                     struct canvas *out, struct edit *edit, struct error *error);
