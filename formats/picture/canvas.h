/* A paletted picture as a game stores it: each pixel an index, or not drawn at all. */
#pragma once

#include "formats/picture/picture.h"

#define CANVAS_UNDRAWN PALETTE_COLOURS

struct canvas {
    uint32_t width;
    uint32_t height;
    uint16_t *pixels; /* row by row */
};

/* Checks the size and allocates a canvas with nothing drawn. */
int canvas_init(struct canvas *canvas, uint32_t width, uint32_t height, struct error *error);

/* Accepts a zeroed canvas. */
void canvas_destroy(struct canvas *canvas);

static inline uint16_t *canvas_row(const struct canvas *canvas, uint32_t y)
{
    return canvas->pixels + (size_t)y * canvas->width;
}

/* The canvas with its own indices. Undrawn pixels take the lowest index that it does not draw and
 * that `used` (NULL, or the indices of the picture's other frames) does not mark; failing that, one
 * that only `used` marks. If there is none the picture is RGBA. */
int canvas_to_picture(const struct canvas *canvas, const struct palette *palette,
                      const bool used[PALETTE_COLOURS], struct picture *out, struct error *error);
