#include "fs/change/stage.h"

#include "formats/core/keys.h"

/* Rehearsing costs as much as opening the archive. That is next to nothing with few entries, and
 * worth it when the archive nears what 32-bit offsets can hold. */
#define REHEARSED_ENTRIES_MAX 512
#define REHEARSED_BYTES_MIN (1024 * MEBIBYTE)

/* An animation may have something to say of each of its frames. */
#define REMARK_BYTES_MAX 400

int archive_rehearse(const struct archive *archive, struct error *error)
{
    struct arena arena = {0};
    struct data file = {0};
    const struct archive *reopened = NULL;
    int status = archive_repack(archive, &arena, &file, error);
    if (status == 0)
        status = archive_reopen(archive, file, &reopened, error);
    archive_put(reopened);
    arena_destroy(&arena);
    return status;
}

static bool is_worth_rehearsing(const struct archive *archive, const struct edit *edit)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < archive->entry_count; i++)
        size += archive->entries[i]->data.size;
    return archive->entry_count <= REHEARSED_ENTRIES_MAX + edit->change_count ||
           size >= REHEARSED_BYTES_MIN;
}

int stage_entries(const struct batch *batch, struct editor *editor, struct edit *edit,
                  struct error *error)
{
    const struct archive *before = archive_get(editor_archive(editor));
    int status = editor_stage_edit(editor, edit, error);
    /* Only the limit on entries is the edit's own fault. */
    if (status != 0 && before->entry_count + edit->change_count <= LIMIT_ENTRIES)
        status = -EIO;
    if (status == 0 && edit->change_count > 0 && batch->rehearses &&
        is_worth_rehearsing(editor_archive(editor), edit))
        status = archive_rehearse(editor_archive(editor), error);
    if (status != 0)
        editor_stage_archive(editor, before);
    archive_put(before);
    return status;
}

void stage_note_taken(struct change *change, const struct archive *archive,
                      const struct catalog_node *node, struct edit *edit)
{
    const char *notes = buffer_text(&edit->notes);
    change->outcome = OUTCOME_TAKEN;
    if (change->remark.size < REMARK_BYTES_MAX && !strstr(buffer_text(&change->remark), notes))
        change_say(&change->remark, notes);
    change_say(&change->warning, buffer_text(&edit->warning));
    struct path path = node ? path_of_node(node) : path_join(change->path, "");
    struct path key = node ? key_of_node(archive, node) : path;
    while (!node && strlen(key.text) < sizeof key.text - 1 && keys_find(change->start, key.text))
        key = path_printf("%s'", key.text);
    struct path entry = node && node->item ? key_of_raw_file(archive, node->item) : key;
    editor_stage_step(change->editor, key.text, path_name(entry.text), path.text);
    if (change->old_path && strcmp(change->key ? change->key : "", key.text) == 0)
        editor_stage_step(change->editor, key.text, path_name(entry.text), change->path);
}

int stage_edit(struct batch *batch, struct change *change, const struct catalog_node *node,
               struct edit *edit, struct error *error)
{
    const struct archive *archive = archive_get(editor_archive(change->editor));
    int status = edit_drop_idle_changes(edit, archive, error);
    if (status == 0)
        status = stage_entries(batch, change->editor, edit, error);
    if (status == 0 && edit->change_count > 0)
        stage_note_taken(change, archive, node, edit);
    archive_put(archive);
    return status;
}
