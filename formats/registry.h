/* Every format there is. */
#pragma once

#include "formats/core/format.h"

/* Ended by NULL. */
extern const struct format *const registry_formats[];

/* Recognises a file by its content. ENOTSUP, with what it is if that is known, if it is not ours.
 */
int registry_identify(struct data file, const struct format **out, struct error *error);

const struct format *registry_find(const char *name);
