#include "formats/core/archive.h"

#include "formats/base/limits.h"
#include "formats/base/store.h"
#include "formats/core/snapshot.h"

#include <inttypes.h>

int archive_keep_store(const struct archive *archive, struct store *store, struct error *error)
{
    struct lineage *lineage = snapshot_of(archive)->lineage;
    pthread_mutex_lock(&lineage->mutex);
    buffer_add(&lineage->stores, &store, sizeof(struct store *));
    int status = buffer_status(&lineage->stores, error);
    pthread_mutex_unlock(&lineage->mutex);
    if (status == 0)
        store_get(store);
    return status;
}

const struct archive *archive_get(const struct archive *archive)
{
    snapshot_of(archive)->references++;
    return archive;
}

void archive_put(const struct archive *archive)
{
    snapshot_put(snapshot_of(archive));
}

int table_add(struct table_of_entries *table, const struct entry *entry, struct error *error)
{
    if (table->entries.size / sizeof *entry == LIMIT_ENTRIES)
        return fail(error, EFBIG, "it has more entries than the limit of %" PRIu32, LIMIT_ENTRIES);
    struct entry copy = {.id = entry->id, .flags = entry->flags, .data = entry->data};
    copy.name = arena_strdup(table->arena, entry->name ? entry->name : "");
    buffer_add(&table->entries, &copy, sizeof copy);
    return copy.name ? buffer_status(&table->entries, error) : fail_memory(error);
}

static int adopt_table(struct archive model, struct lineage *lineage, const struct archive **out,
                       struct error *error)
{
    struct entry *entries = (struct entry *)lineage->opened_entries.at;
    size_t count = lineage->opened_entries.size / sizeof *entries;
    struct snapshot *snapshot = snapshot_create(&model, lineage, count);
    if (!snapshot)
        return fail_memory(error);
    uint64_t stamp = snapshot_new_stamps(count);
    for (size_t i = 0; i < count; i++) {
        entries[i].stamp = stamp + i;
        snapshot_append(snapshot, &entries[i]);
    }
    *out = &snapshot->archive;
    return 0;
}

int archive_open(const struct format *format, const char *name, struct data file,
                 const struct host *host, const struct archive **out, struct error *error)
{
    struct lineage *lineage = lineage_create();
    if (!lineage)
        return fail_memory(error);

    struct archive model = {.format = format, .host = host};
    struct rope own_spans = {.arena = &lineage->arena};
    rope_add_data(&own_spans, file);
    model.name = arena_strdup(&lineage->arena, name);
    int status = model.name ? rope_finish(&own_spans, &model.file, error) : fail_memory(error);
    if (status == 0) {
        struct table_of_entries table = {
            .host = host, .archive_name = model.name, .arena = &lineage->arena};
        status = format->open(model.file, &table, error);
        lineage->opened_entries = table.entries;
        model.container = table.container;
    }
    if (status == 0)
        status = adopt_table(model, lineage, out, error);
    else if (status == -EBADMSG)
        error_prefix(error, "damaged %s", format->title);
    lineage_put(lineage);
    return status;
}

const struct archive *archive_select(const struct archive *archive, const uint32_t *ids,
                                     size_t count)
{
    struct snapshot *part = snapshot_create(archive, snapshot_of(archive)->lineage, count);
    for (size_t i = 0; part && i < count; i++) {
        const struct entry *entry = archive_find(archive, ids[i]);
        if (entry)
            snapshot_append(part, entry);
    }
    return part ? &part->archive : NULL;
}

int archive_repack(const struct archive *archive, struct arena *arena, struct data *out,
                   struct error *error)
{
    struct rope rope = {.arena = arena};
    int status = archive->format->repack(archive, &rope, error);
    return status == 0 ? rope_finish(&rope, out, error) : status;
}

int64_t archive_index_of(const struct archive *archive, uint32_t id)
{
    return snapshot_index_of(snapshot_of(archive), id);
}

const struct entry *archive_find(const struct archive *archive, uint32_t id)
{
    int64_t index = archive_index_of(archive, id);
    return index < 0 ? NULL : archive->entries[index];
}

uint32_t archive_next_id(const struct archive *archive)
{
    uint32_t next = snapshot_of(archive)->known_next_id;
    if (next > 0)
        return next;
    for (uint32_t i = 0; i < archive->entry_count; i++)
        if (archive->entries[i]->id >= next)
            next = archive->entries[i]->id + 1;
    snapshot_of(archive)->known_next_id = next;
    return next;
}

int archive_derived(const struct archive *archive, archive_deriver *derive, const void **out,
                    struct error *error)
{
    struct snapshot *snapshot = snapshot_of(archive);
    int status = 0;
    if (!snapshot->derived) {
        pthread_mutex_lock(&snapshot->derived_mutex);
        const void *derived = snapshot->derived;
        if (!derived)
            status = derive(archive, &snapshot->derived_arena, &derived, error);
        if (status == 0)
            snapshot->derived = derived;
        else
            arena_destroy(&snapshot->derived_arena);
        pthread_mutex_unlock(&snapshot->derived_mutex);
    }
    *out = snapshot->derived;
    return status;
}
