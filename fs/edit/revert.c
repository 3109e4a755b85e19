#include "fs/edit/revert.h"

#include "fs/edit/names.h"
#include "fs/edit/repack.h"
#include "fs/edit/save.h"
#include "fs/edit/settle.h"

/* The edits are repacked first, so that the file kept from before the revert has them all. If that
 * fails the revert goes on: it may be the very cure. */
static int restore_archive(struct editor *editor, struct buffer *message, struct error *error)
{
    struct error ignored;
    if (repack_is_needed(editor) && repack_now(editor, &ignored) != 0 &&
        !editor_has_original(editor)) {
        int status = repack_forgo(editor, error);
        if (status == 0)
            buffer_printf(
                message,
                "%s is still the original; its edits could not be repacked and are dropped\n",
                editor->volume->label);
        return status;
    }
    int status = repack_original(editor, error);
    if (status == 0)
        buffer_printf(
            message, "%s is the original again; the edited file is kept as %s/" STATE_REVERTED "\n",
            editor->volume->label, editor->state.folder);
    return status;
}

static int revert_archive(struct editor *editor, struct buffer *message, struct error *error)
{
    struct buffer ignored = {0};
    int status = settle_pending(editor, "", &ignored, error);
    buffer_destroy(&ignored);
    json_object_clear(editor->remarks);
    if (status != 0 || editor->history.count > 0)
        return status == 0 ? restore_archive(editor, message, error) : status;
    buffer_printf(message, "%s has no edits to revert\n", editor->volume->label);
    return repack_now(editor, error);
}

/* The raw file of the entry that holds all of `node` and can be replaced by itself, or NULL. */
static const struct catalog_node *holder_of(const struct archive *archive,
                                            const struct catalog_node *node)
{
    if (!node || !node->item || node->item->type->is_assembled)
        return NULL;
    const struct catalog_node *raw = catalog_raw_file(archive, node->item);
    return content_is_writable(raw) ? raw : NULL;
}

static int restore_entry(struct editor *editor, const struct archive *original,
                         const struct catalog_node *was, const struct catalog_node *now,
                         struct error *error)
{
    const struct archive *archive = editor_archive(editor);
    const struct entry *old = item_entry(original, was->item);
    struct transaction transaction = {0};
    struct reader reader;

    /* The import brings along what else depends on the entry; whatever it thinks of the bytes,
     * those that go in are the original's. */
    int status = reader_open_file(&reader, original, was, error);
    if (status == 0 && content_import(archive, now, reader.data, &transaction.edit, error) != 0)
        edit_destroy(&transaction.edit);
    struct entry entry = *item_entry(archive, now->item);
    entry.flags = old->flags;
    entry.data = old->data;
    transaction.edit.keeps = 0;
    if (status == 0)
        status = edit_put(&transaction.edit, &entry, error);
    if (status == 0)
        status = edit_drop_idle_changes(&transaction.edit, archive, error);
    if (status == 0)
        status = editor_transact(editor, &transaction, error);
    transaction_destroy(&transaction);
    reader_close(&reader);
    return status;
}

static int restore_file(struct editor *editor, const struct archive *original,
                        const struct catalog_node *was, const char *path, struct error *error)
{
    struct reader reader;
    struct save save = {.path = path, .may_restore = true};
    if (!content_is_writable(was))
        return 0;
    int status = reader_open_file(&reader, original, was, error);
    if (status == 0)
        status = state_new_spool(&editor->state, reader.data, &save.spool, NULL, error);
    reader_close(&reader);
    if (status == 0)
        status = names_save(editor, &save, error);
    spool_put(save.spool);
    return status;
}

static int restore_attribute(struct editor *editor, const struct archive *original,
                             const struct catalog_node *was, const char *path, struct error *error)
{
    const struct item *item = was->item;
    if (!item || !item->type->get_attribute || was->parent->item)
        return 0;
    struct buffer value = {0};
    bool has_value = item->type->get_attribute(original, item, 0, &value, error) == 0;
    int status = has_value ? save_attribute(editor, path, buffer_text(&value), error) : 0;
    buffer_destroy(&value);
    return status == -ENOTSUP ? 0 : status;
}

static int restore(struct editor *editor, const struct archive *original, const char *path,
                   struct error *error);

static int restore_children(struct editor *editor, const struct archive *original,
                            const struct catalog_node *was, const char *path, bool backwards,
                            struct error *error)
{
    const struct catalog_node *children = catalog_children(original, was);
    int status = children ? 0 : fail_memory(error);
    for (uint32_t i = 0; children && i < was->child_count; i++) {
        struct path child =
            path_join(path, children[backwards ? was->child_count - 1 - i : i].name);
        struct error failure;
        int outcome = restore(editor, original, child.text, &failure);
        if (outcome != 0) {
            status = outcome;
            *error = failure;
        }
    }
    return status;
}

static int restore_folder(struct editor *editor, const struct archive *original,
                          const struct catalog_node *was, const char *path, struct error *error)
{
    struct buffer names = {0};
    int status = 0;
    names_list(editor, path, &names);
    for (const char *name = NULL; status == 0 && (name = names_next(&names, name));) {
        struct path child = path_join(path, name);
        if (!catalog_lookup(original, child.text, false))
            status = names_remove_all(editor, child.text, error);
    }
    buffer_destroy(&names);
    /* A frame may only be possible once its neighbour has gone back. */
    if (status == 0 && restore_children(editor, original, was, path, false, error) != 0)
        status = restore_children(editor, original, was, path, true, error);
    return status;
}

static int restore(struct editor *editor, const struct archive *original, const char *path,
                   struct error *error)
{
    const struct catalog_node *was = catalog_lookup(original, path, false);
    if (!was)
        return names_remove_all(editor, path, error);
    const struct catalog_node *old_holder = holder_of(original, was);
    const struct catalog_node *holder =
        holder_of(editor_archive(editor), catalog_lookup(editor_archive(editor), path, false));
    if (holder && old_holder &&
        (view_of_path(path) == VIEW_RAW ||
         !history_has_others(&editor->history, path, holder->name)))
        return restore_entry(editor, original, old_holder, holder, error);

    /* The attribute decides what the pixels mean, so it goes first where the file exists. */
    bool exists = catalog_lookup(editor_archive(editor), path, false) != NULL;
    int status = exists ? restore_attribute(editor, original, was, path, error) : 0;
    if (status == 0)
        status = was->is_folder ? restore_folder(editor, original, was, path, error)
                                : restore_file(editor, original, was, path, error);
    return status == 0 && !exists ? restore_attribute(editor, original, was, path, error) : status;
}

static json_t *steps_to_forget(const struct editor *editor, const char *path)
{
    json_t *steps = json_array();
    history_forget(&editor->history, path, view_of_path(path) == VIEW_RAW ? path_name(path) : NULL,
                   steps);
    return steps;
}

static int restore_and_forget(struct editor *editor, const struct archive *original,
                              const char *path, struct error *error)
{
    struct buffer complaints = {0};
    struct path scope = path_depth(path) > 2 ? path_folder(path) : path_join(path, "");
    int status = restore(editor, original, path, error);
    if (status == 0)
        status = settle_pending(editor, scope.text, &complaints, error);
    if (status == 0 && complaints.size > 0)
        status = fail(error, EINVAL, "%.*s", (int)complaints.size - 1, buffer_text(&complaints));
    buffer_destroy(&complaints);

    struct transaction forgetting = {.history = steps_to_forget(editor, path)};
    if (status == 0)
        status = editor_transact(editor, &forgetting, error);
    transaction_destroy(&forgetting);
    return status == 0 ? repack_now(editor, error) : status;
}

/* What was moved to `path` returns to where it came from. */
static int drop_pending(struct editor *editor, const char *path, struct error *error)
{
    const struct pending *pending = editor_pending(editor, path);
    struct transaction transaction = {0};
    if (pending && pending->origin && editor_is_removed(editor, pending->origin))
        transaction_clear(&transaction, editor, pending->origin);
    transaction_clear(&transaction, editor, path);
    int status = editor_transact(editor, &transaction, error);
    transaction_destroy(&transaction);
    return status;
}

static int revert_path(struct editor *editor, const char *path, struct buffer *message,
                       struct error *error)
{
    if (!*path || strcmp(path, view_name(VIEW_RAW)) == 0)
        return revert_archive(editor, message, error);
    const struct catalog_node *node = catalog_lookup(editor_archive(editor), path, false);
    if (view_of_path(path) == VIEW_COUNT || view_of_path(path) == VIEW_PREVIEWS ||
        (node && !node->is_folder && !content_is_writable(node)))
        return fail(error, EACCES, "it is read-only and follows the files it is made from");
    const struct archive *original = NULL;
    int status = editor_original(editor, &original, error);
    if (status != 0)
        return status;
    if (!catalog_lookup(original, path, false) && !node && !editor_pending(editor, path))
        return fail(error, ENOENT, "neither the archive nor its original has such a file");
    status = drop_pending(editor, path, error);
    json_object_del(editor->remarks, path);
    if (status != 0 || editor->history.count == 0)
        return status;

    /* With nothing else edited, the way back is exact to the byte. */
    json_t *steps = steps_to_forget(editor, path);
    bool is_all = json_array_size(steps) == editor->history.count;
    json_decref(steps);
    if (is_all)
        return restore_archive(editor, message, error);
    archive_get(original);
    status = restore_and_forget(editor, original, path, error);
    archive_put(original);
    return status;
}

static bool revert_source(struct editing *editing, struct game *game, struct source *file,
                          const char *path, struct buffer *lines)
{
    struct volume *volume = game_volume(game, file);
    struct editor *editor = NULL;
    struct error error;
    int status = volume ? editing_acquire(editing, volume, &editor, &error) : fail_memory(&error);
    if (status == 0) {
        status = revert_path(editor, path, lines, &error);
        editing_release(editor);
    }
    if (status != 0)
        buffer_printf(lines, "%s: %s%snot reverted: %s\n", file->name, path, *path ? ": " : "",
                      error.message);
    return status == 0;
}

bool revert_in_game(struct editing *editing, struct game *game, const char *path,
                    struct buffer *lines)
{
    const char *rest = NULL;
    struct source *top = source_follow(game->root, path, false, &rest);
    if (!top) {
        buffer_printf(lines, "%s: no such file\n", path);
        return false;
    }
    if (!top->is_folder)
        return revert_source(editing, game, top, rest, lines);
    bool done = true;
    for (struct source *source = top; source; source = source_next(top, source))
        if ((source->volume && source->volume->editor) || state_exists_for(source))
            done &= revert_source(editing, game, source, "", lines);
    if (lines->size == 0)
        buffer_add_text(lines, "there are no edits to revert\n");
    return done;
}
