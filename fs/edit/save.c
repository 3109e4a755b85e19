#include "fs/edit/save.h"

#include "formats/picture/png.h"
#include "formats/text/names.h"
#include "fs/edit/remarks.h"

#include <stdlib.h>

int save_open_spool(struct editor *editor, const struct spool *spool, struct store **out,
                    struct error *error)
{
    int status = spool_open(spool, editor->volume->game->stores, out, error);
    /* With no journal to copy them to, entries go on referring to the user's own files. */
    return status == 0 && editor->all_or_nothing ? archive_keep_store(editor->on_disk, *out, error)
                                                 : status;
}

const char *save_entry_name(const struct archive *archive, const struct catalog_node *node)
{
    return node->item ? catalog_raw_file(archive, node->item)->name : node->name;
}

bool save_matches(const struct archive *archive, const char *path, struct data content)
{
    const struct catalog_node *file = catalog_lookup(archive, path, false);
    return file && !file->is_folder && content_matches(archive, file, content);
}

bool save_matches_any_frame(const struct archive *archive, const char *path, struct data content)
{
    struct path name = path_folder(path);
    const struct catalog_node *folder = catalog_lookup(archive, name.text, false);
    const struct catalog_node *frames =
        folder && folder->is_folder && folder->item ? catalog_children(archive, folder) : NULL;
    if (!frames)
        return save_matches(archive, path, content);
    /* The nearest first: frames seldom move far, and each try decodes two pictures. */
    uint64_t start = min_u64(strtoul(path_name(path), NULL, 10), folder->child_count - 1);
    for (uint64_t distance = 0; distance < folder->child_count; distance++) {
        uint64_t later = start + distance + 1;
        if ((distance <= start && content_matches(archive, &frames[start - distance], content)) ||
            (later < folder->child_count && content_matches(archive, &frames[later], content)))
            return true;
    }
    return false;
}

bool save_is_stale(struct editor *editor, const char *path, struct data content)
{
    const struct archive *original = NULL;
    struct error ignored;
    return editor->history.count > 0 && !history_was_last(&editor->history, path) &&
           editor_original(editor, &original, &ignored) == 0 &&
           save_matches(original, path, content);
}

static int refuse_if_stale(struct editor *editor, const struct save *save, struct data content,
                           struct error *error)
{
    if (save->may_restore || !save_is_stale(editor, save->path, content))
        return 0;
    return fail(error, ESTALE,
                "this is the original content, and would undo an edit made through another file; "
                "use `relicfs revert` to undo it, or `relicfs pack` to bring back a whole tree");
}

static void hold(const struct save *save, struct data content, struct transaction *transaction)
{
    transaction_set(transaction, (struct pending){.path = save->path,
                                                  .kind = PENDING_FILE,
                                                  .spool = save->spool,
                                                  .origin = save->origin,
                                                  .attribute = save->attribute,
                                                  .size = content.size});
}

static void cancel_removal(const struct editor *editor, const char *path,
                           struct transaction *transaction)
{
    transaction_clear(transaction, editor, path);
    edit_note(&transaction->edit, "%s had been removed or moved, and is back to hold this edit",
              path);
}

/* The commit would take the entry away with its other file, or give it the moved file's old bytes.
 */
static void keep_entry(const struct editor *editor, const struct archive *archive,
                       const struct item *item, struct transaction *transaction)
{
    const struct pending_list *list = &editor->volume->pending;
    if (item->type->is_assembled)
        return;
    if (item->view != VIEW_RAW) {
        struct path raw = path_join(view_name(VIEW_RAW), catalog_raw_file(archive, item)->name);
        if (editor_is_removed(editor, raw.text))
            cancel_removal(editor, raw.text, transaction);
        return;
    }
    for (enum view view = VIEW_RAW + 1; view < VIEW_COUNT; view++) {
        struct pending_list below = pending_below(list, view_name(view));
        for (size_t i = 0; i < below.count; i++) {
            const char *other = below.items[i]->path;
            bool is_removal = below.items[i]->kind == PENDING_REMOVED && path_depth(other) == 2;
            const struct catalog_node *node =
                is_removal ? catalog_lookup(archive, other, false) : NULL;
            if (node && node->item && !node->item->type->is_assembled &&
                node->item->entry == item->entry)
                cancel_removal(editor, other, transaction);
        }
    }
}

/* A moved picture waits with the pixels that it had, and which entries those came from is the
 * format's secret. */
static int refuse_if_under_move(const struct editor *editor, const struct archive *archive,
                                struct error *error)
{
    const struct pending_list *list = &editor->volume->pending;
    struct pending_list below = pending_below(list, view_name(VIEW_IMAGES));
    for (size_t i = 0; i < below.count; i++) {
        const struct pending *moved = below.items[i];
        bool is_move = moved->origin && !path_is_scratch(moved->path);
        const struct catalog_node *node =
            is_move ? catalog_lookup(archive, moved->origin, false) : NULL;
        if (node && node->item && node->item->type->is_assembled)
            return fail(error, EBUSY,
                        "the move of %s waits for a commit and could undo this edit; run `relicfs "
                        "commit` first",
                        moved->origin);
    }
    return 0;
}

static int overwrite(struct editor *editor, const struct save *save, const struct archive *archive,
                     const struct catalog_node *file, struct data content,
                     struct transaction *transaction, struct error *error)
{
    struct edit *edit = &transaction->edit;
    int status = content_import(archive, file, content, edit, error);
    bool must_wait = status == -EAGAIN;
    if (must_wait)
        edit_destroy(edit);
    else if (status != 0)
        return status;
    status =
        must_wait || edit->change_count > 0 ? refuse_if_stale(editor, save, content, error) : 0;
    if (status == 0 && edit->change_count > 0 && file->item->view == VIEW_RAW)
        status = refuse_if_under_move(editor, archive, error);
    if (status == 0 && edit->change_count > 0) {
        transaction_remember(transaction, save->path, save_entry_name(archive, file));
        keep_entry(editor, archive, file->item, transaction);
    }
    if (must_wait)
        hold(save, content, transaction);
    else if (editor_pending(editor, save->path))
        transaction_set(transaction, (struct pending){.path = save->path});
    return status;
}

/* Only the content can be judged yet. A name that will not do may be an editor's temporary. */
static int vet_new_file(struct editor *editor, const struct save *save, struct data content,
                        struct error *error)
{
    const struct archive *archive = editor_archive(editor);
    const char *name = path_name(save->path);
    struct new_file file = {view_of_path(save->path), name, content, save->attribute};
    if (content.size == 0 || save->origin || path_is_scratch(save->path))
        return 0;
    int status = refuse_if_stale(editor, save, content, error);
    if (status != 0 || editor->all_or_nothing)
        return status;
    if (path_depth(save->path) == 2 && archive->format->create) {
        struct edit trial = {0};
        status = archive->format->create(archive, &file, &trial, error);
        edit_destroy(&trial);
    } else if (file.view == VIEW_IMAGES && name_has_extension(name, ".png")) {
        struct picture trial = {0};
        status = png_decode_data(content, &trial, error);
        picture_destroy(&trial);
    }
    return status == -EINVAL || status == -EFBIG ? status : 0;
}

static int try_save(struct editor *editor, const struct save *save, struct data content,
                    struct transaction *transaction, struct error *error)
{
    const struct archive *archive =
        save->instead_from ? save->instead_from : editor_archive(editor);
    const struct catalog_node *file = NULL;
    int status = catalog_find(archive, save->path, false, &file, error);
    if (status == 0 && file->is_folder) {
        status = fail(error, EISDIR, "the archive has a folder of this name");
    } else if (status == 0) {
        status = overwrite(editor, save, archive, file, content, transaction, error);
    } else if (status == -ENOENT) {
        status = vet_new_file(editor, save, content, error);
        hold(save, content, transaction);
    }
    if (status == 0 && save->instead_from)
        status = edit_rebase(&transaction->edit, archive, editor_archive(editor), error);
    return status == 0 ? editor_transact(editor, transaction, error) : status;
}

int save_file(struct editor *editor, const struct save *save, struct transaction *transaction,
              struct error *error)
{
    struct store *store = NULL;
    struct data content = {0};
    int status = save_open_spool(editor, save->spool, &store, error);
    if (status == 0) {
        content = store_data(store);
        status = try_save(editor, save, content, transaction, error);
    }
    if (status != 0)
        remark_refused(editor, save->path, &content, error);
    else if (transaction->edit.change_count > 0 || remark_is_refusal(editor, save->path))
        remark_accepted(editor, save->path, &transaction->edit);
    store_put(store);
    return status;
}

static int set_on_item(struct editor *editor, const char *path, const char *value,
                       struct transaction *transaction, struct error *error)
{
    const struct archive *archive = editor_archive(editor);
    const struct catalog_node *node = NULL;
    int status = catalog_find(archive, path, false, &node, error);
    if (status != 0)
        return status;
    const struct item *item = node->item;
    if (!item || !item->type->set_attribute || item->view == VIEW_PREVIEWS)
        return fail(error, ENOTSUP, "it has no %s", archive->format->attribute);
    status = item->type->set_attribute(archive, item, value, &transaction->edit, error);
    if (status == 0)
        status = edit_drop_idle_changes(&transaction->edit, archive, error);
    struct path whole =
        item->frame_count > 0 && !node->is_folder ? path_folder(path) : path_join(path, "");
    if (transaction->edit.change_count > 0)
        transaction_remember(transaction, whole.text, save_entry_name(archive, node));
    return status;
}

int save_attribute(struct editor *editor, const char *path, const char *value, struct error *error)
{
    const struct pending *pending = editor_pending(editor, path);
    struct transaction transaction = {0};
    int status = editor_archive(editor)->format->validate_attribute(value, error);
    if (status == 0 && pending) {
        struct pending changed = *pending;
        changed.attribute = value;
        transaction_set(&transaction, changed);
    } else if (status == 0) {
        status = set_on_item(editor, path, value, &transaction, error);
    }
    if (status == 0)
        status = editor_transact(editor, &transaction, error);
    if (status == 0 && transaction.edit.change_count > 0)
        remark_accepted(editor, path, &transaction.edit);
    else if (status != 0 && status != -ENOTSUP)
        remark_refused(editor, path, NULL, error);
    transaction_destroy(&transaction);
    return status;
}
