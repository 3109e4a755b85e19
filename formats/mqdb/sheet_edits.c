#include "formats/mqdb/sheet_edits.h"

#include "formats/mqdb/blend.h"
#include "formats/mqdb/compose.h"
#include "formats/mqdb/draft.h"
#include "formats/mqdb/encode.h"
#include "formats/picture/png.h"

#include <inttypes.h>

/* In a PNG file, whose first chunk is always IHDR. */
enum {
    PNG_DEPTH_OFFSET = 24,
    PNG_INTERLACE_OFFSET = 28
};

static uint32_t first_user(const struct mqdb_index *index, uint32_t sheet_id)
{
    for (uint32_t i = 0; i < index->row_count; i++)
        if (index->rows[i].sheet_id == sheet_id && !mqdb_is_animation(&index->rows[i]))
            return i;
    return MQDB_NONE;
}

int mqdb_find_sheet_user(const struct archive *archive, const struct entry *entry,
                         const char **image, struct error *error)
{
    *image = NULL;
    if (!mqdb_has_index(archive))
        return 0;
    const struct mqdb_index *index = NULL;
    int status = mqdb_index(archive, &index, error);
    uint32_t row = status ? MQDB_NONE : first_user(index, entry->id);
    if (row != MQDB_NONE)
        *image = index->rows[row].name;
    return status;
}

/* A sheet on its way in. */
struct sheet {
    struct picture picture;
    struct data png;
    uint8_t old_key; /* that of its first block */
    uint8_t key;
};

static bool same_rgb(struct rgba a, struct rgba b)
{
    return a.red == b.red && a.green == b.green && a.blue == b.blue;
}

/* Editors reorder palettes, so the key follows its colour, or else a transparent entry. */
static uint8_t follow_key(const struct palette *palette, uint8_t key, struct rgba colour)
{
    if (key < palette->count &&
        (same_rgb(palette->colours[key], colour) || !palette->colours[key].alpha))
        return key;
    for (uint16_t i = 0; i < palette->count; i++)
        if (!palette->colours[i].alpha)
            return (uint8_t)i;
    for (uint16_t i = 0; i < palette->count; i++)
        if (same_rgb(palette->colours[i], colour))
            return (uint8_t)i;
    return key;
}

/* Makes a paletted sheet of a PNG of any other kind, in which the key's colour means transparent.
 */
static int convert(struct sheet *sheet, struct rgba key_colour, struct edit *edit,
                   struct error *error)
{
    struct picture keyed = {0};
    struct picture stored = {0};
    int status = picture_init(&keyed, sheet->picture.width, sheet->picture.height, false, error);
    for (uint32_t y = 0; !status && y < keyed.height; y++) {
        struct rgba *row = (struct rgba *)picture_row(&keyed, y);
        for (uint32_t x = 0; x < keyed.width; x++) {
            struct rgba colour = picture_pixel(&sheet->picture, x, y);
            if (!mqdb_is_magenta(colour) && !same_rgb(colour, key_colour))
                row[x] = colour;
        }
    }
    struct mqdb_target target = {.blend = MQDB_BLEND_OPAQUE, .keyed = true, .key = sheet->key};
    if (!status)
        status = mqdb_encode_picture(&keyed, &target, &stored, edit, error);
    if (!status) {
        stored.palette.colours[sheet->key] = key_colour;
        status = mqdb_encode_png(&stored, edit, &sheet->png, error);
        edit_note(edit, "the sheet was made an 8-bit paletted PNG, as the game needs");
    }
    picture_destroy(&keyed);
    picture_destroy(&sheet->picture);
    sheet->picture = stored;
    return status;
}

static bool is_true_colour(const struct entry *entry)
{
    struct error ignored;
    struct picture picture = {0};
    bool true_colour = mqdb_decode_png(entry, &picture, &ignored) == 0 && !picture.paletted;
    picture_destroy(&picture);
    return true_colour;
}

/* Settles the key, and converts a PNG that is not of the kind that the old sheet was. */
static int prepare(const struct mqdb_draft *draft, const struct entry *entry, struct sheet *sheet,
                   struct error *error)
{
    uint8_t head[PNG_INTERLACE_OFFSET + 1];
    struct mqdb_block block = {0};
    int status = png_decode_data(sheet->png, &sheet->picture, error);
    if (!status)
        status = data_read(sheet->png, 0, head, sizeof head, error);
    if (!status)
        status =
            mqdb_block_get(draft->archive, draft->index,
                           &draft->index->rows[first_user(draft->index, entry->id)], &block, error);
    if (status)
        return status;
    struct palette palette;
    mqdb_block_palette(&block, &palette);
    sheet->key = sheet->old_key = block.key;
    mqdb_block_put(&block);

    struct rgba key_colour = palette.colours[sheet->key];
    bool simple = head[PNG_DEPTH_OFFSET] == 8 && head[PNG_INTERLACE_OFFSET] == 0;
    if (simple && sheet->picture.paletted) {
        sheet->key = follow_key(&sheet->picture.palette, sheet->key, key_colour);
        if (sheet->key < sheet->picture.palette.count) {
            struct rgba now = sheet->picture.palette.colours[sheet->key];
            if (now.alpha && !same_rgb(now, key_colour) && !mqdb_is_magenta(now))
                edit_note(draft->edit, "index %u has another colour, and is still transparent",
                          sheet->key);
        }
        return 0;
    }
    return simple && is_true_colour(entry) ? 0 : convert(sheet, key_colour, draft->edit, error);
}

/* Some of the game's own pieces pass the sheet's edge; they must not lose more than before. */
static int check_pieces(const struct mqdb_block *block, const struct mqdb_row *row,
                        const struct picture *sheet, struct error *error)
{
    const struct mqdb_image *image = mqdb_block_find(block, row->name);
    bool narrower = sheet->width < get_le32(block->bytes + MQDB_BLOCK_WIDTH);
    bool lower = sheet->height < get_le32(block->bytes + MQDB_BLOCK_HEIGHT);
    for (uint32_t i = 0; image && i < image->piece_count; i++) {
        struct mqdb_piece piece = mqdb_block_piece(block, image, i);
        int64_t right = piece.sheet_x + piece.width;
        int64_t bottom = piece.sheet_y + piece.height;
        if ((narrower && right > sheet->width) || (lower && bottom > sheet->height))
            return fail(error, EINVAL,
                        "the sheet is %" PRIu32 "x%" PRIu32
                        ", but a piece of image %s reaches %" PRId64 ",%" PRId64,
                        sheet->width, sheet->height, row->name, right, bottom);
    }
    return 0;
}

static int update_block(struct mqdb_draft *draft, uint32_t number, const struct sheet *sheet,
                        struct error *error)
{
    const struct mqdb_row *row = &draft->index->rows[number];
    struct mqdb_block block;
    int status = mqdb_block_get(draft->archive, draft->index, row, &block, error);
    if (!status)
        status = check_pieces(&block, row, &sheet->picture, error);
    uint8_t *head =
        status ? NULL : arena_copy(&draft->edit->arena, block.bytes, MQDB_BLOCK_HEAD_BYTES);
    if (head) {
        mqdb_block_set_sheet(head, &sheet->picture,
                             block.key == sheet->old_key ? sheet->key : block.key);
        if (memcmp(head, block.bytes, MQDB_BLOCK_HEAD_BYTES) != 0)
            mqdb_draft_set_head(draft, number, head);
    } else if (!status) {
        status = fail_memory(error);
    }
    mqdb_block_put(&block);
    return status;
}

int mqdb_replace_sheet(const struct archive *archive, const struct entry *entry, struct data saved,
                       struct edit *edit, struct error *error)
{
    bool same = false;
    int status = data_compare(entry->data, saved, &same, error);
    if (status || same)
        return status;
    struct sheet sheet = {.png = saved};
    struct mqdb_draft draft;
    status = mqdb_draft_open(&draft, archive, edit, error);
    if (!status)
        status = prepare(&draft, entry, &sheet, error);
    for (uint32_t i = 0; !status && i < draft.index->row_count; i++)
        if (draft.index->rows[i].sheet_id == entry->id)
            status = update_block(&draft, i, &sheet, error);
    struct entry replaced = *entry;
    replaced.data = sheet.png;
    if (!status)
        status = edit_put(edit, &replaced, error);
    picture_destroy(&sheet.picture);
    return mqdb_draft_close(&draft, status, error);
}
