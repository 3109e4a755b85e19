/* No picture in an EALIB archive carries its own colours. */
#pragma once

#include "formats/core/archive.h"
#include "formats/picture/picture.h"

#define PXPK_PALETTE_MEMBER "palette.2"

enum immortal_palette {
    IMMORTAL_GAME,
    IMMORTAL_TITLE
};

/* One of the tables in The Immortal's program. */
void immortal_palette(enum immortal_palette which, struct palette *out);

struct pxpk_palette {
    struct palette palette;
    bool found;      /* otherwise it is EGA's 16 colours, then greys */
    bool incomplete; /* it has those greys */
};

/* The colours for a picture of 4, 16 or 256, from this archive or the first beside it with any. */
int pxpk_palette(const struct archive *archive, uint16_t colour_count, struct pxpk_palette *out,
                 struct error *error);
