/* ZSoft's PCX, read and written. pcx.c has the layout. */
#pragma once

#include "formats/core/format.h"
#include "formats/picture/picture.h"

enum {
    PCX_MAGIC = 0x0A,
    PCX_VERSION_AT = 1,
    PCX_CODING_AT = 2,
    PCX_BITS_AT = 3,
    PCX_LEFT_AT = 4,
    PCX_TOP_AT = 6,
    PCX_RIGHT_AT = 8,
    PCX_BOTTOM_AT = 10,
    PCX_RESOLUTION_AT = 12,
    PCX_COLOURS_AT = 16,
    PCX_PLANES_AT = 65,
    PCX_PLANE_BYTES_AT = 66,
    PCX_PALETTE_TYPE_AT = 68,
    PCX_HEADER_BYTES = 128,

    PCX_RUN_MARK = 0xC0,
    PCX_RUN_MAX = 0x3F,
    PCX_PALETTE_MARK = 0x0C,
    PCX_RGB_BYTES = 3
};

struct pcx_header {
    uint32_t width;
    uint32_t height;
    uint8_t bits; /* per pixel in each plane */
    uint8_t planes;
    uint16_t plane_bytes; /* in one row */
    bool run_coded;
};

/* A decoded file, which borrows the bytes that it was read from. */
struct pcx {
    struct pcx_header header;
    struct picture picture;
    struct bytes file;
    size_t pixels_end;
    size_t palette_at; /* 0 if the colours are implied, and so cannot change */
};

bool pcx_has_signature(struct bytes head);
int pcx_read_header(struct bytes head, struct pcx_header *out, struct error *error);

/* The caller destroys `out->picture`. */
int pcx_decode(struct bytes file, struct pcx *out, struct error *error);

/* Appends the file with the picture's present pixels and palette, and all else as it was. */
int pcx_encode(const struct pcx *pcx, struct buffer *out, struct error *error);

/* Appends a new file of 8 bits a plane: one plane if the picture is paletted, else three. */
int pcx_create(const struct picture *picture, struct buffer *out, struct error *error);
