#include "fs/edit/renumbering.h"

#include <ctype.h>

/* The ~ID of the path's file or folder directly under its view, or NULL. */
static const char *find_id(const char *path)
{
    const char *slash = strchr(path, '/');
    const char *found = NULL;
    for (const char *at = slash ? slash + 1 : ""; *at && *at != '/'; at++)
        found = at[0] == '~' && isdigit((unsigned char)at[1]) ? at : found;
    return found;
}

static struct path key_of(const struct volume *volume, const char *path, const char *id)
{
    const char *name = path + strcspn(path, "/") + 1;
    struct path key = path_printf("%p %.*s", (const void *)volume, (int)(id - name), name);
    return path_fold_case(key.text);
}

int renumbering_note(struct map *renumbered, const struct volume *volume,
                     const struct archive *archive, const char *path, struct error *error)
{
    const char *id = find_id(path);
    if (!id)
        return 0;
    struct path duplicate = path_printf("%.*s", (int)(id + strcspn(id, "/") - path), path);
    struct path key = key_of(volume, path, id);
    return catalog_lookup(archive, duplicate.text, true) || map_claim(renumbered, key.text, 1)
               ? 0
               : fail_memory(error);
}

bool renumbering_affects(const struct map *renumbered, const struct volume *volume,
                         const char *path)
{
    const char *id = find_id(path);
    if (!id)
        return false;
    struct path key = key_of(volume, path, id);
    return map_find(renumbered, key.text) != NULL;
}
