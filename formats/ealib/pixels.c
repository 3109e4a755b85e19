#include "formats/ealib/pixels.h"

#include "formats/ealib/member.h"
#include "formats/picture/match.h"

#include <inttypes.h>

void pixels_pack(const uint16_t *pixels, unsigned bits, size_t first, size_t count, uint8_t *packed)
{
    for (size_t i = 0; i < count; i++)
        bits_put(packed, bits, first + i, pixels[i] == CANVAS_UNDRAWN ? 0 : pixels[i]);
}

int pixels_match(const struct picture *shown, const struct picture *saved, bool palette_incomplete,
                 struct canvas *out, struct edit *edit, struct error *error)
{
    struct canvas stored = {0};
    int status = picture_require_size(saved, shown->width, shown->height, error);
    if (!status)
        status = canvas_init(&stored, shown->width, shown->height, error);
    if (status)
        return status;

    struct match_rules rules = {.palette = &shown->palette,
                                .opaque = shown->palette.colours[0].alpha != 0,
                                .palette_incomplete = palette_incomplete};
    rules.roles[0] = rules.opaque ? INDEX_ORDINARY : INDEX_UNSET;
    for (uint32_t y = 0; y < shown->height; y++) {
        const uint8_t *row = picture_row(shown, y);
        for (uint32_t x = 0; x < shown->width; x++) {
            if (row[x] != 0 || rules.opaque) {
                canvas_row(&stored, y)[x] = row[x];
                rules.used[row[x]] = true;
            }
        }
    }
    status = match_to_palette(saved, shown, &stored, &rules, out, edit, error);
    canvas_destroy(&stored);
    return status;
}

int pixels_repaint(const struct archive *archive, const struct entry *entry,
                   const struct canvas *canvas, pixels_painter *paint, void *context,
                   struct edit *edit, struct error *error)
{
    const struct blob *old;
    int status = member_get(archive, entry, &old, error);
    if (status)
        return status;
    struct buffer content = {0};
    buffer_add(&content, old->at, old->size);
    status = content.failed ? fail_memory(error) : paint(context, canvas, &content, error);
    if (!status && !bytes_equal(buffer_bytes(&content), blob_bytes(old)))
        status = member_put(entry, buffer_bytes(&content), edit, error);
    edit->keeps = EDIT_KEEPS_LISTINGS;
    buffer_destroy(&content);
    blob_put(old);
    return status;
}

int bitmap_check(const struct entry *entry, const struct bitmap *bitmap, struct error *error)
{
    uint64_t size;
    int status = picture_check_size(bitmap->width, bitmap->height, error);
    if (!status)
        status = member_size(entry, &size, error);
    if (status)
        return status;
    if ((uint64_t)bitmap->width * bitmap->bits > bitmap->row_bytes * 8)
        return fail(error, EBADMSG, "a row of %zu bytes cannot hold %u pixels", bitmap->row_bytes,
                    bitmap->width);
    if (size < bitmap->row_bytes * bitmap->height)
        return fail(error, EBADMSG, "%" PRIu64 " bytes are too few for %ux%u pixels", size,
                    bitmap->width, bitmap->height);
    return 0;
}

int bitmap_draw(const struct archive *archive, const struct entry *entry,
                const struct bitmap *bitmap, struct picture *out, struct error *error)
{
    const struct blob *content;
    int status = member_get(archive, entry, &content, error);
    if (status)
        return status;
    status = picture_init(out, bitmap->width, bitmap->height, true, error);
    if (!status) {
        out->palette = bitmap->palette;
        for (uint32_t y = 0; y < bitmap->height; y++)
            pixels_unpack(content->at + y * bitmap->row_bytes, bitmap->bits, 0, bitmap->width,
                          picture_row(out, y));
    }
    blob_put(content);
    return status;
}

static int paint_bitmap(void *context, const struct canvas *canvas, struct buffer *content,
                        struct error *error)
{
    (void)error;
    const struct bitmap *bitmap = context;
    for (uint32_t y = 0; y < bitmap->height; y++)
        pixels_pack(canvas_row(canvas, y), bitmap->bits, 0, bitmap->width,
                    content->at + y * bitmap->row_bytes);
    return 0;
}

int bitmap_import(const struct archive *archive, const struct entry *entry,
                  const struct bitmap *bitmap, const struct picture *shown,
                  const struct picture *saved, struct edit *edit, struct error *error)
{
    struct bitmap layout = *bitmap;
    struct canvas canvas = {0};
    int status = pixels_match(shown, saved, bitmap->palette_incomplete, &canvas, edit, error);
    if (!status)
        status = pixels_repaint(archive, entry, &canvas, paint_bitmap, &layout, edit, error);
    canvas_destroy(&canvas);
    return status;
}
