#include "formats/picture/deflate.h"
#include "formats/picture/png.h"
#include "formats/picture/png_chunks.h"

enum {
    CHUNK_LENGTH_BYTES = 4,
    CHUNK_TYPE_BYTES = 4,
    BIT_DEPTH = 8,
    COLOUR_TYPE_PALETTE = 3,
    COLOUR_TYPE_RGBA = 6,
    METHOD_FIELD_COUNT = 3, /* compression, filter and interlace: all 0 */
    PLTE_ENTRY_BYTES = 3,
    FILTER_PAETH = 4,
    TRIAL_BANDS = 4,
    TRIAL_BAND_ROWS = 4
};

size_t png_chunk_begin(struct buffer *out, const char *type)
{
    size_t start = out->size;
    buffer_add_be32(out, 0);
    buffer_add(out, type, CHUNK_TYPE_BYTES);
    return start;
}

void png_chunk_end(struct buffer *out, size_t start)
{
    if (out->failed)
        return;
    struct bytes checked = {out->at + start + CHUNK_LENGTH_BYTES,
                            out->size - start - CHUNK_LENGTH_BYTES};
    put_be32(out->at + start, (uint32_t)(checked.size - CHUNK_TYPE_BYTES));
    buffer_add_be32(out, deflate_crc32(checked));
}

static void add_palette(const struct palette *palette, struct buffer *out)
{
    uint8_t colours[PALETTE_COLOURS * PLTE_ENTRY_BYTES + 1]; /* the last alpha spills over */
    uint8_t alphas[PALETTE_COLOURS];
    size_t alpha_count = 0;
    for (size_t i = 0; i < palette->count; i++) {
        memcpy(colours + i * PLTE_ENTRY_BYTES, &palette->colours[i], sizeof(struct rgba));
        alphas[i] = palette->colours[i].alpha;
        if (alphas[i] != UINT8_MAX)
            alpha_count = i + 1;
    }

    size_t chunk = png_chunk_begin(out, "PLTE");
    buffer_add(out, colours, (size_t)palette->count * PLTE_ENTRY_BYTES);
    png_chunk_end(out, chunk);
    if (alpha_count > 0) {
        chunk = png_chunk_begin(out, "tRNS");
        buffer_add(out, alphas, alpha_count);
        png_chunk_end(out, chunk);
    }
}

void png_add_header(const struct picture *picture, struct buffer *out)
{
    buffer_add(out, PNG_FILE_SIGNATURE, PNG_FILE_SIGNATURE_BYTES);
    size_t chunk = png_chunk_begin(out, "IHDR");
    buffer_add_be32(out, picture->width);
    buffer_add_be32(out, picture->height);
    buffer_add_u8(out, BIT_DEPTH);
    buffer_add_u8(out, picture->paletted ? COLOUR_TYPE_PALETTE : COLOUR_TYPE_RGBA);
    buffer_add_zeros(out, METHOD_FIELD_COUNT);
    png_chunk_end(out, chunk);
    if (picture->paletted)
        add_palette(&picture->palette, out);
}

static inline uint8_t distance(uint8_t a, uint8_t b)
{
    uint8_t high = a > b ? a : b;
    uint8_t low = a > b ? b : a;
    return (uint8_t)(high - low);
}

/* All in bytes, so that the compiler can do sixteen at once. If both neighbours lie on one side of
 * the corner, its distance is the sum of the other two, and it never wins. */
static inline uint8_t paeth_prediction(uint8_t left, uint8_t above, uint8_t corner)
{
    uint8_t to_left = distance(above, corner);
    uint8_t to_above = distance(left, corner);
    uint8_t same_side = (above < corner) == (left < corner) ? UINT8_MAX : 0;
    uint8_t to_corner = distance(to_left, to_above) | same_side;
    uint8_t nearer = to_above <= to_corner ? above : corner;
    return to_left <= (to_above <= to_corner ? to_above : to_corner) ? left : nearer;
}

/* Appends an RGBA row with its filter mark. The top row has no neighbour and goes unfiltered. */
static void add_filtered_row(const struct picture *picture, uint32_t y, struct buffer *out)
{
    const size_t step = sizeof(struct rgba);
    const size_t size = picture->stride - 1;
    const uint8_t *row = picture_row(picture, y);
    if (y == 0) {
        buffer_add(out, row - 1, picture->stride);
        return;
    }
    buffer_add_u8(out, FILTER_PAETH);
    uint8_t *restrict filtered = buffer_extend(out, size);
    if (!filtered)
        return;
    const uint8_t *above = picture_row(picture, y - 1);
    for (size_t i = 0; i < step; i++)
        filtered[i] = (uint8_t)(row[i] - above[i]);
    for (size_t i = step; i < size; i++)
        filtered[i] =
            (uint8_t)(row[i] - paeth_prediction(row[i - step], above[i], above[i - step]));
}

static int deflate_buffer(const struct buffer *rows, struct buffer *out, struct error *error)
{
    int status = buffer_status(rows, error);
    return status ? status : deflate_append(buffer_bytes(rows), out, error);
}

/* The deflated size of a few bands of rows spread over the picture. */
static int trial_size(const struct picture *picture, bool filtered, size_t *size,
                      struct error *error)
{
    struct buffer rows = {0};
    struct buffer packed = {0};
    for (uint32_t band = 0; band < TRIAL_BANDS; band++) {
        uint32_t top = picture->height * (2 * band + 1) / (2 * TRIAL_BANDS);
        for (uint32_t y = top; y < top + TRIAL_BAND_ROWS && y < picture->height; y++) {
            if (filtered)
                add_filtered_row(picture, y, &rows);
            else
                buffer_add(&rows, picture_row(picture, y) - 1, picture->stride);
        }
    }
    int status = deflate_buffer(&rows, &packed, error);
    *size = packed.size;
    buffer_destroy(&rows);
    buffer_destroy(&packed);
    return status;
}

/* Filtering halves a painted picture but swells one of few colours, and only a trial tells. */
static int filter_helps(const struct picture *picture, bool *helps, struct error *error)
{
    size_t plain_size = 0;
    size_t filtered_size = 0;
    int status = trial_size(picture, false, &plain_size, error);
    if (!status)
        status = trial_size(picture, true, &filtered_size, error);
    *helps = filtered_size < plain_size;
    return status;
}

int png_add_pixels(const struct picture *picture, struct buffer *out, struct error *error)
{
    bool filtered = false;
    int status = picture->paletted ? 0 : filter_helps(picture, &filtered, error);
    if (status)
        return status;
    if (!filtered) {
        struct bytes rows = {picture->rows, picture->stride * picture->height};
        return deflate_append(rows, out, error);
    }

    struct buffer rows = {0};
    for (uint32_t y = 0; y < picture->height; y++)
        add_filtered_row(picture, y, &rows);
    status = deflate_buffer(&rows, out, error);
    buffer_destroy(&rows);
    return status;
}

int png_encode(const struct picture *picture, struct buffer *out, struct error *error)
{
    png_add_header(picture, out);
    size_t chunk = png_chunk_begin(out, "IDAT");
    int status = png_add_pixels(picture, out, error);
    if (status)
        return status;
    png_chunk_end(out, chunk);
    png_chunk_end(out, png_chunk_begin(out, "IEND"));
    return buffer_status(out, error);
}
