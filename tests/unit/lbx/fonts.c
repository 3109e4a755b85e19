#include "formats/lbx/font.h"
#include "tests/fixtures/lbx/font.h"
#include "tests/unit/lbx/support.h"

/* The sheet of the fixtures' font 0: its cells, with the lines between them, and its indices. */
#define CELL_PITCH_X (2 * TINY_FONT_HEIGHT + 1)
#define CELL_PITCH_Y (TINY_FONT_HEIGHT + 1)
enum {
    PAPER,
    MAIN_SHADE,
    SECOND_SHADE,
    ROOM
};

static const char sheet_path[] = "images/000/font0.png";
static struct harness harness;

static void finish(void)
{
    harness_destroy(&harness);
}

TestSuite(lbx_fonts, .fini = finish);

static harness_slot add_fonts(bool moo2)
{
    harness_destroy(&harness);
    struct buffer entry = lbx_build_fonts(moo2);
    harness_slot slot = lbx_add_entry(&harness, moo2, buffer_bytes(&entry));
    buffer_destroy(&entry);
    return slot;
}

static uint8_t *cell_row(const struct picture *sheet, bool moo2, unsigned character, uint32_t y)
{
    unsigned glyph = moo2 ? character : character - ' ';
    return picture_row(sheet, 1 + glyph / 16 * CELL_PITCH_Y + y) + 1 + glyph % 16 * CELL_PITCH_X;
}

/* A diagonal stroke in a box of that width. */
static void draw_glyph(struct picture *sheet, bool moo2, unsigned character, uint32_t width)
{
    for (uint32_t y = 0; y < TINY_FONT_HEIGHT; y++)
        for (uint32_t x = 0; x < CELL_PITCH_X - 1; x++)
            cell_row(sheet, moo2, character, y)[x] = x >= width ? ROOM
                                                     : x == y   ? MAIN_SHADE
                                                                : PAPER;
}

Test(lbx_fonts, a_sheet_shows_each_glyph_in_its_cell)
{
    for (int moo2 = 0; moo2 < 2; moo2++) {
        harness_slot slot = add_fonts(moo2);
        struct picture sheet = harness_read_picture(&harness, slot, sheet_path);
        for (uint32_t y = 0; y < TINY_FONT_HEIGHT; y++) {
            const uint8_t *row = cell_row(&sheet, moo2, 'R', y);
            uint8_t shade = y == TINY_FONT_HEIGHT - 1 ? SECOND_SHADE : MAIN_SHADE;
            for (uint32_t x = 0; x < TINY_FONT_WIDTH; x++)
                cr_assert_eq(row[x], tiny_font_ink('R', x, y) ? shade : PAPER);
            cr_assert_eq(row[TINY_FONT_WIDTH], ROOM);
        }
        cr_assert_eq(cell_row(&sheet, moo2, '~', 0)[0], ROOM);
        cr_assert_eq(harness_find(slot, "images/000/font5.png") != NULL, moo2);
        picture_destroy(&sheet);
    }
}

Test(lbx_fonts, rubbish_past_ascii_in_the_smallest_font_is_passed_over)
{
    const struct lbx_font_family *family = lbx_font_family_of(LBX_KIND_MOO2_FONT);
    struct buffer entry = lbx_build_fonts(true);
    entry.at[family->widths_at + 200] = 3;
    put_le32(entry.at + family->offsets_at + 200 * sizeof(uint32_t), UINT32_MAX);
    harness_slot slot = lbx_add_entry(&harness, true, buffer_bytes(&entry));
    buffer_destroy(&entry);
    struct picture sheet = harness_read_picture(&harness, slot, sheet_path);
    cr_assert_eq(cell_row(&sheet, true, 200, 0)[0], ROOM);
    draw_glyph(&sheet, true, 200, 2);
    cr_assert_eq(harness_write_picture(&harness, slot, sheet_path, &sheet), 0);
    picture_destroy(&sheet);
    cr_assert(rgba_equal(
        harness_read_pixel(&harness, slot, sheet_path, 1 + 8 * CELL_PITCH_X, 1 + 12 * CELL_PITCH_Y),
        (struct rgba){255, 255, 255, 255}));
}

Test(lbx_fonts, letters_can_be_added_resized_and_removed)
{
    for (int moo2 = 0; moo2 < 2; moo2++) {
        harness_slot slot = add_fonts(moo2);
        struct bytes other = harness_read(&harness, slot, "images/000/font1.png");
        struct picture sheet = harness_read_picture(&harness, slot, sheet_path);
        draw_glyph(&sheet, moo2, '~', 7);
        draw_glyph(&sheet, moo2, 'A', 2); /* which shares its bytes with 'a' */
        draw_glyph(&sheet, moo2, '7', 10);
        draw_glyph(&sheet, moo2, 'Z', 0);
        cr_assert_eq(harness_write_picture(&harness, slot, sheet_path, &sheet), 0);
        harness_repack(&harness, slot);

        struct picture again = harness_read_picture(&harness, slot, sheet_path);
        cr_assert(picture_same(&sheet, &again));
        cr_assert(bytes_equal(harness_read(&harness, slot, "images/000/font1.png"), other));
        picture_destroy(&sheet);
        picture_destroy(&again);
    }
}

Test(lbx_fonts, a_glyph_that_fits_its_own_bytes_stays_in_them)
{
    harness_slot slot = add_fonts(false);
    size_t size = harness_read(&harness, slot, "raw/000.bin").size;
    struct picture sheet = harness_read_picture(&harness, slot, sheet_path);
    draw_glyph(&sheet, false, '7', 2);
    cr_assert_eq(harness_write_picture(&harness, slot, sheet_path, &sheet), 0);
    struct bytes entry = harness_read(&harness, slot, "raw/000.bin");
    cr_assert_eq(entry.size, size);
    size_t start = get_le16(entry.at + 0x49A + 2 * (size_t)('7' - ' '));
    cr_assert(bytes_match(entry, start, "\x11\x80\x81\x11\x80", 5));
    picture_destroy(&sheet);
}

Test(lbx_fonts, a_letter_past_ascii_draws_a_note)
{
    harness_slot slot = add_fonts(true);
    struct picture sheet = harness_read_picture(&harness, slot, sheet_path);
    draw_glyph(&sheet, true, 0xE4, 3);
    cr_assert_eq(harness_write_picture(&harness, slot, sheet_path, &sheet), 0);
    cr_assert(lbx_mentions(&harness.notes, "above 0x80"));
    picture_destroy(&sheet);
}

Test(lbx_fonts, a_broken_glyph_is_an_error_except_where_rubbish_is_known)
{
    const struct lbx_font_family *family = lbx_font_family_of(LBX_KIND_MOO2_FONT);
    struct buffer entry = lbx_build_fonts(true);
    for (size_t font = 0; font < 2; font++) {
        size_t number = font * family->glyph_count + 200;
        entry.at[family->widths_at + number] = 3;
        put_le32(entry.at + family->offsets_at + family->offset_bytes * number,
                 (uint32_t)entry.size - family->offset_base);
    }
    harness_slot slot = lbx_add_entry(&harness, true, buffer_bytes(&entry));
    buffer_destroy(&entry);
    struct bytes view;
    cr_assert_eq(harness_try_read(&harness, slot, sheet_path, &view), 0);
    cr_assert_eq(harness_try_read(&harness, slot, "images/000/font1.png", &view), -EBADMSG);
    cr_assert(strstr(harness.error.message, "0xC8"));
}
