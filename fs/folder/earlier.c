#include "fs/folder/earlier.h"

#include "formats/core/keys.h"
#include "fs/change/frames.h"
#include "fs/folder/delivery.h"

/* A folder of frames. */
struct animation {
    uint32_t frame_count;
    uint32_t count_now; /* in the archive */
    bool has_moved;
    bool is_left;
};

void earlier_destroy(struct earlier *earlier)
{
    manifest_destroy(&earlier->bases);
    map_destroy(&earlier->animations);
}

bool earlier_is_base(const struct earlier *earlier, const char *path, uint64_t hash)
{
    const struct manifest_line *line = map_find(&earlier->bases.lines, path);
    return line && line->hash == hash && !line->is_altered &&
           (!line->is_own_work || line->is_in_game);
}

bool earlier_is_own_work(const struct earlier *earlier, const char *path, uint64_t hash)
{
    const struct manifest_line *line = map_find(&earlier->bases.lines, path);
    return line && (line->is_in_game || (line->is_own_work && line->hash == hash));
}

static struct animation *animation_of(const struct earlier *earlier, const char *path)
{
    if (!earlier->animations.first)
        return NULL;
    struct path folder = path_folder(path);
    return map_find(&earlier->animations, folder.text);
}

bool earlier_is_left(const struct earlier *earlier, const char *path)
{
    const struct animation *animation = animation_of(earlier, path);
    return animation && animation->is_left;
}

/* The archive of a line in a view that is extracted, or NULL. Release it with archive_put(). */
static const struct archive *archive_of(const struct earlier *earlier, const char *path,
                                        const struct manifest_line *line, const char **rest)
{
    struct source *source = line->mark != MANIFEST_ABSENT
                                ? source_follow(earlier->game->root, path, false, rest)
                                : NULL;
    enum view view = source && !source->is_folder ? view_of_path(*rest) : VIEW_COUNT;
    struct volume *volume = view != VIEW_COUNT && earlier->parts & 1U << view
                                ? game_volume(earlier->game, source)
                                : NULL;
    const struct archive *archive = NULL;
    struct error ignored;
    if (volume)
        volume_archive(volume, &archive, &ignored);
    return archive;
}

static void count_frame(struct earlier *earlier, const char *path, const struct manifest_line *line)
{
    const char *rest = NULL;
    const struct archive *archive = archive_of(earlier, path, line, &rest);
    if (archive && path_depth(rest) == 3) {
        struct path folder = path_folder(path);
        struct path key = path_folder(line->key ? line->key : rest);
        const struct catalog_node *node = keys_find(archive, key.text);
        struct animation *animation =
            node && node->item ? map_claim(&earlier->animations, folder.text, sizeof *animation)
                               : NULL;
        if (animation) {
            animation->frame_count++;
            animation->count_now = node->child_count;
            animation->has_moved |=
                strcmp(node->name, path_name(folder.text)) != 0 ||
                (line->key && strcmp(path_name(line->key), path_name(path)) != 0);
        }
    }
    archive_put(archive);
}

bool earlier_is_superseded(const struct earlier *earlier, const char *path,
                           const struct manifest_line *line)
{
    const char *rest = NULL;
    const struct archive *archive = archive_of(earlier, path, line, &rest);
    if (!archive)
        return false;
    struct path folder = path_folder(rest);
    bool is_so = !catalog_lookup(archive, rest, false) &&
                 (keys_find(archive, line->key ? line->key : rest) ||
                  (path_depth(rest) == 3 && catalog_lookup(archive, folder.text, false)));
    archive_put(archive);
    return is_so && !earlier_is_left(earlier, path);
}

/* One that the archive has lost from its end gets in the way of no other. */
static bool is_lost(const struct earlier *earlier, const char *path,
                    const struct manifest_line *line)
{
    const char *rest = NULL;
    const struct archive *archive = archive_of(earlier, path, line, &rest);
    struct path folder = path_folder(archive ? rest : "");
    bool is_so =
        archive && !catalog_lookup(archive, rest, false) &&
        !frames_include(archive, catalog_lookup(archive, folder.text, false), line->fingerprint);
    archive_put(archive);
    return is_so;
}

static void check_frame(struct earlier *earlier, const char *path, const struct manifest_line *line)
{
    struct animation *animation = animation_of(earlier, path);
    if (!animation || animation->is_left ||
        (!animation->has_moved &&
         (animation->frame_count == animation->count_now || is_lost(earlier, path, line))))
        return;
    struct path whole = path_join(earlier->folder_name, path);
    struct error ignored;
    uint64_t hash = 0;
    animation->is_left =
        manifest_hash_file(earlier->game->stores, whole.text, &hash, &ignored) == 0 &&
        !earlier_is_base(earlier, path, hash);
    if (animation->is_left)
        problems_add(&earlier->game->problems, SEVERITY_DAMAGE,
                     "%s: its folder is left as it is, because it is not what was extracted and "
                     "the archive's frames have "
                     "moved; remove it to get them afresh",
                     whole.text);
}

static int add_bases(struct earlier *earlier, const char *prefix, const struct manifest *lines,
                     bool are_delivered, struct error *error)
{
    int status = 0;
    map_foreach (&lines->lines, pair) {
        struct manifest_line line = *(const struct manifest_line *)pair->value;
        struct path whole = path_join(prefix, pair->key);
        struct manifest_line *old = map_find(&earlier->bases.lines, whole.text);
        line.is_in_game = are_delivered;
        if (old)
            old->is_in_game = are_delivered;
        if (status == 0 && (!old || old->packs <= line.packs))
            status = manifest_set(&earlier->bases, whole.text, line, error);
    }
    return status;
}

/* A history that cannot be read only makes more files count as the user's. */
int earlier_find(struct earlier *earlier, const struct manifest *manifest, struct error *error)
{
    struct game *game = earlier->game;
    int status = add_bases(earlier, "", manifest, false, error);
    for (struct source *source = game->root; status == 0 && source && manifest->packs;
         source = source_next(game->root, source)) {
        struct volume *volume = source_has_state(source) ? game_volume(game, source) : NULL;
        struct path folder = state_folder_of(source->real_path);
        struct history history = {0};
        struct manifest delivered = {0};
        struct store *file = NULL;
        struct error ignored;
        if (volume && volume_store(volume, &file, &ignored) == 0 &&
            history_open(&history, game->stores, folder.text, HISTORY_NAME, STORE_GROWING,
                         &ignored) == 0 &&
            history_identify(&history, file, &ignored) == 0 &&
            deliveries_load((struct delivery_query){&history, .names = manifest->packs}, &delivered,
                            &(size_t){0}, &ignored) == 0)
            status = add_bases(earlier, game_path_of(game, source), &delivered, true, error);
        manifest_destroy(&delivered);
        history_close(&history);
        store_put(file);
    }
    map_foreach (&earlier->bases.lines, pair)
        count_frame(earlier, pair->key, pair->value);
    map_foreach (&earlier->bases.lines, pair)
        check_frame(earlier, pair->key, pair->value);
    return status;
}
