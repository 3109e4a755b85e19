/* Seeded numbers for fixtures and property tests: the same on every machine. */
#pragma once

#include <stdint.h>

struct random {
    uint64_t state; /* the seed, at first; name it in assertion messages */
};

static inline uint32_t random_next(struct random *random)
{
    random->state = random->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(random->state >> 32);
}

static inline uint32_t random_below(struct random *random, uint32_t bound)
{
    return (uint32_t)((uint64_t)random_next(random) * bound >> 32);
}
