/* relicfs extract */
#include "fs/edit/extract.h"
#include "fs/cli/cli.h"
#include "fs/cli/terminal.h"
#include "fs/edit/editing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int make_folders(const char *path, struct error *error)
{
    struct path parent = path_folder(path);
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !*parent.text)
        return fail_errno(error, "cannot create %s", path);
    int status = make_folders(parent.text, error);
    if (status == 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
        status = fail_errno(error, "cannot create %s", path);
    return status;
}

/* The files that stay in the folder were made with these options, and `pack` needs them. */
static int load_earlier(struct arguments *arguments, struct manifest *manifest, struct error *error)
{
    const char *name = arguments->operands[1];
    int folder = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_errno(error, "%s", name);
    int status = manifest_load(folder, manifest, error);
    if (status == 0)
        status = manifest_restore_options(manifest, &arguments->options, error);
    close(folder);
    return status == 0 ? 0 : fail_within(error, status, "%s", name);
}

static int extract_into(const struct arguments *arguments, struct game *game,
                        struct manifest *manifest, struct error *error)
{
    const char *name = arguments->operands[1];
    int status = make_folders(name, error);
    if (status != 0)
        return status;
    int folder = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_errno(error, "%s", name);
    struct walk walk = {.game = game, .parts = arguments->parts, .progress = terminal_progress};
    status = extract_tree(walk, folder, name, manifest, error);
    close(folder);
    return status;
}

int command_extract(struct arguments *arguments)
{
    struct game *game = NULL;
    struct path output;
    struct error error;
    bool exists = realpath(arguments->operands[1], output.text) != NULL;
    struct manifest manifest = {0};
    int status = exists ? load_earlier(arguments, &manifest, &error) : 0;
    if (status == 0)
        status = arguments_open_game(arguments, arguments->operands[0], exists ? output.text : NULL,
                                     &game, &error);
    if (status == 0 && exists && strcmp(output.text, game->root->path) == 0)
        status = fail(&error, EINVAL, "%s is the game itself; choose another folder",
                      arguments->operands[1]);
    if (status == 0) {
        editing_warn_of_journals(game);
        status = extract_into(arguments, game, &manifest, &error);
    }
    size_t missing = status == 0 ? problems_damage_count(&game->problems) : 0;
    if (missing > 0)
        status = fail(&error, EIO, "%zu problem%s; all else was extracted", missing,
                      missing == 1 ? "" : "s");
    game_close(game);
    manifest_destroy(&manifest);
    return terminal_outcome(status, &error);
}
