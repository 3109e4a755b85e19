/* The inside of an archive, shared by the core's own files. */
#pragma once

#include "formats/core/archive.h"

#include <pthread.h>
#include <stdatomic.h>

/* What all versions edited from one opened file have in common. */
struct lineage {
    atomic_uint references;
    struct arena arena; /* the container, and the entries as opened */
    struct buffer opened_entries;

    pthread_mutex_t mutex; /* guards `stores` */
    struct buffer stores;
};

/* An entry made by an edit. It ends with the last version that has it. */
struct edited_entry {
    struct entry entry;
    atomic_uint references;
    struct arena arena;
};

struct version {
    struct archive archive;
    atomic_uint references;
    struct lineage *lineage;
    const struct entry **entries;

    /* Each is made once, under its mutex. They are separate so that slow work on views never holds
     * up raw/, and because each may need the ones below it. */
    pthread_mutex_t views_mutex;
    struct listing *_Atomic views;
    pthread_mutex_t raw_mutex;
    struct listing *_Atomic raw;
    pthread_mutex_t derived_mutex;
    const void *_Atomic derived;
    struct arena derived_arena;
    pthread_mutex_t ids_mutex;
    uint64_t *_Atomic sorted_ids; /* id << 32 | index */

    /* For workload.c; 0 until they are needed. */
    _Atomic uint64_t known_bytes;
    _Atomic uint64_t known_pixels; /* plus one */
};

static inline struct version *version_of(const struct archive *archive)
{
    return (struct version *)archive;
}

/* A version with room for `capacity` entries and none in it, otherwise like `model`. */
struct version *version_create(const struct archive *model, struct lineage *lineage,
                               size_t capacity);

/* Puts an entry at the end, with a reference of its own. */
void version_append(struct version *version, const struct entry *entry);

/* The entry's index, or -1. */
int64_t version_index_of(struct version *version, uint32_t id);

void version_release_entry(const struct version *version, const struct entry *entry);

uint64_t version_new_stamps(uint64_t count);
