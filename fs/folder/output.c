#include "fs/folder/output.h"

#include "fs/change/room.h"
#include "fs/change/stage.h"
#include "fs/system/disk.h"
#include "fs/tree/absent.h"

#include <unistd.h>

static bool is_edited(const struct source *source)
{
    return source->volume && source->volume->editor && editor_is_edited(source->volume->editor);
}

static bool is_written(const struct game *game, struct output output, const struct source *source)
{
    return is_edited(source) ? !editor_is_absent(source->volume->editor)
                             : source == game->root || (!output.only_changes && !source->is_absent);
}

static int write_file(struct game *game, struct source *source, const char *path, bool sync,
                      struct error *error)
{
    struct volume *volume = game_volume(game, source);
    struct arena arena = {0};
    struct store *store = NULL;
    int status = volume ? volume_store(volume, &store, error) : fail_memory(error);
    if (status != 0)
        return status;
    struct data file = store_data(store);
    struct stat like = *store_stat(store);
    like.st_uid = getuid();
    like.st_gid = getgid();
    like.st_mode = (like.st_mode & ~(mode_t)(S_ISUID | S_ISGID)) | S_IWUSR;
    if (is_edited(source) && editor_archive(volume->editor))
        status = archive_rehearse(editor_archive(volume->editor), error);
    if (status == 0 && is_edited(source))
        status = editor_content(volume->editor, &arena, &file, error);
    if (status == 0)
        status = disk_make_folders_for(path, error);
    if (status == 0)
        status = disk_save_like(path, file, &like, sync, NULL, error);
    arena_destroy(&arena);
    store_put(store);
    return status;
}

int output_write(struct editing *editing, struct output output, struct error *error)
{
    struct game *game = editing_game(editing);
    struct path staged = path_join(output.scratch, "output");
    int status = room_make(editing_editors(editing), BY_PACK, error);
    if (status != 0)
        return status;
    if (!output.only_changes)
        source_warn_of_left_out(game->root, &game->problems);
    for (struct source *source = game->root; source;
         source = game_next_source(game, game->root, source)) {
        struct path path = path_join(staged.text, game_path_of(game, source));
        /* It may have been edited by another of its names. */
        if (map_find(&game->volumes, source->real_path) && !game_volume(game, source))
            return fail_memory(error);
        if (output.removed && is_edited(source) && !source->is_absent &&
            editor_is_absent(source->volume->editor) &&
            json_array_append_new(output.removed,
                                  json_string_nocheck(game_path_of(game, source))) != 0)
            return fail_memory(error);
        if (!is_written(game, output, source))
            continue;
        status = source->is_folder
                     ? disk_make_folders(path.text, error)
                     : write_file(game, source, path.text, !output.only_changes, error);
        if (status != 0)
            return fail_within(error, status, "%s", source->path);
    }
    struct path folder = path_folder(output.path);
    status = disk_rename_new(staged.text, output.path, error);
    for (struct source *source = game->root; status == 0 && source;
         source = game_next_source(game, game->root, source)) {
        struct path path = path_join(output.path, game_path_of(game, source));
        if (is_written(game, output, source) && source->volume && source->volume->editor)
            status = codepages_copy(&source->volume->codepages, path.text, error);
    }
    return status == 0 && !output.only_changes ? disk_sync(folder.text, error) : status;
}
