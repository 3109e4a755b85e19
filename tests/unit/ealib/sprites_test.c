#include "formats/ealib/anm.h"
#include "tests/support/random.h"
#include "tests/unit/ealib/ealib_support.h"

static struct harness harness;

static void finish(void)
{
    harness_destroy(&harness);
}

TestSuite(ealib_sprites, .fini = finish);

#define ONE_FRAME LITERAL("\x08\0\1\0\2\0\3\0\x0A\0\1\1\4\2\0\3\1\2\2\x10\x23\xE0")
#define ONE_FRAME_PATH "images/A.ANM/000/000.png"

Test(ealib_sprites, written_out_bytes_give_their_picture_and_centre)
{
    harness_slot slot = add_one_member(&harness, "A.ANM", 0, ONE_FRAME);
    struct picture picture = harness_read_picture(&harness, slot, ONE_FRAME_PATH);
    cr_assert(picture.width == 4 && picture.height == 3);
    cr_assert_arr_eq(picture_row(&picture, 0), "\0\0\0\0", 4);
    cr_assert_arr_eq(picture_row(&picture, 1), "\0\1\0\2", 4);
    cr_assert_arr_eq(picture_row(&picture, 2), "\0\0\3\x0E", 4);
    cr_assert(picture_pixel(&picture, 2, 1).alpha == 0 && picture_pixel(&picture, 3, 2).alpha);
    picture_destroy(&picture);

    const struct item *item = harness_find(slot, ONE_FRAME_PATH)->item;
    json_t *object = json_object();
    cr_assert_eq(item->type->describe(*slot, item, object, &harness.error), 0);
    int x, y;
    cr_assert_eq(json_unpack(object, "{s[ii]}", "centre", &x, &y), 0);
    cr_assert(x == 2 && y == 3);
    json_decref(object);
}

Test(ealib_sprites, black_is_drawn_with_index_14_and_the_frame_grows_upwards)
{
    harness_slot slot = add_one_member(&harness, "A.ANM", 0, ONE_FRAME);
    struct picture saved;
    cr_assert_eq(picture_init(&saved, 4, 3, false, &harness.error), 0);
    ((struct rgba *)picture_row(&saved, 0))[1] = (struct rgba){0, 0, 0, 255};
    ((struct rgba *)picture_row(&saved, 1))[0] = (struct rgba){0xE0, 0, 0, 255};
    cr_assert_eq(harness_write_picture(&harness, slot, ONE_FRAME_PATH, &saved), 0);
    expect_file(&harness, slot, "raw/A.ANM",
                LITERAL("\x08\0\1\0\2\0\3\0\x0A\0\1\0\4\3\0\1\1\1\0\0\0\xE4"));
    picture_destroy(&saved);
}

Test(ealib_sprites, every_cut_fails_the_survey)
{
    for (size_t size = 0; size < ONE_FRAME.size; size++) {
        struct buffer extents = {0};
        cr_assert_eq(anm_survey((struct bytes){ONE_FRAME.at, size}, &extents, &harness.error),
                     -EBADMSG);
        buffer_destroy(&extents);
    }
}

Test(ealib_sprites, a_pack_wider_than_255_keeps_its_width_and_refuses_overlong_rows)
{
    harness_slot slot = add_one_member(&harness, "A.ANM", 0,
                                       LITERAL("\x08\0\1\0\0\0\0\0\x0A\0\0\0\1\1\0\4\xFF\x12\x34"));
    struct picture picture = harness_read_picture(&harness, slot, ONE_FRAME_PATH);
    cr_assert_eq(picture.width, 259);
    picture_row(&picture, 0)[258] = 0;
    cr_assert_eq(harness_write_picture(&harness, slot, ONE_FRAME_PATH, &picture), 0);
    struct picture back = harness_read_picture(&harness, slot, ONE_FRAME_PATH);
    cr_assert(picture_same(&picture, &back));
    picture_row(&picture, 0)[0] = 1;
    cr_assert_eq(harness_write_picture(&harness, slot, ONE_FRAME_PATH, &picture), -EINVAL);
    picture_destroy(&picture);
    picture_destroy(&back);
}

Test(ealib_sprites, an_offset_past_65535_is_refused)
{
    struct buffer file = {0};
    buffer_add(&file, "\x08\0\2\0\0\0\0\0\x0C\0\x0C\0\0\0\1\1\0\1\0\x10", 20);
    buffer_add_zeros(&file, UINT16_MAX);
    harness_slot slot = add_one_member(&harness, "A.ANM", 0, buffer_bytes(&file));
    struct picture picture = harness_read_picture(&harness, slot, ONE_FRAME_PATH);
    picture_row(&picture, 0)[0] = 2;
    cr_assert_eq(harness_write_picture(&harness, slot, ONE_FRAME_PATH, &picture), -EINVAL);
    cr_assert_not_null(strstr(harness.error.message, "65535"));
    picture_destroy(&picture);
    buffer_destroy(&file);
}

Test(ealib_sprites, random_edits_of_shared_frames_change_only_their_own)
{
    static const char *const paths[] = {
        "images/WIZARD.ANM/000/000.png", "images/WIZARD.ANM/000/001.png",
        "images/WIZARD.ANM/000/002.png", "images/WIZARD.ANM/002/000.png",
        "images/WIZARD.ANM/002/001.png", "images/WIZARD.ANM/003/000.png",
        "images/WIZARD.ANM/003/001.png", "images/WIZARD.ANM/003/002.png"};
    harness_slot slot = add_built(&harness, "IMM1.LIB", ealib_fixture_immortal());
    struct picture model[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        model[i] = harness_read_picture(&harness, slot, paths[i]);

    struct random random = {5};
    for (int round = 0; round < 60; round++) {
        uint32_t chosen = random_below(&random, COUNT_OF(paths));
        struct picture *frame = &model[chosen];
        if (random_below(&random, 4) == 0)
            memset(frame->rows, 0, frame->stride * frame->height);
        for (uint32_t left = random_below(&random, 9); left > 0; left--) {
            uint8_t *row = picture_row(frame, random_below(&random, frame->height));
            uint32_t x = random_below(&random, frame->width);
            row[x] = (uint8_t)random_below(&random, 16);
        }
        cr_assert_eq(harness_write_picture(&harness, slot, paths[chosen], frame), 0);
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            struct picture now = harness_read_picture(&harness, slot, paths[i]);
            cr_assert(picture_same(&model[i], &now), "round %d, %s", round, paths[i]);
            picture_destroy(&now);
        }
    }
    struct bytes file = harness_read(&harness, slot, "raw/WIZARD.ANM");
    cr_assert_not_null(memmem(file.at, file.size, "tail", 4));
    cr_assert_lt(file.size, 1000, "replaced frames pile up");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        picture_destroy(&model[i]);
}
