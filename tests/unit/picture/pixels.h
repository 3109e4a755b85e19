/* What tests of pictures share: colours, and doing to a view what a paint program would. */
#pragma once

#include "tests/support/harness.h"

#define RGB(red, green, blue) ((struct rgba){red, green, blue, 255})
#define CLEAR ((struct rgba){0})

/* For an RGBA picture. */
static inline void set_pixel(struct picture *picture, uint32_t x, uint32_t y, struct rgba colour)
{
    ((struct rgba *)picture_row(picture, y))[x] = colour;
}

static inline struct picture blank_picture(uint32_t width, uint32_t height)
{
    struct picture picture = {0};
    struct error error;
    cr_assert_eq(picture_init(&picture, width, height, false, &error), 0);
    return picture;
}

static inline struct picture rgba_copy(const struct picture *picture)
{
    struct picture copy = blank_picture(picture->width, picture->height);
    for (uint32_t y = 0; y < copy.height; y++)
        for (uint32_t x = 0; x < copy.width; x++)
            set_pixel(&copy, x, y, picture_pixel(picture, x, y));
    return copy;
}

static inline struct picture read_as_rgba(struct harness *harness, harness_slot slot,
                                          const char *path)
{
    struct picture view = harness_read_picture(harness, slot, path);
    struct picture copy = rgba_copy(&view);
    picture_destroy(&view);
    return copy;
}

static inline void expect_pixel(const struct picture *picture, uint32_t x, uint32_t y,
                                struct rgba wanted)
{
    struct rgba found = picture_pixel(picture, x, y);
    cr_assert(rgba_equal(found, wanted), "pixel %u,%u is %u,%u,%u,%u, not %u,%u,%u,%u", x, y,
              found.red, found.green, found.blue, found.alpha, wanted.red, wanted.green,
              wanted.blue, wanted.alpha);
}

static inline void expect_view(struct harness *harness, harness_slot slot, const char *path,
                               const struct picture *wanted)
{
    struct picture view = read_as_rgba(harness, slot, path);
    cr_assert(picture_same(&view, wanted), "%s differs", path);
    picture_destroy(&view);
}

static inline void expect_saved(struct harness *harness, harness_slot slot, const char *path,
                                const struct picture *saved)
{
    cr_assert_eq(harness_write_picture(harness, slot, path, saved), 0, "%s: %s", path,
                 harness->error.message);
}

static inline void expect_words(struct buffer *messages, const char *words)
{
    cr_assert(strstr(buffer_text(messages), words), "\"%s\" lacks \"%s\"", buffer_text(messages),
              words);
}
