#include "fs/change/commit.h"

#include "fs/change/apply.h"
#include "fs/change/frames.h"
#include "fs/change/judge.h"

struct builder {
    struct editor *editor;
    struct batch *batch;
    struct map renamed; /* the paths whose removal is half of a rename */
    ARRAY_OF(struct changed_file) files;
};

/* A file that was moved and not touched since takes whatever its entry has by now. */
static int read_file(struct builder *builder, const struct pending *item, bool has_moved_with_entry,
                     struct changed_file *file, struct error *error)
{
    const struct pending *removal =
        has_moved_with_entry ? editor_pending(builder->editor, item->origin) : NULL;
    uint64_t hash = 0;
    file->action = FILE_PUT;
    file->has_content = true;
    int status = batch_open(builder->batch, editor_game(builder->editor)->stores, item->spool->path,
                            STORE_OWN, &file->content, error);
    if (status != 0 || !removal || removal->kind != PENDING_REMOVED || !removal->base)
        return status;
    file->base = (struct base){BASE_KNOWN, removal->base, NULL};
    status = data_hash(file->content, &hash, error);
    if (hash == removal->base)
        file->action = FILE_KEEP;
    return status;
}

static int compare_files(const void *a, const void *b)
{
    return frame_name_compare(((const struct changed_file *)a)->name,
                              ((const struct changed_file *)b)->name);
}

/* A frame that came with its folder keeps its own value, unless the folder has been given a new
 * one. In another animation's place, no frame takes the value of the one that it replaces. */
static const char *own_attribute(const struct change *change, const struct pending *item)
{
    const struct pending *folder = editor_pending(change->editor, change->path);
    const struct catalog_node *origin = folder ? editor_node(change->editor, folder->origin) : NULL;
    if (!origin || !folder->attribute)
        return NULL;
    if (item->attribute && item->origin && path_within(item->origin, folder->origin) &&
        strcmp(item->attribute, folder->attribute) != 0 &&
        strcmp(attribute_of_node(editor_archive(change->editor), origin).text, folder->attribute) ==
            0)
        return item->attribute;
    return change->old_path ? NULL : folder->attribute;
}

/* A folder that was made or moved here holds all its frames itself. */
static int list_frames(struct builder *builder, const struct catalog_node *node,
                       struct change *change, struct error *error)
{
    struct editor *editor = builder->editor;
    const struct catalog_node *frames = node && node->item && !editor_pending(editor, change->path)
                                            ? catalog_children(editor_archive(editor), node)
                                            : NULL;
    for (uint32_t i = 0; frames && i < node->child_count; i++) {
        struct path path = path_join(change->path, frames[i].name);
        if (!pending_awaits_commit(editor_pending(editor, path.text)) &&
            !array_add(&builder->files, (struct changed_file){.name = frames[i].name, .frame = i}))
            return fail_memory(error);
    }
    struct pending_list below = pending_below(editor_pending_list(editor), change->path);
    int status = 0;
    for (size_t i = 0; status == 0 && i < below.count; i++) {
        const struct pending *item = below.items[i];
        const struct catalog_node *origin = editor_node(editor, item->origin);
        bool is_own = origin && node && origin->parent == node;
        const struct catalog_node *replaced = is_own ? origin : editor_node(editor, item->path);
        struct changed_file file = {.name = path_name(item->path),
                                    .frame = replaced && replaced->parent == node && node->item
                                                 ? replaced->frame
                                                 : NO_FRAME};
        if (item->kind == PENDING_REMOVED || !pending_awaits_commit(item))
            continue;
        if (item->kind == PENDING_FILE && path_depth(item->path) == path_depth(change->path) + 1)
            status = read_file(builder, item, is_own, &file, error);
        file.attribute = file.action == FILE_PUT ? own_attribute(change, item) : NULL;
        if (status == 0 && !array_add(&builder->files, file))
            status = fail_memory(error);
    }
    if (builder->files.count > 0)
        qsort(builder->files.at, builder->files.count, sizeof *builder->files.at, compare_files);
    change->sets_frames = !node || builder->files.count != node->child_count;
    for (uint32_t i = 0; i < builder->files.count; i++)
        change->sets_frames |= builder->files.at[i].frame != i || builder->files.at[i].attribute;
    return status;
}

/* `own` is what is pending at `path`, or NULL. */
static int add_change(struct builder *builder, const char *path, const struct pending *own,
                      struct error *error)
{
    struct editor *editor = builder->editor;
    const char *origin = own ? own->origin : NULL;
    /* What is moved onto a name of the archive replaces that one's content. */
    bool is_rename = origin && path_depth(origin) == 2 && !editor_node(editor, path) &&
                     view_of_path(origin) == view_of_path(path) &&
                     editor_is_removed(editor, origin) && editor_node(editor, origin) &&
                     map_add(&builder->renamed, origin);
    const struct catalog_node *node = editor_node(editor, is_rename ? origin : path);
    struct path key = node ? key_of_node(editor_archive(editor), node) : path_join("", "");
    struct change change = {.kind = own && own->kind == PENDING_FILE ? CHANGE_FILE : CHANGE_FRAMES,
                            .editor = editor,
                            .key = node ? key.text : NULL,
                            .path = path,
                            .old_path = is_rename ? origin : NULL,
                            .attribute = own ? own->attribute : NULL};
    struct changed_file file = {0};
    int status = 0;
    builder->files.count = 0;
    if (own && own->kind == PENDING_REMOVED)
        change.kind = CHANGE_REMOVAL;
    else if (change.kind == CHANGE_FRAMES)
        status = list_frames(builder, node, &change, error);
    else if ((status = read_file(builder, own, is_rename, &file, error)) == 0 &&
             !array_add(&builder->files, file))
        status = fail_memory(error);
    change.files = builder->files.at;
    change.file_count = builder->files.count;
    bool is_empty_folder = change.kind == CHANGE_FRAMES && !node && change.file_count == 0;
    return status != 0 || is_empty_folder ? status : batch_add(builder->batch, change, error);
}

/* The path of the change that a pending item is part of. That is directly in a view folder, but for
 * the pictures and animations in a folder that only groups them. */
static struct path change_path_of(const struct editor *editor, const struct pending *item)
{
    struct path folder = path_folder(item->path);
    const struct catalog_node *parent =
        editor_pending(editor, folder.text) ? NULL : editor_node(editor, folder.text);
    if (parent && parent->item)
        return folder;
    return parent && item->kind == PENDING_FILE && editor_node(editor, item->path)
               ? path_join(item->path, "")
               : path_in_view(item->path);
}

static int build_changes(struct editor *editor, struct batch *batch, struct error *error)
{
    const struct pending_list *list = editor_pending_list(editor);
    struct builder builder = {.editor = editor, .batch = batch};
    struct map done = {0};
    int status = 0;
    /* Removals come last, when it is known which of them are renames. */
    for (size_t i = 0; status == 0 && i < 2 * list->count; i++) {
        const struct pending *item = list->items[i % list->count];
        if (!pending_awaits_commit(item) || path_depth(item->path) < 2 ||
            view_of_path(item->path) == VIEW_COUNT)
            continue;
        struct path path = change_path_of(editor, item);
        const struct pending *own = editor_pending(editor, path.text);
        if (editor_is_removed(editor, path.text) != (i >= list->count) ||
            map_find(&done, path.text) || map_find(&builder.renamed, path.text))
            continue;
        status = map_claim(&done, path.text, 1)
                     ? add_change(&builder, path.text, pending_is_whole(own) ? own : NULL, error)
                     : fail_memory(error);
    }
    map_destroy(&done);
    map_destroy(&builder.renamed);
    free(builder.files.at);
    return status;
}

const char *commit_moved_from(const struct editor *editor, const struct pending *item)
{
    if (!item || !item->origin || !editor_is_removed(editor, item->origin))
        return NULL;
    const struct pending *folder = editor_pending(editor, path_folder(item->path).text);
    bool came_with_folder =
        folder && folder->origin && strcmp(folder->origin, path_folder(item->origin).text) == 0;
    return !came_with_folder || commit_moved_from(editor, folder) ? item->origin : NULL;
}

/* A frame brings its folder back with it. */
static void stage_return_of(struct editor *editor, const struct pending *item)
{
    if (!commit_moved_from(editor, item))
        return;
    struct path name = path_in_view(item->origin);
    editor_stage_pending(editor, (struct pending){.path = item->origin});
    if (editor_is_removed(editor, name.text) && strcmp(name.text, item->origin) != 0)
        editor_stage_pending(editor, (struct pending){.path = name.text});
}

void commit_stage_return(struct editor *editor, const char *path)
{
    struct pending_list below = pending_below(editor_pending_list(editor), path);
    stage_return_of(editor, editor_pending(editor, path));
    for (size_t i = 0; i < below.count; i++)
        if (pending_awaits_commit(below.items[i]))
            stage_return_of(editor, below.items[i]);
    editor_stage_clearing(editor, path);
}

static int keep_refused(struct editor *editor, const char *path, const char *reason,
                        struct error *error)
{
    const struct pending *item = editor_pending(editor, path);
    struct store *store = NULL;
    int status = item && item->spool
                     ? spool_open(item->spool, editor_game(editor)->stores, &store, error)
                     : 0;
    if (status == 0) {
        error_format(error, "%s", reason);
        status = remark_refused(editor, path, store ? store_data(store) : (struct data){0}, error)
                     ? 0
                     : -EIO;
    }
    store_put(store);
    return status;
}

static int refuse(struct change *change, struct buffer *complaints, struct error *error)
{
    struct editor *editor = change->editor;
    struct pending_list below = pending_below(editor_pending_list(editor), change->path);
    struct buffer *cause =
        change->outcome == OUTCOME_REFUSED ? &change->remark : &change->conflicts;
    struct path reason =
        path_printf("%.*s", (int)strcspn(buffer_text(cause), "\n"), buffer_text(cause));
    int status = 0;
    for (size_t i = 0; status == 0 && i < below.count; i++)
        if (below.items[i]->spool && pending_awaits_commit(below.items[i]))
            status = keep_refused(editor, below.items[i]->path, reason.text, error);
    if (status == 0)
        status = keep_refused(editor, change->path, reason.text, error);
    if (status != 0)
        return fail_within(error, status, "%s", change->path);
    buffer_printf(complaints, "%s: %s: refused: %s", editor_label(editor), change->path,
                  error->message);
    if (change->kind == CHANGE_FRAMES)
        buffer_printf(complaints, " (your files are kept in %s/refused)",
                      editor_state(editor)->folder);
    buffer_printf(complaints, "\n%s", buffer_text(&change->faults));
    remark_faults(editor, change->path, &change->faults);
    commit_stage_return(editor, change->path);
    return 0;
}

static bool is_refused(const struct change *change)
{
    return change->outcome == OUTCOME_REFUSED || change->conflicts.size > 0;
}

/* Whether the pending removals leave no entry that can be removed, and nothing takes their place.
 */
static bool is_slip(const struct editor *editor)
{
    const struct pending_list *list = editor_pending_list(editor);
    const struct archive *archive = editor_archive(editor);
    const struct catalog_node *raw =
        list->count > 0 ? editor_node(editor, view_name(VIEW_RAW)) : NULL;
    bool *goes = raw ? calloc((size_t)archive->entry_count + 1, sizeof *goes) : NULL;
    bool is_all = goes != NULL;
    bool is_any = false;
    for (size_t i = 0; is_all && i < list->count; i++) {
        const struct pending *item = list->items[i];
        const struct catalog_node *node =
            item->kind == PENDING_REMOVED && path_depth(item->path) == 2
                ? editor_node(editor, item->path)
                : NULL;
        if (node && node->item && !node->item->type->is_assembled)
            is_any = goes[node->item->entry] = true;
        is_all = item->kind != PENDING_FILE || !pending_awaits_commit(item) ||
                 view_of_path(item->path) == VIEW_COUNT;
    }
    const struct catalog_node *files = is_all && is_any ? catalog_children(archive, raw) : NULL;
    for (uint32_t i = 0; files && i < raw->child_count; i++)
        is_all &= goes[files[i].item->entry] || !content_is_writable(&files[i]);
    free(goes);
    return is_all && files;
}

static int undo_slip(struct editor *editor, struct buffer *complaints, struct error *error)
{
    const struct pending_list *list = editor_pending_list(editor);
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == PENDING_REMOVED ||
            path_within(list->items[i]->path, PENDING_TRASH))
            editor_stage_pending(editor, (struct pending){.path = list->items[i]->path});
    struct pending_list trash = pending_below(list, PENDING_TRASH);
    for (size_t i = 0; i < trash.count; i++) {
        struct pending item = *trash.items[i];
        item.path = path_within(item.path, PENDING_TRASH);
        editor_stage_pending(editor, item);
        if (item.origin && editor_is_removed(editor, item.origin))
            editor_stage_pending(editor, *editor_pending(editor, item.origin));
    }
    buffer_printf(complaints,
                  "%s: every entry was removed, which is taken for a slip and undone; to empty an "
                  "archive, use `extract` and `pack`\n",
                  editor_label(editor));
    return editor_accept(editor, error);
}

/* What is refused is set aside and the rest staged anew, so that none of it rests on a refusal. */
static int stage_commit(struct editor *editor, struct batch *batch, struct buffer *complaints,
                        struct error *error)
{
    int status = is_slip(editor) ? undo_slip(editor, complaints, error) : 0;
    for (bool is_clean = false; status == 0 && !is_clean;) {
        batch_destroy(batch);
        batch->rehearses = is_clean = true;
        status = build_changes(editor, batch, error);
        if (status == 0)
            status = changes_apply(batch, error);
        for (size_t i = 0; status == 0 && i < batch->changes.count; i++) {
            if (!is_refused(&batch->changes.at[i]))
                continue;
            if (is_clean)
                editor_discard(editor);
            is_clean = false;
            status = refuse(&batch->changes.at[i], complaints, error);
        }
        if (status == 0 && !is_clean)
            status = editor_accept(editor, error);
    }
    editor_stage_clearing(editor, "");
    editor_extras(editor)->commits = true;
    return status;
}

static void tell_taken(const struct batch *batch, struct buffer *news)
{
    for (size_t i = 0; i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        struct path path = path_in_game(editor_volume(change->editor), change->path);
        if (change->outcome == OUTCOME_TAKEN)
            remark_accepted(change->editor, change->path, buffer_text(&change->remark));
        size_t old_count = change->was && change->sets_frames ? change->was->child_count : 0;
        if (change->kind == CHANGE_REMOVAL)
            buffer_printf(news, "removed %s\n", path.text);
        else if (change->file_count < old_count)
            buffer_printf(news, "removed %zu of the %zu frames of %s\n",
                          old_count - change->file_count, old_count, path.text);
    }
}

static bool has_failed(const struct editor *editor)
{
    return json_object_get(editor_remarks(editor), "") != NULL;
}

static void commit(struct editors editors, struct buffer *refusals, struct messages *messages)
{
    struct batch *batches = calloc(editors.count + 1, sizeof *batches);
    struct editors staged = {editors.editing, calloc(editors.count + 1, sizeof(struct editor *)),
                             0};
    messages->complaints.failed |= !batches || !staged.at;
    for (size_t i = 0; batches && staged.at && i < editors.count; i++) {
        struct error error;
        if (stage_commit(editors.at[i], &batches[i], refusals, &error) == 0) {
            remark_failure(editors.at[i], NULL);
            staged.at[staged.count++] = editors.at[i];
            continue;
        }
        editor_discard(editors.at[i]);
        remark_failure(editors.at[i], error.message);
        buffer_printf(&messages->complaints, "%s: not repacked: %s (the edits are safe in %s)\n",
                      editor_label(editors.at[i]), error.message,
                      editor_state(editors.at[i])->folder);
    }
    repack_editors(staged, (struct repack){.by = BY_MOUNT, .refusals = refusals},
                   &messages->complaints);
    for (size_t i = 0; batches && i < editors.count; i++) {
        if (!has_failed(editors.at[i]))
            tell_taken(&batches[i], &messages->news);
        batch_destroy(&batches[i]);
    }
    free(staged.at);
    free(batches);
}

void commit_editors(struct editors editors, struct messages *messages)
{
    commit(editors, &messages->complaints, messages);
}

bool commit_before_command(struct editors editors, struct messages *messages)
{
    size_t complaints = messages->complaints.size;
    commit(editors, &messages->news, messages);
    return messages->complaints.size == complaints && !messages->complaints.failed;
}
