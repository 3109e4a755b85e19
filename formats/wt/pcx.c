/* PCX, ZSoft's public format.
 *
 *     0  0x0A, version, coding (1 = runs), bits per pixel in each plane
 *     4  u16 left, top, right, bottom, all inclusive
 *    16  16 RGB colours, for up to 4 bits a pixel
 *    65  planes; u16 bytes in one row of one plane
 *   128  rows from the top, each with its planes in turn. A byte of 0xC0 or more repeats the next
 *        by its low six bits.
 *   end  for one plane of 8 bits, 0x0C and 256 RGB colours; without them it is grey */
#include "formats/wt/pcx.h"

#include "formats/picture/bits.h"

#include <limits.h>
#include <stdlib.h>

#define PALETTE_BLOCK_BYTES (1 + PALETTE_COLOURS * PCX_RGB_BYTES)
#define VERSION_NEWEST 5
#define VERSION_WITHOUT_PALETTE 3
#define RUN_ROOM (PCX_RUN_MAX + 1)
#define TOP_BITS UINT64_C(0x8080808080808080)

/* A run may cross the end of a row, so `row` has RUN_ROOM spare bytes. */
struct row_reader {
    struct bytes file;
    size_t position;
    uint8_t *row;
    size_t row_bytes;
    size_t filled;
};

bool pcx_has_signature(struct bytes head)
{
    if (head.size <= PCX_BITS_AT || head.at[0] != PCX_MAGIC)
        return false;
    uint8_t version = head.at[PCX_VERSION_AT];
    uint8_t bits = head.at[PCX_BITS_AT];
    return version <= VERSION_NEWEST && version != 1 && head.at[PCX_CODING_AT] <= 1 &&
           (bits == 1 || bits == 2 || bits == 4 || bits == CHAR_BIT);
}

static bool is_true_colour(const struct pcx_header *header)
{
    return header->bits == CHAR_BIT && (header->planes == 3 || header->planes == 4);
}

static bool is_known_depth(const struct pcx_header *header)
{
    int depth = header->bits * header->planes;
    return is_true_colour(header) || (depth >= 1 && depth <= 4) || header->planes == 1;
}

int pcx_read_header(struct bytes head, struct pcx_header *out, struct error *error)
{
    if (!pcx_has_signature(head))
        return fail(error, EBADMSG, "not a PCX picture");
    if (head.size < PCX_HEADER_BYTES)
        return fail(error, EBADMSG, "the PCX ends after %zu bytes, within its header", head.size);
    int width = get_le16(head.at + PCX_RIGHT_AT) - get_le16(head.at + PCX_LEFT_AT) + 1;
    int height = get_le16(head.at + PCX_BOTTOM_AT) - get_le16(head.at + PCX_TOP_AT) + 1;
    if (width <= 0 || height <= 0)
        return fail(error, EBADMSG, "the PCX has a size of %dx%d", width, height);
    struct pcx_header header = {
        .width = (uint32_t)width,
        .height = (uint32_t)height,
        .bits = head.at[PCX_BITS_AT],
        .planes = head.at[PCX_PLANES_AT],
        .plane_bytes = get_le16(head.at + PCX_PLANE_BYTES_AT),
        .run_coded = head.at[PCX_CODING_AT],
    };
    if (!is_known_depth(&header))
        return fail(error, EBADMSG, "the PCX has %u planes of %u bits, which is no known depth",
                    header.planes, header.bits);
    if (header.plane_bytes * CHAR_BIT < width * header.bits)
        return fail(error, EBADMSG, "the PCX has rows of %u bytes, too few for %d pixels",
                    header.plane_bytes, width);
    *out = header;
    return picture_check_size(header.width, header.height, error);
}

/* Copies eight bytes at once, and returns how many of them stand for themselves. */
static size_t copy_literals(const uint8_t *from, uint8_t *to)
{
    uint64_t word = get_le64(from);
    uint64_t marks = word & word << 1 & TOP_BITS;
    memcpy(to, from, sizeof word);
    return marks ? (size_t)__builtin_ctzll(marks) / CHAR_BIT : sizeof word;
}

static bool read_coded_row(struct row_reader *reader)
{
    const uint8_t *at = reader->file.at + reader->position;
    const uint8_t *end = reader->file.at + reader->file.size;
    uint8_t *row = reader->row;
    size_t row_bytes = reader->row_bytes;
    size_t filled = reader->filled;
    memmove(row, row + row_bytes, filled);
    while (filled < row_bytes) {
        if (at == end)
            return false;
        if (*at >= PCX_RUN_MARK) {
            if (end - at < 2)
                return false;
            memset(row + filled, at[1], RUN_ROOM);
            filled += at[0] & PCX_RUN_MAX;
            at += 2;
        } else if ((size_t)(end - at) >= sizeof(uint64_t)) {
            size_t count = min_u64(copy_literals(at, row + filled), row_bytes - filled);
            filled += count;
            at += count;
        } else {
            row[filled++] = *at++;
        }
    }
    reader->filled = filled - row_bytes;
    reader->position = (size_t)(at - reader->file.at);
    return true;
}

/* The next row's planes, or NULL if the file ends first. */
static const uint8_t *read_row(struct row_reader *reader, bool run_coded)
{
    if (run_coded)
        return read_coded_row(reader) ? reader->row : NULL;
    if (!range_fits(reader->position, reader->row_bytes, reader->file.size))
        return NULL;
    reader->position += reader->row_bytes;
    return reader->file.at + reader->position - reader->row_bytes;
}

static void join_channels(const struct pcx_header *header, const uint8_t *restrict planes,
                          struct rgba *restrict pixels)
{
    size_t step = header->plane_bytes;
    size_t width = header->width;
    for (size_t x = 0; x < width; x++)
        pixels[x] = (struct rgba){planes[x], planes[step + x], planes[2 * step + x], UINT8_MAX};
    for (size_t x = 0; header->planes == 4 && x < width; x++)
        pixels[x].alpha = planes[3 * step + x];
}

/* `indices` starts zeroed. The first plane holds the lowest bits. */
static void join_bits(const struct pcx_header *header, const uint8_t *restrict planes,
                      uint8_t *restrict indices)
{
    unsigned bits = header->bits;
    for (unsigned plane = 0; plane < header->planes; plane++, planes += header->plane_bytes)
        for (uint32_t x = 0; x < header->width; x++)
            indices[x] |= (uint8_t)(bits_get(planes, bits, x) << plane * bits);
}

static int read_pixels(struct pcx *pcx, struct error *error)
{
    const struct pcx_header *header = &pcx->header;
    size_t row_bytes = (size_t)header->plane_bytes * header->planes;
    struct row_reader reader = {pcx->file, PCX_HEADER_BYTES, calloc(1, row_bytes + RUN_ROOM),
                                row_bytes, 0};
    int status = reader.row ? 0 : fail_memory(error);
    for (uint32_t y = 0; !status && y < header->height; y++) {
        const uint8_t *planes = read_row(&reader, header->run_coded);
        uint8_t *row = picture_row(&pcx->picture, y);
        if (!planes)
            status = fail(error, EBADMSG, "the PCX ends in row %u of %u", y, header->height);
        else if (is_true_colour(header))
            join_channels(header, planes, (struct rgba *)row);
        else if (header->bits == CHAR_BIT)
            memcpy(row, planes, header->width);
        else
            join_bits(header, planes, row);
    }
    pcx->pixels_end = reader.position;
    free(reader.row);
    return status;
}

static bool starts_palette(const struct pcx *pcx, size_t offset)
{
    return offset < pcx->file.size && pcx->file.at[offset] == PCX_PALETTE_MARK;
}

static int find_trailing_palette(struct pcx *pcx, struct error *error)
{
    size_t left = pcx->file.size - pcx->pixels_end;
    size_t last = pcx->file.size - PALETTE_BLOCK_BYTES; /* wraps past the end in a short file */
    bool follows_pixels = starts_palette(pcx, pcx->pixels_end);
    if (left < PALETTE_BLOCK_BYTES) {
        if (left && (follows_pixels || starts_palette(pcx, last)))
            return fail(error, EBADMSG, "the PCX has %zu bytes left for a palette of %d", left,
                        PALETTE_BLOCK_BYTES);
    } else if (starts_palette(pcx, last)) {
        pcx->palette_at = last + 1;
    } else if (follows_pixels) {
        pcx->palette_at = pcx->pixels_end + 1;
    }
    return 0;
}

/* Writers of black and white files, and some others, leave the header's colours all alike. */
static bool header_has_colours(const struct pcx *pcx, size_t count)
{
    const uint8_t *colours = pcx->file.at + PCX_COLOURS_AT;
    return pcx->file.at[PCX_VERSION_AT] != VERSION_WITHOUT_PALETTE &&
           memcmp(colours, colours + PCX_RGB_BYTES, (count - 1) * PCX_RGB_BYTES) != 0;
}

static struct rgba implied_colour(unsigned index, unsigned count)
{
    if (count > 2 && count <= EGA_COLOURS)
        return rgba_of_ega(index);
    return rgba_grey((uint8_t)(count == 2 ? index * UINT8_MAX : index));
}

static int read_palette(struct pcx *pcx, struct error *error)
{
    struct palette *palette = &pcx->picture.palette;
    palette->count = (uint16_t)(1u << min_u64(pcx->header.bits * pcx->header.planes, CHAR_BIT));
    if (palette->count == PALETTE_COLOURS) {
        int status = find_trailing_palette(pcx, error);
        if (status)
            return status;
    } else if (header_has_colours(pcx, palette->count)) {
        pcx->palette_at = PCX_COLOURS_AT;
    }
    const uint8_t *rgb = pcx->file.at + pcx->palette_at;
    for (unsigned i = 0; i < palette->count; i++)
        palette->colours[i] =
            pcx->palette_at ? (struct rgba){rgb[i * PCX_RGB_BYTES], rgb[i * PCX_RGB_BYTES + 1],
                                            rgb[i * PCX_RGB_BYTES + 2], UINT8_MAX}
                            : implied_colour(i, palette->count);
    return 0;
}

int pcx_decode(struct bytes file, struct pcx *out, struct error *error)
{
    struct pcx pcx = {.file = file};
    const struct pcx_header *header = &pcx.header;
    int status = pcx_read_header(file, &pcx.header, error);
    if (status)
        return status;
    uint64_t most_bytes = (file.size - PCX_HEADER_BYTES) / 2 * PCX_RUN_MAX + 1;
    if ((uint64_t)header->plane_bytes * header->planes * header->height > most_bytes)
        return fail(error, EBADMSG, "a PCX of %zu bytes cannot hold %ux%u pixels", file.size,
                    header->width, header->height);
    status =
        picture_init(&pcx.picture, header->width, header->height, !is_true_colour(header), error);
    if (!status)
        status = read_pixels(&pcx, error);
    if (!status && pcx.picture.paletted)
        status = read_palette(&pcx, error);
    if (status)
        picture_destroy(&pcx.picture);
    else
        *out = pcx;
    return status;
}
