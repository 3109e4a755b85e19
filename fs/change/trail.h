/* The trail: which files an archive has been edited through since its original. It tells a stale
 * copy of some other file from a deliberate change back, and how much a revert may take along.
 * Start it zeroed; lock it yourself. */
#pragma once

#include "formats/base/map.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct trail {
    struct map files;
    struct map entries;
    uint64_t sequence;
    size_t count;
};

/* `entry`, the last name of a key in raw/, was edited through the file `key`. */
struct trail_step {
    const char *key;   /* NULL if the step is malformed, or past the last */
    const char *entry; /* NULL to forget the key */
    const char *path;  /* what the tree then called the file */
};

/* Steps are kept as a JSON array, oldest first, and their strings last as long as that. */
struct trail_step trail_step_at(const json_t *steps, size_t number);

void trail_apply(struct trail *trail, const json_t *steps);

/* Whether the file or its folder was edited through, and its entry through no other view since. */
bool trail_was_last(const struct trail *trail, const char *key);

bool trail_has(const struct trail *trail, const char *key);

/* Whether `entry` was edited through a view other than that of `key`. */
bool trail_has_other_views(const struct trail *trail, const char *key, const char *entry);

/* A new array of the keys at and below `key`; for a raw file also of all else that was edited
 * through to its entry. */
json_t *trail_keys_of(const struct trail *trail, const char *key);

/* Whether `entry` was edited through a file that is not `key` or below it. */
bool trail_has_others(const struct trail *trail, const char *key, const char *entry);

void trail_destroy(struct trail *trail);
