#include "fs/edit/names.h"

#include "formats/text/names.h"
#include "fs/edit/draft.h"

static int look_at(const struct editor *editor, const char *path, struct facts *facts,
                   struct error *error)
{
    int status = tree_stat(editor->volume->game, editor_place(editor, path), true, facts);
    return status == 0 ? 0 : fail(error, -status, "%s", strerror(-status));
}

static const struct catalog_node *in_catalog(const struct editor *editor, const char *path,
                                             bool any_case)
{
    const struct catalog_node *node = catalog_lookup(editor_archive(editor), path, any_case);
    return node && (node->parent || node->child_count > 0) ? node : NULL;
}

static bool add_name(void *list, const char *name, const struct facts *facts, size_t next)
{
    (void)facts;
    (void)next;
    buffer_add(list, name, strlen(name) + 1);
    return true;
}

int names_list(const struct editor *editor, const char *folder, struct buffer *out)
{
    int status = tree_list(editor->volume->game, editor_place(editor, folder), 0, add_name, out);
    return out->failed ? -ENOMEM : status;
}

const char *names_next(const struct buffer *list, const char *previous)
{
    size_t offset =
        previous ? (size_t)(previous - (const char *)list->at) + strlen(previous) + 1 : 0;
    return offset < list->size ? (const char *)list->at + offset : NULL;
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
    const struct pending *other = editor_spelling(editor, path);
    return other && strcmp(other->path, path) != 0 && strcmp(other->path, leaving) != 0;
}

static int check_new_name(const struct editor *editor, const char *path, bool is_folder,
                          const char *leaving, struct error *error)
{
    enum view view = view_of_path(path);
    if (view == VIEW_COUNT || view == VIEW_PREVIEWS || (path_depth(path) == 1 && !is_folder))
        return fail(error, EACCES, "files go under raw/, images/, text/ or audio/");
    if (strlen(path_name(path)) > NAME_BYTES_MAX || strlen(path) > PATH_MAX / 2)
        return fail(error, ENAMETOOLONG, "the name is too long");
    if (!name_is_printable(path))
        return fail(error, EILSEQ, "the name is not printable UTF-8");
    const struct catalog_node *node = in_catalog(editor, path, false);
    if (node && node->is_folder != is_folder)
        return fail(error, EEXIST, "the archive has a %s of this name",
                    is_folder ? "file" : "folder");
    if (!path_is_scratch(path) && has_namesake(editor, path, leaving))
        return fail(error, EEXIST, "a name that differs only in case exists");
    return 0;
}

static int make_name(struct editor *editor, struct pending pending, struct error *error)
{
    struct facts facts;
    if (look_at(editor, pending.path, &facts, error) == 0)
        return fail(error, EEXIST, "it exists");
    int status = check_new_name(editor, pending.path, pending.kind == PENDING_FOLDER,
                                pending.origin ? pending.origin : "", error);
    if (in_catalog(editor, pending.path, false))
        pending = (struct pending){.path = pending.path};
    return status == 0 ? editor_set_pending(editor, pending, error) : status;
}

int names_create(struct editor *editor, const char *path, struct error *error)
{
    return make_name(editor, (struct pending){.path = path, .kind = PENDING_FILE}, error);
}

int names_make_folder(struct editor *editor, const char *path, struct error *error)
{
    return make_name(editor, (struct pending){.path = path, .kind = PENDING_FOLDER}, error);
}

static int make_parents(struct editor *editor, const char *path, struct error *error)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct path folder = path_printf("%.*s", (int)(slash - path), path);
        struct facts facts;
        int status = look_at(editor, folder.text, &facts, error);
        if (status == -ENOENT)
            status = names_make_folder(editor, folder.text, error);
        if (status != 0)
            return status;
    }
    return 0;
}

int names_save(struct editor *editor, const struct save *save, struct error *error)
{
    struct transaction transaction = {0};
    int status = make_parents(editor, save->path, error);
    if (status == 0)
        status = check_new_name(editor, save->path, false, save->origin ? save->origin : "", error);
    if (status == 0)
        status = save_file(editor, save, &transaction, error);
    transaction_destroy(&transaction);
    return status;
}

static int require_empty(const struct editor *editor, const char *folder, struct error *error)
{
    struct buffer names = {0};
    int status = names_list(editor, folder, &names);
    bool is_empty = status == 0 && names.size == 0;
    buffer_destroy(&names);
    return is_empty ? 0 : fail(error, ENOTEMPTY, "the folder is not empty");
}

static int look_at_changeable(const struct editor *editor, const char *path, struct facts *facts,
                              struct error *error)
{
    int status = look_at(editor, path, facts, error);
    return status == 0 && !facts->writable ? fail(error, EACCES, "it is read-only") : status;
}

static struct pending removal_of(const struct editor *editor, const char *path)
{
    return (struct pending){
        .path = path, .kind = in_catalog(editor, path, false) ? PENDING_REMOVED : PENDING_NONE};
}

int names_remove(struct editor *editor, const char *path, struct error *error)
{
    struct facts facts;
    int status = look_at_changeable(editor, path, &facts, error);
    if (status == 0 && facts.is_folder)
        status = require_empty(editor, path, error);
    if (status == 0)
        status = editor_set_pending(editor, removal_of(editor, path), error);
    if (status == 0)
        draft_follow(editor, path, NULL);
    return status;
}

int names_remove_all(struct editor *editor, const char *path, struct error *error)
{
    struct buffer names = {0};
    int status = 0;
    names_list(editor, path, &names);
    for (const char *name = NULL; status == 0 && (name = names_next(&names, name));) {
        struct path child = path_join(path, name);
        status = names_remove_all(editor, child.text, error);
    }
    buffer_destroy(&names);
    if (status == 0)
        status = names_remove(editor, path, error);
    return status == -ENOENT ? 0 : status;
}

/* What a moved file or folder takes along. */
struct luggage {
    struct path origin;
    struct buffer attribute;
    struct spool *spool;
};

static void pack_names(const struct editor *editor, const char *path, struct luggage *luggage)
{
    const struct pending *pending = editor_pending(editor, path);
    luggage->origin = path_join(!pending ? path : pending->origin ? pending->origin : "", "");
    if (tree_get_attribute(editor->volume->game, editor_place(editor, path), &luggage->attribute) !=
        0)
        luggage->attribute.size = 0;
}

static struct pending arrival_of(const char *path, enum pending_kind kind, struct luggage *luggage)
{
    return (struct pending){
        .path = path,
        .kind = kind,
        .origin = *luggage->origin.text ? luggage->origin.text : NULL,
        .attribute = luggage->attribute.size > 0 ? buffer_text(&luggage->attribute) : NULL};
}

static int pack_bytes(struct editor *editor, const char *path, struct luggage *luggage,
                      struct error *error)
{
    const struct pending *pending = editor_pending(editor, path);
    if (pending) {
        luggage->spool = spool_get(pending->spool);
        return 0;
    }
    struct reader reader;
    if (tree_open(editor->volume->game, editor_place(editor, path), &reader) != 0)
        return fail(error, EIO, "it cannot be read");
    int status = state_new_spool(&editor->state, reader.data, &luggage->spool, NULL, error);
    reader_close(&reader);
    return status;
}

static int move_file(struct editor *editor, const char *from, const char *to, struct error *error)
{
    struct luggage luggage = {0};
    struct transaction transaction = {0};
    pack_names(editor, from, &luggage);
    struct pending arrival = arrival_of(to, PENDING_FILE, &luggage);
    int status = pack_bytes(editor, from, &luggage, error);
    transaction_set(&transaction, removal_of(editor, from));
    if (status == 0 && luggage.spool) {
        struct save save = {.path = to,
                            .spool = luggage.spool,
                            .origin = arrival.origin,
                            .attribute = arrival.attribute};
        status = save_file(editor, &save, &transaction, error) == 0 ? 0 : -EIO;
    } else if (status == 0) {
        /* It is still being written, and its flush will save it under the new name. */
        transaction_set(&transaction,
                        in_catalog(editor, to, false) ? (struct pending){.path = to} : arrival);
        status = editor_transact(editor, &transaction, error);
    }
    if (status == 0) {
        draft_follow(editor, to, NULL);
        draft_follow(editor, from, to);
    }
    transaction_destroy(&transaction);
    buffer_destroy(&luggage.attribute);
    spool_put(luggage.spool);
    return status;
}

static int move_folder(struct editor *editor, const char *from, const char *to, struct error *error)
{
    struct luggage luggage = {0};
    struct buffer names = {0};
    pack_names(editor, from, &luggage);
    int status = names_list(editor, from, &names);
    if (status == 0)
        status = editor_set_pending(editor,
                                    in_catalog(editor, to, false)
                                        ? (struct pending){.path = to}
                                        : arrival_of(to, PENDING_FOLDER, &luggage),
                                    error);
    for (const char *name = NULL; status == 0 && (name = names_next(&names, name));) {
        struct path old_path = path_join(from, name);
        struct path new_path = path_join(to, name);
        status = names_rename(editor, old_path.text, new_path.text, error);
    }
    buffer_destroy(&names);
    buffer_destroy(&luggage.attribute);
    return status == 0 ? names_remove(editor, from, error) : status;
}

int names_rename(struct editor *editor, const char *from, const char *to, struct error *error)
{
    struct facts source;
    struct facts target;
    int status = look_at_changeable(editor, from, &source, error);
    if (status != 0 || strcmp(from, to) == 0)
        return status;
    if (path_depth(from) == 1 || path_within(to, from))
        return fail(error, EACCES, "this folder cannot be moved there");
    status = look_at_changeable(editor, to, &target, error);
    if (status == -ENOENT)
        status = check_new_name(editor, to, source.is_folder, from, error);
    else if (status == 0 && source.is_folder != target.is_folder)
        status =
            fail(error, target.is_folder ? EISDIR : ENOTDIR, "a file and a folder cannot swap");
    else if (status == 0 && target.is_folder)
        status = require_empty(editor, to, error);
    if (status != 0)
        return status;
    return source.is_folder ? move_folder(editor, from, to, error)
                            : move_file(editor, from, to, error);
}
