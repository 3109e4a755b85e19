/* Disciples' dBASE III tables, shown as CSV. */
#pragma once

#include "formats/text/records.h"

extern const struct format dbf_format;

/* How a field of that type letter is shown and stored; NULL if we know no such type. */
const struct column_type *dbf_column_type(uint8_t letter);
