#include "fs/save/save.h"

#include "formats/core/keys.h"
#include "formats/picture/png.h"
#include "formats/text/names.h"
#include "fs/change/apply.h"
#include "fs/change/forms.h"
#include "fs/change/remarks.h"
#include "fs/change/replaced.h"

/* A save has no base of its own, so nothing else tells an old copy from a change. */
static int refuse_if_stale(struct editor *editor, const char *key, struct data content,
                           struct error *error)
{
    const struct trail *trail = NULL;
    const struct archive *original = NULL;
    struct error ignored;
    if (editor_trail(editor, &trail, &ignored) != 0 || trail->count == 0 ||
        trail_was_last(trail, key) || editor_original(editor, &original, &ignored) != 0)
        return 0;
    const struct catalog_node *file = keys_find(original, key);
    if (!file || file->is_folder || !content_matches(original, file, content))
        return 0;
    return fail(error, EINVAL,
                "this is the original content, and would undo an edit made through another file; "
                "use `relicfs revert` to undo it, or `relicfs pack` to bring back a whole tree");
}

/* The commit would take the entry away with its other file. */
static void bring_back(struct change *change, const char *path)
{
    editor_stage_clearing(change->editor, path);
    buffer_printf(&change->remark, "%s%s had been removed or moved, and is back to hold this edit",
                  change->remark.size ? "; " : "", path);
}

static void bring_back_other_files(struct change *change)
{
    const struct item *item = change->was->item;
    const struct pending_list *list = editor_pending_list(change->editor);
    if (item->type->is_assembled)
        return;
    struct path raw = path_of_node(catalog_raw_file(change->start, item));
    if (item->view != VIEW_RAW && editor_is_removed(change->editor, raw.text))
        bring_back(change, raw.text);
    for (enum view view = VIEW_RAW + 1; view < VIEW_COUNT; view++) {
        struct pending_list below =
            view != item->view ? pending_below(list, view_name(view)) : (struct pending_list){0};
        for (size_t i = 0; i < below.count; i++) {
            const char *other = below.items[i]->path;
            bool is_removal = below.items[i]->kind == PENDING_REMOVED && path_depth(other) == 2;
            const struct catalog_node *node =
                is_removal ? catalog_lookup(change->start, other, false) : NULL;
            if (node && node->item && !node->item->type->is_assembled &&
                node->item->entry == item->entry)
                bring_back(change, other);
        }
    }
}

/* Applies a batch of one change, and gives a refusal as an error. */
static int apply_one(struct batch *batch, struct change change, struct error *error)
{
    batch->may_wait = batch->rehearses = true;
    int status = batch_add(batch, change, error);
    if (status == 0)
        status = changes_apply(batch, error);
    if (status == 0 && batch->changes.at->outcome == OUTCOME_REFUSED)
        status = fail(error, EINVAL, "%s", buffer_text(&batch->changes.at->remark));
    return status;
}

static bool takes_attribute(const struct catalog_node *node)
{
    return node && node->item && node->item->type->set_attribute &&
           node->item->view != VIEW_PREVIEWS;
}

static int overwrite(struct editor *editor, struct pending file, const struct catalog_node *node,
                     struct data content, struct batch *batch, struct error *error)
{
    /* A moved picture brings what its pixels mean. A frame's is the whole animation's, and stays.
     */
    const char *attribute = takes_attribute(node) && !node->parent->item ? file.attribute : NULL;
    struct reader base = {0};
    struct span copy;
    struct changed_file changed = {
        .action = FILE_PUT, .has_content = true, .content = {&copy, 1, 0, content.size}};
    if (node->item && node->item->type->has_pieces)
        reader_open_file(&base, editor_archive(editor), node, error);
    int status = editor_stage_file(editor, file.path, content, base.data, &copy, error);
    reader_close(&base);
    if (status == 0)
        status = apply_one(batch,
                           (struct change){.editor = editor,
                                           .path = file.path,
                                           .attribute = attribute,
                                           .files = &changed,
                                           .file_count = 1},
                           error);
    if (status != 0)
        return status;
    struct change *change = batch->changes.at;
    if (change->outcome != OUTCOME_LEFT)
        status = refuse_if_stale(editor, change->key, content, error);
    if (status == 0 && change->outcome == OUTCOME_TAKEN)
        status = form_check_waiting(editor, change->start, file.path, error);
    if (change->outcome == OUTCOME_TAKEN)
        bring_back_other_files(change);
    if (change->outcome == OUTCOME_WAITS)
        editor_stage_pending(editor, file);
    else if (editor_pending(editor, file.path))
        editor_stage_pending(editor, (struct pending){.path = file.path});
    return status;
}

/* Only the content can be judged yet. A name that will not do may be an editor's temporary. */
static int vet_new_file(struct editor *editor, struct pending file, struct data content,
                        struct error *error)
{
    const struct archive *archive = editor_archive(editor);
    struct new_file new_file = {view_of_path(file.path), path_name(file.path), content,
                                file.attribute};
    if (content.size == 0 || file.origin || path_is_scratch(file.path))
        return 0;
    int status = refuse_if_stale(editor, file.path, content, error);
    if (status == 0 && path_depth(file.path) == 2 && archive->format->create) {
        struct edit trial = {0};
        status = archive->format->create(archive, &new_file, &trial, error);
        edit_destroy(&trial);
    } else if (status == 0 && new_file.view == VIEW_IMAGES &&
               name_has_extension(new_file.name, ".png")) {
        struct picture trial = {0};
        status = png_decode_data(content, &trial, error);
        picture_destroy(&trial);
    }
    return status == -EINVAL || status == -EFBIG ? status : 0;
}

static int stage_save(struct editor *editor, struct pending file, struct data content,
                      struct batch *batch, struct error *error)
{
    const struct catalog_node *node = NULL;
    int status = editor_archive(editor)
                     ? catalog_find(editor_archive(editor), file.path, false, &node, error)
                     : fail(error, EBADMSG, "the archive is damaged");
    if (status == 0 && !editor_is_covered(editor, file.path))
        return overwrite(editor, file, node, content, batch, error);
    if (status != 0 && status != -ENOENT)
        return status;
    editor_stage_pending(editor, file);
    return vet_new_file(editor, file, content, error);
}

int save_file(struct editor *editor, struct pending file, struct error *error)
{
    struct batch batch = {0};
    struct data content = {0};
    int status = batch_open(&batch, editor_game(editor)->stores, file.spool->path, STORE_OWN,
                            &content, error);
    file.kind = PENDING_FILE;
    file.size = content.size;
    file.modified = (struct timespec){0};
    if (status == 0 && !path_is_scratch(file.path))
        status = editor_check_unchanged(editor, false, error);
    if (status == 0)
        status = stage_save(editor, file, content, &batch, error);
    if (status == 0)
        status = replaced_keep_pending(editor, file.path, content, error);
    if (status == 0)
        status = editor_accept(editor, error);
    editor_discard(editor);
    bool is_taken = batch.changes.count > 0 && batch.changes.at->outcome == OUTCOME_TAKEN;
    if (status != 0)
        remark_refused(editor, file.path, content, error);
    else if (is_taken || remark_is_refusal(editor, file.path))
        remark_accepted(editor, file.path, is_taken ? buffer_text(&batch.changes.at->remark) : "");
    if (status == 0 && is_taken && change_is_lone_frame(batch.changes.at))
        remark_accepted(editor, path_folder(file.path).text,
                        buffer_text(&batch.changes.at->warning));
    if (status != 0 && batch.changes.count > 0)
        remark_faults(editor, file.path, &batch.changes.at->faults);
    batch_destroy(&batch);
    return status;
}

int save_attribute(struct editor *editor, const char *path, const char *value, struct error *error)
{
    const struct pending *pending = editor_pending(editor, path);
    const struct catalog_node *node = editor_node(editor, path);
    struct batch batch = {0};
    if (!pending && !takes_attribute(node))
        return fail(error, ENOTSUP, "it has no such attribute");
    int status = volume_format(editor_volume(editor))->validate_attribute(value, error);
    if (status == 0 && pending) {
        struct pending changed = *pending;
        changed.attribute = value;
        editor_stage_pending(editor, changed);
    } else if (status == 0) {
        /* It is the whole animation's, through whichever frame. */
        bool is_animation = node->item->frame_count > 0;
        struct path whole = path_of_node(is_animation && !node->is_folder ? node->parent : node);
        status = apply_one(&batch,
                           (struct change){.kind = is_animation ? CHANGE_FRAMES : CHANGE_FILE,
                                           .editor = editor,
                                           .path = whole.text,
                                           .attribute = value},
                           error);
    }
    if (status == 0)
        status = editor_accept(editor, error);
    editor_discard(editor);
    if (status != 0)
        remark_refused(editor, path, (struct data){0}, error);
    else if (batch.changes.count > 0)
        remark_accepted(editor, path, buffer_text(&batch.changes.at->remark));
    batch_destroy(&batch);
    return status;
}
