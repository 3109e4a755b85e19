#include "fs/folder/job.h"

#include "fs/system/disk.h"
#include "fs/system/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct opened_folder {
    struct path path; /* real */
    struct manifest manifest;
    struct folder_options options;
};

struct running {
    struct pack_job *job;
    struct opened_folder *opened;
    struct pack_folder *folders;
    struct path target;
    struct path output;     /* empty to pack in place */
    struct scratch staging; /* likewise; otherwise a temporary folder beside the output */
    struct game *game;
    struct editing *editing;
};

static int open_folder(struct running *running, size_t i, struct error *error)
{
    const struct pack_job *job = running->job;
    struct opened_folder *folder = &running->opened[i];
    running->folders[i] =
        (struct pack_folder){folder->path.text, &folder->manifest, &folder->options};
    struct stat info;
    if (stat(job->folders[i], &info) == 0 && S_ISREG(info.st_mode))
        return fail(
            error, ENOTDIR,
            "%s is a file, and a mod is a folder; unpack a download, or put a game's file into a "
            "folder with a " CONFIG_NAME " of {}",
            job->folders[i]);
    int status = realpath(job->folders[i], folder->path.text)
                     ? manifest_open_folder(folder->path.text, job->target, job->settings.options,
                                            &folder->manifest, &folder->options, error)
                     : fail_errno(error, "%s", job->folders[i]);
    if (status == 0 && folder->manifest.exists && !folder->manifest.finished)
        return fail(error, EINVAL,
                    "%s: its extraction never finished; run `relicfs extract` again, which keeps "
                    "your changes",
                    job->folders[i]);
    if (job->new_format)
        manifest_destroy(&folder->manifest);
    return status;
}

static int stage_output(struct running *running, const char *name, struct error *error)
{
    struct stat info;
    int status = path_locate(name, &running->output, error);
    if (status != 0)
        return status;
    if (lstat(running->output.text, &info) == 0)
        return fail(error, EEXIST,
                    "%s exists; remove it first, or pack into it without --output or --new", name);
    struct path folder = path_folder(running->output.text);
    return scratch_open(&running->staging, folder.text, ".relicfs-pack-", error);
}

/* A new archive is an empty one with every file added. */
static int start_empty(struct running *running, struct error *error)
{
    struct span span;
    int status = stage_output(running, running->job->target, error);
    if (status != 0)
        return status;
    struct path folder = path_join(running->staging.folder.text, "empty");
    running->target = path_join(folder.text, path_name(running->output.text));
    if (mkdir(folder.text, 0777) != 0)
        return fail_errno(error, "%s", folder.text);
    return disk_save(AT_FDCWD, running->target.text,
                     data_of_bytes(&span, running->job->new_format->file), false, error);
}

static int open_target(struct running *running, struct error *error)
{
    const struct pack_job *job = running->job;
    struct game_settings settings = job->settings;
    settings.writable = true;
    /* The plans of many files grow by leaps, before the cache can see that and give way. */
    settings.cache_bytes /= 2;
    settings.folder = &running->opened->options;
    settings.avoided = running->opened->path.text;
    running->target = path_join(job->target, "");
    int status = job->new_format ? start_empty(running, error) : 0;
    if (status == 0)
        status = game_open(running->target.text, &settings, &running->game, error);
    /* Only now, so that an output inside the game is no part of it. */
    if (status == 0 && job->output)
        status = stage_output(running, job->output, error);
    const char *scratch = *running->staging.folder.text ? running->staging.folder.text : NULL;
    return status == 0 ? editing_begin(running->game, (struct editing_settings){.scratch = scratch},
                                       &running->editing, error)
                       : status;
}

static int run(struct running *running, struct messages *messages, struct error *error)
{
    struct pack_job *job = running->job;
    int status = 0;
    for (size_t i = 0; status == 0 && i < job->folder_count; i++)
        status = open_folder(running, i, error);
    if (status == 0)
        status = open_target(running, error);
    struct output output = {*running->output.text ? running->output.text : NULL,
                            running->staging.folder.text, job->only_changes, job->removed};
    return status == 0 ? pack_run(job, running->editing, running->folders, output, messages, error)
                       : status;
}

int pack_job_run(struct pack_job *job, struct messages *messages, struct error *error)
{
    struct running running = {.job = job,
                              .opened = calloc(job->folder_count, sizeof *running.opened),
                              .folders = calloc(job->folder_count, sizeof *running.folders)};
    int status =
        running.opened && running.folders ? run(&running, messages, error) : fail_memory(error);
    editing_end(running.editing);
    game_close(running.game);
    for (size_t i = 0; running.opened && i < job->folder_count; i++) {
        folder_options_destroy(&running.opened[i].options);
        manifest_destroy(&running.opened[i].manifest);
    }
    free(running.opened);
    free(running.folders);
    scratch_close(&running.staging);
    return status;
}
