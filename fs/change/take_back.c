#include "fs/change/take_back.h"

#include "fs/change/aside.h"
#include "fs/change/commit.h"
#include "fs/change/forms.h"

static bool is_taken_back(struct take_back taking, const struct pending *item)
{
    if (strcmp(item->path, taking.path) == 0 || strcmp(item->path, taking.named) == 0)
        return true;
    if (!pending_is_whole(item) || view_of_path(item->path) == VIEW_COUNT)
        return false;
    /* A scratch file stays, unless its folder goes. */
    if (!pending_awaits_commit(item)) {
        const struct pending *folder = editor_pending(taking.editor, path_folder(item->path).text);
        return folder && !editor_node(taking.editor, folder->path) && is_taken_back(taking, folder);
    }
    /* A new file goes with the moved folder that it is in. */
    for (struct path at = path_join(item->path, ""); path_depth(at.text) > 1;
         at = path_folder(at.text)) {
        const char *origin =
            commit_moved_from(taking.editor, editor_pending(taking.editor, at.text));
        if (origin && path_within(origin, taking.path))
            return true;
    }
    return path_within(item->path, taking.path) != NULL;
}

int take_back_check_folders(struct take_back taking, struct error *error)
{
    const struct pending_list *list = editor_pending_list(taking.editor);
    const struct pending *own = editor_pending(taking.editor, path_folder(taking.path).text);
    if (own && (own->origin || own->kind == PENDING_REMOVED))
        return fail(error, EINVAL, "its folder is moved or removed; commit, or revert the folder");
    struct map homes = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < list->count; i++) {
        const char *origin = commit_moved_from(taking.editor, list->items[i]);
        if (origin && is_taken_back(taking, list->items[i]) &&
            !map_claim(&homes, path_folder(origin).text, 1))
            status = fail_memory(error);
    }
    for (size_t i = 0; status == 0 && i < list->count; i++) {
        const char *origin = commit_moved_from(taking.editor, list->items[i]);
        if (origin && map_find(&homes, origin) && !is_taken_back(taking, list->items[i]))
            status =
                fail(error, EINVAL,
                     "it has frames of %s, which is moved; commit, or revert that folder", origin);
    }
    map_destroy(&homes);
    return status;
}

static bool comes_back(const struct editor *editor, const struct archive *reverted,
                       const char *path)
{
    return *path && catalog_lookup(reverted, path, true) &&
           !catalog_lookup(editor_on_disk(editor), path, true);
}

int take_back_check_names(struct take_back taking, const struct archive *reverted,
                          struct error *error)
{
    const struct pending_list *list = editor_pending_list(taking.editor);
    for (size_t i = 0; i < list->count; i++) {
        const char *path = list->items[i]->path;
        if (list->items[i]->kind != PENDING_REMOVED && !path_is_scratch(path) &&
            path_depth(path) == 2 && !is_taken_back(taking, list->items[i]) &&
            (comes_back(taking.editor, reverted, path) ||
             comes_back(taking.editor, reverted, form_other(reverted, path).text)))
            return fail(error, EEXIST, "another file is now named %s", path_name(path));
    }
    return 0;
}

bool take_back_has_any(struct take_back taking)
{
    const struct pending_list *list = editor_pending_list(taking.editor);
    for (size_t i = 0; i < list->count; i++)
        if (is_taken_back(taking, list->items[i]))
            return true;
    return false;
}

int take_back_accept(struct take_back taking, struct buffer *news, struct error *error)
{
    const struct pending_list *list = editor_pending_list(taking.editor);
    struct aside aside = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < list->count; i++) {
        if (!is_taken_back(taking, list->items[i]))
            continue;
        status = aside_pending_file(taking.editor, &aside, list->items[i], news, error);
        commit_stage_return(taking.editor, list->items[i]->path);
    }
    if (status != 0)
        editor_discard(taking.editor);
    return status == 0 ? editor_accept(taking.editor, error) : status;
}
