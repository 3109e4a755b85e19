/* Both kinds of picture begin with u16 width, height, 0 and frame count n. Then:
 *
 *     column codec                              row codec
 *     8   u16  loop frame                       8   u8   loop frame
 *     10  u32  0                                9   u8   key-frame interval
 *     14  u16  offset of the palette, or 0      10  u8   unknown; 0
 *     16  u8   1: every frame is whole          11  u8   flags
 *     17  u8   1: indices 232-255 are tints     12  u32  n + 1 frame offsets
 *     18  u32  n + 1 frame offsets                       the palette, if a flag says so
 *
 * A column palette is u16 offset of the colours, first index, count, and 1 if n - 1 changes follow,
 * each a u16 offset, u8 first index and u8 count. A row palette is u16 first index and count, then
 * the colours, each behind a byte that is not alpha.
 *
 * Terrain tiles have no header: they follow 192 zero bytes. */
#include "formats/lbx/image_header.h"

#include "formats/picture/picture.h"

#define CURRENT_FRAME_AT 4

#define COLUMN_WORKSPACE_AT 10
#define COLUMN_OFFSETS_AT 18
#define COLUMN_PALETTE_HEADER_BYTES 8
#define COLUMN_COLOUR_BYTES 3
#define COLUMN_CHANGE_BYTES 4

#define ROW_OFFSETS_AT 12
#define ROW_PALETTE_HEADER_BYTES 4
#define ROW_COLOUR_BYTES 4

enum {
    ROW_FLAG_RAW = 0x01,
    ROW_FLAG_WHOLE = 0x04,
    ROW_FLAG_GLASS = 0x08,
    ROW_FLAG_PALETTE = 0x10,
    ROW_FLAG_JUNCTION = 0x20,
    ROW_FLAGS_UNSUPPORTED = 0xC2 /* 02 marks frame kinds that no shipped picture uses */
};

#define TILES_AT 192

uint32_t lbx_frame_offset(const struct lbx_image_header *header, const uint8_t *entry,
                          uint32_t frame)
{
    if (header->kind == LBX_KIND_TILES)
        return TILES_AT + LBX_TILE_BYTES * frame;
    return get_le32(entry + header->offsets_at + LBX_FRAME_OFFSET_BYTES * frame);
}

struct lbx_colour_range lbx_colour_change(const struct lbx_image_header *header,
                                          const uint8_t *entry, uint32_t frame)
{
    const uint8_t *change = entry + header->changes_at + COLUMN_CHANGE_BYTES * (frame - 1);
    return (struct lbx_colour_range){get_le16(change), change[2], change[3], COLUMN_COLOUR_BYTES};
}

/* Makes `size` bytes at `at` part of the header, if the entry has them. */
static bool take_in(struct lbx_front *front, struct lbx_image_header *header, uint32_t at,
                    uint32_t size)
{
    header->end = (uint32_t)max_u64(header->end, at + size);
    return lbx_front_reach(front, header->end);
}

static bool take_in_colours(struct lbx_front *front, struct lbx_image_header *header,
                            struct lbx_colour_range range)
{
    return range.count == 0 ||
           (range.first + range.count <= PALETTE_COLOURS &&
            take_in(front, header, range.at, (uint32_t)range.count * range.colour_bytes));
}

static bool parse_common(struct lbx_front *front, enum lbx_kind kind, uint32_t offsets_at,
                         struct lbx_image_header *out)
{
    if (!lbx_front_reach(front, offsets_at + LBX_FRAME_OFFSET_BYTES))
        return false;
    const uint8_t *at = front->bytes.at;
    *out = (struct lbx_image_header){
        .kind = kind,
        .width = get_le16(at + LBX_IMAGE_WIDTH_AT),
        .height = get_le16(at + LBX_IMAGE_HEIGHT_AT),
        .frame_count = get_le16(at + LBX_IMAGE_FRAME_COUNT_AT),
        .offsets_at = offsets_at,
    };
    return out->width && out->height && out->frame_count && !get_le16(at + CURRENT_FRAME_AT) &&
           get_le32(at + offsets_at) < front->entry.size;
}

static bool parse_offsets(struct lbx_front *front, struct lbx_image_header *header,
                          uint32_t least_frame_bytes)
{
    if (!take_in(front, header, header->offsets_at,
                 LBX_FRAME_OFFSET_BYTES * (header->frame_count + 1)))
        return false;
    uint64_t least = header->end;
    uint32_t offset = 0;
    for (uint32_t frame = 0; frame <= header->frame_count; frame++) {
        offset = lbx_frame_offset(header, front->bytes.at, frame);
        if (offset < least)
            return false;
        least = (uint64_t)offset + least_frame_bytes;
    }
    return offset == front->entry.size;
}

static bool parse_column_palette(struct lbx_front *front, uint32_t palette_at,
                                 struct lbx_image_header *out)
{
    if (!take_in(front, out, palette_at, COLUMN_PALETTE_HEADER_BYTES))
        return false;
    struct cursor cursor = {.bytes = front->bytes, .position = palette_at};
    out->colours.at = cursor_le16(&cursor);
    out->colours.first = cursor_le16(&cursor);
    out->colours.count = cursor_le16(&cursor);
    out->colours.colour_bytes = COLUMN_COLOUR_BYTES;
    if (cursor_le16(&cursor)) {
        out->changes_at = (uint32_t)cursor.position;
        if (!take_in(front, out, out->changes_at, COLUMN_CHANGE_BYTES * (out->frame_count - 1)))
            return false;
        for (uint32_t frame = 1; frame < out->frame_count; frame++)
            if (!take_in_colours(front, out, lbx_colour_change(out, front->bytes.at, frame)))
                return false;
    }
    return take_in_colours(front, out, out->colours);
}

static bool parse_column(struct lbx_front *front, struct lbx_image_header *out)
{
    if (!parse_common(front, LBX_KIND_COLUMN_PICTURE, COLUMN_OFFSETS_AT, out))
        return false;
    const uint8_t *at = front->bytes.at;
    if (get_le32(at + COLUMN_WORKSPACE_AT) || at[LBX_COLUMN_WHOLE_AT] > 1 ||
        at[LBX_COLUMN_TRANSLUCENT_AT] > 1)
        return false;
    uint32_t palette_at = get_le16(at + LBX_COLUMN_PALETTE_AT);
    out->loop_frame = get_le16(at + LBX_IMAGE_LOOP_FRAME_AT);
    out->whole_frames = at[LBX_COLUMN_WHOLE_AT];
    out->translucent = at[LBX_COLUMN_TRANSLUCENT_AT];
    out->has_palette = palette_at != 0;
    return parse_offsets(front, out, out->width + 1U) &&
           (!out->has_palette || parse_column_palette(front, palette_at, out));
}

static bool parse_row_palette(struct lbx_front *front, struct lbx_image_header *out)
{
    uint32_t palette_at = out->end;
    if (!take_in(front, out, palette_at, ROW_PALETTE_HEADER_BYTES))
        return false;
    const uint8_t *at = front->bytes.at + palette_at;
    out->colours =
        (struct lbx_colour_range){out->end, get_le16(at), get_le16(at + 2), ROW_COLOUR_BYTES};
    return take_in_colours(front, out, out->colours) &&
           out->end <= lbx_frame_offset(out, front->bytes.at, 0);
}

static bool parse_row(struct lbx_front *front, struct lbx_image_header *out)
{
    if (!parse_common(front, LBX_KIND_ROW_PICTURE, ROW_OFFSETS_AT, out))
        return false;
    const uint8_t *at = front->bytes.at;
    uint8_t flags = at[LBX_ROW_FLAGS_AT];
    out->loop_frame = at[LBX_IMAGE_LOOP_FRAME_AT];
    out->key_interval = at[LBX_ROW_KEY_INTERVAL_AT];
    out->raw_frames = flags & ROW_FLAG_RAW;
    out->whole_frames = flags & ROW_FLAG_WHOLE;
    out->translucent = flags & ROW_FLAG_GLASS;
    out->has_palette = flags & ROW_FLAG_PALETTE;
    out->junction = flags & ROW_FLAG_JUNCTION;
    return !(flags & ROW_FLAGS_UNSUPPORTED) && parse_offsets(front, out, 1) &&
           (!out->has_palette || parse_row_palette(front, out));
}

/* The later tiles' signatures are tested when they are drawn. */
static bool parse_tiles(struct lbx_front *front, struct lbx_image_header *out)
{
    uint64_t size = front->entry.size;
    if (size % LBX_TILE_BYTES != TILES_AT || size > UINT32_MAX ||
        !lbx_front_is_zero(front, TILES_AT) ||
        !lbx_front_reach(front, TILES_AT + LBX_TILE_SIGNATURE_BYTES))
        return false;
    *out = (struct lbx_image_header){
        .kind = LBX_KIND_TILES,
        .width = LBX_TILE_WIDTH,
        .height = LBX_TILE_HEIGHT,
        .frame_count = (uint32_t)(size / LBX_TILE_BYTES),
        .whole_frames = true,
        .end = TILES_AT,
    };
    return bytes_match(front->bytes, TILES_AT, LBX_TILE_SIGNATURE, LBX_TILE_SIGNATURE_BYTES);
}

bool lbx_image_header_parse(struct lbx_front *front, struct lbx_image_header *out)
{
    return parse_column(front, out) || parse_row(front, out) || parse_tiles(front, out);
}
