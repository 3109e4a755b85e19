#include "fs/change/change.h"

#include "formats/core/keys.h"

static bool own(struct arena *arena, const char **text)
{
    return !*text || (*text = arena_strdup(arena, *text));
}

int batch_add(struct batch *batch, struct change change, struct error *error)
{
    struct arena *arena = &batch->arena;
    if (!batch->first_game)
        batch->first_game = first_game_new();
    change.first_game = batch->first_game;
    bool is_made = change.first_game && own(arena, &change.key) && own(arena, &change.path) &&
                   own(arena, &change.label) && own(arena, &change.old_path) &&
                   own(arena, &change.attribute) && own(arena, &change.base_attribute) &&
                   (change.file_count == 0 ||
                    (change.files = arena_copy(arena, change.files,
                                               change.file_count * sizeof *change.files)));
    for (size_t i = 0; is_made && i < change.file_count; i++)
        is_made = own(arena, &change.files[i].name) && own(arena, &change.files[i].base.text) &&
                  own(arena, &change.files[i].attribute);
    return is_made && array_add(&batch->changes, change) ? 0 : fail_memory(error);
}

int batch_open(struct batch *batch, struct store_pool *stores, const char *path, enum store_use use,
               struct data *out, struct error *error)
{
    struct store *store = NULL;
    int status = store_open(stores, path, use, &store, error);
    if (status != 0)
        return fail_within(error, status, "%s", path);
    *out = store_data(store);
    if (array_add(&batch->stores, store))
        return 0;
    store_put(store);
    return fail_memory(error);
}

void batch_destroy(struct batch *batch)
{
    for (size_t i = 0; i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        buffer_destroy(&change->conflicts);
        buffer_destroy(&change->remark);
        buffer_destroy(&change->warning);
        buffer_destroy(&change->faults);
        buffer_destroy(&change->lines);
        buffer_destroy(&change->next_base);
        archive_put(change->start);
    }
    for (size_t i = 0; i < batch->stores.count; i++)
        store_put(batch->stores.at[i]);
    free(batch->changes.at);
    first_game_destroy(batch->first_game);
    free(batch->stores.at);
    arena_destroy(&batch->arena);
    *batch = (struct batch){0};
}

bool change_puts_content(const struct change *change)
{
    bool puts = change->sets_frames || (change->old_path && !change->was);
    for (size_t i = 0; i < change->file_count; i++)
        puts |= change->files[i].action == FILE_PUT;
    return puts;
}

static struct path path_of_text(struct buffer *text)
{
    struct path path = path_join(buffer_text(text), "");
    buffer_destroy(text);
    return path;
}

struct path path_of_node(const struct catalog_node *node)
{
    struct buffer path = {0};
    catalog_path(node, &path);
    return path_of_text(&path);
}

struct path key_of_node(const struct archive *archive, const struct catalog_node *node)
{
    struct buffer key = {0};
    keys_of(archive, node, &key);
    return path_of_text(&key);
}

struct path key_of_raw_file(const struct archive *archive, const struct item *item)
{
    return key_of_node(archive, catalog_raw_file(archive, item));
}

const struct catalog_node *change_node(const struct change *change)
{
    const struct archive *archive = editor_archive(change->editor);
    return !change->was || archive == change->start ? change->was : keys_find(archive, change->key);
}

const struct catalog_node *change_file_in(const struct archive *archive,
                                          const struct catalog_node *node,
                                          const struct changed_file *file)
{
    if (!node || !node->is_folder)
        return node;
    const struct catalog_node *frames =
        node->item && file->frame < node->child_count ? catalog_children(archive, node) : NULL;
    return frames ? &frames[file->frame] : NULL;
}

static int draw_first(const void *context, uint32_t frame, struct picture *out, struct error *error)
{
    const struct change *change = context;
    return first_game_draw(change->first_game, editor_volume(change->editor), change->key, frame,
                           out, error);
}

struct first_picture change_first_picture(const struct change *change,
                                          const struct catalog_node *node)
{
    return (struct first_picture){
        change->key && node->item->type->borrows_palette ? draw_first : NULL, change};
}
