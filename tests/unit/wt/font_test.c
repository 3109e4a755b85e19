#include "tests/unit/wt/support.h"

static struct harness harness;

static void tear_down(void)
{
    harness_destroy(&harness);
}

TestSuite(wt_font, .fini = tear_down);

Test(wt_font, one_pixel_is_one_bit)
{
    struct bytes original;
    harness_slot slot = add_fixture(&harness, "f.wfn", build_wfn, &original);
    struct picture sheet = read_as_rgba(&harness, slot, "images/bank1.png");
    cr_assert(sheet.width == 64 * 13 && sheet.height == 2 * 5);

    /* Glyph 65, row 2, column 9. */
    size_t offset = 24 + 256 * 5 + 24 + 65 * 10 + 2 * 2 + 1;
    bool inked = original.at[offset] & 0x40;
    expect_pixel(&sheet, 13 + 9, 5 + 2, inked ? RGB(255, 255, 255) : CLEAR);
    set_pixel(&sheet, 13 + 9, 5 + 2, inked ? CLEAR : RGB(0, 0, 0));
    set_pixel(&sheet, sheet.width - 1, sheet.height - 1, RGB(255, 255, 255));
    expect_saved(&harness, slot, "images/bank1.png", &sheet);
    expect_words(&harness.notes, "outside the glyphs");
    struct bytes file = harness_repack(&harness, slot);
    cr_assert_eq(file.size, original.size);
    for (size_t i = 0; i < file.size; i++)
        cr_assert_eq(file.at[i] ^ original.at[i], i == offset ? 0x40 : 0, "byte %zu", i);
    picture_destroy(&sheet);
    expect_cuts_to_fail(&harness, original, original.size);
}

Test(wt_font, a_sheet_may_be_flattened_on_black_but_not_on_white)
{
    struct bytes original;
    harness_slot slot = add_fixture(&harness, "f.wfn", build_wfn, &original);
    struct picture sheet = read_as_rgba(&harness, slot, "images/bank2.png");
    for (uint32_t y = 0; y < sheet.height; y++)
        for (uint32_t x = 0; x < sheet.width; x++)
            if (!picture_pixel(&sheet, x, y).alpha)
                set_pixel(&sheet, x, y, RGB(0, 0, 0));
    expect_saved(&harness, slot, "images/bank2.png", &sheet);
    cr_assert(bytes_equal(harness_repack(&harness, slot), original));
    cr_assert_eq(harness.notes.size, 0);

    for (uint32_t y = 0; y < sheet.height; y++)
        memset(picture_row(&sheet, y), UINT8_MAX, sheet.width * sizeof(struct rgba));
    cr_assert_eq(harness_write_picture(&harness, slot, "images/bank2.png", &sheet), -EINVAL);
    picture_destroy(&sheet);
}

Test(wt_font, a_real_font_survives_an_edit_and_its_undoing)
{
    harness_slot slot = harness_add_sample(&harness, "wt/Font_10.wfn");
    struct bytes original = harness_read(&harness, slot, "raw/Font_10.wfn");
    struct picture sheet = read_as_rgba(&harness, slot, "images/bank2.png");
    struct picture blank = blank_picture(832, 91);
    expect_saved(&harness, slot, "images/bank2.png", &blank);
    expect_view(&harness, slot, "images/bank2.png", &blank);
    expect_saved(&harness, slot, "images/bank2.png", &sheet);
    cr_assert(bytes_equal(harness_repack(&harness, slot), original));
    picture_destroy(&blank);
    picture_destroy(&sheet);
}
