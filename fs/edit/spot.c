#include "fs/edit/spot.h"

/* The archive's spelling of as much of the path as it has. */
static int respell(const struct archive *archive, const char *path, struct spot *spot,
                   struct error *error)
{
    const struct catalog_node *node = NULL;
    struct path known = path_printf("%s", path);
    int status = catalog_find(archive, known.text, true, &node, error);
    for (char *slash = NULL; status == -ENOENT && (slash = strrchr(known.text, '/'));) {
        *slash = '\0';
        status = catalog_find(archive, known.text, true, &node, error);
    }
    struct buffer own = {0};
    const char *rest = status == 0 ? path + strlen(known.text) : path;
    if (status == 0)
        catalog_path(node, &own);
    spot->path = path_printf("%s%s", buffer_text(&own), rest);
    spot->node = status == 0 && !*rest ? node : NULL;
    if (status == 0 || status == -ENOENT)
        status = buffer_status(&own, error);
    buffer_destroy(&own);
    return status;
}

int spot_locate(struct game *target, const char *name, struct spot *spot, struct error *error)
{
    const char *rest = NULL;
    struct source *source = source_follow(target->root, name, true, &rest);
    struct volume *volume = source && !source->is_folder ? game_volume(target, source) : NULL;
    spot->volume = NULL;
    spot->archive = NULL;
    spot->node = NULL;
    spot->path.text[0] = '\0';
    if (!volume || !*rest || !volume_is_archive(volume))
        return 0;
    spot->volume = volume;
    int status = volume_archive(volume, &spot->archive, error);
    if (status == 0)
        status = volume_inspect(volume, error);
    if (status == 0)
        status = respell(spot->archive, rest, spot, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", volume->label);
}
