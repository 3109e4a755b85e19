#include "fs/tree/target.h"

void target_release(struct target *target)
{
    pending_free(target->pending);
    archive_put(target->archive);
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

int target_resolve(struct volume *volume, const char *path, struct target *target)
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
        has_pending = pending_below(&volume->pending, path).count > 0;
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

struct facts facts_of_file(uint64_t size, struct timespec modified, bool writable)
{
    return (struct facts){.writable = writable,
                          .complete = true,
                          .size = size,
                          .identity = identity_of_time(modified),
                          .modified = modified};
}

struct facts facts_of_pending(const struct pending *pending)
{
    return pending->kind == PENDING_FOLDER ? folder_facts(pending->modified, true)
                                           : facts_of_file(pending->size, pending->modified, true);
}

int facts_of_node(const struct target *target, const struct catalog_node *node, bool quick,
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
    *out = facts_of_file(content.size, changed.tv_sec ? changed : target->volume->modified,
                         content_is_writable(node));
    out->rank = catalog_position(node) + 1;
    out->identity = content.identity;
    out->complete = status == 0;
    return quick ? 0 : status;
}

void facts_settle_time(const struct target *target, const char *path, struct facts *facts)
{
    bool is_made = target->is_index ||
                   (target->node && !target->node->is_folder && !content_is_stored(target->node));
    if (is_made && facts->complete && target->volume->game->writable)
        facts->modified = volume_view_time(target->volume, path, facts->identity, facts->modified);
}

static int target_facts(const struct target *target, const char *path, bool quick,
                        struct facts *out)
{
    struct error error;
    int status = 0;
    if (target->pending) {
        *out = facts_of_pending(target->pending);
    } else if (target->node) {
        status = facts_of_node(target, target->node, quick, out, &error);
    } else {
        struct reader reader = {0};
        status = quick ? 0 : reader_open_index(target, &reader, &error);
        *out = reader.facts;
        reader_close(&reader);
    }
    if (status != 0)
        return volume_damaged(target->volume, path, &error);
    facts_settle_time(target, path, out);
    return 0;
}

int facts_of_source(struct game *game, struct source *source, struct facts *out)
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
        *out = facts_of_file((uint64_t)facts.st_size, facts.st_mtim, false);
    else
        return -errno;
    return 0;
}

int tree_stat(struct game *game, struct place place, bool quick, struct facts *out)
{
    if (!*place.path)
        return facts_of_source(game, place.source, out);
    struct target target;
    int status = target_resolve(place.source->volume, place.path, &target);
    if (status == 0)
        status = target_facts(&target, place.path, quick, out);
    target_release(&target);
    return status;
}

int tree_get_attribute(struct game *game, struct place place, struct buffer *out)
{
    struct error error;
    struct target target;
    if (!*place.path)
        return -ENODATA;
    int status = target_resolve(game_volume(game, place.source), place.path, &target);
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
