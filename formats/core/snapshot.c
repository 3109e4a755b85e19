#include "formats/core/snapshot.h"

#include "formats/base/store.h"
#include "formats/core/listing.h"

#include <stdlib.h>

struct edited_entry {
    struct entry entry;
    atomic_uint references;
    struct arena arena;
};

uint64_t snapshot_new_stamps(uint64_t count)
{
    static _Atomic uint64_t next = 1;
    return atomic_fetch_add(&next, count);
}

struct lineage *lineage_create(void)
{
    struct lineage *lineage = calloc(1, sizeof *lineage);
    if (!lineage)
        return NULL;
    lineage->references = 1;
    pthread_mutex_init(&lineage->mutex, NULL);
    pthread_mutex_init(&lineage->pool.mutex, NULL);
    return lineage;
}

void lineage_put(struct lineage *lineage)
{
    if (!lineage || --lineage->references > 0)
        return;
    struct store **stores = (struct store **)lineage->stores.at;
    for (size_t i = 0; i < lineage->stores.size / sizeof(struct store *); i++)
        store_put(stores[i]);
    buffer_destroy(&lineage->stores);
    buffer_destroy(&lineage->opened_entries);
    arena_destroy(&lineage->arena);
    pthread_mutex_destroy(&lineage->mutex);
    arena_destroy(&lineage->pool.arena);
    pthread_mutex_destroy(&lineage->pool.mutex);
    for (size_t i = 0; i < COUNT_OF(lineage->parents); i++)
        lineage_put(lineage->parents[i]);
    free(lineage);
}

struct snapshot *snapshot_create(const struct archive *model, struct lineage *lineage,
                                 size_t capacity)
{
    struct snapshot *snapshot = calloc(1, sizeof *snapshot);
    const struct entry **entries = malloc((capacity + 1) * sizeof(const struct entry *));
    if (!snapshot || !entries) {
        free(snapshot);
        free(entries);
        return NULL;
    }
    snapshot->archive = *model;
    snapshot->archive.entries = snapshot->entries = entries;
    snapshot->archive.entry_count = 0;
    snapshot->archive.stamp = snapshot_new_stamps(1);
    snapshot->references = 1;
    snapshot->lineage = lineage;
    lineage->references++;
    pthread_mutex_init(&snapshot->views_mutex, NULL);
    pthread_mutex_init(&snapshot->raw_mutex, NULL);
    pthread_mutex_init(&snapshot->derived_mutex, NULL);
    pthread_mutex_init(&snapshot->ids_mutex, NULL);
    return snapshot;
}

struct snapshot *snapshot_join(const struct archive *archive, const struct archive *base,
                               size_t capacity)
{
    struct lineage *lineage = lineage_create();
    if (!lineage)
        return NULL;
    lineage->parents[0] = snapshot_of(archive)->lineage;
    lineage->parents[1] = snapshot_of(base)->lineage;
    for (size_t i = 0; i < COUNT_OF(lineage->parents); i++)
        lineage->parents[i]->references++;
    struct archive model = *archive;
    model.file = base->file;
    model.container = base->container;
    struct snapshot *snapshot = snapshot_create(&model, lineage, capacity);
    lineage_put(lineage);
    return snapshot;
}

int snapshot_set_keys(struct snapshot *snapshot, struct buffer *rows, struct error *error)
{
    return key_table_merge(&(struct key_table){0}, rows, &snapshot->lineage->pool, &snapshot->keys,
                           error);
}

bool snapshot_copy_data(struct arena *arena, struct data *data)
{
    struct rope rope = {.arena = arena};
    while (rope.size < data->size && !rope.failed) {
        struct span span = data_span_at(*data, rope.size);
        if (span.store)
            rope_add_span(&rope, span);
        else
            rope_add_bytes(&rope, span.memory, (size_t)span.size);
    }
    struct error ignored;
    return rope_finish(&rope, data, &ignored) == 0;
}

const struct entry *snapshot_make_entry(const struct entry *model)
{
    struct edited_entry *edited = calloc(1, sizeof *edited);
    if (!edited)
        return NULL;
    edited->references = 1;
    edited->entry = *model;
    edited->entry.stamp = snapshot_new_stamps(1);
    clock_gettime(CLOCK_REALTIME, &edited->entry.changed);
    edited->entry.name = arena_strdup(&edited->arena, model->name);
    if (edited->entry.name && snapshot_copy_data(&edited->arena, &edited->entry.data))
        return &edited->entry;
    arena_destroy(&edited->arena);
    free(edited);
    return NULL;
}

bool snapshot_is_edited(const struct snapshot *snapshot, const struct entry *entry)
{
    const struct buffer *opened = &snapshot->lineage->opened_entries;
    return (uintptr_t)entry - (uintptr_t)opened->at >= opened->size;
}

static struct edited_entry *as_edited(const struct snapshot *snapshot, const struct entry *entry)
{
    return snapshot_is_edited(snapshot, entry) ? (struct edited_entry *)entry : NULL;
}

void snapshot_append(struct snapshot *snapshot, const struct entry *entry)
{
    struct edited_entry *edited = as_edited(snapshot, entry);
    if (edited)
        edited->references++;
    snapshot->entries[snapshot->archive.entry_count++] = entry;
}

/* Each save does this and snapshot_put() for all entries, of which few are edited. */
static uint32_t next_edited(const struct snapshot *snapshot, uint32_t index)
{
    while (index < snapshot->archive.entry_count &&
           !snapshot_is_edited(snapshot, snapshot->entries[index]))
        index++;
    return index;
}

struct snapshot *snapshot_copy(const struct archive *archive, size_t spare)
{
    uint32_t count = archive->entry_count;
    struct snapshot *snapshot =
        snapshot_create(archive, snapshot_of(archive)->lineage, count + spare);
    if (!snapshot)
        return NULL;
    memcpy(snapshot->entries, archive->entries, count * sizeof(const struct entry *));
    snapshot->archive.entry_count = count;
    for (uint32_t i = 0; (i = next_edited(snapshot, i)) < count; i++)
        ((struct edited_entry *)snapshot->entries[i])->references++;
    return snapshot;
}

void snapshot_release_entry(const struct snapshot *snapshot, const struct entry *entry)
{
    struct edited_entry *edited = as_edited(snapshot, entry);
    if (edited && --edited->references == 0) {
        arena_destroy(&edited->arena);
        free(edited);
    }
}

void snapshot_put(struct snapshot *snapshot)
{
    if (!snapshot || --snapshot->references > 0)
        return;
    for (uint32_t i = 0; (i = next_edited(snapshot, i)) < snapshot->archive.entry_count; i++)
        snapshot_release_entry(snapshot, snapshot->entries[i]);
    listing_put(snapshot->views);
    listing_put(snapshot->raw);
    arena_destroy(&snapshot->derived_arena);
    key_table_destroy(&snapshot->keys);
    free(snapshot->sorted_ids);
    free(snapshot->entries);
    pthread_mutex_destroy(&snapshot->views_mutex);
    pthread_mutex_destroy(&snapshot->raw_mutex);
    pthread_mutex_destroy(&snapshot->derived_mutex);
    pthread_mutex_destroy(&snapshot->ids_mutex);
    lineage_put(snapshot->lineage);
    free(snapshot);
}

static int compare_ids(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a >> 32, *(const uint64_t *)b >> 32);
}

static const uint64_t *sorted_ids(struct snapshot *snapshot)
{
    if (snapshot->sorted_ids)
        return snapshot->sorted_ids;
    uint32_t count = snapshot->archive.entry_count;
    pthread_mutex_lock(&snapshot->ids_mutex);
    uint64_t *ids = snapshot->sorted_ids ? NULL : malloc(count * sizeof *ids);
    if (ids) {
        bool ascending = true;
        for (uint32_t i = 0; i < count; i++) {
            ids[i] = (uint64_t)snapshot->entries[i]->id << 32 | i;
            ascending &= i == 0 || ids[i - 1] < ids[i];
        }
        if (!ascending)
            qsort(ids, count, sizeof *ids, compare_ids);
        snapshot->sorted_ids = ids;
    }
    pthread_mutex_unlock(&snapshot->ids_mutex);
    return snapshot->sorted_ids;
}

int64_t snapshot_index_of(struct snapshot *snapshot, uint32_t id)
{
    uint32_t count = snapshot->archive.entry_count;
    if (id < count && snapshot->entries[id]->id == id)
        return id;
    const uint64_t *ids = count > 0 ? sorted_ids(snapshot) : NULL;
    if (ids) {
        uint64_t key = (uint64_t)id << 32;
        const uint64_t *found = bsearch(&key, ids, count, sizeof *ids, compare_ids);
        return found ? (int64_t)(*found & UINT32_MAX) : -1;
    }
    /* Short of memory, the answer must still be right. */
    for (uint32_t i = 0; i < count; i++)
        if (snapshot->entries[i]->id == id)
            return i;
    return -1;
}

uint64_t snapshot_bytes(const struct archive *archive)
{
    struct snapshot *snapshot = snapshot_of(archive);
    if (!snapshot->known_bytes) {
        uint64_t bytes = 0;
        for (uint32_t i = 0; i < archive->entry_count; i++)
            bytes += archive->entries[i]->data.size;
        snapshot->known_bytes = max_u64(bytes, archive->file.size);
    }
    return snapshot->known_bytes;
}
