/* A block of -IMAGES.OPT: how the images of one sheet are put together.
 *
 *   block  u8 key, u16 blend mode, u32 sheet width, u32 sheet height, 256 x (red, green, blue,
 *          unused), u32 count, images
 *   image  name and NUL, u32 piece count, u32 canvas width, u32 canvas height, pieces
 *   piece  i32 x and y on the canvas, x and y in the sheet, width, height */
#pragma once

#include "formats/mqdb/index.h"
#include "formats/picture/picture.h"

enum {
    MQDB_BLOCK_KEY = 0,
    MQDB_BLOCK_BLEND = 1,
    MQDB_BLOCK_WIDTH = 3,
    MQDB_BLOCK_HEIGHT = 7,
    MQDB_BLOCK_PALETTE = 11,
    MQDB_BLOCK_COLOUR_BYTES = 4,
    MQDB_BLOCK_HEAD_BYTES = 1035, /* all before the count */
    MQDB_IMAGE_FIELD_BYTES = 12,
    MQDB_PIECE_BYTES = 24
};

/* Offsets are within the block. */
struct mqdb_image {
    uint32_t name_offset;
    uint32_t pieces_offset;
    uint32_t piece_count;
    uint32_t width;
    uint32_t height;
};

struct mqdb_piece {
    int64_t canvas_x, canvas_y;
    int64_t sheet_x, sheet_y;
    int64_t width, height;
};

struct mqdb_block {
    const struct blob *blob;
    const uint8_t *bytes;
    uint8_t key;
    uint16_t blend;
    const struct mqdb_image *images; /* by name */
    uint32_t image_count;
};

/* Reads the row's block through the cache. Release it with mqdb_block_put(), failed or not. */
int mqdb_block_get(const struct archive *archive, const struct mqdb_index *index,
                   const struct mqdb_row *row, struct mqdb_block *block, struct error *error);
void mqdb_block_put(struct mqdb_block *block);

/* The block's first image of that name, or NULL. */
const struct mqdb_image *mqdb_block_find(const struct mqdb_block *block, const char *name);

struct mqdb_piece mqdb_block_piece(const struct mqdb_block *block, const struct mqdb_image *image,
                                   uint32_t number);

/* All 256 colours, opaque. */
void mqdb_block_palette(const struct mqdb_block *block, struct palette *palette);

/* Writes what a block says of its sheet into its head: size, key and, if it has one, palette. */
void mqdb_block_set_sheet(uint8_t head[MQDB_BLOCK_HEAD_BYTES], const struct picture *sheet,
                          uint8_t key);
