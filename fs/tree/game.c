#include "fs/tree/game.h"

#include "fs/tree/volume.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

/* Well below the usual limit of 1,024 open files. */
#define IDLE_DESCRIPTORS 192

static struct volume *find_or_add(struct game *game, struct source *file, const char *real_path)
{
    pthread_mutex_lock(&game->mutex);
    struct volume **kept = map_claim(&game->volumes, real_path, sizeof(struct volume *));
    if (kept && !*kept)
        *kept = volume_create(game, file, real_path);
    struct volume *volume = kept ? *kept : NULL;
    pthread_mutex_unlock(&game->mutex);
    return volume;
}

struct volume *game_volume(struct game *game, struct source *file)
{
    if (!file->volume)
        file->volume = find_or_add(game, file, file->real_path);
    return file->volume;
}

struct volume *game_sibling(struct game *game, const struct source *file, const char *pattern,
                            unsigned nth)
{
    if (strchr(pattern, '/')) {
        struct path path = path_join(*pattern == '/' ? "" : game->working_folder.text, pattern);
        struct path real;
        return nth == 0 && realpath(path.text, real.text) ? find_or_add(game, NULL, real.text)
                                                          : NULL;
    }
    if (!file)
        return NULL;
    if (!strchr(pattern, '*')) {
        struct source *sibling = nth == 0 ? source_child(file->parent, pattern, true) : NULL;
        return sibling && !sibling->is_folder ? game_volume(game, sibling) : NULL;
    }
    for (size_t i = 0; i < file->parent->child_count; i++) {
        struct source *sibling = &file->parent->children[i];
        if (!sibling->is_folder && fnmatch(pattern, sibling->name, FNM_CASEFOLD) == 0 && nth-- == 0)
            return game_volume(game, sibling);
    }
    return NULL;
}

const char *game_path_of(const struct game *game, const struct source *source)
{
    return path_within(source->path, game->root->path);
}

/* A link that renames the file stands for it, with the siblings beside the link. */
static int find_single_file(struct game *game, const char *path, const char *real_path,
                            const char *avoided, struct error *error)
{
    struct path located;
    struct source *folder = NULL;
    int status = path_locate(path, &located, error);
    if (status != 0)
        return status;
    const char *chosen =
        strcmp(path_name(located.text), path_name(real_path)) == 0 ? real_path : located.text;
    struct path folder_path = path_folder(chosen);
    status = source_scan(&game->arena, folder_path.text, avoided, false, &folder, error);
    if (status != 0)
        return status;
    game->root = source_child(folder, path_name(chosen), true);
    return game->root ? 0 : fail(error, EACCES, "%s: its folder cannot be listed", path);
}

static int open_single_file(struct game *game, const char *path, struct error *error)
{
    const struct archive *archive = NULL;
    struct volume *volume = game_volume(game, game->root);
    int status = volume ? volume_archive(volume, &archive, error) : fail_memory(error);
    archive_put(archive);
    if (status == 0)
        status = volume_inspect(volume, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", path);
}

static int find_root(struct game *game, const char *path, const char *avoided, struct error *error)
{
    struct path real;
    struct stat facts;
    if (!realpath(path, real.text) || stat(real.text, &facts) != 0)
        return fail_errno(error, "%s", path);
    game->modified = facts.st_mtim;
    if (S_ISDIR(facts.st_mode))
        return source_scan(&game->arena, real.text, avoided, true, &game->root, error);
    if (!S_ISREG(facts.st_mode))
        return fail(error, EINVAL, "%s: neither a regular file nor a folder", path);
    int status = find_single_file(game, path, real.text, avoided, error);
    return status == 0 ? open_single_file(game, path, error) : status;
}

int game_open(const char *path, const struct game_settings *settings, struct game **out,
              struct error *error)
{
    struct game *game = calloc(1, sizeof *game);
    if (!game)
        return fail_memory(error);
    game->options = settings->options;
    game->writable = settings->writable;
    if (!getcwd(game->working_folder.text, sizeof game->working_folder.text))
        game->working_folder = path_printf("/");
    pthread_mutex_init(&game->mutex, NULL);
    problems_init(&game->problems, settings->listener);
    game->cache = cache_create(settings->cache_bytes);
    game->stores = store_pool_create(IDLE_DESCRIPTORS);
    int status = game->cache && game->stores ? find_root(game, path, settings->avoided, error)
                                             : fail_memory(error);
    if (status == 0)
        *out = game;
    else
        game_close(game);
    return status;
}

static void destroy_volume(void *context, const char *real_path, void *kept)
{
    (void)context;
    (void)real_path;
    volume_destroy(*(struct volume **)kept);
}

void game_close(struct game *game)
{
    if (!game)
        return;
    map_each(&game->volumes, destroy_volume, NULL);
    map_destroy(&game->volumes);
    cache_destroy(game->cache);
    store_pool_destroy(game->stores);
    problems_destroy(&game->problems);
    arena_destroy(&game->arena);
    pthread_mutex_destroy(&game->mutex);
    free(game);
}
