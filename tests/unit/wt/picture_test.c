#include "formats/wt/pcx.h"
#include "tests/support/random.h"
#include "tests/unit/wt/support.h"

static struct harness harness;
static struct bytes original;

static const char *const drawn_views[] = {
    "images/soft.amp.png",      "images/hard.amp.png",     "images/glow.000.png",
    "images/bare.amp.png",      "images/walk.APS/000.png", "images/walk.APS/001.png",
    "images/mixed.aps/002.png", "images/1x1.pcx.png",      "images/2x1.pcx.png",
    "images/4x1.pcx.png",       "images/1x4.pcx.png",      "images/8x1.pcx.png",
    "images/8x4.pcx.png",       "images/grey.pcx.png",     "images/odd.pcx.png",
};

static void tear_down(void)
{
    harness_destroy(&harness);
}

TestSuite(wt_picture, .fini = tear_down);

static harness_slot add_varied(void)
{
    return add_fixture(&harness, "a.bin", build_varied_package, &original);
}

static struct rgba true_speckle(uint32_t x, uint32_t y, uint32_t alpha)
{
    uint32_t value = paint_speckles(x, y, 0);
    struct rgba colour = {(uint8_t)value, (uint8_t)(value >> 8), (uint8_t)(value >> 16),
                          (uint8_t)alpha};
    return colour.alpha ? colour : CLEAR;
}

Test(wt_picture, handwritten_runs_decode_and_encode)
{
    uint8_t file[132] = {0x0A, 5, 1, 8, [8] = 3, [65] = 1, 4, [128] = 0xC3, 0x05, 0xC1, 0xC7};
    struct pcx pcx;
    struct buffer out = {0};
    cr_assert_eq(pcx_decode((struct bytes){file, sizeof file}, &pcx, &harness.error), 0);
    cr_assert_arr_eq(picture_row(&pcx.picture, 0), "\x05\x05\x05\xC7", 4);
    expect_pixel(&pcx.picture, 3, 0, RGB(0xC7, 0xC7, 0xC7));
    cr_assert_eq(pcx_encode(&pcx, &out, &harness.error), 0);
    cr_assert(bytes_equal(buffer_bytes(&out), (struct bytes){file, sizeof file}));
    buffer_destroy(&out);
    picture_destroy(&pcx.picture);

    put_le16(file + PCX_BOTTOM_AT, 16000);
    cr_assert_eq(pcx_decode((struct bytes){file, sizeof file}, &pcx, &harness.error), -EBADMSG);
    cr_assert(strstr(harness.error.message, "cannot hold"));
}

Test(wt_picture, paletted_depths_show_their_own_indices)
{
    static const struct {
        const char *path;
        uint32_t colours;
    } cases[] = {{"images/1x1.pcx.png", 2},   {"images/2x1.pcx.png", 4},
                 {"images/4x1.pcx.png", 16},  {"images/1x4.pcx.png", 16},
                 {"images/8x1.pcx.png", 256}, {"images/walk.APS/001.png", 256}};
    harness_slot slot = add_varied();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct picture view = harness_read_picture(&harness, slot, cases[i].path);
        cr_assert(view.paletted);
        for (uint32_t y = 0; y < 12; y++)
            for (uint32_t x = 0; x < 16; x++) {
                uint8_t index = (uint8_t)(paint_speckles(x, y, 0) % cases[i].colours);
                cr_assert_eq(picture_row(&view, y)[x], index, "%s", cases[i].path);
                expect_pixel(&view, x, y, pcx_fixture_colour(index));
            }
        picture_destroy(&view);
    }
}

Test(wt_picture, masks_become_alpha)
{
    harness_slot slot = add_varied();
    struct picture soft = harness_read_picture(&harness, slot, "images/soft.amp.png");
    struct picture hard = harness_read_picture(&harness, slot, "images/hard.amp.png");
    struct picture glow = harness_read_picture(&harness, slot, "images/glow.000.png");
    struct picture odd = harness_read_picture(&harness, slot, "images/odd.pcx.png");
    cr_assert(hard.paletted);
    for (uint32_t y = 0; y < 12; y++)
        for (uint32_t x = 0; x < 15; x++) {
            struct rgba indexed = pcx_fixture_colour((uint8_t)paint_speckles(x, y, 0));
            expect_pixel(&soft, x, y, true_speckle(x, y, paint_disc(x, y, 1)));
            expect_pixel(&hard, x, y, paint_disc(x, y, 0) ? indexed : CLEAR);
            expect_pixel(&odd, x, y, true_speckle(x, y, 255));
            indexed.alpha = (uint8_t)paint_disc(x, y, 1);
            expect_pixel(&glow, x, y, indexed.alpha ? indexed : CLEAR);
        }
    picture_destroy(&soft);
    picture_destroy(&hard);
    picture_destroy(&glow);
    picture_destroy(&odd);
}

Test(wt_picture, an_inverted_mask_reads_and_writes)
{
    harness_set_option(&harness, "mask", "invert");
    harness_slot slot = add_varied();
    struct picture view = read_as_rgba(&harness, slot, "images/soft.amp.png");
    expect_pixel(&view, 0, 0, true_speckle(0, 0, 255));
    expect_pixel(&view, 8, 6, CLEAR);
    set_pixel(&view, 8, 6, (struct rgba){1, 2, 3, 40});
    expect_saved(&harness, slot, "images/soft.amp.png", &view);
    expect_view(&harness, slot, "images/soft.amp.png", &view);
    picture_destroy(&view);
}

Test(wt_picture, saving_views_unchanged_changes_nothing)
{
    harness_slot slot = add_varied();
    for (size_t i = 0; i < COUNT_OF(drawn_views); i++) {
        struct picture view = read_as_rgba(&harness, slot, drawn_views[i]);
        expect_saved(&harness, slot, drawn_views[i], &view);
        picture_destroy(&view);
    }
    cr_assert(bytes_equal(harness_repack(&harness, slot), original));
    cr_assert_eq(harness.damage.size + harness.warnings.size, 0);
}

Test(wt_picture, shuffled_pixels_come_back_exactly_at_every_depth)
{
    struct picture wanted[COUNT_OF(drawn_views)];
    struct random random = {7};
    harness_slot slot = add_varied();
    for (size_t i = 0; i < COUNT_OF(drawn_views); i++) {
        struct picture *view = &wanted[i];
        *view = read_as_rgba(&harness, slot, drawn_views[i]);
        for (int step = 0; step < 60; step++) {
            struct rgba colour =
                picture_pixel(view, random_below(&random, 15), random_below(&random, 12));
            set_pixel(view, random_below(&random, 15), random_below(&random, 12), colour);
        }
        expect_saved(&harness, slot, drawn_views[i], view);
        cr_assert_eq(harness.notes.size, 0, "%s", buffer_text(&harness.notes));
    }
    harness_repack(&harness, slot);
    for (size_t i = 0; i < COUNT_OF(drawn_views); i++) {
        expect_view(&harness, slot, drawn_views[i], &wanted[i]);
        picture_destroy(&wanted[i]);
    }
}

/* Saves one changed pixel, checks that no other changes, and returns what it became. */
static struct rgba repaint_pixel(harness_slot slot, const char *path, struct rgba colour)
{
    struct picture saved = read_as_rgba(&harness, slot, path);
    set_pixel(&saved, 8, 6, colour);
    expect_saved(&harness, slot, path, &saved);
    struct picture view = read_as_rgba(&harness, slot, path);
    colour = picture_pixel(&view, 8, 6);
    set_pixel(&saved, 8, 6, colour);
    cr_assert(picture_same(&view, &saved), "%s", path);
    picture_destroy(&view);
    picture_destroy(&saved);
    return colour;
}

Test(wt_picture, new_colours_take_spare_entries_or_the_nearest)
{
    harness_slot slot = add_varied();
    cr_assert(rgba_equal(repaint_pixel(slot, "images/8x1.pcx.png", RGB(1, 2, 3)), RGB(1, 2, 3)));
    cr_assert(rgba_equal(repaint_pixel(slot, "images/hard.amp.png", RGB(1, 2, 3)), RGB(1, 2, 3)));
    cr_assert_eq(harness.notes.size, 0);
    cr_assert(rgba_equal(repaint_pixel(slot, "images/4x1.pcx.png", RGB(1, 2, 3)), RGB(0, 0, 0)));
    expect_words(&harness.notes, "nearest colour");
    cr_assert(rgba_equal(repaint_pixel(slot, "images/grey.pcx.png", RGB(1, 2, 3)), RGB(2, 2, 2)));
}

Test(wt_picture, transparency_is_kept_as_far_as_the_depth_allows)
{
    harness_slot slot = add_varied();
    struct rgba faint = {1, 2, 3, 100};
    cr_assert_eq(repaint_pixel(slot, "images/hard.amp.png", faint).alpha, 0);
    expect_words(&harness.notes, "nearest transparency");
    cr_assert(
        rgba_equal(repaint_pixel(slot, "images/odd.pcx.png", faint), true_speckle(8, 6, 255)));
    expect_words(&harness.notes, "cannot be transparent");
    cr_assert(rgba_equal(repaint_pixel(slot, "images/bare.amp.png", faint), faint));
    expect_words(&harness.notes, "had no mask");
}

Test(wt_picture, erasing_leaves_the_colours_byte_for_byte)
{
    harness_slot slot = add_varied();
    struct bytes before = harness_read(&harness, slot, "raw/soft.amp");
    cr_assert_eq(repaint_pixel(slot, "images/soft.amp.png", CLEAR).alpha, 0);
    struct bytes after = harness_read(&harness, slot, "raw/soft.amp");
    uint32_t picture_bytes = get_le32(before.at + 0x16);
    cr_assert(bytes_match(after, 30, before.at + 30, picture_bytes + 128));
    cr_assert_eq(after.size, 30 + picture_bytes + get_le32(after.at + 0x1A));
}

Test(wt_picture, standard_files_pass_through_and_stay_what_they_are)
{
    harness_slot slot = add_varied();
    struct buffer bmp = {0};
    build_bmp(&bmp, 200);
    buffer_add_zeros(&bmp, 2);
    struct bytes sound = harness_read(&harness, slot, "audio/chime.wav");
    cr_assert(bytes_equal(sound, harness_read(&harness, slot, "raw/chime.wav")));
    cr_assert_eq(harness_write(&harness, slot, "images/dot.bmp", sound), -EINVAL);
    cr_assert_eq(harness_write(&harness, slot, "audio/chime.wav", buffer_bytes(&bmp)), -EINVAL);
    cr_assert_eq(harness_write(&harness, slot, "images/mixed.aps/001.bmp", buffer_bytes(&bmp)), 0);
    harness_repack(&harness, slot);
    cr_assert(
        bytes_equal(harness_read(&harness, slot, "images/mixed.aps/001.bmp"), buffer_bytes(&bmp)));
    struct bytes ani = harness_read(&harness, slot, "raw/mixed.aps");
    cr_assert(bytes_match(ani, ani.size - sizeof ANI_FIXTURE_FOOTER, ANI_FIXTURE_FOOTER,
                          sizeof ANI_FIXTURE_FOOTER));
    cr_assert_not_null(harness_find(slot, "images/mixed.aps/002.png"));
    buffer_destroy(&bmp);
}

Test(wt_picture, another_size_is_refused_but_makes_a_new_entry)
{
    harness_slot slot = add_varied();
    struct picture saved = blank_picture(3, 1);
    set_pixel(&saved, 1, 0, (struct rgba){250, 251, 252, 77});
    cr_assert_eq(harness_write_picture(&harness, slot, "images/soft.amp.png", &saved), -EINVAL);
    struct buffer png = {0};
    cr_assert_eq(png_encode(&saved, &png, &harness.error), 0);
    cr_assert_eq(try_create(&harness, slot, VIEW_IMAGES, "n.amp.png", buffer_bytes(&png)), 0);
    cr_assert_eq(try_create(&harness, slot, VIEW_IMAGES, "n.pcx.png", buffer_bytes(&png)), 0);
    cr_assert_eq(try_create(&harness, slot, VIEW_IMAGES, "n.png", buffer_bytes(&png)), 0);
    harness_repack(&harness, slot);
    expect_view(&harness, slot, "images/n.amp.png", &saved);
    cr_assert(bytes_match(harness_read(&harness, slot, "raw/n.amp"), 0, "AMP_FILE V1.0", 14));
    cr_assert(pcx_has_signature(harness_read(&harness, slot, "raw/n.pcx")));
    cr_assert(bytes_equal(harness_read(&harness, slot, "images/n.png"), buffer_bytes(&png)));
    buffer_destroy(&png);
    picture_destroy(&saved);
}

Test(wt_picture, a_raw_edit_refreshes_views_and_damage_spares_neighbours)
{
    harness_slot slot = add_varied();
    struct bytes amp = harness_read(&harness, slot, "raw/soft.amp");
    struct bytes ani = harness_read(&harness, slot, "raw/walk.APS");
    cr_assert_not_null(harness_find(slot, "images/soft.amp.png"));
    cr_assert_eq(harness_write(&harness, slot, "raw/soft.amp", (struct bytes){amp.at, 300}), 0);
    cr_assert_null(harness_find(slot, "images/soft.amp.png"));
    cr_assert_eq(harness_write(&harness, slot, "raw/walk.APS", (struct bytes){ani.at, 300}), 0);
    cr_assert_eq(harness_write(&harness, slot, "raw/hard.amp", ani), 0);
    cr_assert_not_null(harness_find(slot, "images/hard.amp/002.png"));
    cr_assert_null(harness_find(slot, "images/walk.APS"));
    expect_words(&harness.damage, "soft.amp: a picture of");
    expect_words(&harness.damage, "walk.APS: frame 0");
}

Test(wt_picture, an_animation_goes_by_its_frames_not_its_count)
{
    struct buffer file = {0};
    struct buffer frame = {0};
    build_ani_header(&file, true, 1, 1, 9);
    build_bmp(&frame, 0);
    build_ani_frame(&file, &frame);
    build_ani_footer(&file);
    harness_slot slot = harness_add(&harness, "x", buffer_bytes(&file));
    cr_assert_not_null(harness_find(slot, "images/x/000.bmp"));
    expect_words(&harness.warnings, "counts 9 frames, but 1");
    buffer_destroy(&file);
}

Test(wt_picture, loose_files_are_writable_and_fail_when_cut)
{
    static const char *const cases[][2] = {{"raw/soft.amp", "images/0.png"},
                                           {"raw/odd.pcx", "images/1.png"},
                                           {"raw/walk.APS", "images/2/001.png"}};
    harness_slot package = add_varied();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes file = harness_read(&harness, package, cases[i][0]);
        harness_slot slot = harness_add(&harness, (char[]){(char)('0' + i), 0}, file);
        cr_assert(rgba_equal(repaint_pixel(slot, cases[i][1], RGB(9, 8, 7)), RGB(9, 8, 7)));
        cr_assert_not(bytes_equal(harness_repack(&harness, slot), file));
        expect_cuts_to_fail(&harness, file, file.size - sizeof ANI_FIXTURE_FOOTER);
    }
}
