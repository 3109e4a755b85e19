#include "formats/picture/font_sheet.h"

#include "formats/picture/bits.h"
#include "formats/picture/match.h"

#include <assert.h>
#include <stdlib.h>

#define INDEX_PAPER 0 /* a shade's index is its number, and a variable font's blues follow */
#define DARKEST_SHADE 112

static const struct rgba paper_colour = {0, 0, 0, UINT8_MAX};
static const struct rgba room_colour = {0, 80, 200, UINT8_MAX};
static const struct rgba line_colour = {0, 32, 144, UINT8_MAX};

static uint16_t room_index(const struct font_layout *layout)
{
    return layout->shade_count + 1;
}

static uint16_t line_index(const struct font_layout *layout)
{
    return layout->shade_count + 2;
}

static uint64_t line_pixels(const struct font_layout *layout)
{
    return layout->variable ? 1 : 0;
}

static uint64_t left_of_column(const struct font_layout *layout, uint32_t column)
{
    return line_pixels(layout) + column * (layout->cell_width + line_pixels(layout));
}

static uint64_t top_of_row(const struct font_layout *layout, uint64_t row)
{
    return line_pixels(layout) + row * (layout->cell_height + line_pixels(layout));
}

static uint64_t sheet_width(const struct font_layout *layout)
{
    return left_of_column(layout, layout->columns);
}

static uint64_t sheet_height(const struct font_layout *layout)
{
    return top_of_row(layout,
                      ((uint64_t)layout->glyph_count + layout->columns - 1) / layout->columns);
}

static uint16_t *cell_row(const struct canvas *sheet, const struct font_layout *layout,
                          uint32_t glyph, uint32_t y)
{
    return canvas_row(sheet, (uint32_t)top_of_row(layout, glyph / layout->columns) + y) +
           left_of_column(layout, glyph % layout->columns);
}

int font_init(struct font *font, const struct font_layout *layout, struct error *error)
{
    assert(layout->shade_count >= 1 && layout->shade_count <= FONT_SHADES_MAX);
    if (!layout->glyph_count || !layout->cell_width || !layout->cell_height)
        return fail(error, EBADMSG, "a font of %u glyphs of %ux%u has no pixels",
                    layout->glyph_count, layout->cell_width, layout->cell_height);
    int status = picture_check_size(sheet_width(layout), sheet_height(layout), error);
    if (status)
        return status;
    struct font made = {
        .layout = *layout,
        .sizes = calloc(layout->glyph_count, sizeof *made.sizes),
        .pixels = calloc(layout->glyph_count, (size_t)layout->cell_width * layout->cell_height),
    };
    if (!made.sizes || !made.pixels) {
        font_destroy(&made);
        return fail_memory(error);
    }
    for (uint32_t glyph = 0; !layout->variable && glyph < layout->glyph_count; glyph++)
        made.sizes[glyph] = (struct glyph_size){layout->cell_width, layout->cell_height};
    *font = made;
    return 0;
}

void font_destroy(struct font *font)
{
    free(font->sizes);
    free(font->pixels);
    *font = (struct font){0};
}

void font_unpack_glyph(struct font *font, uint32_t glyph, const uint8_t *bits, size_t row_bytes)
{
    struct glyph_size size = font->sizes[glyph];
    for (uint32_t y = 0; y < size.height; y++, bits += row_bytes) {
        uint8_t *row = font_row(font, glyph, y);
        for (uint32_t x = 0; x < size.width; x++)
            row[x] = bits_get(bits, 1, x);
    }
}

void font_pack_glyph(const struct font *font, uint32_t glyph, uint8_t *bits, size_t row_bytes)
{
    struct glyph_size size = font->sizes[glyph];
    for (uint32_t y = 0; y < size.height; y++, bits += row_bytes) {
        const uint8_t *row = font_row(font, glyph, y);
        for (uint32_t x = 0; x < size.width; x++)
            bits_put(bits, 1, x, row[x] != 0);
    }
}

bool font_same_glyph(const struct font *a, const struct font *b, uint32_t glyph)
{
    return a->sizes[glyph].width == b->sizes[glyph].width &&
           a->sizes[glyph].height == b->sizes[glyph].height &&
           memcmp(font_row(a, glyph, 0), font_row(b, glyph, 0),
                  (size_t)a->layout.cell_width * a->layout.cell_height) == 0;
}

int font_describe(const struct font_layout *layout, json_t *object, struct error *error)
{
    json_t *fields =
        json_pack("{sI sI sI sI sI sI}", "width", (json_int_t)sheet_width(layout), "height",
                  (json_int_t)sheet_height(layout), "glyphs", (json_int_t)layout->glyph_count,
                  "columns", (json_int_t)layout->columns, "cell_width",
                  (json_int_t)layout->cell_width, "cell_height", (json_int_t)layout->cell_height);
    return describe_fields(object, fields, error);
}

static struct palette sheet_palette(const struct font_layout *layout)
{
    struct palette palette = {.colours = {[INDEX_PAPER] = paper_colour}, .count = 1};
    for (unsigned step = 0; step < layout->shade_count; step++) {
        uint8_t grey =
            (uint8_t)(UINT8_MAX - step * (UINT8_MAX - DARKEST_SHADE) / layout->shade_count);
        palette.colours[palette.count++] = rgba_grey(grey);
    }
    if (layout->variable) {
        palette.colours[palette.count++] = room_colour;
        palette.colours[palette.count++] = line_colour;
    }
    return palette;
}

static void paint_cell(const struct font *font, uint32_t glyph, struct canvas *sheet)
{
    const struct font_layout *layout = &font->layout;
    struct glyph_size size = font->sizes[glyph];
    uint16_t paper = layout->variable ? INDEX_PAPER : CANVAS_UNDRAWN;
    for (uint32_t y = 0; y < layout->cell_height; y++) {
        const uint8_t *from = font_row(font, glyph, y);
        uint16_t *to = cell_row(sheet, layout, glyph, y);
        uint32_t x = 0;
        for (; y < size.height && x < size.width; x++)
            to[x] = from[x] ? from[x] : paper;
        for (; x < layout->cell_width; x++)
            to[x] = room_index(layout);
    }
}

/* The caller destroys `sheet` either way. */
static int paint_sheet(const struct font *font, struct canvas *sheet, struct picture *out,
                       struct error *error)
{
    const struct font_layout *layout = &font->layout;
    int status =
        canvas_init(sheet, (uint32_t)sheet_width(layout), (uint32_t)sheet_height(layout), error);
    if (status)
        return status;
    for (size_t i = 0; layout->variable && i < (size_t)sheet->width * sheet->height; i++)
        sheet->pixels[i] = line_index(layout);
    for (uint32_t glyph = 0; glyph < layout->glyph_count; glyph++)
        paint_cell(font, glyph, sheet);
    struct palette palette = sheet_palette(layout);
    return canvas_to_picture(sheet, &palette, NULL, out, error);
}

int font_to_sheet(const struct font *font, struct picture *out, struct error *error)
{
    struct canvas sheet = {0};
    int status = paint_sheet(font, &sheet, out, error);
    canvas_destroy(&sheet);
    return status;
}

static bool has_transparency(const struct picture *picture)
{
    for (uint32_t y = 0; y < picture->height; y++)
        for (uint32_t x = 0; x < picture->width; x++)
            if (picture_pixel(picture, x, y).alpha < ALPHA_DRAWN)
                return true;
    return false;
}

/* What flattening white ink on white leaves; taking it would blot out the whole font. */
static bool is_solid_ink(const struct canvas *sheet, const struct font_layout *layout)
{
    for (size_t i = 0; i < (size_t)sheet->width * sheet->height; i++)
        if (sheet->pixels[i] == INDEX_PAPER || sheet->pixels[i] > layout->shade_count)
            return false;
    return true;
}

static void read_cell(const struct canvas *sheet, struct font *font, uint32_t glyph)
{
    const struct font_layout *layout = &font->layout;
    struct glyph_size *size = &font->sizes[glyph];
    for (uint32_t y = 0; y < layout->cell_height; y++) {
        const uint16_t *from = cell_row(sheet, layout, glyph, y);
        uint8_t *to = font_row(font, glyph, y);
        for (uint32_t x = 0; x < layout->cell_width; x++) {
            if (from[x] > layout->shade_count)
                continue;
            to[x] = (uint8_t)from[x];
            size->width = (uint32_t)max_u64(size->width, x + 1);
            size->height = (uint32_t)max_u64(size->height, y + 1);
        }
    }
}

/* Copies one cell from `from`; true if that changed it. */
static bool restore_cell(const struct canvas *from, struct canvas *to,
                         const struct font_layout *layout, uint32_t glyph)
{
    size_t row_bytes = layout->cell_width * sizeof *from->pixels;
    bool changed = false;
    for (uint32_t y = 0; y < layout->cell_height; y++) {
        const uint16_t *old_row = cell_row(from, layout, glyph, y);
        uint16_t *new_row = cell_row(to, layout, glyph, y);
        changed |= memcmp(old_row, new_row, row_bytes) != 0;
        memcpy(new_row, old_row, row_bytes);
    }
    return changed;
}

/* Uses `after` up: with every cell restored, what still differs lies outside them. */
static void read_cells(const struct font *stored, const struct canvas *before, struct canvas *after,
                       struct font *font, struct edit *edit)
{
    for (uint32_t glyph = 0; glyph < font->layout.glyph_count; glyph++) {
        read_cell(after, font, glyph);

        /* A glyph that has a width but no rows does not show its size. */
        if (!restore_cell(before, after, &font->layout, glyph))
            font->sizes[glyph] = stored->sizes[glyph];
    }
    size_t strays = 0;
    for (size_t i = 0; i < (size_t)after->width * after->height; i++)
        strays += after->pixels[i] != before->pixels[i] && after->pixels[i] != INDEX_PAPER;
    if (strays)
        edit_note(edit, "changes outside the glyphs' cells were left out (pixels: %zu)", strays);
}

int font_from_sheet(const struct font *stored, const struct picture *saved, struct font *out,
                    struct edit *edit, struct error *error)
{
    struct palette palette = sheet_palette(&stored->layout);
    struct match_rules rules = {.palette = &palette};

    /* Any colour on nothing is ink, black too; but a flattened sheet has black for nothing. */
    if (!stored->layout.variable && has_transparency(saved))
        rules.roles[INDEX_PAPER] = INDEX_UNSET;

    struct canvas before = {0};
    struct canvas after = {0};
    struct picture shown = {0};
    int status = paint_sheet(stored, &before, &shown, error);
    if (!status)
        status = match_to_palette(saved, &shown, &before, &rules, &after, edit, error);
    if (!status && is_solid_ink(&after, &stored->layout))
        status = fail(error, EINVAL,
                      "the sheet is all ink; keep its transparency, or flatten it on black");
    if (!status)
        status = font_init(out, &stored->layout, error);
    if (!status)
        read_cells(stored, &before, &after, out, edit);
    picture_destroy(&shown);
    canvas_destroy(&after);
    canvas_destroy(&before);
    return status;
}
