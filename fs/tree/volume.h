/* One file of the game on disk, and if it is an archive its latest state. Safe from any thread. */
#pragma once

#include "fs/tree/game.h"
#include "fs/tree/pending.h"

struct volume {
    struct game *game;
    struct source *source; /* NULL for a file that only an option names */
    char *real_path;
    const char *label; /* its name in messages */
    struct host host;
    struct editor *_Atomic editor; /* once it is being edited */
    atomic_bool inspected;

    pthread_mutex_t mutex; /* guards the rest; never held while decoding */
    bool identified;
    const struct format *format; /* NULL for a file that passes through */
    struct store *store;         /* the file on disk */
    struct timespec modified;    /* when first seen: the time of all that was not edited since */
    const struct archive *archive;
    struct pending_list pending;
    struct map view_times; /* see volume_view_time() */
};

struct volume *volume_create(struct game *game, struct source *source, const char *real_path);
void volume_destroy(struct volume *volume);

/* Reads only the file's first bytes. NULL if it is no archive, or cannot be read. */
const struct format *volume_format(struct volume *volume);

static inline bool volume_is_archive(struct volume *volume)
{
    return volume_format(volume) != NULL;
}

/* A reference to the archive as it is now. Release it with archive_put(). */
int volume_archive(struct volume *volume, const struct archive **out, struct error *error);

/* A reference to the file itself. Release it with store_put(). */
int volume_store(struct volume *volume, struct store **out, struct error *error);

/* Has the format tell its warnings, the first time only. The archive must be open. */
int volume_inspect(struct volume *volume, struct error *error);

/* Makes `archive` the current one, and `store` its file unless that is NULL. Call it with the
 * mutex held. Takes references of its own. */
void volume_replace(struct volume *volume, const struct archive *archive, struct store *store);

/* The modification time of a file that is made from entries: `first` until its identity changes,
 * then the time when that was noticed. Edits elsewhere in the archive thus leave it alone. */
struct timespec volume_view_time(struct volume *volume, const char *path, uint64_t identity,
                                 struct timespec first);

/* Reports the message as damage to `path` in this volume, and returns EIO. */
int volume_damaged(struct volume *volume, const char *path, const struct error *error);
