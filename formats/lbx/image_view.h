/* Pictures and terrain tiles under images/. */
#pragma once

#include "formats/lbx/image_header.h"

int lbx_list_image(const struct lbx_listed *listed, const struct lbx_image_header *header,
                   struct listing *listing, struct error *error);
