/* An AMP's mask, a picture whose brightness is the alpha of another. */
#pragma once

#include "formats/core/edit.h"
#include "formats/picture/picture.h"

struct mask {
    struct picture *picture;
    uint8_t flip;                    /* all ones if black is opaque */
    uint8_t alphas[PALETTE_COLOURS]; /* by index, if it is paletted */
};

struct mask mask_of(struct picture *picture, bool inverted);

/* `colours` with the mask as alpha, in place: still paletted if the mask is on or off and an index
 * is to spare. The sizes must be equal. */
int mask_apply(const struct mask *mask, struct picture *colours, struct error *error);

/* Takes the alpha of `saved` as nearly as the mask's depth allows. True if a pixel changed. */
bool mask_repaint(struct mask *mask, const struct picture *saved, struct edit *edit);
