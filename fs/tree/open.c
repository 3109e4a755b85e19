#include "fs/tree/open.h"

#include "fs/state/replace.h"
#include "fs/system/allocator.h"
#include "fs/tree/absent.h"
#include "fs/tree/volume.h"

#include <stdlib.h>
#include <unistd.h>

/* Well below the usual limit of 1,024 open files. */
#define IDLE_DESCRIPTORS 192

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
    struct stat file;
    if (!realpath(path, real.text) || stat(real.text, &file) != 0)
        return fail_errno(error, "%s", path);
    game->modified = file.st_mtim;
    if (S_ISDIR(file.st_mode))
        return source_scan(&game->arena, real.text, avoided, true, &game->root, error);
    if (!S_ISREG(file.st_mode))
        return fail(error, EINVAL, "%s: neither a regular file nor a folder", path);
    return find_single_file(game, path, real.text, avoided, error);
}

/* Whatever the command, it must not find half a version. A lock that is taken means that the
 * version is not interrupted but under way. */
static bool finish_interrupted_versions(struct game *game)
{
    struct locks locks = {.never_waits = true};
    for (struct source *source = game->root; source;
         source = game_next_source(game, game->root, source)) {
        struct error error;
        int status = source_has_state(source)
                         ? replace_recover(&locks, game->stores, source->real_path, &error)
                         : 0;
        if (status != 0 && status != -EBUSY)
            problems_add(&game->problems, SEVERITY_WARNING, "%s: %s", source->path, error.message);
    }
    bool had_work = locks.descriptors.first != NULL;
    locks_release(&locks);
    return had_work;
}

static int list_files(struct game *game, const char *path, const struct game_settings *settings,
                      struct error *error)
{
    int status = find_root(game, path, settings->avoided, error);
    return status == 0 ? absent_find(game, settings->may_be_damaged, error) : status;
}

static void report_unreadable_folders(struct game *game)
{
    for (struct source *source = game->root; source; source = source_next(game->root, source))
        if (source->is_unreadable)
            problems_add(&game->problems, SEVERITY_DAMAGE, "%s: %s", game_path_of(game, source),
                         strerror(EACCES));
}

static int read_configs(struct game *game, struct folder_options *folder, struct error *error)
{
    static const struct folder_options none;
    const char *top = game_folder(game);
    game->folder = folder ? folder : &none;
    int status = config_load_nearest(top, &game->config, error);
    return status == 0 && folder ? config_bind(&folder->config, top, error) : status;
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
    pthread_mutex_init(&game->reliance.mutex, NULL);
    problems_init(&game->problems, settings->listener);
    game->cache = cache_create(settings->cache_bytes);
    if (game->cache)
        cache_give_way(game->cache, allocator_process_bytes);
    game->stores = store_pool_create(IDLE_DESCRIPTORS);
    int status =
        game->cache && game->stores ? list_files(game, path, settings, error) : fail_memory(error);
    if (status == 0)
        status = read_configs(game, settings->folder, error);
    /* Finishing a version may add and remove files. */
    if (status == 0 && finish_interrupted_versions(game))
        status = list_files(game, path, settings, error);
    if (status == 0)
        report_unreadable_folders(game);
    if (status == 0 && !game->root->is_folder &&
        !(settings->may_be_damaged && source_has_state(game->root)))
        status = open_single_file(game, path, error);
    if (status == 0)
        *out = game;
    else
        game_close(game);
    return status;
}

void game_close(struct game *game)
{
    if (!game)
        return;
    map_foreach (&game->volumes, pair)
        volume_destroy(*(struct volume **)pair->value);
    map_destroy(&game->volumes);
    map_destroy(&game->absent_by_path);
    config_destroy(&game->config);
    cache_destroy(game->cache);
    store_pool_destroy(game->stores);
    problems_destroy(&game->problems);
    arena_destroy(&game->arena);
    reliant_destroy(&game->visited);
    pthread_mutex_destroy(&game->reliance.mutex);
    pthread_mutex_destroy(&game->mutex);
    free(game);
}
