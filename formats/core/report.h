/* The text that a format's `explain` writes. Start it zeroed. */
#pragma once

#include "formats/core/format.h"

struct report {
    struct buffer text; /* printable lines */
};
