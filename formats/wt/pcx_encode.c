#include "formats/picture/bits.h"
#include "formats/wt/pcx.h"

#include <limits.h>
#include <stdlib.h>

#define NEW_VERSION 5
#define NEW_RESOLUTION_DPI 72
#define PALETTE_TYPE_COLOUR 1

static void split_plane(const struct pcx_header *header, const struct picture *picture, uint32_t y,
                        unsigned plane, uint8_t *out)
{
    const uint8_t *row = picture_row(picture, y);
    unsigned bits = header->bits;
    memset(out, 0, header->plane_bytes);
    if (!picture->paletted) {
        for (uint32_t x = 0; x < header->width; x++)
            out[x] = row[x * sizeof(struct rgba) + plane];
        return;
    }
    for (uint32_t x = 0; x < header->width; x++)
        bits_put(out, bits, x, (unsigned)row[x] >> plane * bits);
}

/* `out` has room for twice the size. Returns how much of it was used. */
static size_t code_runs(const uint8_t *plane, size_t size, uint8_t *out)
{
    size_t used = 0;
    for (size_t i = 0; i < size;) {
        size_t run = 1;
        while (run < PCX_RUN_MAX && i + run < size && plane[i + run] == plane[i])
            run++;
        if (run > 1 || plane[i] >= PCX_RUN_MARK)
            out[used++] = (uint8_t)(PCX_RUN_MARK | run);
        out[used++] = plane[i];
        i += run;
    }
    return used;
}

/* Runs end with each plane, as the strictest readers need. */
static int add_pixels(const struct pcx_header *header, const struct picture *picture,
                      struct buffer *out, struct error *error)
{
    uint8_t *plain = malloc(3 * (size_t)header->plane_bytes);
    if (!plain)
        return fail_memory(error);
    uint8_t *coded = plain + header->plane_bytes;
    for (uint32_t y = 0; y < header->height; y++)
        for (unsigned plane = 0; plane < header->planes; plane++) {
            split_plane(header, picture, y, plane, plain);
            if (header->run_coded)
                buffer_add(out, coded, code_runs(plain, header->plane_bytes, coded));
            else
                buffer_add(out, plain, header->plane_bytes);
        }
    free(plain);
    return buffer_status(out, error);
}

static void put_palette(const struct palette *palette, uint8_t *at)
{
    for (size_t i = 0; i < palette->count; i++)
        memcpy(at + i * PCX_RGB_BYTES, &palette->colours[i], PCX_RGB_BYTES);
}

int pcx_encode(const struct pcx *pcx, struct buffer *out, struct error *error)
{
    size_t start = out->size;
    buffer_add(out, pcx->file.at, PCX_HEADER_BYTES);
    int status = add_pixels(&pcx->header, &pcx->picture, out, error);
    if (status)
        return status;
    buffer_add(out, pcx->file.at + pcx->pixels_end, pcx->file.size - pcx->pixels_end);
    status = buffer_status(out, error);
    if (status || !pcx->palette_at)
        return status;
    size_t palette_at = pcx->palette_at < PCX_HEADER_BYTES
                            ? start + pcx->palette_at
                            : out->size - (pcx->file.size - pcx->palette_at);
    put_palette(&pcx->picture.palette, out->at + palette_at);
    return 0;
}

int pcx_create(const struct picture *picture, struct buffer *out, struct error *error)
{
    struct pcx_header header = {
        .width = picture->width,
        .height = picture->height,
        .bits = CHAR_BIT,
        .planes = picture->paletted ? 1 : PCX_RGB_BYTES,
        .plane_bytes = (uint16_t)(picture->width + picture->width % 2),
        .run_coded = true,
    };
    uint8_t bytes[PCX_HEADER_BYTES] = {PCX_MAGIC, NEW_VERSION, header.run_coded, header.bits};
    put_le16(bytes + PCX_RIGHT_AT, (uint16_t)(header.width - 1));
    put_le16(bytes + PCX_BOTTOM_AT, (uint16_t)(header.height - 1));
    put_le16(bytes + PCX_RESOLUTION_AT, NEW_RESOLUTION_DPI);
    put_le16(bytes + PCX_RESOLUTION_AT + sizeof(uint16_t), NEW_RESOLUTION_DPI);
    bytes[PCX_PLANES_AT] = header.planes;
    put_le16(bytes + PCX_PLANE_BYTES_AT, header.plane_bytes);
    put_le16(bytes + PCX_PALETTE_TYPE_AT, PALETTE_TYPE_COLOUR);
    buffer_add(out, bytes, sizeof bytes);
    int status = add_pixels(&header, picture, out, error);
    if (status || !picture->paletted)
        return status;

    uint8_t palette[1 + PALETTE_COLOURS * PCX_RGB_BYTES] = {PCX_PALETTE_MARK};
    put_palette(&picture->palette, palette + 1);
    buffer_add(out, palette, sizeof palette);
    return buffer_status(out, error);
}
