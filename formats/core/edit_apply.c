/* The archive that follows from another, by an edit or by a repack. */
#include "formats/base/limits.h"
#include "formats/core/edit.h"
#include "formats/core/key_rows.h"
#include "formats/core/listing.h"
#include "formats/core/snapshot.h"

#include <inttypes.h>

/* Leaves NULL where an entry is removed, so that the old snapshot's indices stay right. */
static int apply_change(struct snapshot *old, struct snapshot *fresh,
                        const struct entry_change *change, unsigned *keeps, struct error *error)
{
    int64_t index = snapshot_index_of(old, change->entry.id);
    const struct entry *edited = change->removes ? NULL : snapshot_make_entry(&change->entry);
    if (!change->removes && !edited)
        return fail_memory(error);
    if (index < 0 && edited && *keeps & EDIT_ADDS_NO_VIEWS)
        *keeps &= ~(unsigned)EDIT_KEEPS_RAW_LISTING;
    else if (index < 0 || !edited || strcmp(old->entries[index]->name, change->entry.name) != 0)
        *keeps = 0;
    if (index >= 0)
        snapshot_release_entry(fresh, fresh->entries[index]);
    else
        index = fresh->archive.entry_count++;
    fresh->entries[index] = edited;
    return 0;
}

static void close_gaps(struct snapshot *snapshot)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < snapshot->archive.entry_count; i++)
        if (snapshot->entries[i])
            snapshot->entries[kept++] = snapshot->entries[i];
    snapshot->archive.entry_count = kept;
}

/* An entry's name in raw/ may follow from its bytes, and its key must not. */
static void hold_changed_entries(const struct archive *archive, const struct edit *edit,
                                 struct buffer *rows)
{
    struct snapshot *old = snapshot_of(archive);
    const struct listing *raw = old->raw;
    for (size_t i = 0; raw && i < edit->change_count; i++) {
        int64_t index = snapshot_index_of(old, edit->changes[i].entry.id);
        if (index >= 0 && !edit->changes[i].removes && raw->by_entry[index])
            key_rows_hold(archive, raw->by_entry[index], false, rows);
    }
}

static void release_names(const struct archive *archive, const struct edit *edit,
                          struct key_table *table)
{
    const uint32_t *renamed = (const uint32_t *)edit->keys.renamed_ids.at;
    for (size_t i = 0; i < edit->keys.renamed_ids.size / sizeof *renamed; i++)
        key_table_rename_entry(table, renamed[i]);
    for (size_t i = 0; i < edit->change_count; i++) {
        const struct entry_change *change = &edit->changes[i];
        const struct entry *old = archive_find(archive, change->entry.id);
        if (change->removes)
            key_table_remove_entry(table, change->entry.id);
        else if (old && strcmp(old->name, change->entry.name) != 0)
            key_table_rename_entry(table, change->entry.id);
    }
    key_table_tidy(table);
}

static int carry_keys(const struct archive *archive, const struct edit *edit, unsigned keeps,
                      struct snapshot *fresh, struct error *error)
{
    struct key_pool *pool = &fresh->lineage->pool;
    struct buffer rows = {.failed = edit->keys.held.failed};
    if (edit->keys.held.size > 0)
        buffer_add(&rows, edit->keys.held.at, edit->keys.held.size);
    key_rows_chosen(archive, &rows);
    if (!(keeps & EDIT_KEEPS_RAW_LISTING))
        hold_changed_entries(archive, edit, &rows);
    int status = key_table_merge(&snapshot_of(archive)->keys, &rows, pool, &fresh->keys, error);
    buffer_destroy(&rows);
    if (status != 0 || fresh->keys.count == 0)
        return status;
    release_names(archive, edit, &fresh->keys);
    return edit->keys.picture ? key_table_move_picture(&fresh->keys, &edit->keys, pool, error) : 0;
}

int archive_apply(const struct archive *archive, const struct edit *edit,
                  const struct archive **out, struct error *error)
{
    struct snapshot *old = snapshot_of(archive);
    struct snapshot *fresh = snapshot_copy(archive, edit->change_count);
    if (!fresh)
        return fail_memory(error);

    int status = 0;
    unsigned keeps = edit->keys.picture || edit->keys.renamed_ids.size > 0 ? 0 : edit->keeps;
    bool removes = false;
    for (size_t i = 0; status == 0 && i < edit->change_count; i++) {
        status = apply_change(old, fresh, &edit->changes[i], &keeps, error);
        removes |= edit->changes[i].removes;
    }
    if (removes)
        close_gaps(fresh);
    if (status == 0 && fresh->archive.entry_count > LIMIT_ENTRIES)
        status =
            fail(error, EFBIG, "that would pass the limit of %" PRIu32 " entries", LIMIT_ENTRIES);
    if (status == 0)
        status = carry_keys(archive, edit, keeps, fresh, error);
    if (status != 0) {
        archive_put(&fresh->archive);
        return status;
    }
    if (keeps & EDIT_KEEPS_RAW_LISTING)
        fresh->raw = listing_get(old->raw);
    if (keeps & EDIT_KEEPS_VIEW_LISTING)
        fresh->views = listing_get(old->views);
    *out = &fresh->archive;
    return 0;
}

static int inherit_entries(const struct archive *old, const struct archive *fresh,
                           struct error *error)
{
    if (old->entry_count != fresh->entry_count)
        return fail(error, EBADMSG, "it has %" PRIu32 " entries instead of %" PRIu32,
                    fresh->entry_count, old->entry_count);
    struct entry *entries = (struct entry *)snapshot_of(fresh)->lineage->opened_entries.at;
    for (uint32_t i = 0; i < old->entry_count; i++) {
        const struct entry *was = old->entries[i];
        if (was->data.size != entries[i].data.size || was->flags != entries[i].flags ||
            strcmp(was->name, entries[i].name) != 0)
            return fail(error, EBADMSG, "entry %" PRIu32 " differs", was->id);
        entries[i].stamp = was->stamp;
        entries[i].changed = was->changed;
    }
    return 0;
}

static int inherit_keys(const struct archive *old, const struct archive *fresh, struct error *error)
{
    struct buffer settled = {0};
    int status = key_rows_settled(old, &settled, error);
    struct key_row *rows = (struct key_row *)settled.at;
    for (size_t i = 0; i < settled.size / sizeof *rows; i++)
        if (!rows[i].picture)
            rows[i].id = fresh->entries[snapshot_index_of(snapshot_of(old), rows[i].id)]->id;
    if (status == 0)
        status = snapshot_set_keys(snapshot_of(fresh), &settled, error);
    buffer_destroy(&settled);
    return status;
}

int archive_reopen(const struct archive *archive, struct data file, const struct archive **out,
                   struct error *error)
{
    const struct archive *fresh = NULL;
    int status = archive_open(archive->format, archive->name, file, archive->host, &fresh, error);
    if (status == 0)
        status = inherit_entries(archive, fresh, error);
    if (status == 0)
        status = inherit_keys(archive, fresh, error);
    if (status != 0) {
        archive_put(fresh);
        return fail_within(error, status, "the repacked archive would not read back");
    }
    *out = fresh;
    return 0;
}
