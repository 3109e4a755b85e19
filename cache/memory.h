/* Where cached bytes live. Left among short-lived allocations they would riddle the heap with holes
 * that the budget does not count, so the process would outgrow it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory {
    uint8_t *at;
    size_t size; /* as it counts against the budget */
    bool is_mapped;
};

/* Takes over memory from malloc() and gives the first `size` bytes a home that fits them. */
struct memory memory_settle(uint8_t *bytes, size_t size);

void memory_release(struct memory memory);
