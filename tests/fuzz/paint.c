#include "tests/fuzz/paint.h"

#include "formats/picture/png.h"

#define NEW_HEIGHT_MAX 64
/* With a new height of 1 or 2, to pass the longest runs that formats store. */
#define WIDE_FACTOR 3

static struct rgba colour_at(struct step step, struct bytes material, size_t place)
{
    uint8_t bytes[sizeof(struct rgba)];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = step_byte(step, material, place * sizeof bytes + i);
    return (struct rgba){bytes[0], bytes[1], bytes[2], (uint8_t)~bytes[3]};
}

static void begin(struct scene *scene, const struct picture *old, struct step step,
                  struct bytes material, struct picture *out)
{
    bool resizes = !old->rows || step.flags & STEP_RESIZES;
    uint32_t height = resizes ? step.height % NEW_HEIGHT_MAX + 1U : old->height;
    uint32_t width = resizes ? step.width * (height > 2 ? 1U : WIDE_FACTOR) + 1 : old->width;
    bool paletted = !(step.flags & STEP_IN_COLOUR) && (old->paletted || !old->rows);
    EXPECT(picture_init(out, width, height, paletted, &scene->error) == 0, "%s",
           scene->error.message);
    out->palette = old->palette;
    if (paletted && (!old->rows || step.flags & STEP_RECOLOURS)) {
        out->palette.count = PALETTE_COLOURS;
        for (size_t i = 0; i < PALETTE_COLOURS; i++)
            out->palette.colours[i] = colour_at(step, material, i);
    }
    for (uint32_t y = 0; y < min_u64(height, old->height); y++)
        for (uint32_t x = 0; x < min_u64(width, old->width); x++)
            if (paletted)
                picture_row(out, y)[x] = picture_row(old, y)[x];
            else
                ((struct rgba *)picture_row(out, y))[x] = picture_pixel(old, x, y);
}

static void fill(struct picture *picture, struct step step, struct bytes material)
{
    uint32_t left = step.left % picture->width;
    uint32_t top = step.top % picture->height;
    uint64_t right = min_u64(picture->width, left + step.width * WIDE_FACTOR + 1U);
    uint64_t bottom = min_u64(picture->height, top + step.height + 1U);
    size_t painted = 0;
    for (uint32_t y = top; y < bottom; y++) {
        uint8_t *row = picture_row(picture, y);
        for (uint32_t x = left; x < right; x++) {
            size_t place = painted++ / (step.run + 1U);
            if (picture->paletted)
                row[x] = (uint8_t)(step_byte(step, material, place) % picture->palette.count);
            else
                ((struct rgba *)row)[x] = colour_at(step, material, place);
        }
    }
}

struct bytes paint_png(struct scene *scene, struct bytes old, struct step step,
                       struct bytes material)
{
    struct picture before = {0};
    struct picture after = {0};
    struct buffer file = {0};
    scene_went_well(scene, png_decode(old, &before, &scene->error));
    begin(scene, &before, step, material, &after);
    fill(&after, step, material);
    EXPECT(png_encode(&after, &file, &scene->error) == 0, "%s", scene->error.message);
    struct bytes kept = {arena_copy(&scene->arena, file.at, file.size), file.size};
    buffer_destroy(&file);
    picture_destroy(&before);
    picture_destroy(&after);
    return kept;
}
