#include "fs/tree/volume.h"

#include "formats/registry.h"

#include <stdlib.h>

static int open_sibling(void *context, const char *pattern, unsigned nth,
                        const struct archive **out, struct error *error)
{
    const struct volume *volume = context;
    struct volume *sibling = game_sibling(volume->game, volume->source, pattern, nth);
    if (!sibling)
        return fail(error, ENOENT, "%s is missing", pattern);
    int status = volume_archive(sibling, out, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", sibling->label);
}

static uint64_t edit_count(void *context)
{
    return ((const struct volume *)context)->game->edit_count;
}

static void tell(void *context, enum severity severity, const char *message)
{
    const struct volume *volume = context;
    problems_add(&volume->game->problems, severity, "%s: %s", volume->label, message);
}

static void count_making(void *context, bool is_picture)
{
    struct game *game = ((const struct volume *)context)->game;
    atomic_fetch_add(is_picture ? &game->pictures_made : &game->other_views_made, 1);
}

struct volume *volume_create(struct game *game, struct source *source, const char *real_path)
{
    struct volume *volume = calloc(1, sizeof *volume);
    if (!volume || !(volume->real_path = strdup(real_path))) {
        free(volume);
        return NULL;
    }
    volume->game = game;
    volume->source = source;
    volume->label = volume->real_path;
    if (source)
        volume->label = game->root->is_folder ? game_path_of(game, source) : source->name;
    volume->host = (struct host){
        .cache = game->cache,
        .options = game->options,
        .context = volume,
        .open_sibling = open_sibling,
        .edit_count = edit_count,
        .tell = tell,
        .count_making = count_making,
    };
    pthread_mutex_init(&volume->mutex, NULL);
    return volume;
}

void volume_destroy(struct volume *volume)
{
    if (!volume)
        return;
    pending_clear(&volume->pending);
    archive_put(volume->archive);
    store_put(volume->store);
    map_destroy(&volume->view_times);
    pthread_mutex_destroy(&volume->mutex);
    free(volume->real_path);
    free(volume);
}

static int open_store(struct volume *volume, struct error *error)
{
    if (volume->store)
        return 0;
    int status =
        store_open(volume->game->stores, volume->real_path, STORE_WATCHED, &volume->store, error);
    if (status == 0)
        volume->modified = store_stat(volume->store)->st_mtim;
    return status;
}

static int identify(struct volume *volume, struct error *error)
{
    const struct format *format = NULL;
    int status = open_store(volume, error);
    if (status == 0)
        status = registry_identify(store_data(volume->store), &format, error);
    /* The first answer stands: the kernel has been told whether this is a file or a folder. */
    if (!volume->identified)
        volume->format = format;
    volume->identified = true;
    return status == 0 && !volume->format ? fail(error, ENOTSUP, "not an archive") : status;
}

const struct format *volume_format(struct volume *volume)
{
    struct error ignored;
    pthread_mutex_lock(&volume->mutex);
    if (!volume->identified)
        identify(volume, &ignored);
    const struct format *format = volume->format;
    pthread_mutex_unlock(&volume->mutex);
    return format;
}

static int open_archive(struct volume *volume, struct error *error)
{
    const struct archive *archive = NULL;
    const char *name = volume->source ? volume->source->name : path_name(volume->real_path);
    int status = volume->format ? 0 : identify(volume, error);
    if (status == 0)
        status = archive_open(volume->format, name, store_data(volume->store), &volume->host,
                              &archive, error);
    if (status == 0)
        status = archive_keep_store(archive, volume->store, error);
    if (status == 0)
        volume->archive = archive;
    else
        archive_put(archive);
    return status;
}

int volume_archive(struct volume *volume, const struct archive **out, struct error *error)
{
    pthread_mutex_lock(&volume->mutex);
    int status = volume->archive ? 0 : open_archive(volume, error);
    if (status == 0)
        *out = archive_get(volume->archive);
    pthread_mutex_unlock(&volume->mutex);
    return status;
}

/* The game may be running beside a writable mount, and saving. */
static void forget_changed_plain_file(struct volume *volume)
{
    struct stat now;
    if (volume->game->writable && volume->identified && !volume->format && volume->store &&
        stat(volume->real_path, &now) == 0 && !stat_unchanged(store_stat(volume->store), &now)) {
        store_put(volume->store);
        volume->store = NULL;
    }
}

int volume_store(struct volume *volume, struct store **out, struct error *error)
{
    pthread_mutex_lock(&volume->mutex);
    forget_changed_plain_file(volume);
    int status = open_store(volume, error);
    if (status == 0)
        *out = store_get(volume->store);
    pthread_mutex_unlock(&volume->mutex);
    return status;
}

int volume_inspect(struct volume *volume, struct error *error)
{
    const struct archive *archive = NULL;
    if (volume->inspected || atomic_exchange(&volume->inspected, true))
        return 0;
    int status = volume_archive(volume, &archive, error);
    if (status == 0 && archive->format->inspect)
        status = archive->format->inspect(archive, error);
    archive_put(archive);
    return status;
}

void volume_replace(struct volume *volume, const struct archive *archive, struct store *store)
{
    const struct archive *old = volume->archive;
    volume->archive = archive_get(archive);
    archive_put(old);
    if (store) {
        store_put(volume->store);
        volume->store = store_get(store);
    }
    volume->game->edit_count++;
}

struct timespec volume_view_time(struct volume *volume, const char *path, uint64_t identity,
                                 struct timespec first)
{
    struct sighting {
        uint64_t identity;
        struct timespec time;
    };

    pthread_mutex_lock(&volume->mutex);
    struct sighting *last = map_find(&volume->view_times, path);
    if (!last && (last = map_claim(&volume->view_times, path, sizeof *last)))
        *last = (struct sighting){identity, first};
    if (last && last->identity != identity) {
        last->identity = identity;
        clock_gettime(CLOCK_REALTIME, &last->time);
    }
    struct timespec time = last ? last->time : first;
    pthread_mutex_unlock(&volume->mutex);
    return time;
}

int volume_damaged(struct volume *volume, const char *path, const struct error *error)
{
    problems_add(&volume->game->problems, SEVERITY_DAMAGE, "%s: %s%s%s", volume->label, path,
                 *path ? ": " : "", error->message);
    return -EIO;
}
