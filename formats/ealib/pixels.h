/* Pixels of 2, 4 or 8 bits, packed with the leftmost in the highest bits. */
#pragma once

#include "formats/core/edit.h"
#include "formats/picture/bits.h"
#include "formats/picture/canvas.h"

#define IMMORTAL_PIXEL_BITS 4

/* Expands `count` pixels, from pixel number `first` on, to one byte each. */
static inline void pixels_unpack(const uint8_t *restrict packed, unsigned bits, size_t first,
                                 size_t count, uint8_t *restrict out)
{
    if (bits == 8) {
        memcpy(out, packed + first, count);
        return;
    }
    size_t done = 0;
    if (bits == 4 && first % 2 == 0) {
        for (const uint8_t *pair = packed + first / 2; done + 1 < count; done += 2, pair++) {
            out[done] = *pair >> 4;
            out[done + 1] = *pair & 0x0F;
        }
    }
    for (; done < count; done++)
        out[done] = bits_get(packed, bits, first + done);
}

/* The reverse, leaving other bits alone. Undrawn pixels become 0. */
void pixels_pack(const uint16_t *pixels, unsigned bits, size_t first, size_t count,
                 uint8_t *packed);

/* The indices that `saved` asks for, in the palette of `shown`, which must have its size. If that
 * palette's index 0 is transparent, pixels may be undrawn. The caller destroys `out`. */
int pixels_match(const struct picture *shown, const struct picture *saved, bool palette_incomplete,
                 struct canvas *out, struct edit *edit, struct error *error);

/* A member whose content starts with rows of packed pixels, from the top. */
struct bitmap {
    uint32_t width;
    uint32_t height;
    unsigned bits;
    size_t row_bytes;
    struct palette palette;
    bool palette_incomplete;
};

/* EBADMSG unless the member is large enough. */
int bitmap_check(const struct entry *entry, const struct bitmap *bitmap, struct error *error);

/* These need a bitmap that passed that check. */
int bitmap_draw(const struct archive *archive, const struct entry *entry,
                const struct bitmap *bitmap, struct picture *out, struct error *error);
int bitmap_import(const struct archive *archive, const struct entry *entry,
                  const struct bitmap *bitmap, const struct picture *shown,
                  const struct picture *saved, struct edit *edit, struct error *error);

/* Has `paint` change a copy of the member's content to suit `canvas`, and stores it if it differs.
 */
typedef int pixels_painter(void *context, const struct canvas *canvas, struct buffer *content,
                           struct error *error);
int pixels_repaint(const struct archive *archive, const struct entry *entry,
                   const struct canvas *canvas, pixels_painter *paint, void *context,
                   struct edit *edit, struct error *error);
