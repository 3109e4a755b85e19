/* Disciples II fonts (.mft). */
#pragma once

#include "formats/core/format.h"

extern const struct format mft_format;
