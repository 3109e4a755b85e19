#include "formats/picture/canvas.h"

#include <stdlib.h>

#define NO_INDEX (-1)
#define BLOCK_PIXELS 16

int canvas_init(struct canvas *canvas, uint32_t width, uint32_t height, struct error *error)
{
    int status = picture_check_size(width, height, error);
    if (status)
        return status;
    size_t count = (size_t)width * height;
    uint16_t *pixels = malloc(count * sizeof *pixels);
    if (!pixels)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        pixels[i] = CANVAS_UNDRAWN;
    *canvas = (struct canvas){width, height, pixels};
    return 0;
}

void canvas_destroy(struct canvas *canvas)
{
    free(canvas->pixels);
    canvas->pixels = NULL;
}

/* Sprites are mostly flat, and a block that repeats the one before it has nothing new to mark. */
static void mark_values(const struct canvas *canvas, bool seen[CANVAS_UNDRAWN + 1])
{
    const uint16_t *pixels = canvas->pixels;
    size_t count = (size_t)canvas->width * canvas->height;
    size_t i = 0;
    for (; i + BLOCK_PIXELS <= count; i += BLOCK_PIXELS)
        if (i == 0 ||
            memcmp(pixels + i, pixels + i - BLOCK_PIXELS, BLOCK_PIXELS * sizeof *pixels) != 0)
            for (size_t j = 0; j < BLOCK_PIXELS; j++)
                seen[pixels[i + j]] = true;
    for (; i < count; i++)
        seen[pixels[i]] = true;
}

static int free_index(const bool drawn[PALETTE_COLOURS], const bool used[PALETTE_COLOURS])
{
    int second_best = NO_INDEX;
    for (int index = 0; index < PALETTE_COLOURS; index++) {
        if (drawn[index])
            continue;
        if (!used || !used[index])
            return index;
        if (second_best == NO_INDEX)
            second_best = index;
    }
    return second_best;
}

static void narrow_row(const uint16_t *restrict from, uint8_t *restrict to, uint32_t width,
                       uint8_t undrawn_index)
{
    for (uint32_t x = 0; x < width; x++)
        to[x] = from[x] == CANVAS_UNDRAWN ? undrawn_index : (uint8_t)from[x];
}

static void colour_row(const uint16_t *from, struct rgba *to, uint32_t width,
                       const struct palette *palette)
{
    for (uint32_t x = 0; x < width; x++)
        if (from[x] != CANVAS_UNDRAWN)
            to[x] = palette->colours[from[x]];
}

static void make_transparent(struct palette *palette, int index)
{
    palette_cover(palette, (uint8_t)index);
    palette->colours[index].alpha = 0;
}

int canvas_to_picture(const struct canvas *canvas, const struct palette *palette,
                      const bool used[PALETTE_COLOURS], struct picture *out, struct error *error)
{
    bool seen[CANVAS_UNDRAWN + 1] = {false};
    mark_values(canvas, seen);
    for (unsigned index = palette->count; index < PALETTE_COLOURS; index++)
        if (seen[index])
            return fail(error, EBADMSG, "colour %u is drawn, but the palette has only %u", index,
                        palette->count);

    int undrawn_index = seen[CANVAS_UNDRAWN] ? free_index(seen, used) : 0;
    bool paletted = undrawn_index != NO_INDEX;
    int status = picture_init(out, canvas->width, canvas->height, paletted, error);
    if (status)
        return status;
    if (paletted) {
        out->palette = *palette;
        if (seen[CANVAS_UNDRAWN])
            make_transparent(&out->palette, undrawn_index);
    }
    for (uint32_t y = 0; y < canvas->height; y++) {
        const uint16_t *row = canvas_row(canvas, y);
        if (paletted)
            narrow_row(row, picture_row(out, y), canvas->width, (uint8_t)undrawn_index);
        else
            colour_row(row, (struct rgba *)picture_row(out, y), canvas->width, palette);
    }
    return 0;
}
