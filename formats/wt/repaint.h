/* Taking a saved picture's colours into a PCX, whose depth stays as it is. */
#pragma once

#include "formats/core/edit.h"
#include "formats/wt/pcx.h"

/* Changes `pcx->picture` where `saved` differs from `shown`, its view. Pixels that `saved` hides
 * keep their colour. New colours take the palette entries that no visible pixel needs, and failing
 * that the nearest. With `masked`, transparency is a mask's business. */
int pcx_repaint(struct pcx *pcx, const struct picture *shown, const struct picture *saved,
                bool masked, bool *changed, struct edit *edit, struct error *error);
