/* Pixels of 1, 2, 4 or 8 bits, packed with the leftmost in the top bits of a byte. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bits_shift(unsigned depth, size_t pixel)
{
    return CHAR_BIT - depth - pixel * depth % CHAR_BIT;
}

static inline uint8_t bits_get(const uint8_t *packed, unsigned depth, size_t pixel)
{
    unsigned byte = packed[pixel * depth / CHAR_BIT];
    return (uint8_t)(byte >> bits_shift(depth, pixel) & ((1U << depth) - 1));
}

/* Stores the low `depth` bits of `value`, and leaves the other pixels alone. */
static inline void bits_put(uint8_t *packed, unsigned depth, size_t pixel, unsigned value)
{
    uint8_t *byte = &packed[pixel * depth / CHAR_BIT];
    size_t shift = bits_shift(depth, pixel);
    unsigned mask = ((1U << depth) - 1) << shift;
    *byte = (uint8_t)((*byte & ~mask) | (value << shift & mask));
}
