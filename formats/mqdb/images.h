/* The images and animations of an indexed .ff, as items. An item's selector is its row. */
#pragma once

#include "formats/mqdb/index.h"
#include "formats/mqdb/records.h"

extern const struct item_type mqdb_image_type;

int mqdb_list_images(const struct mqdb_lister *lister, struct error *error);

/* The row of the image that a still or a frame shows. */
static inline uint32_t mqdb_shown_row(const struct mqdb_index *index, const struct item *item,
                                      uint32_t frame)
{
    return item->frame_count ? index->rows[item->selector].frames[frame] : item->selector;
}
