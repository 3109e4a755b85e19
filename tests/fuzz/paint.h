#pragma once

#include "tests/fuzz/step.h"

/* A PNG with the step's rectangle painted over `old`. If that is no PNG, it is all new. */
struct bytes paint_png(struct scene *scene, struct bytes old, struct step step,
                       struct bytes material);

/* The material's byte at `place` from the step's start, going round. */
static inline uint8_t step_byte(struct step step, struct bytes material, size_t place)
{
    return material.size ? material.at[(step.source + place) % material.size] : 0;
}
