#include "fs/save/names.h"

#include "formats/text/names.h"
#include "fs/change/replaced.h"
#include "fs/save/save.h"
#include "fs/tree/list.h"

static struct tree_path tree_path_of(const struct editor *editor, const char *path)
{
    return (struct tree_path){editor_volume(editor)->source, path};
}

static int look_at(const struct editor *editor, const char *path, struct file_info *info,
                   struct error *error)
{
    int status = tree_stat(editor_game(editor), tree_path_of(editor, path), true, info);
    return status == 0 ? 0 : fail(error, -status, "%s", strerror(-status));
}

static const struct catalog_node *in_catalog(const struct editor *editor, const char *path,
                                             bool any_case)
{
    const struct catalog_node *node =
        editor_archive(editor) ? catalog_lookup(editor_archive(editor), path, any_case) : NULL;
    return node && (node->parent || node->child_count > 0) ? node : NULL;
}

/* Whether a file of this name is the archive's own. */
static bool is_archives(const struct editor *editor, const char *path)
{
    return in_catalog(editor, path, false) && !editor_is_covered(editor, path);
}

static bool add_name(void *list, const char *name, const struct file_info *info, size_t next)
{
    (void)info;
    (void)next;
    buffer_add(list, name, strlen(name) + 1);
    return true;
}

/* The names that a folder shows, each ended by NUL. */
static int list_names(const struct editor *editor, const char *folder, struct buffer *out)
{
    int status = tree_list(editor_game(editor), tree_path_of(editor, folder), 0, add_name, out);
    return out->failed ? -ENOMEM : status;
}

/* The games ignore case, so two such names would be one to them. */
static bool has_namesake(const struct editor *editor, const char *path, const char *leaving)
{
    struct path folder = path_folder(path);
    const struct catalog_node *node = in_catalog(editor, path, true);
    if (node) {
        struct path held = path_join(folder.text, node->name);
        if (strcmp(held.text, path) != 0 && strcmp(held.text, leaving) != 0 &&
            in_catalog(editor, held.text, false) && !editor_is_removed(editor, held.text))
            return true;
    }
    const struct pending *other = editor_pending_any_case(editor, path);
    return other && !path_is_scratch(other->path) && strcmp(other->path, path) != 0 &&
           strcmp(other->path, leaving) != 0;
}

static int check_new_name(const struct editor *editor, const char *path, bool is_folder,
                          const char *leaving, struct error *error)
{
    enum view view = view_of_path(path);
    const struct catalog_node *node = in_catalog(editor, path, false);
    /* A preview is saved like any file: by removing and recreating it, or through a temporary. */
    bool is_new_preview = view == VIEW_PREVIEWS && (is_folder || !(node || path_is_scratch(path)));
    if (view == VIEW_COUNT || is_new_preview || (path_depth(path) == 1 && !is_folder))
        return fail(error, EACCES, "files go under raw/, images/, text/ or audio/");
    if (strlen(path_name(path)) > NAME_BYTES_MAX || strlen(path) > PATH_MAX / 2)
        return fail(error, ENAMETOOLONG, "the name is too long");
    if (!name_is_printable(path))
        return fail(error, EILSEQ, "the name is not printable UTF-8");
    if (node && node->is_folder != is_folder)
        return fail(error, EEXIST, "the archive has a %s of this name",
                    is_folder ? "file" : "folder");
    if (!path_is_scratch(path) && has_namesake(editor, path, leaving))
        return fail(error, EEXIST, "a name that differs only in case exists");
    return 0;
}

static int make_name(struct editor *editor, const char *path, enum pending_kind kind,
                     struct error *error)
{
    struct file_info info;
    if (look_at(editor, path, &info, error) == 0)
        return fail(error, EEXIST, "it exists");
    int status = check_new_name(editor, path, kind == PENDING_FOLDER, "", error);
    if (status != 0)
        return status;
    editor_stage_pending(
        editor,
        (struct pending){.path = path, .kind = is_archives(editor, path) ? PENDING_NONE : kind});
    return editor_accept(editor, error);
}

int names_create(struct drafts *drafts, struct editor *editor, const char *path, struct draft **out,
                 struct error *error)
{
    int status = make_name(editor, path, PENDING_FILE, error);
    return status == 0 ? draft_open(drafts, editor, path, out, error) : status;
}

int names_make_folder(struct editor *editor, const char *path, struct error *error)
{
    return make_name(editor, path, PENDING_FOLDER, error);
}

static int require_empty(const struct editor *editor, const char *folder, struct error *error)
{
    struct buffer names = {0};
    bool is_empty = list_names(editor, folder, &names) == 0 && names.size == 0;
    buffer_destroy(&names);
    return is_empty ? 0 : fail(error, ENOTEMPTY, "the folder is not empty");
}

static int look_at_changeable(const struct editor *editor, const char *path, struct file_info *info,
                              struct error *error)
{
    int status = look_at(editor, path, info, error);
    return status == 0 && !info->writable ? fail(error, EACCES, "it is read-only") : status;
}

static void stage_removal(struct editor *editor, const char *path, uint64_t base)
{
    editor_stage_pending(
        editor,
        (struct pending){.path = path,
                         .base = base,
                         .kind = in_catalog(editor, path, false) ? PENDING_REMOVED : PENDING_NONE});
}

int names_remove(struct drafts *drafts, struct editor *editor, const char *path,
                 struct error *error)
{
    const struct pending *pending = editor_pending(editor, path);
    struct file_info info;
    int status = look_at_changeable(editor, path, &info, error);
    if (status == 0 && info.is_folder)
        status = require_empty(editor, path, error);
    if (status == 0)
        status = replaced_keep_pending(editor, path, (struct data){0}, error);
    if (status != 0)
        return status;
    if (pending_awaits_commit(pending) && path_depth(path) > 1 &&
        (info.is_folder || info.size > 0)) {
        struct path in_trash = path_join(PENDING_TRASH, path);
        struct pending removed = *pending;
        removed.path = in_trash.text;
        editor_stage_pending(editor, removed);
    }
    stage_removal(editor, path, 0);
    status = editor_accept(editor, error);
    if (status == 0) {
        drafts_follow(drafts, editor, path, NULL);
        volume_give_time(editor_volume(editor), path, NULL);
    }
    return status;
}

/* Stages the removal of `from`, and gives a copy of the pending item that it becomes at `to`. A
 * file of the archive takes its bytes along, since its name may be given new ones. */
static int stage_departure(struct editor *editor, const char *from, const char *to, bool is_folder,
                           struct pending **arrival, struct error *error)
{
    const struct pending *pending = editor_pending(editor, from);
    struct pending moved =
        pending
            ? *pending
            : (struct pending){.kind = is_folder ? PENDING_FOLDER : PENDING_FILE, .origin = from};
    struct buffer attribute = {0};
    struct reader reader = {0};
    struct spool *copy = NULL;
    uint64_t base = 0;
    int status = 0;
    if (tree_get_attribute(editor_game(editor), tree_path_of(editor, from), &attribute) == 0)
        moved.attribute = buffer_text(&attribute);
    if (!pending && !is_folder) {
        status = tree_open(editor_game(editor), tree_path_of(editor, from), &reader) == 0
                     ? data_hash(reader.data, &base, error)
                     : fail(error, EIO, "it cannot be read");
        if (status == 0)
            status = state_new_spool(editor_state(editor), reader.data, &copy, NULL, error);
        moved.spool = copy;
        moved.size = reader.data.size;
    }
    moved.path = to;
    if (status == 0 && !(*arrival = pending_copy(&moved)))
        status = fail_memory(error);
    stage_removal(editor, from, base);
    spool_put(copy);
    reader_close(&reader);
    buffer_destroy(&attribute);
    return status;
}

/* What is still being written is saved by its flush, and an empty file is no edit to an entry. */
static int move_file(struct editor *editor, const char *from, const char *to, struct error *error)
{
    struct pending *arrival = NULL;
    int status = stage_departure(editor, from, to, false, &arrival, error);
    bool is_entry = is_archives(editor, to);
    if (status == 0 && arrival->spool && (arrival->size > 0 || !is_entry)) {
        status = save_file(editor, *arrival, error) == 0 ? 0 : -EIO;
    } else if (status == 0 &&
               (status = replaced_keep_pending(editor, to, (struct data){0}, error)) == 0) {
        editor_stage_pending(editor, is_entry ? (struct pending){.path = to} : *arrival);
        status = editor_accept(editor, error);
    }
    pending_free(arrival);
    return status;
}

/* Frames that come to lie on the archive's own wait for the commit, like the rest of their folder.
 */
static int stage_move(struct editor *editor, const char *from, const char *to, bool may_be_back,
                      struct error *error)
{
    struct pending *arrival = NULL;
    struct buffer names = {0};
    struct file_info info;
    int status = look_at(editor, from, &info, error);
    if (status == 0 && info.is_folder)
        status = list_names(editor, from, &names);
    if (status == 0)
        status = stage_departure(editor, from, to, info.is_folder, &arrival, error);
    if (status == 0) {
        const struct pending *removal = editor_pending(editor, to);
        uint64_t hash = 0;
        struct store *store = NULL;
        if (removal && removal->base && arrival->spool &&
            spool_open(arrival->spool, editor_game(editor)->stores, &store, error) == 0)
            data_hash(store_data(store), &hash, error);
        store_put(store);
        /* Another animation brings its attribute along, and so has to stay pending as a whole. */
        if (info.is_folder)
            may_be_back &=
                !arrival->attribute || (arrival->origin && strcmp(arrival->origin, to) == 0);
        bool is_back = may_be_back && is_archives(editor, to) &&
                       (info.is_folder || !arrival->spool || (hash && hash == removal->base));
        editor_stage_pending(editor, is_back ? (struct pending){.path = to} : *arrival);
    }
    for (size_t at = 0; status == 0 && at < names.size; at += strlen((char *)names.at + at) + 1) {
        struct path old_path = path_join(from, (char *)names.at + at);
        struct path new_path = path_join(to, (char *)names.at + at);
        status = stage_move(editor, old_path.text, new_path.text, may_be_back, error);
    }
    pending_free(arrival);
    buffer_destroy(&names);
    return status;
}

static int check_rename(const struct editor *editor, const char *from, const char *to,
                        bool is_folder, struct error *error)
{
    struct file_info target;
    if (path_depth(from) == 1 || path_depth(to) == 1 || path_within(to, from))
        return fail(error, EACCES, "it cannot be moved there");
    int status = look_at_changeable(editor, to, &target, error);
    if (status == -ENOENT)
        return check_new_name(editor, to, is_folder, from, error);
    if (status == 0 && is_folder != target.is_folder)
        return fail(error, target.is_folder ? EISDIR : ENOTDIR, "a file and a folder cannot swap");
    return status == 0 && is_folder ? require_empty(editor, to, error) : status;
}

int names_rename(struct drafts *drafts, struct editor *editor, const char *from, const char *to,
                 struct error *error)
{
    struct file_info source;
    int status = look_at_changeable(editor, from, &source, error);
    if (status != 0 || strcmp(from, to) == 0)
        return status;
    status = check_rename(editor, from, to, source.is_folder, error);
    if (status == 0 && !source.is_folder)
        status = move_file(editor, from, to, error);
    else if (status == 0 && (status = stage_move(editor, from, to, true, error)) == 0)
        status = editor_accept(editor, error);
    editor_discard(editor);
    if (status == 0) {
        drafts_follow(drafts, editor, to, NULL);
        drafts_follow(drafts, editor, from, to);
        volume_move_time(editor_volume(editor), from, to);
    }
    return status;
}
