/* The archives of Disciples I and II: .ff, .wdb, .wdt and .dbi. */
#pragma once

#include "formats/core/format.h"

extern const struct format mqdb_format;
