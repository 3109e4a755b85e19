/* A format's items, named and arranged in folders. The inside of the catalog. */
#pragma once

#include "formats/core/catalog.h"

#include <pthread.h>
#include <stdatomic.h>

struct listing {
    atomic_uint references;
    struct catalog_node folders[VIEW_COUNT];
    const struct catalog_node **by_entry; /* the files of raw/, in its own listing only */
    const struct catalog_node **previews; /* by item.preview_number */

    pthread_mutex_t mutex; /* guards the arena once the listing is shared */
    struct arena arena;

    struct buffer items[VIEW_COUNT];
    uint32_t preview_count;
    uint64_t frame_total;          /* a single file counts as one */
    const struct archive *archive; /* only while it is being made */
};

/* Lists raw/, or given that listing the other views. */
int listing_make(const struct archive *archive, const struct listing *raw, struct listing **out,
                 struct error *error);

/* Both accept NULL. */
struct listing *listing_get(struct listing *listing);
void listing_put(struct listing *listing);

/* The slot of the folder's hash table for a name: 0 if free, else 1 + the index of its holder. */
uint32_t *listing_slot(const struct catalog_node *folder, const char *name);

/* Fills in the children of a folder of frames. */
void listing_expand_frames(struct listing *listing, struct catalog_node *folder);
