/* The formats of WindThunder's Heroine Anthem games, apart from scripts. */
#pragma once

#include "formats/core/format.h"

extern const struct format wt_package_format;

/* Loose files. */
extern const struct format wt_amp_format;
extern const struct format wt_ani_format;
extern const struct format wt_pcx_format;
extern const struct format wt_font_format;
