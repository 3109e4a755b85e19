/* Decode, encode, decode. */
#pragma once

#include "tests/support/harness.h"

/* Paints over each picture of at most `pixels_max`, so that saving it back really encodes it, and
 * fails unless it then looks as before. Returns how many there were. */
size_t round_trip_pictures(struct harness *harness, harness_slot slot, uint64_t pixels_max);

/* Whether they have one size and the same colours, whatever their indices. */
bool round_trip_looks_same(const struct picture *a, const struct picture *b);
