#include "fs/change/forms.h"

#include "formats/picture/apng_decode.h"
#include "formats/text/names.h"

static struct path folder_form(const char *file)
{
    const char *name = path_name(file);
    return path_printf("%s/%.*s", view_name(VIEW_IMAGES), (int)(strlen(name) - strlen(".png")),
                       name);
}

struct path form_of(const char *path)
{
    return view_of_path(path) == VIEW_PREVIEWS && name_has_extension(path, ".png")
               ? folder_form(path)
               : path_in_view(path);
}

struct path form_other(const struct archive *archive, const char *path)
{
    struct path form = form_of(path);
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
static bool is_animated(const struct editor *editor, const struct pending *file)
{
    struct store *store = NULL;
    struct error ignored;
    bool is_so = file->spool &&
                 spool_open(file->spool, editor_game(editor)->stores, &store, &ignored) == 0 &&
                 apng_is_animated(store_data(store));
    store_put(store);
    return is_so;
}

int form_check_waiting(const struct editor *editor, const struct archive *archive, const char *path,
                       struct error *error)
{
    struct path name = form_other(archive, path);
    const struct pending *other = editor_pending_any_case(editor, name.text);
    if (!other || editor_restages(editor, other->path) ||
        !(name_has_extension(name.text, ".png") ? is_animated(editor, other)
                                                : other->kind == PENDING_FOLDER))
        return 0;
    return fail(error, EEXIST,
                "%s is for the same picture and waits for a commit; commit or revert that first",
                other->path);
}

int form_check_save(const struct change *change, struct error *error)
{
    int status = form_check_waiting(change->editor, change->start, change->path, error);
    /* A still that stays one keeps its name from the folder. */
    return status != 0 && strcmp(form_of(change->path).text, change->path) == 0 &&
                   editor_node(change->editor, change->path)
               ? 0
               : status;
}
