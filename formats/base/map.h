/* Values of one size by string key, in key order. Start it zeroed; lock it yourself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct map_pair {
    const char *key;
    void *value;
    struct map_pair *next;
    struct map_pair *previous;
};

struct map {
    void *tree;
    struct map_pair *first; /* NULL if it is empty */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `pair` is declared. */
#define map_foreach(map, pair)                                                                     \
    for (const struct map_pair *pair = (map)->first; pair; pair = pair->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The value, or NULL. It stays in place until it is removed or the map is destroyed. */
void *map_find(const struct map *map, const char *key);

/* The value, added zeroed if it was missing; NULL if memory runs out. */
void *map_claim(struct map *map, const char *key, size_t value_size);

/* For a map that is only a set. False if the key was there already, or if memory runs out. */
bool map_add(struct map *map, const char *key);

/* Frees the key and its value, if they are there. `key` may be the map's own copy. */
void map_remove(struct map *map, const char *key);

void map_destroy(struct map *map);
