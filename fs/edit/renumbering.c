#include "fs/edit/renumbering.h"

#include <ctype.h>

void renumbering_destroy(struct renumbering *renumbering)
{
    map_destroy(&renumbering->stems);
    map_destroy(&renumbering->heirs);
}

/* The ~ID of the path's file or folder directly under its view, or NULL. */
static const char *find_id(const char *path)
{
    const char *slash = strchr(path, '/');
    const char *found = NULL;
    for (const char *at = slash ? slash + 1 : ""; *at && *at != '/'; at++)
        found = at[0] == '~' && isdigit((unsigned char)at[1]) ? at : found;
    return found;
}

static struct path stem_key(const struct spot *spot, const char *stem, size_t length)
{
    struct path key = path_printf("%p %.*s", (const void *)spot->volume, (int)length, stem);
    return path_fold_case(key.text);
}

static struct path key_before_id(const struct spot *spot, const char *id)
{
    const char *name = spot->path.text + strcspn(spot->path.text, "/") + 1;
    return stem_key(spot, name, (size_t)(id - name));
}

/* The file or folder that the spot's name comes from: its entry's in raw/, or an assembled picture.
 */
static const struct catalog_node *find_holder(const struct spot *spot)
{
    const struct catalog_node *node = spot->node;
    if (!node || !node->item)
        return NULL;
    if (!node->item->type->is_assembled)
        return catalog_raw_file(spot->archive, node->item);
    return node->parent->item ? node->parent : node;
}

static struct path heir_key(const struct catalog_node *holder)
{
    return path_printf("%p", (const void *)holder);
}

int renumbering_note(struct renumbering *renumbering, const struct spot *spot, bool was_removed,
                     struct error *error)
{
    const char *path = spot->path.text;
    const char *id = find_id(path);
    const struct catalog_node *holder = find_holder(spot);
    bool is_noted = true;
    /* A lost frame's number is given to the next frame, not to another entry. */
    if (was_removed && holder && path_depth(path) == 2) {
        struct path key = heir_key(holder);
        is_noted = map_claim(&renumbering->heirs, key.text, 1);
    } else if (!was_removed && id) {
        struct path duplicate = path_in_view(path);
        struct path key = key_before_id(spot, id);
        is_noted = catalog_lookup(spot->archive, duplicate.text, true) ||
                   map_claim(&renumbering->stems, key.text, 1);
    }
    return is_noted ? 0 : fail_memory(error);
}

static bool ids_are_positions(const struct archive *archive)
{
    return archive->entries[archive->entry_count - 1]->id == archive->entry_count - 1;
}

enum renumbered renumbering_judge(const struct renumbering *renumbering, const struct spot *spot)
{
    const struct catalog_node *holder = find_holder(spot);
    const char *id = find_id(spot->path.text);
    if (!holder && !id)
        return RENUMBERED_NOT;
    const char *stem = holder ? holder->item->stem : NULL;
    struct path key = holder ? stem_key(spot, stem, strlen(stem)) : key_before_id(spot, id);
    if (!map_find(&renumbering->stems, key.text))
        return RENUMBERED_NOT;
    if (!holder)
        return RENUMBERED_SHIFTED;
    if (holder->name[strnlen(holder->name, strlen(stem))] == '~')
        return ids_are_positions(spot->archive) ? RENUMBERED_SHIFTED : RENUMBERED_NOT;
    key = heir_key(holder);
    return map_find(&renumbering->heirs, key.text) ? RENUMBERED_INHERITED : RENUMBERED_NOT;
}
