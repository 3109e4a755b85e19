/* Electronic Arts' EALIB archives, and the members of The Immortal. */
#pragma once

#include "formats/core/format.h"

extern const struct format ealib_format;
