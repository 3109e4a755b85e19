#include "formats/lbx/image.h"
#include "tests/fixtures/lbx/small.h"
#include "tests/support/random.h"
#include "tests/unit/lbx/support.h"

#define NONE CANVAS_UNDRAWN

static struct harness harness;

static void finish(void)
{
    harness_destroy(&harness);
}

TestSuite(lbx_pictures, .fini = finish);

static const char columns_by_hand[] = "\2\0\x08\0\0\0\1\0\0\0\0\0\0\0\0\0\1\0"
                                      "\x1A\0\0\0\x27\0\0\0"
                                      "\1\xFF\x80\x09\3\2\x11\xE2\xF0\2\1\xE0\xE8";

static const char rows_by_hand[] = "\4\0\3\0\0\0\1\0\0\0\0\0"
                                   "\x14\0\0\0\x2E\0\0\0"
                                   "\1\0\0\0\3\0\1\0\x0B\x0B\x0A\0\0\0\2\0\2\0\0\0\xC8\xC8"
                                   "\0\0\xE8\3";

Test(lbx_pictures, decodes_columns_written_by_hand)
{
    uint16_t pixels[] = {NONE, NONE, NONE, NONE, NONE, 0x11, NONE, 0xF0,
                         NONE, 0xF0, NONE, 0xF0, NONE, NONE, NONE, 0xE8};
    harness_slot slot = lbx_add_entry(&harness, false, LITERAL(columns_by_hand));
    lbx_expect_frame(slot, 0, &(struct canvas){2, 8, pixels});
}

Test(lbx_pictures, decodes_rows_written_by_hand)
{
    uint16_t pixels[] = {NONE, 0x0B, 0x0B, 0x0A, NONE, NONE, NONE, NONE, 0xC8, 0xC8, NONE, NONE};
    harness_slot slot = lbx_add_entry(&harness, true, LITERAL(rows_by_hand));
    lbx_expect_frame(slot, 0, &(struct canvas){4, 3, pixels});
}

static void expect_view(const struct picture *view, const struct canvas *model, const char *name)
{
    bool same = true;
    for (uint32_t y = 0; y < model->height; y++)
        for (uint32_t x = 0; x < model->width; x++) {
            uint16_t index = canvas_row(model, y)[x];
            same &= (picture_pixel(view, x, y).alpha == 0) == (index == NONE);
            same &= !view->paletted || index == NONE || picture_row(view, y)[x] == index;
        }
    cr_assert(same, "%s", name);
}

Test(lbx_pictures, shows_every_variant_as_it_was_painted)
{
    for (const struct lbx_variant *variant = lbx_variants; variant->name; variant++) {
        const struct lbx_sketch *sketch = &variant->sketch;
        harness_slot slot = lbx_add_sketch(&harness, sketch);
        struct canvas model = lbx_sketch_canvas(sketch);
        for (uint32_t frame = 0; frame < sketch->frame_count; frame++) {
            lbx_sketch_advance(sketch, frame, &model);
            lbx_expect_frame(slot, frame, &model);
            struct picture view =
                harness_read_picture(&harness, slot, lbx_frame_path(sketch, frame));
            cr_assert_eq(view.paletted, strcmp(variant->name, "FULL") != 0);
            expect_view(&view, &model, variant->name);
            picture_destroy(&view);
        }
        cr_assert_eq(harness.warnings.size, 0, "%s", buffer_text(&harness.warnings));
        canvas_destroy(&model);
        harness_destroy(&harness);
    }
}

static void paint_index_of_frame(const struct lbx_sketch *sketch, uint32_t frame,
                                 struct canvas *canvas)
{
    (void)sketch;
    canvas->pixels[0] = (uint16_t)frame;
}

Test(lbx_pictures, keeps_one_transparent_index_through_all_frames)
{
    struct lbx_sketch sketch = {STORED_IN_COLUMNS, 2, 1, 3, .paint = paint_index_of_frame};
    harness_slot slot = lbx_add_sketch(&harness, &sketch);
    for (uint32_t frame = 0; frame < sketch.frame_count; frame++) {
        struct picture view = harness_read_picture(&harness, slot, lbx_frame_path(&sketch, frame));
        cr_assert_eq(picture_row(&view, 0)[1], 3);
        cr_assert_eq(picture_pixel(&view, 0, 0).alpha, UINT8_MAX);
        picture_destroy(&view);
    }
}

/* Too long to be held in memory, and with more checkpoints wanted than the cache has room for. */
Test(lbx_pictures, reaches_any_frame_of_a_long_animation_by_a_short_route)
{
    enum {
        FRAME_COUNT = 300
    };
    struct lbx_sketch sketch = {
        STORED_IN_ROWS,          128, 96, FRAME_COUNT, .deltas = true, .key_interval = 170,
        .paint = lbx_paint_scene};
    harness.cache_bytes = (size_t)2 << 20;
    harness_slot slot = lbx_add_sketch(&harness, &sketch);
    struct canvas models[FRAME_COUNT];
    for (uint32_t frame = 0; frame < FRAME_COUNT; frame++) {
        models[frame] = lbx_sketch_canvas(&sketch);
        memmove(models[frame].pixels, models[frame ? frame - 1 : 0].pixels,
                sizeof(uint16_t) * sketch.width * sketch.height);
        lbx_sketch_advance(&sketch, frame, &models[frame]);
    }

    struct lbx_image image;
    cr_assert_eq(lbx_image_open(*slot, 0, &image, &harness.error), 0);
    cr_assert_lt(image.front.size, image.entry->data.size);
    uint64_t misses = cache_counters(harness.host.cache).misses;
    for (uint32_t i = 0; i < FRAME_COUNT; i++) {
        uint32_t frame = i * 131 % FRAME_COUNT;
        cr_assert_lt(frame + 1 - image.facts->routes[frame].first, 20);
        lbx_expect_frame(slot, frame, &models[frame]);
        canvas_destroy(&models[frame]);
    }
    cr_assert_eq(cache_counters(harness.host.cache).misses, misses + 1);
    lbx_image_close(&image);
}

static int read_changed(struct bytes entry, size_t at, uint8_t value)
{
    struct buffer changed = {0};
    buffer_add(&changed, entry.at, entry.size);
    changed.at[at] = value;
    harness_destroy(&harness);
    harness_slot slot = lbx_add_entry(&harness, false, buffer_bytes(&changed));
    buffer_destroy(&changed);
    struct bytes view;
    return harness_try_read(&harness, slot, "images/000.png", &view);
}

Test(lbx_pictures, a_frame_that_does_not_decode_is_an_error)
{
    cr_assert_eq(read_changed(LITERAL(columns_by_hand), 2, 7), -EBADMSG);
    cr_assert(strstr(harness.error.message, "entry 0: frame 0: column 1"));
    cr_assert_eq(read_changed(LITERAL(columns_by_hand), 28, 0x40), -EBADMSG);
    cr_assert_eq(read_changed(LITERAL(columns_by_hand), 29, 10), -EBADMSG);
    cr_assert_eq(read_changed(LITERAL(columns_by_hand), 35, 1), -EBADMSG);
    cr_assert_eq(read_changed(LITERAL(rows_by_hand), 0, 3), -EBADMSG);
    cr_assert_eq(read_changed(LITERAL(rows_by_hand), 3, 4), -EBADMSG);
}

Test(lbx_pictures, a_huge_claim_is_damage)
{
    cr_assert_eq(read_changed(LITERAL(rows_by_hand), 1, 0xFF), -ENOENT);
    cr_assert(lbx_mentions(&harness.damage, "entry 0"));
}

static int try_drawing(void *context, const struct catalog_node *file, struct error *error)
{
    struct buffer view = {0};
    int status = content_make(context, file, &view, error);
    buffer_destroy(&view);
    return status == -EBADMSG ? 0 : status;
}

Test(lbx_pictures, survives_changed_bytes)
{
    struct random random = {7};
    for (const struct lbx_variant *variant = lbx_variants; variant->name; variant++) {
        struct buffer entry = lbx_build_picture(&variant->sketch);
        for (int round = 0; round < 25; round++) {
            uint32_t at = random_below(&random, round % 2 ? (uint32_t)entry.size : 48);
            uint8_t flip = (uint8_t)(1 << random_below(&random, 8));
            entry.at[at] ^= flip;
            harness_slot slot = lbx_add_entry(&harness, false, buffer_bytes(&entry));
            entry.at[at] ^= flip;
            const struct catalog_node *images;
            cr_assert_eq(catalog_view(*slot, VIEW_IMAGES, &images, &harness.error), 0);
            cr_assert_eq(
                catalog_each_file(*slot, images, try_drawing, (void *)*slot, &harness.error), 0,
                "%s, byte %u: %s", variant->name, at, harness.error.message);
            harness_destroy(&harness);
        }
        buffer_destroy(&entry);
    }
}
