#include "formats/mqdb/name_list.h"

#include <stdlib.h>

/* Whether the entry's name is the one that the opened file gives it. */
static bool keeps_name(const struct mqdb_container *container, const struct entry *entry)
{
    const struct mqdb_slot *slot = mqdb_find_slot(container, entry->id);
    char name[MQDB_NAME_CAPACITY] = "";
    if (slot && slot->name_row != MQDB_NONE)
        mqdb_name_text(container, slot->name_row, name);
    return strcmp(name, entry->name) == 0;
}

static int compare_name_to_entry(const void *name, const void *entry)
{
    return strcmp(name, (*(const struct entry *const *)entry)->name);
}

static int compare_entries(const void *a, const void *b)
{
    return compare_name_to_entry((*(const struct entry *const *)a)->name, b);
}

/* The entries that need a new row, sorted by name. */
struct newcomers {
    const struct entry **entries;
    size_t count;
};

static bool row_stays(const struct archive *archive, uint32_t row, const char *name,
                      const struct newcomers *newcomers)
{
    const struct mqdb_container *container = mqdb_container(archive);
    uint32_t id = mqdb_name_id(container, row);
    const struct mqdb_slot *slot = mqdb_find_slot(container, id);
    const struct entry *entry = archive_find(archive, id);
    if (entry ? !keeps_name(container, entry) : slot && id >= container->layout->first_entry_id)
        return false;
    /* The game stops at the first row with a name, so a dead row would hide a newcomer. */
    return (slot && slot->name_row == row) ||
           !bsearch(name, newcomers->entries, newcomers->count, sizeof(const struct entry *),
                    compare_name_to_entry);
}

static void add_row(const struct mqdb_layout *layout, const struct entry *entry, struct buffer *out)
{
    uint8_t *row = buffer_extend(out, layout->row_bytes);
    if (!row)
        return;
    memset(row, 0, layout->row_bytes);
    put_le32(row + layout->id_offset, entry->id);
    memcpy(row + layout->name_offset, entry->name, strnlen(entry->name, layout->name_bytes));
}

static void add_rows(const struct archive *archive, const struct newcomers *newcomers,
                     struct buffer *out)
{
    const struct mqdb_container *container = mqdb_container(archive);
    size_t next = 0;
    for (uint32_t row = 0; row < container->name_count; row++) {
        char name[MQDB_NAME_CAPACITY];
        mqdb_name_text(container, row, name);
        if (!row_stays(archive, row, name, newcomers))
            continue;
        while (next < newcomers->count && strcmp(newcomers->entries[next]->name, name) < 0)
            add_row(container->layout, newcomers->entries[next++], out);
        buffer_add(out, mqdb_name_row(container, row), container->layout->row_bytes);
    }
    while (next < newcomers->count)
        add_row(container->layout, newcomers->entries[next++], out);
}

int mqdb_write_name_list(const struct archive *archive, struct buffer *out, struct error *error)
{
    const struct mqdb_container *container = mqdb_container(archive);
    const struct mqdb_layout *layout = container->layout;
    struct newcomers newcomers = {
        .entries = calloc((size_t)archive->entry_count + 1, sizeof(const struct entry *))};
    if (!newcomers.entries)
        return fail_memory(error);
    for (uint32_t i = 0; i < archive->entry_count; i++)
        if (!keeps_name(container, archive->entries[i]))
            newcomers.entries[newcomers.count++] = archive->entries[i];
    qsort(newcomers.entries, newcomers.count, sizeof(const struct entry *), compare_entries);

    buffer_add(out, container->names.at, layout->head_bytes);
    add_rows(archive, &newcomers, out);
    free(newcomers.entries);
    if (layout->counted && !out->failed)
        put_le32(out->at, (uint32_t)((out->size - layout->head_bytes) / layout->row_bytes));
    const uint8_t *tail = mqdb_name_row(container, container->name_count);
    buffer_add(out, tail, (size_t)(container->names.at + container->names.size - tail));
    return buffer_status(out, error);
}
