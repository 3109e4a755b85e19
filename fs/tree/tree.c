#include "fs/tree/tree.h"

#include "fs/tree/index.h"

#include <stdlib.h>

/* What a path in an archive stands for; with none of the three, the archive's own folder. */
struct target {
    struct volume *volume;
    const struct archive *archive;
    struct pending *pending;
    const struct catalog_node *node;
    bool is_index;
};

static void target_release(struct target *target)
{
    pending_free(target->pending);
    archive_put(target->archive);
}

static bool has_pending_below(const struct volume *volume, const char *folder)
{
    size_t first = pending_first_below(&volume->pending, folder);
    return first < volume->pending.count && path_within(volume->pending.items[first]->path, folder);
}

static int find_in_catalog(struct target *target, const char *path, bool has_pending)
{
    struct error error;
    int status = catalog_find(target->archive, path, false, &target->node, &error);
    if (status != 0)
        return status == -ENOENT ? status : volume_damaged(target->volume, path, &error);
    bool is_empty_view = !target->node->parent && target->node->child_count == 0;
    return is_empty_view && !has_pending ? -ENOENT : 0;
}

/* Release the target whatever the result. */
static int resolve(struct volume *volume, const char *path, struct target *target)
{
    struct error error;
    *target = (struct target){.volume = volume};
    if (volume_archive(volume, &target->archive, &error) != 0 ||
        volume_inspect(volume, &error) != 0)
        return volume_damaged(volume, "", &error);

    const struct pending *pending = NULL;
    bool has_pending = false;
    if (volume->game->writable) {
        /* An edit changes both at once, so they are taken at once. */
        archive_put(target->archive);
        pthread_mutex_lock(&volume->mutex);
        target->archive = archive_get(volume->archive);
        pending = pending_find(&volume->pending, path);
        target->pending = pending ? pending_copy(pending) : NULL;
        has_pending = has_pending_below(volume, path);
        pthread_mutex_unlock(&volume->mutex);
    }
    if (pending)
        return !target->pending ? -ENOMEM : target->pending->kind == PENDING_REMOVED ? -ENOENT : 0;
    target->is_index = strcmp(path, INDEX_FILE_NAME) == 0;
    return target->is_index || !*path ? 0 : find_in_catalog(target, path, has_pending);
}

static uint64_t identity_of_time(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static struct facts folder_facts(struct timespec modified, bool writable)
{
    return (struct facts){
        .is_folder = true, .writable = writable, .complete = true, .modified = modified};
}

static struct facts file_facts(uint64_t size, struct timespec modified, bool writable)
{
    return (struct facts){.writable = writable,
                          .complete = true,
                          .size = size,
                          .identity = identity_of_time(modified),
                          .modified = modified};
}

static struct facts pending_facts(const struct pending *pending)
{
    return pending->kind == PENDING_FOLDER ? folder_facts(pending->modified, true)
                                           : file_facts(pending->size, pending->modified, true);
}

static int node_facts(const struct target *target, const struct catalog_node *node, bool quick,
                      struct facts *out, struct error *error)
{
    if (node->is_folder) {
        const struct catalog_node *top = node;
        while (top->parent)
            top = top->parent;
        *out = folder_facts(target->volume->modified, view_of_path(top->name) != VIEW_PREVIEWS);
        out->rank = node->parent ? catalog_position(node) + 1 : 0;
        return 0;
    }
    struct timespec changed = item_entry(target->archive, node->item)->changed;
    struct content_facts content = {0};
    int status = content_facts(target->archive, node, quick, &content, error);
    *out = file_facts(content.size, changed.tv_sec ? changed : target->volume->modified,
                      content_is_writable(node));
    out->rank = catalog_position(node) + 1;
    out->identity = content.identity;
    out->complete = status == 0;
    return quick ? 0 : status;
}

static void settle_time(const struct target *target, const char *path, struct facts *facts)
{
    bool is_made = target->is_index ||
                   (target->node && !target->node->is_folder && !content_is_stored(target->node));
    if (is_made && facts->complete && target->volume->game->writable)
        facts->modified = volume_view_time(target->volume, path, facts->identity, facts->modified);
}

static int open_index(const struct target *target, struct reader *reader, struct error *error)
{
    int status = index_get(target->archive, &reader->blob, error);
    if (status != 0)
        return status;
    struct bytes bytes = {reader->blob->at, reader->blob->size};
    reader->data = data_of_bytes(&reader->span, bytes);
    reader->facts = file_facts(bytes.size, target->volume->modified, false);
    if (target->volume->game->writable)
        reader->facts.identity = bytes_hash(bytes);
    return 0;
}

static int target_facts(const struct target *target, const char *path, bool quick,
                        struct facts *out)
{
    struct error error;
    int status = 0;
    if (target->pending) {
        *out = pending_facts(target->pending);
    } else if (target->node) {
        status = node_facts(target, target->node, quick, out, &error);
    } else {
        struct reader reader = {0};
        status = quick ? 0 : open_index(target, &reader, &error);
        *out = reader.facts;
        reader_close(&reader);
    }
    if (status != 0)
        return volume_damaged(target->volume, path, &error);
    settle_time(target, path, out);
    return 0;
}

static int stat_source(struct game *game, struct source *source, struct facts *out)
{
    struct stat facts;
    struct volume *volume = source->is_folder ? NULL : game_volume(game, source);
    if (source->is_folder)
        *out = folder_facts(game->modified, false);
    else if (!volume)
        return -ENOMEM;
    else if (volume_is_archive(volume))
        *out = folder_facts(volume->modified, true);
    else if (stat(volume->real_path, &facts) == 0)
        *out = file_facts((uint64_t)facts.st_size, facts.st_mtim, false);
    else
        return -errno;
    return 0;
}

int tree_stat(struct game *game, struct place place, bool quick, struct facts *out)
{
    if (!*place.path)
        return stat_source(game, place.source, out);
    struct target target;
    int status = resolve(place.source->volume, place.path, &target);
    if (status == 0)
        status = target_facts(&target, place.path, quick, out);
    target_release(&target);
    return status;
}

struct lister {
    const struct target *target;
    struct pending_list children; /* copies of the pending items in this folder */
    const char *path;
    tree_visitor *visit;
    void *context;
};

static int copy_pending_children(struct lister *lister)
{
    struct volume *volume = lister->target->volume;
    int status = 0;
    pthread_mutex_lock(&volume->mutex);
    for (size_t i = pending_first_below(&volume->pending, lister->path);
         status == 0 && i < volume->pending.count; i++) {
        struct pending child = *volume->pending.items[i];
        child.path = path_within(child.path, lister->path);
        if (!child.path)
            break;
        if (strchr(child.path, '/'))
            continue;
        struct pending *copy = pending_reserve(&lister->children, 1) ? pending_copy(&child) : NULL;
        if (copy)
            pending_store(&lister->children, copy);
        else
            status = -ENOMEM;
    }
    pthread_mutex_unlock(&volume->mutex);
    return status;
}

/* The facts of the archive's own child at a position; ENOENT if there is none to show. */
static int own_child(const struct lister *lister, size_t position, const char **name,
                     struct facts *facts)
{
    const struct target *target = lister->target;
    struct error ignored;
    if (!target->node) {
        *name = position < VIEW_COUNT ? view_name((enum view)position) : INDEX_FILE_NAME;
        struct place place = {target->volume->source, *name};
        return tree_stat(target->volume->game, place, true, facts);
    }
    const struct catalog_node *children = catalog_children(target->archive, target->node);
    if (!children)
        return -ENOMEM;
    *name = children[position].name;
    return node_facts(target, &children[position], true, facts, &ignored);
}

static int list_from(const struct lister *lister, size_t position)
{
    const struct target *target = lister->target;
    size_t own_count = target->pending ? 0
                       : target->node  ? target->node->child_count
                                       : VIEW_COUNT + 1;
    for (; position < own_count + lister->children.count; position++) {
        const char *name = NULL;
        struct facts facts;
        if (position < own_count) {
            int status = own_child(lister, position, &name, &facts);
            if (status != 0 && status != -ENOENT)
                return status;
            if (status != 0 || pending_find(&lister->children, name))
                continue;
        } else {
            const struct pending *pending = lister->children.items[position - own_count];
            if (pending->kind == PENDING_REMOVED)
                continue;
            name = pending->path;
            facts = pending_facts(pending);
        }
        if (!lister->visit(lister->context, name, &facts, position + 1))
            break;
    }
    return 0;
}

static void list_source(struct game *game, const struct source *folder, size_t position,
                        tree_visitor *visit, void *context)
{
    for (; position < folder->child_count; position++) {
        struct source *child = &folder->children[position];
        struct facts facts;
        if (stat_source(game, child, &facts) == 0 &&
            !visit(context, child->name, &facts, position + 1))
            break;
    }
}

int tree_list(struct game *game, struct place place, size_t start, tree_visitor *visit,
              void *context)
{
    if (place.source->is_folder) {
        list_source(game, place.source, start, visit, context);
        return 0;
    }
    struct target target;
    struct lister lister = {
        .target = &target, .path = place.path, .visit = visit, .context = context};
    int status = resolve(place.source->volume, place.path, &target);
    if (status == 0 &&
        (target.is_index || (target.pending && target.pending->kind == PENDING_FILE) ||
         (target.node && !target.node->is_folder)))
        status = -ENOTDIR;
    if (status == 0 && game->writable)
        status = copy_pending_children(&lister);
    if (status == 0)
        status = list_from(&lister, start);
    pending_clear(&lister.children);
    target_release(&target);
    return status;
}

void reader_close(struct reader *reader)
{
    blob_put(reader->blob);
    archive_put(reader->archive);
    store_put(reader->store);
    *reader = (struct reader){0};
}

int reader_open_file(struct reader *reader, const struct archive *archive,
                     const struct catalog_node *file, struct error *error)
{
    *reader = (struct reader){0};
    if (content_is_stored(file)) {
        reader->archive = archive_get(archive);
        reader->data = item_entry(archive, file->item)->data;
    } else {
        int status = content_get(archive, file, &reader->blob, error);
        if (status != 0)
            return status;
        reader->data =
            data_of_bytes(&reader->span, (struct bytes){reader->blob->at, reader->blob->size});
    }
    reader->facts.size = reader->data.size;
    return 0;
}

static int open_target(const struct target *target, struct reader *reader, struct error *error)
{
    int status = 0;
    if (target->is_index)
        return open_index(target, reader, error);
    if (target->node) {
        status = reader_open_file(reader, target->archive, target->node, error);
        if (status == 0)
            status = node_facts(target, target->node, false, &reader->facts, error);
    } else {
        const struct spool *spool = target->pending->spool;
        reader->facts = pending_facts(target->pending);
        if (spool)
            status = spool_open(spool, target->volume->game->stores, &reader->store, error);
        if (reader->store)
            reader->data = store_data(reader->store);
    }
    reader->facts.size = reader->data.size;
    return status;
}

static int open_plain_file(struct volume *volume, struct reader *reader)
{
    struct error error;
    int status = volume_store(volume, &reader->store, &error);
    if (status != 0) {
        volume_damaged(volume, "", &error);
        return status;
    }
    reader->data = store_data(reader->store);
    reader->facts = file_facts(reader->data.size, store_stat(reader->store)->st_mtim, false);
    return 0;
}

int tree_open(struct game *game, struct place place, struct reader *reader)
{
    struct error error;
    struct target target;
    *reader = (struct reader){0};
    struct volume *volume = game_volume(game, place.source);
    if (!volume)
        return -ENOMEM;
    if (!*place.path)
        return open_plain_file(volume, reader);
    int status = resolve(volume, place.path, &target);
    if (status == 0 && target.node && target.node->is_folder)
        status = -EISDIR;
    if (status == 0 && open_target(&target, reader, &error) != 0)
        status = volume_damaged(volume, place.path, &error);
    if (status == 0)
        settle_time(&target, place.path, &reader->facts);
    else
        reader_close(reader);
    target_release(&target);
    return status;
}

int tree_get_attribute(struct game *game, struct place place, struct buffer *out)
{
    struct error error;
    struct target target;
    if (!*place.path)
        return -ENODATA;
    int status = resolve(game_volume(game, place.source), place.path, &target);
    const struct item *item = status == 0 && target.node ? target.node->item : NULL;
    if (item && item->type->get_attribute) {
        status = item->type->get_attribute(target.archive, item, target.node->frame, out, &error);
        if (status != 0 && status != -ENODATA)
            status = volume_damaged(target.volume, place.path, &error);
    } else if (status == 0 && target.pending && target.pending->attribute) {
        buffer_add_text(out, target.pending->attribute);
    } else if (status == 0) {
        status = -ENODATA;
    }
    target_release(&target);
    return status;
}
