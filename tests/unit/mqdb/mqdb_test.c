#include "formats/mqdb/lzh.h"
#include "tests/support/random.h"
#include "tests/unit/mqdb/support.h"

#include <stdio.h>

#define RED ((struct rgba){200, 30, 30, 255})
#define CLEAR ((struct rgba){0})

static struct harness harness;

static void tear_down(void)
{
    harness_destroy(&harness);
}

TestSuite(mqdb, .fini = tear_down);

static void expect(harness_slot slot, const char *path, uint32_t x, uint32_t y, struct rgba wanted)
{
    struct rgba got = harness_read_pixel(&harness, slot, path, x, y);
    cr_assert(rgba_equal(got, wanted), "%s: %u %u %u %u", path, got.red, got.green, got.blue,
              got.alpha);
}

static int save(harness_slot slot, const char *path, uint32_t width, struct rgba colour)
{
    struct data png = mq_flat_png(&harness, width, colour);
    return harness_write(&harness, slot, path, (struct bytes){png.spans->memory, png.size});
}

Test(mqdb, draws_pieces_keys_and_blend_modes)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    expect(slot, "images/ICON.png", 0, 0, CLEAR);
    expect(slot, "images/ICON.png", 5, 3, (struct rgba){63, 31, 10, 255});
    expect(slot, "images/CLIPPED.png", 0, 0, (struct rgba){54, 27, 10, 255});
    expect(slot, "images/CLIPPED.png", 2, 0, CLEAR);
    expect(slot, "images/GLOW.png", 5, 3, (struct rgba){255, 125, 40, 63});
    expect(slot, "images/SHADOW.png", 5, 3, (struct rgba){63, 31, 10, 128});
    expect(slot, "images/SHADOW.png", 1, 1, CLEAR);
    expect(slot, "images/DARK.png", 5, 3, (struct rgba){0, 0, 0, 63});
    expect(slot, "images/TRUE.png", 5, 3, (struct rgba){252, 9, 9, 255});
    expect(slot, "images/WALK/001.png", 1, 0, (struct rgba){18, 9, 10, 255});
    cr_assert(harness_find(slot, "raw/SHEET~6.PNG") && harness_find(slot, "raw/record~7.png"));
    cr_assert(!harness_find(slot, "raw/DEAD.PNG") && !harness_find(slot, "images/A.png"));
    cr_assert(harness_find(mq_open(&harness, mq_small_plain()), "raw/OUTRO.bik"));
}

Test(mqdb, fixtures_repack_exactly_and_fail_when_cut)
{
    struct buffer files[] = {mq_small_indexed(),      mq_small_plain(),
                             mq_small_sounds(MQ_WDB), mq_small_sounds(MQ_OLD_WDB),
                             mq_small_portraits(),    mq_small_unit_sounds(),
                             mq_small_unknown()};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct bytes file = buffer_bytes(&files[i]);
        harness_slot slot = harness_add(&harness, "A", file);
        cr_assert(bytes_equal(harness_repack(&harness, slot), file));
        for (size_t size = 4; size < file.size; size += 97)
            cr_assert_eq(harness_try_add(&harness, "B", (struct bytes){file.at, size}, &slot),
                         -EBADMSG);
        buffer_destroy(&files[i]);
    }
}

Test(mqdb, sounds_in_both_layouts)
{
    for (enum mq_kind kind = MQ_WDB; kind <= MQ_OLD_WDB; kind++) {
        harness_slot slot = mq_open(&harness, mq_small_sounds(kind));
        cr_assert_eq(save(slot, "audio/STEP.wav", 1, RED), -EINVAL);
        struct new_file file = {VIEW_AUDIO, "boom.wav", (*slot)->entries[0]->data, NULL};
        cr_assert_eq(mq_create(&harness, slot, file), 0);
        cr_assert_eq(mq_move(&harness, slot, "raw/STEP.wav", "THIRTEENCHARS.wav"),
                     kind == MQ_WDB ? 0 : -ENAMETOOLONG);
        cr_assert_eq(mq_move(&harness, slot, "audio/THUD.wav", NULL), 0);
        harness_repack(&harness, slot);
        cr_assert(harness_find(slot, "raw/BOOM.wav") && !harness_find(slot, "raw/THUD.wav"));
    }
}

Test(mqdb, portraits)
{
    harness_slot slot = mq_open(&harness, mq_small_portraits());
    expect(slot, "images/FACE.png", 1, 1, (struct rgba){2, 253, 7, 255});
    expect(slot, "images/FACE.png", 3, 2, (struct rgba){4, 251, 7, 255});
    expect(slot, "images/FACE.png", 3, 0, CLEAR);
    cr_assert_eq(save(slot, "images/FACE.png", 9, (struct rgba){50, 205, 8, 255}), 0);
    cr_assert_eq(mq_move(&harness, slot, "images/FACE.png", "hero.png"), 0);
    harness_repack(&harness, slot);
    expect(slot, "images/HERO.png", 8, 3, (struct rgba){50, 205, 7, 255});
    cr_assert_str_eq((const char *)harness_read(&harness, slot, "raw/HERO").at, "HERO");
}

Test(mqdb, new_pictures_in_archives_without_an_index)
{
    static const struct rgba green = {50, 205, 7, 255};
    struct new_file file = {VIEW_IMAGES, "new.png", mq_flat_png(&harness, 5, green), NULL};
    struct new_file blank = {VIEW_IMAGES, "blank.png", mq_flat_png(&harness, 5, CLEAR), "glow"};
    struct new_file long_name = {VIEW_IMAGES, "ninechars.png", file.content, NULL};
    for (int is_dbi = 0; is_dbi <= 1; is_dbi++) {
        harness_slot slot = mq_open(&harness, is_dbi ? mq_small_portraits() : mq_small_plain());
        cr_assert_eq(mq_create(&harness, slot, file), 0);
        cr_assert_eq(mq_create(&harness, slot, file), -EEXIST);
        cr_assert_eq(mq_create(&harness, slot, blank), 0);
        cr_assert(strstr(buffer_text(&harness.notes), "blend mode 300"));
        cr_assert_eq(mq_create(&harness, slot, long_name), is_dbi ? -ENAMETOOLONG : 0);
        harness_repack(&harness, slot);
        expect(slot, "images/NEW.png", 4, 3, green);
        expect(slot, "images/BLANK.png", 4, 3, CLEAR);
        if (is_dbi)
            cr_assert(bytes_match(harness_read(&harness, slot, "raw/NEW"), 0, "NEW\0", 4));
        else
            expect(slot, "raw/BLANK.PNG", 4, 3, (struct rgba){255, 0, 255, 255});
    }
}

Test(mqdb, an_archive_of_unknown_kind_shows_its_records)
{
    harness_slot slot = mq_open(&harness, mq_small_unknown());
    struct bytes tag = harness_read(&harness, slot, "raw/record~1.bin");
    cr_assert(bytes_match(tag, 0, "XYZ", 3) && harness_find(slot, "audio/record~4.wav"));
    cr_assert_eq(harness_write(&harness, slot, "raw/record~5.wav", tag), 0);
    cr_assert_eq(mq_move(&harness, slot, "raw/record~4.wav", "named.wav"), -ENOTSUP);
    cr_assert_eq(mq_move(&harness, slot, "raw/record~6.wav", NULL), 0);
    harness_repack(&harness, slot);
    cr_assert(bytes_equal(harness_read(&harness, slot, "raw/record~5.bin"), tag));
    cr_assert_eq((*slot)->entry_count, 3);
}

Test(mqdb, an_unknown_tag_does_not_hide_a_name_list)
{
    struct buffer file = mq_small_unit_sounds();
    memset(memmem(file.at, file.size, "MFF", 3), 'X', 3);
    cr_assert(harness_find(mq_open(&harness, file), "text/SNDINFO.DAT.csv"));
}

Test(mqdb, filler_in_place_of_the_free_count_is_no_free_block)
{
    static const uint8_t fillers[] = {0, 1, 0xCD};
    for (size_t i = 0; i < sizeof fillers; i++) {
        struct buffer file = mq_small_plain();
        uint8_t *toc = file.at + get_le32(file.at + 24);
        uint8_t *free_count = toc + 4 + 16 * (size_t)get_le32(toc);
        put_le32(free_count, 1);
        memset(free_count + 4, fillers[i], 16);
        harness_slot slot = harness_add(&harness, "A", buffer_bytes(&file));
        cr_assert(bytes_equal(harness_repack(&harness, slot), buffer_bytes(&file)));
        cr_assert_eq(mq_move(&harness, slot, "raw/TRUE.PNG", NULL), 0);
        cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 1);
        buffer_destroy(&file);
    }
}

Test(mqdb, repeated_image_names_and_frames_of_two_sizes)
{
    static const int32_t piece[] = {0, 0, 0, 0, 1, 1};
    struct picture sheet = mq_sheet(1, 1);
    struct mq_builder builder;
    mq_begin(&builder, MQ_FF);
    for (uint8_t i = 1; i <= 2; i++) {
        picture_row(&sheet, 0)[0] = i;
        mq_block(&builder, mq_png(&builder, "ROADS.PNG", &sheet), &sheet, 0, 255);
        mq_image(&builder, "ROAD", 1, 1, piece, 1);
        mq_image(&builder, i == 1 ? "A" : "B", i, i, piece, 1);
    }
    mq_animation(&builder, "SPELL", "A B ");
    picture_destroy(&sheet);
    harness_slot slot = mq_open(&harness, mq_finish(&builder));
    expect(slot, "previews/SPELL.png", 1, 1, CLEAR);
    cr_assert_eq(save(slot, "images/ROAD.png", 2, RED), 0);
    cr_assert(strstr(buffer_text(&harness.notes), "named ROAD too"));
    harness_repack(&harness, slot);
    expect(slot, "images/ROAD.png", 0, 0, RED);
    expect(slot, "images/ROAD~5.png", 0, 0, (struct rgba){2, 1, 10, 255});
}

Test(mqdb, compression_round_trips)
{
    static uint8_t plain[30000], back[sizeof plain];
    struct random random = {1};
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = i > 3000 && i % 2000 < 700 ? plain[i - 2500] : (uint8_t)random_next(&random);
    struct buffer packed = {0};
    mqdb_lzh_pack((struct bytes){plain, sizeof plain}, &packed);
    cr_assert_eq(mqdb_lzh_unpack(buffer_bytes(&packed), back, sizeof back, &harness.error), 0);
    cr_assert_arr_eq(plain, back, sizeof plain);
    packed.size -= 2;
    cr_assert_eq(mqdb_lzh_unpack(buffer_bytes(&packed), back, sizeof back, &harness.error),
                 -EBADMSG);
    buffer_destroy(&packed);
}

Test(mqdb, editing_a_frame_unshares_it)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    cr_assert_eq(save(slot, "images/WALK/000.png", 7, RED), -EAGAIN);
    cr_assert_eq(save(slot, "images/WALK/000.png", 6, RED), 0);
    cr_assert_eq(save(slot, "images/WALK/001.png", 6, RED), 0);
    cr_assert_eq(mq_move(&harness, slot, "images/ICON.png", "b.png"), 0);
    cr_assert_eq(mq_move(&harness, slot, "images/B.png", "walk.png"), -EEXIST);
    cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 0);
    expect(slot, "images/WALK/000.png", 0, 0, RED);
    expect(slot, "images/WALK/002.png", 0, 0, CLEAR);
    expect(slot, "images/AURA/001.png", 1, 0, (struct rgba){18, 9, 10, 255});
}

Test(mqdb, sheets_keep_their_blocks_right)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    cr_assert_eq(save(slot, "raw/SHEET.PNG", 8, RED), -EINVAL);
    cr_assert_eq(save(slot, "raw/-INDEX.OPT", 8, RED), -EACCES);
    cr_assert_eq(mq_move(&harness, slot, "raw/SHEET.PNG", NULL), -EBUSY);
    struct picture sheet = mq_sheet(9, 9);
    sheet.palette.colours[5] = RED;
    picture_row(&sheet, 7)[7] = 5;
    cr_assert_eq(harness_write_picture(&harness, slot, "raw/SHEET.PNG", &sheet), 0);
    picture_destroy(&sheet);
    cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 0);
    expect(slot, "images/ICON.png", 5, 3, RED);
}

Test(mqdb, the_key_follows_a_reordered_palette)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    struct picture sheet = harness_read_picture(&harness, slot, "raw/SHEET.PNG");
    struct palette old = sheet.palette;
    for (uint32_t i = 0; i < PALETTE_COLOURS; i++)
        sheet.palette.colours[UINT8_MAX - i] = old.colours[i];
    for (uint32_t i = 0; i < 64; i++)
        picture_row(&sheet, i / 8)[i % 8] = (uint8_t)(UINT8_MAX - i);
    sheet.palette.colours[UINT8_MAX] = CLEAR;
    picture_row(&sheet, 6)[6] = 0;
    cr_assert_eq(harness_write_picture(&harness, slot, "raw/SHEET.PNG", &sheet), 0);
    picture_destroy(&sheet);
    cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 0);
    expect(slot, "images/ICON.png", 0, 0, CLEAR);
    expect(slot, "images/ICON.png", 4, 2, old.colours[UINT8_MAX]);
    expect(slot, "images/ICON.png", 5, 3, old.colours[63]);
}

Test(mqdb, a_true_colour_sheet_is_made_paletted)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    struct bytes png = harness_read(&harness, slot, "raw/TRUE.PNG");
    cr_assert_eq(harness_write(&harness, slot, "raw/SHEET.PNG", png), 0);
    cr_assert(strstr(buffer_text(&harness.notes), "8-bit paletted"));
    cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 0);
    cr_assert(bytes_match(harness_read(&harness, slot, "raw/SHEET.PNG"), 24, "\10\3", 2));
    expect(slot, "images/ICON.png", 0, 0, CLEAR);
    expect(slot, "images/ICON.png", 5, 3, (struct rgba){252, 9, 9, 255});
}

Test(mqdb, blend_modes_and_magenta)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    const struct item *item = harness_find(slot, "images/WALK")->item;
    struct edit edit = {0};
    cr_assert_eq(item->type->set_attribute(*slot, item, "shadow", &edit, &harness.error), 0);
    harness_apply(&harness, slot, &edit);
    cr_assert_eq(save(slot, "images/TRUE.png", 3, (struct rgba){255, 0, 255, 255}), 0);
    cr_assert(strstr(buffer_text(&harness.notes), "magenta"));
    cr_assert_eq(save(slot, "images/GLOW.png", 3, (struct rgba){255, 0, 0, 40}), 0);
    cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 0);
    expect(slot, "images/WALK/001.png", 1, 0, (struct rgba){18, 9, 10, 128});
    expect(slot, "images/AURA/001.png", 1, 0, (struct rgba){18, 9, 10, 255});
    expect(slot, "images/TRUE.png", 0, 0, (struct rgba){255, 4, 255, 255});
    expect(slot, "images/GLOW.png", 0, 0, (struct rgba){255, 0, 0, 40});
}

/* Each name of the model is absent, a still or an animation, in flat colours. */
struct model {
    uint32_t count;
    bool animated;
    struct rgba colours[3];
};

static void edit_at_random(harness_slot slot, struct model models[4], struct random *random)
{
    uint32_t which = random_below(random, 4), other = random_below(random, 4);
    struct model *model = &models[which];
    char path[32], target[32];
    (void)snprintf(path, sizeof path, "images/%c%s", 'A' + which, model->animated ? "" : ".png");
    (void)snprintf(target, sizeof target, "%c%s", 'A' + other, model->animated ? "" : ".png");
    const char *name = strchr(path, '/') + 1;
    if (model->count && random_below(random, 2)) {
        bool removes = models[other].count > 0;
        cr_assert_eq(mq_move(&harness, slot, path, removes ? NULL : target), 0);
        if (!removes)
            models[other] = *model;
        *model = (struct model){.animated = random_below(random, 2)};
        return;
    }
    struct new_frame frames[3];
    uint32_t count = model->animated ? 1 + random_below(random, 3) : 1;
    struct model old = *model;
    for (uint32_t i = 0; i < count; i++) {
        bool kept = old.animated && old.count && random_below(random, 2);
        uint32_t from = random_below(random, old.count);
        model->colours[i] =
            kept ? old.colours[from] : (struct rgba){(uint8_t)random_next(random), 50, 1, 255};
        frames[i] = (struct new_frame){"frame.png", kept, from,
                                       mq_flat_png(&harness, 5, model->colours[i]), NULL};
    }
    model->count = count;
    const struct item *item = old.count ? harness_find(slot, path)->item : NULL;
    int status = old.animated ? mq_set_frames(&harness, slot,
                                              (struct new_folder){name, item, frames, count, NULL})
                 : item       ? save(slot, path, 5, model->colours[0])
                              : mq_create(&harness, slot,
                                          (struct new_file){VIEW_IMAGES, name, frames[0].content, NULL});
    cr_assert_eq(status, 0, "%s", harness.error.message);
}

Test(mqdb, random_edits_agree_with_a_model)
{
    harness_slot slot = mq_open(&harness, mq_small_indexed());
    struct model models[4] = {0};
    struct random random = {7};
    for (int step = 0; step < 150; step++) {
        edit_at_random(slot, models, &random);
        if (step % 3 == 0)
            cr_assert_eq(mq_validate(harness_repack(&harness, slot)), 0, "seed 7, step %d", step);
        for (uint32_t i = 0; i < 4 * 4; i++) {
            const struct model *model = &models[i / 4];
            char path[32];
            (void)snprintf(path, sizeof path,
                           model->animated ? "images/%c/%03u.png" : "images/%c.png", 'A' + i / 4,
                           i % 4);
            if (i % 4 < model->count)
                expect(slot, path, 4, 3, model->colours[i % 4]);
            else if (model->animated || !model->count)
                cr_assert(!harness_find(slot, path), "seed 7, step %d: %s", step, path);
        }
        expect(slot, "images/WALK/001.png", 1, 0, (struct rgba){18, 9, 10, 255});
    }
}
