#include "tests/support/round_trip.h"

struct trip {
    struct harness *harness;
    harness_slot slot;
    uint64_t pixels_max;
    size_t count;
};

static bool same_palette_colours(const struct picture *a, const struct picture *b)
{
    for (size_t i = 0; i < a->palette.count; i++) {
        struct rgba first = a->palette.colours[i];
        struct rgba second = b->palette.colours[i];
        if ((first.alpha || second.alpha) && !rgba_equal(first, second))
            return false;
    }
    return true;
}

bool round_trip_looks_same(const struct picture *a, const struct picture *b)
{
    if (a->width != b->width || a->height != b->height)
        return false;
    bool indices_tell = a->paletted && b->paletted && same_palette_colours(a, b);
    for (uint32_t y = 0; y < a->height; y++) {
        if (indices_tell && memcmp(picture_row(a, y), picture_row(b, y), a->width) == 0)
            continue;
        for (uint32_t x = 0; x < a->width; x++)
            if (!rgba_equal(picture_pixel(a, x, y), picture_pixel(b, x, y)))
                return false;
    }
    return true;
}

static bool looks_same_after_saving(const struct trip *trip, const char *path,
                                    const struct picture *saved, const struct picture *original)
{
    cr_assert_eq(harness_write_picture(trip->harness, trip->slot, path, saved), 0, "%s: %s", path,
                 trip->harness->error.message);
    struct picture after = harness_read_picture(trip->harness, trip->slot, path);
    bool same = round_trip_looks_same(original, &after);
    picture_destroy(&after);
    return same;
}

static int encode_again(void *context, const struct catalog_node *file, struct error *error)
{
    struct trip *trip = context;
    struct buffer text = {0};
    catalog_path(file, &text);
    const char *path = buffer_text(&text);
    struct picture original = harness_read_picture(trip->harness, trip->slot, path);
    if ((uint64_t)original.width * original.height <= trip->pixels_max) {
        struct picture flat = {0};
        cr_assert_eq(picture_init(&flat, original.width, original.height, true, error), 0);
        flat.palette = (struct palette){{{200, 30, 90, UINT8_MAX}}, 1};
        cr_assert_not(looks_same_after_saving(trip, path, &flat, &original), "%s", path);
        cr_assert(looks_same_after_saving(trip, path, &original, &original), "%s", path);
        picture_destroy(&flat);
        trip->count++;
    }
    picture_destroy(&original);
    buffer_destroy(&text);
    return 0;
}

size_t round_trip_pictures(struct harness *harness, harness_slot slot, uint64_t pixels_max)
{
    struct trip trip = {harness, slot, pixels_max, 0};
    const struct archive *original = archive_get(*slot);
    const struct catalog_node *images = NULL;
    cr_assert_eq(catalog_view(original, VIEW_IMAGES, &images, &harness->error), 0);
    cr_assert_eq(catalog_each_file(original, images, encode_again, &trip, &harness->error), 0);
    archive_put(original);
    return trip.count;
}
