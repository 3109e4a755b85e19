/* A palette entry of Master of Magic or Master of Orion, 5,472 bytes:
 *
 *     0       256 colours: red, green, blue, each from 0 to 63
 *     0x300   font colour sets and mouse pointers
 *     0x1500  24 tints: red, green, blue, percent
 *
 * One of Master of Orion II has 256 colours, each behind a byte 1, and then mouse pointers whose
 * layout is unknown. */
#include "formats/lbx/palette_entry.h"

#define COMPONENT_MAX 63

#define MOM_ENTRY_BYTES 5472
#define MOM_COLOUR_BYTES 3
#define MOM_TINTS_AT 0x1500
#define MOM_TINT_BYTES 4
#define MOO2_COLOUR_BYTES 4

#define SWATCH_COLUMNS 16
#define SWATCH_CELL_PIXELS 16
#define SWATCH_SIDE_PIXELS (SWATCH_COLUMNS * SWATCH_CELL_PIXELS)

struct lbx_colour_range lbx_palette_range(enum lbx_kind kind)
{
    return (struct lbx_colour_range){
        .count = PALETTE_COLOURS,
        .colour_bytes = kind == LBX_KIND_MOM_PALETTE ? MOM_COLOUR_BYTES : MOO2_COLOUR_BYTES,
    };
}

static bool has_colours(struct lbx_front *front, size_t colour_bytes)
{
    for (size_t at = 0; at < PALETTE_COLOURS * colour_bytes; at++) {
        if (!lbx_front_reach(front, at + 1))
            return false;
        bool is_mark = colour_bytes == MOO2_COLOUR_BYTES && at % MOO2_COLOUR_BYTES == 0;
        if (is_mark ? front->bytes.at[at] != 1 : front->bytes.at[at] > COMPONENT_MAX)
            return false;
    }
    return true;
}

enum lbx_kind lbx_palette_kind(struct lbx_front *front)
{
    if (has_colours(front, MOO2_COLOUR_BYTES))
        return LBX_KIND_MOO2_PALETTE;
    if (front->entry.size == MOM_ENTRY_BYTES && has_colours(front, MOM_COLOUR_BYTES))
        return LBX_KIND_MOM_PALETTE;
    return LBX_KIND_RAW;
}

/* As a VGA card does it, which also ignores the top two bits. */
static uint8_t widen(uint8_t component)
{
    component &= COMPONENT_MAX;
    return (uint8_t)(component << 2 | component >> 4);
}

static struct rgba colour_at(const uint8_t *at)
{
    return (struct rgba){widen(at[0]), widen(at[1]), widen(at[2]), UINT8_MAX};
}

void lbx_colours_apply(struct lbx_colour_range range, const uint8_t *entry, struct palette *palette)
{
    for (size_t i = 0; i < range.count; i++)
        palette->colours[range.first + i] =
            colour_at(entry + range.at + (i + 1) * range.colour_bytes - MOM_COLOUR_BYTES);
}

void lbx_tints_read(const uint8_t *entry, struct rgba tints[LBX_TINT_COUNT])
{
    for (size_t i = 0; i < LBX_TINT_COUNT; i++) {
        const uint8_t *tint = entry + MOM_TINTS_AT + i * MOM_TINT_BYTES;
        tints[i] = colour_at(tint);
        tints[i].alpha = (uint8_t)((min_u64(tint[MOM_COLOUR_BYTES], 100) * UINT8_MAX + 50) / 100);
    }
}

static int draw_swatch(const struct archive *archive, const struct item *item, uint32_t frame,
                       struct picture *out, struct error *error)
{
    (void)frame;
    struct lbx_colour_range range = lbx_palette_range(item->selector);
    uint8_t colours[PALETTE_COLOURS * MOO2_COLOUR_BYTES];
    int status = data_read(item_entry(archive, item)->data, 0, colours,
                           (size_t)range.count * range.colour_bytes, error);
    if (!status)
        status = picture_init(out, SWATCH_SIDE_PIXELS, SWATCH_SIDE_PIXELS, true, error);
    if (status)
        return status;
    out->palette.count = PALETTE_COLOURS;
    lbx_colours_apply(range, colours, &out->palette);
    for (uint32_t y = 0; y < out->height; y++)
        for (size_t column = 0; column < SWATCH_COLUMNS; column++)
            memset(picture_row(out, y) + column * SWATCH_CELL_PIXELS,
                   (int)(y / SWATCH_CELL_PIXELS * SWATCH_COLUMNS) + (int)column,
                   SWATCH_CELL_PIXELS);
    return 0;
}

static int describe_swatch(const struct archive *archive, const struct item *item, json_t *object,
                           struct error *error)
{
    (void)archive;
    (void)item;
    json_t *fields =
        json_pack("{si si}", "width", SWATCH_SIDE_PIXELS, "height", SWATCH_SIDE_PIXELS);
    return describe_fields(object, fields, error);
}

static const struct item_type swatch_type = {
    .kind = "palette",
    .draw = draw_swatch,
    .describe = describe_swatch,
};

int lbx_list_swatch(const struct lbx_listed *listed, struct listing *listing, struct error *error)
{
    struct item item = {
        .type = &swatch_type,
        .view = VIEW_IMAGES,
        .stem = listed->stem,
        .extension = ".png",
        .entry = listed->index,
        .selector = listed->kind,
    };
    return listing_add(listing, &item, error);
}
