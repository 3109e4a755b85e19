/* Disciples II's .dlg files, with a picture of each dialog. */
#pragma once

#include "formats/core/format.h"

extern const struct format dialog_format;
