#include "fs/change/forms.h"

#include "formats/picture/apng_decode.h"
#include "formats/text/names.h"

static struct path folder_form(const char *file)
{
    const char *name = path_name(file);
    return path_printf("%s/%.*s", view_name(VIEW_IMAGES), (int)(strlen(name) - strlen(".png")),
                       name);
}

struct path form_of(const struct archive *archive, const char *path)
{
    if (view_of_path(path) != VIEW_PREVIEWS || !name_has_extension(path, ".png"))
        return path_in_view(path);
    /* Where a still has the animation's name, one of their previews has a ~ID. */
    const struct catalog_node *node = catalog_lookup(archive, path, false);
    node = node && node->item ? catalog_previewed(archive, node->item) : NULL;
    return node ? path_of_node(node) : folder_form(path);
}

struct path form_other(const struct archive *archive, const char *path)
{
    struct path form = form_of(archive, path);
    if (!archive->format->set_frames || view_of_path(form.text) != VIEW_IMAGES)
        return path_join("", "");
    struct path other = name_has_extension(form.text, ".png") ? folder_form(form.text)
                                                              : path_printf("%s.png", form.text);
    bool are_two =
        catalog_lookup(archive, form.text, true) && catalog_lookup(archive, other.text, true);
    return are_two ? path_join("", "") : other;
}

int form_check_change(const struct change *change, struct map *folders, struct error *error)
{
    if (change->outcome != OUTCOME_TAKEN || !change_puts_content(change))
        return 0;
    struct path other = form_other(change->start, change->path);
    struct path file = path_fold_case(change->kind == CHANGE_FRAMES ? other.text : change->path);
    if (!*other.text)
        return 0;
    const struct change **folder = map_claim(folders, file.text, sizeof(const struct change *));
    if (!folder)
        return fail_memory(error);
    if (change->kind == CHANGE_FRAMES)
        *folder = change;
    else if (*folder)
        return fail(error, EEXIST,
                    "the frames in %s/ are for the same picture; keep only one of the two changes",
                    (*folder)->path);
    return 0;
}

/* Any other file is refused by the commit, since the animation has its name. */
static const struct pending *animated_file_at(const struct editor *editor, const char *path)
{
    const struct pending *file = editor_pending_any_case(editor, path);
    struct store *store = NULL;
    struct error ignored;
    bool is_animated =
        file && file->spool && !editor_restages(editor, file->path) &&
        spool_open(file->spool, editor_game(editor)->stores, &store, &ignored) == 0 &&
        apng_is_animated(store_data(store));
    store_put(store);
    return is_animated ? file : NULL;
}

static const struct pending *waiting_in_folder(const struct editor *editor, const char *path)
{
    const struct pending *folder = editor_is_removed(editor, path)
                                       ? editor_pending(editor, path)
                                       : editor_pending_any_case(editor, path);
    if (folder && folder->kind != PENDING_FILE)
        return folder;
    struct pending_list below = pending_below(editor_pending_list(editor), path);
    for (size_t i = 0; i < below.count; i++)
        if (pending_awaits_commit(below.items[i]) && !editor_restages(editor, below.items[i]->path))
            return below.items[i];
    return NULL;
}

int form_check_waiting(const struct editor *editor, const struct archive *before, const char *path,
                       struct error *error)
{
    struct path form = form_of(before, path);
    struct path other = form_other(before, path);
    bool is_file = name_has_extension(form.text, ".png");
    const struct pending *waiting = NULL;
    /* A still that stays one keeps its name from the folder. */
    if (*other.text && !(is_file && editor_node(editor, form.text)))
        waiting =
            is_file ? waiting_in_folder(editor, other.text) : animated_file_at(editor, other.text);
    if (!waiting && view_of_path(path) == VIEW_PREVIEWS)
        waiting = waiting_in_folder(editor, form.text);
    return waiting ? fail(error, EEXIST,
                          "a change to %s is for the same picture and waits for a commit; commit "
                          "or revert that first",
                          waiting->path)
                   : 0;
}
