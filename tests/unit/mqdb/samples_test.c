#include "tests/support/samples.h"
#include "tests/unit/mqdb/support.h"

static const char *const samples[] = {
    "mqdb/Icons.ff", "mqdb/MenuImgs.ff",       "mqdb/Patches.ff",       "mqdb/Capital.wdb",
    "mqdb/UNIT.DBI", "mqdb/CustomLobby-v1.ff", "mqdb/CustomLobby-v4.ff"};

Test(mqdb_samples, repack_byte_for_byte)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct buffer file = {0};
        sample_load(samples[i], &file);
        struct harness harness = {0};
        harness_slot slot = harness_add_sample(&harness, samples[i]);
        cr_assert(bytes_equal(harness_repack(&harness, slot), buffer_bytes(&file)), "%s",
                  samples[i]);
        harness_destroy(&harness);
        buffer_destroy(&file);
    }
}

Test(mqdb_samples, an_image_keeps_its_name_when_its_sheet_is_a_duplicate)
{
    struct harness harness = {0};
    harness_slot slot = harness_add_sample(&harness, "mqdb/CustomLobby-v4.ff");
    cr_assert(harness_find(slot, "raw/DLG_CUSTOM_LOBBY_BG~348.PNG"));
    cr_assert(harness_find(slot, "images/DLG_CUSTOM_LOBBY_BG.png"));
    harness_destroy(&harness);
}

/* Blanks the picture first, so that it really is encoded again. Large ones would take too long. */
static int encode_again(void *context, const struct catalog_node *file, struct error *error)
{
    (void)error;
    struct harness *harness = context;
    harness_slot slot = &harness->archives[0];
    struct buffer path = {0};
    catalog_path(file, &path);
    struct picture before = harness_read_picture(harness, slot, buffer_text(&path));
    if (before.width * before.height < 10000) {
        struct picture blank = mq_sheet(before.width, before.height);
        cr_assert_eq(harness_write_picture(harness, slot, buffer_text(&path), &blank), 0);
        cr_assert_eq(harness_write_picture(harness, slot, buffer_text(&path), &before), 0);
        struct picture after = harness_read_picture(harness, slot, buffer_text(&path));
        size_t differing = 0;
        for (uint32_t y = 0; y < before.height; y++)
            for (uint32_t x = 0; x < before.width; x++)
                differing += !rgba_equal(picture_pixel(&before, x, y), picture_pixel(&after, x, y));
        cr_assert_eq(differing, 0, "%s", buffer_text(&path));
        picture_destroy(&blank);
        picture_destroy(&after);
    }
    picture_destroy(&before);
    buffer_destroy(&path);
    return 0;
}

Test(mqdb_samples, pictures_survive_encoding)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct harness harness = {0};
        harness_slot slot = harness_add_sample(&harness, samples[i]);
        const struct archive *original = archive_get(*slot);
        const struct catalog_node *images = NULL;
        cr_assert_eq(catalog_view(original, VIEW_IMAGES, &images, &harness.error), 0);
        cr_assert_eq(catalog_each_file(original, images, encode_again, &harness, &harness.error),
                     0);
        archive_put(original);
        harness_repack(&harness, slot);
        harness_destroy(&harness);
    }
}
