/* The headers inside entries, for `check -v`. */
#pragma once

#include "formats/core/archive.h"

int wt_explain_entries(const struct archive *archive, struct report *report, struct error *error);
