/* The inside of an archive, for the core's own files and workload.c. */
#pragma once

#include "formats/core/entry.h"
#include "formats/core/key_table.h"

#include <pthread.h>
#include <stdatomic.h>

/* What all snapshots edited from one opened file have in common. */
struct lineage {
    atomic_uint references;
    struct arena arena; /* the container, and the entries as opened */
    struct buffer opened_entries;
    struct key_pool pool;
    struct lineage *parents[2]; /* of a join, whose entries refer to theirs; otherwise NULL */

    pthread_mutex_t mutex; /* guards `stores` */
    struct buffer stores;
};

struct snapshot {
    struct archive archive;
    atomic_uint references;
    struct lineage *lineage;
    const struct entry **entries;
    struct key_table keys;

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

    /* For archive_next_id(), snapshot_bytes() and workload.c; 0 until they are needed. */
    _Atomic uint32_t known_next_id;
    _Atomic uint64_t known_bytes;
    _Atomic uint64_t known_pixels; /* plus one */
};

static inline struct snapshot *snapshot_of(const struct archive *archive)
{
    return (struct snapshot *)archive;
}

/* An empty one, or NULL. Its last snapshot keeps it. */
struct lineage *lineage_create(void);
void lineage_put(struct lineage *lineage);

/* A snapshot with room for `capacity` entries and none in it, otherwise like `model`. */
struct snapshot *snapshot_create(const struct archive *model, struct lineage *lineage,
                                 size_t capacity);

/* The archive's entries, with room for `spare` more and no keys; or NULL. */
struct snapshot *snapshot_copy(const struct archive *archive, size_t spare);

/* An empty snapshot like `archive` but with the file and container of `base`, in a new lineage
 * that keeps the stores and opened entries of both; or NULL. */
struct snapshot *snapshot_join(const struct archive *archive, const struct archive *base,
                               size_t capacity);

/* Accepts NULL. */
void snapshot_put(struct snapshot *snapshot);

/* Gives a snapshot that has no keys a table of these rows. */
int snapshot_set_keys(struct snapshot *snapshot, struct buffer *rows, struct error *error);

/* Makes the data depend on nothing but the arena and stores. False if memory runs out. */
bool snapshot_copy_data(struct arena *arena, struct data *data);

/* A copy with a new stamp and time and one reference, or NULL. */
const struct entry *snapshot_make_entry(const struct entry *model);

/* Whether it came from snapshot_make_entry(), and so ends with the last snapshot that has it. */
bool snapshot_is_edited(const struct snapshot *snapshot, const struct entry *entry);

/* Puts an entry at the end, with a reference of its own. */
void snapshot_append(struct snapshot *snapshot, const struct entry *entry);

/* The entry's index, or -1. */
int64_t snapshot_index_of(struct snapshot *snapshot, uint32_t id);

void snapshot_release_entry(const struct snapshot *snapshot, const struct entry *entry);

uint64_t snapshot_new_stamps(uint64_t count);

/* The bytes that the archive has to show for its claims. */
uint64_t snapshot_bytes(const struct archive *archive);
