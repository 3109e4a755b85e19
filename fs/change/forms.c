#include "fs/change/forms.h"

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
    return name_has_extension(form.text, ".png") ? folder_form(form.text)
                                                 : path_printf("%s.png", form.text);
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
    else if (*folder && !(change->was && (*folder)->was)) /* else the game has them as two */
        return fail(error, EEXIST,
                    "the frames in %s/ are for the same picture; keep only one of the two changes",
                    (*folder)->path);
    return 0;
}

int form_check_save(const struct change *change, struct error *error)
{
    struct path other = form_other(change->start, change->path);
    const struct pending *pending = editor_pending_any_case(change->editor, other.text);
    return pending ? fail(error, EEXIST,
                          "%s is for the same picture and waits for a commit; commit or remove "
                          "that first",
                          pending->path)
                   : 0;
}
