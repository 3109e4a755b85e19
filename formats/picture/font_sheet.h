/* A bitmap font as one picture, a grid of cells in glyph order, and back.
 *
 * A fixed font's cells touch, and hold white ink on nothing. A variable font's cells are parted by
 * lines and are blue, with each glyph as ink on a black box at the top left. Whatever is not blue
 * gives the glyph's size, so painting is all it takes to add, widen, narrow or remove one. */
#pragma once

#include "formats/core/edit.h"
#include "formats/picture/picture.h"

#define FONT_SHADES_MAX 64

struct font_layout {
    uint32_t glyph_count;
    uint32_t columns;

    /* Leave room for wider glyphs, and derive it from what edits do not change, so that a sheet
     * still open in an editor can be saved again. */
    uint32_t cell_width;
    uint32_t cell_height;

    uint8_t shade_count; /* 1 for plain ink; shade 1 is shown white, and later ones darker */
    bool variable;
};

struct glyph_size {
    uint32_t width; /* 0 for an absent glyph */
    uint32_t height;
};

struct font {
    struct font_layout layout;
    struct glyph_size *sizes; /* at most the cell's; in a fixed font, exactly */
    uint8_t *pixels;          /* reach them through font_row() */
};

/* Checks the sheet's size and allocates blank glyphs, all absent if the font is variable. */
int font_init(struct font *font, const struct font_layout *layout, struct error *error);

/* Accepts a zeroed font. */
void font_destroy(struct font *font);

/* cell_width pixels, each 0 for no ink or a shade from 1 to shade_count. */
static inline uint8_t *font_row(const struct font *font, uint32_t glyph, uint32_t y)
{
    return font->pixels + ((size_t)glyph * font->layout.cell_height + y) * font->layout.cell_width;
}

/* A glyph of the size already in `sizes` from and to rows of one bit per pixel, the leftmost on
 * top. Bits past its width are left alone. */
void font_unpack_glyph(struct font *font, uint32_t glyph, const uint8_t *bits, size_t row_bytes);
void font_pack_glyph(const struct font *font, uint32_t glyph, uint8_t *bits, size_t row_bytes);

/* For two fonts of one layout. */
bool font_same_glyph(const struct font *a, const struct font *b, uint32_t glyph);

/* Adds the sheet's size and grid to a font's object in index.json. */
int font_describe(const struct font_layout *layout, json_t *object, struct error *error);

int font_to_sheet(const struct font *font, struct picture *out, struct error *error);

/* Reads a saved sheet of `stored` into a new font of the same layout. Glyphs whose cell is
 * untouched come back exactly. Losses are noted in `edit`. */
int font_from_sheet(const struct font *stored, const struct picture *saved, struct font *out,
                    struct edit *edit, struct error *error);
