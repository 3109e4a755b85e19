#include "formats/base/map.h"

#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* The key follows the value. */
struct stored_pair {
    struct map_pair pair;
    alignas(max_align_t) char value[];
};

/* The pair that is looked for has no value yet. No search can place it without meeting both of its
 * neighbours, and a descent meets the nearest on each side last. */
static int compare_pairs(const void *a, const void *b)
{
    struct map_pair *wanted = (struct map_pair *)a;
    struct map_pair *met = (struct map_pair *)b;
    if (wanted->value)
        return -compare_pairs(b, a);
    int order = strcmp(wanted->key, met->key);
    *(order < 0 ? &wanted->next : &wanted->previous) = met;
    return (order > 0) - (order < 0);
}

void *map_find(const struct map *map, const char *key)
{
    struct map_pair **found = tfind(&(struct map_pair){.key = key}, &map->tree, compare_pairs);
    return found ? (*found)->value : NULL;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct map_pair *)a)->key, ((const struct map_pair *)b)->key);
}

void *map_claim(struct map *map, const char *key, size_t value_size)
{
    struct map_pair wanted = {.key = key};
    struct map_pair **kept = tsearch(&wanted, &map->tree, compare_pairs);
    if (!kept || *kept != &wanted)
        return kept ? (*kept)->value : NULL;
    size_t key_size = strlen(key) + 1;
    struct stored_pair *stored = calloc(1, sizeof *stored + value_size + key_size);
    if (!stored) {
        tdelete(&wanted, &map->tree, compare_keys);
        return NULL;
    }
    stored->pair = (struct map_pair){memcpy(stored->value + value_size, key, key_size),
                                     stored->value, wanted.next, wanted.previous};
    *kept = *(wanted.previous ? &wanted.previous->next : &map->first) = &stored->pair;
    if (wanted.next)
        wanted.next->previous = &stored->pair;
    return stored->value;
}

bool map_add(struct map *map, const char *key)
{
    bool *is_there = map_claim(map, key, sizeof *is_there);
    if (!is_there || *is_there)
        return false;
    return *is_there = true;
}

void map_remove(struct map *map, const char *key)
{
    struct map_pair **found = tfind(&(struct map_pair){.key = key}, &map->tree, compare_keys);
    if (!found)
        return;
    struct map_pair *pair = *found;
    tdelete(pair, &map->tree, compare_keys);
    *(pair->previous ? &pair->previous->next : &map->first) = pair->next;
    if (pair->next)
        pair->next->previous = pair->previous;
    free(pair);
}

static int match_any(const void *a, const void *b)
{
    (void)a;
    (void)b;
    return 0;
}

void map_destroy(struct map *map)
{
    while (map->tree) {
        struct map_pair *pair = *(struct map_pair **)map->tree;
        tdelete(pair, &map->tree, match_any);
        free(pair);
    }
    map->first = NULL;
}
