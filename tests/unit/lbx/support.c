#include "tests/unit/lbx/support.h"

#include "formats/lbx/compose.h"

#include <stdio.h>

harness_slot lbx_add_file(struct harness *harness, const char *name, struct buffer file)
{
    harness_slot slot = harness_add(harness, name, buffer_bytes(&file));
    buffer_destroy(&file);
    return slot;
}

harness_slot lbx_add_built(struct harness *harness, const char *name, struct lbx_builder *builder)
{
    return lbx_add_file(harness, name, lbx_builder_finish(builder));
}

harness_slot lbx_add_entry(struct harness *harness, bool moo2, struct bytes entry)
{
    lbx_add_file(harness, "FONTS.LBX", lbx_build_fonts_file(moo2, 3));
    struct lbx_builder builder = {.moo2 = moo2};
    lbx_builder_add_copy(&builder, entry);
    return lbx_add_built(harness, "ONE.LBX", &builder);
}

harness_slot lbx_add_sketch(struct harness *harness, const struct lbx_sketch *sketch)
{
    struct buffer entry = lbx_build_picture(sketch);
    bool moo2 = sketch->storage == STORED_IN_ROWS || sketch->storage == STORED_RAW;
    harness_slot slot = lbx_add_entry(harness, moo2, buffer_bytes(&entry));
    buffer_destroy(&entry);
    return slot;
}

const char *lbx_frame_path(const struct lbx_sketch *sketch, uint32_t frame)
{
    static char path[32];
    snprintf(path, sizeof path, "images/000/%03u.png", frame);
    return sketch->frame_count == 1 ? "images/000.png" : path;
}

void lbx_expect_frame(harness_slot slot, uint32_t frame, const struct canvas *expected)
{
    struct error error;
    struct lbx_image image = {0};
    struct canvas canvas = {0};
    cr_assert_eq(lbx_image_open(*slot, 0, &image, &error), 0, "%s", error.message);
    cr_assert_eq(lbx_compose_canvas(&image, frame, &canvas, &error), 0, "%s", error.message);
    cr_assert(canvas.width == expected->width && canvas.height == expected->height);
    size_t size = sizeof *canvas.pixels * canvas.width * canvas.height;
    cr_assert(memcmp(canvas.pixels, expected->pixels, size) == 0, "frame %u of %ux%u differs",
              frame, canvas.width, canvas.height);
    canvas_destroy(&canvas);
    lbx_image_close(&image);
}

struct picture lbx_as_rgba(const struct picture *picture)
{
    struct error error;
    struct picture copy;
    cr_assert_eq(picture_init(&copy, picture->width, picture->height, false, &error), 0);
    for (uint32_t y = 0; y < copy.height; y++)
        for (uint32_t x = 0; x < copy.width; x++)
            ((struct rgba *)picture_row(&copy, y))[x] = picture_pixel(picture, x, y);
    return copy;
}

bool lbx_mentions(struct buffer *text, const char *words)
{
    return strstr(buffer_text(text), words);
}
