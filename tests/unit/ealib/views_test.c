#include "formats/ealib/ealib.h"
#include "tests/unit/ealib/ealib_support.h"

static struct harness harness;
static struct picture picture;

static void finish(void)
{
    picture_destroy(&picture);
    harness_destroy(&harness);
}

TestSuite(ealib_views, .fini = finish);

static void view(harness_slot slot, const char *path, uint32_t width, uint32_t height)
{
    picture_destroy(&picture);
    picture = harness_read_picture(&harness, slot, path);
    cr_assert(picture.paletted && picture.width == width && picture.height == height, "%s is %ux%u",
              path, picture.width, picture.height);
}

static void expect_colour(uint8_t index, uint8_t red, uint8_t green, uint8_t blue)
{
    cr_assert(rgba_equal(picture.palette.colours[index], (struct rgba){red, green, blue, 255}));
}

/* Changes one pixel, and checks that the repacked archive shows just that. */
static void expect_edit_to_last(harness_slot slot, const char *path, uint32_t x, uint32_t y)
{
    picture_row(&picture, y)[x] ^= 1;
    cr_assert_eq(harness_write_picture(&harness, slot, path, &picture), 0);
    harness_repack(&harness, slot);
    struct picture back = harness_read_picture(&harness, slot, path);
    cr_assert_arr_eq(back.rows, picture.rows, picture.stride * picture.height);
    picture_destroy(&back);
}

Test(ealib_views, pictures_of_every_depth_read_and_write_with_a_siblings_palette)
{
    static const char *const paths[] = {"images/P4.PIC.png", "images/P16.PIC.png",
                                        "images/P256.PIC.png"};
    add_built(&harness, "DATA.LIB", ealib_fixture_data());
    harness_slot slot = add_built(&harness, "PICTURES.LIB", ealib_fixture_pictures());
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        view(slot, paths[i], 12, 5);
        for (uint32_t at = 0; at < 12 * 5; at++)
            cr_assert_eq(picture_row(&picture, at / 12)[at % 12],
                         (at % 12 + at / 12 * 3) % picture.palette.count);
        uint8_t source = i == 0 ? 13 : 2;
        expect_colour(2, source, 255 - source, 7);
        expect_edit_to_last(slot, paths[i], 11, 4);
    }
    cr_assert_eq(harness_read(&harness, slot, "raw/P4.PIC").size, 20);
    cr_assert_eq(harness_write(&harness, slot, "raw/P4.PIC", LITERAL("too short")), -EINVAL);
}

Test(ealib_views, without_a_palette_there_is_grey_a_warning_and_no_import_by_colour)
{
    harness_slot slot = add_built(&harness, "PICTURES.LIB", ealib_fixture_pictures());
    cr_assert_eq(ealib_format.inspect(*slot, &harness.error), 0);
    cr_assert(mentions(&harness.warnings, "palette.2"));
    view(slot, "images/P256.PIC.png", 12, 5);
    expect_colour(6, 0xAA, 0x55, 0);
    expect_colour(20, 20, 20, 20);
    picture_destroy(&picture);
    cr_assert_eq(picture_init(&picture, 12, 5, false, &harness.error), 0);
    cr_assert_eq(harness_write_picture(&harness, slot, "images/P256.PIC.png", &picture), -EINVAL);
}

Test(ealib_views, screens_have_their_own_palettes_and_take_edits)
{
    harness_slot slot = add_built(&harness, "IMM1.LIB", ealib_fixture_immortal());
    view(slot, "images/TITLEVGA.BM.png", 320, 200);
    expect_colour(9, 0x88, 0x55, 0xFF);
    view(slot, "images/WINDOWS.BM.png", 320, 200);
    expect_colour(11, 0xFF, 0xBB, 0x66);
    for (uint32_t at = 0; at < 320 * 200; at += 37)
        cr_assert_eq(picture_row(&picture, at / 320)[at % 320],
                     ealib_fixture_screen_pixel(at % 320, at / 320));
    expect_edit_to_last(slot, "images/WINDOWS.BM.png", 319, 199);
    cr_assert_eq(harness_write_picture(&harness, slot, "images/MAZE.CMP.subtiles.png", &picture),
                 -EINVAL);
}

Test(ealib_views, the_map_is_assembled_and_follows_its_subtiles)
{
    harness_slot slot = add_built(&harness, "IMM1.LIB", ealib_fixture_immortal());
    view(slot, "images/MAZE.CMP.png", 1280, 4096);
    for (uint32_t at = 0; at < 1280 * 4096; at += 4099)
        cr_assert_eq(picture_row(&picture, at / 1280)[at % 1280],
                     ealib_fixture_map_pixel(at % 1280, at / 1280));
    cr_assert_not(content_is_writable(harness_find(slot, "images/MAZE.CMP.png")));

    view(slot, "images/MAZE.CMP.subtiles.png", 256, 16);
    expect_edit_to_last(slot, "images/MAZE.CMP.subtiles.png", 9, 2);
    picture_row(&picture, 15)[255] = 4;
    cr_assert_eq(harness_write_picture(&harness, slot, "images/MAZE.CMP.subtiles.png", &picture),
                 0);
    cr_assert(mentions(&harness.notes, "past the last of the 40 subtiles"));
    view(slot, "images/MAZE.CMP.tiles.png", 640, 480);
    cr_assert_eq(picture_row(&picture, 2)[9], ealib_fixture_map_pixel(9, 2) ^ 1);
}

Test(ealib_views, a_tune_becomes_a_midi_file)
{
    harness_slot slot = add_one_member(&harness, "TTT19.BIN", 0,
                                       LITERAL("\4\0..\x90\x3C\x40\x81\x00\x3C\x00\x05\xFC\x81"));
    expect_file(&harness, slot, "audio/TTT19.BIN.mid",
                LITERAL("MThd\0\0\0\6\0\0\0\1\0\x22MTrk\0\0\0\x0D"
                        "\0\x90\x3C\x40\x81\x00\x90\x3C\x00\x05\xFF\x2F\0"));
    struct bytes midi;
    cr_assert_eq(harness_write(&harness, slot, "raw/TTT19.BIN", LITERAL("\2\0\x90\x3C\x40\0")), 0);
    cr_assert_eq(harness_try_read(&harness, slot, "audio/TTT19.BIN.mid", &midi), -EBADMSG);
}

Test(ealib_views, a_bad_member_is_damage_only_in_the_immortal)
{
    harness_slot other = add_one_member(&harness, "OTHER.ANM", 0, LITERAL("\7\0something else"));
    cr_assert_null(harness_find(other, "images/OTHER.ANM"));
    cr_assert(mentions(&harness.warnings, "OTHER.ANM") && harness.damage.size == 0);

    harness_slot slot = add_built(&harness, "IMM1.LIB", ealib_fixture_immortal());
    cr_assert_eq(harness_write(&harness, slot, "raw/WINDOWS.BM", LITERAL("short")), 0);
    cr_assert_null(harness_find(slot, "images/WINDOWS.BM.png"));
    cr_assert_not_null(harness_find(slot, "images/TITLEVGA.BM.png"));
    cr_assert(mentions(&harness.damage, "WINDOWS.BM: 5 bytes are too few"));
}
