/* Applying folders of files to a game, in order, all or nothing. job.h opens what this needs. */
#pragma once

#include "fs/change/remarks.h"
#include "fs/folder/manifest.h"
#include "fs/folder/output.h"
#include "fs/folder/tally.h"
#include "fs/tree/open.h"

struct pack_folder {
    const char *path;               /* real */
    struct manifest *manifest;      /* as loaded from it */
    struct folder_options *options; /* likewise, or NULL for those that the game has now */
};

struct pack_job {
    const char *const *folders; /* mods or trees, in order */
    size_t folder_count;        /* at least 1 */
    const char *target;
    struct game_settings settings; /* its `options`, `cache_bytes` and `listener` */
    bool is_forced;
    bool lays_again; /* a mod that the target once had, and has lost in part; as if forced */
    void (*progress)(const char *label, size_t files_done); /* optional */

    /* NULL to change the target. Otherwise that is only read and no lock is taken. The output must
     * not exist yet, and a temporary folder is made beside it. */
    const char *output;
    bool only_changes; /* the output has only the files that differ from the target's */
    json_t *removed; /* NULL, or an array that gets the paths of the target's files that it loses */

    const struct empty_archive *new_format; /* NULL, or the target is to be made, in that format */

    /* Set by running it. */
    size_t packed_count;
    size_t removed_count;
    struct tally loose_files;
};

/* With no path in `output`, the game's own files are replaced. No other thread may use the editing.
 * Conflicts and refusals are complaints; losses and overrides go to the game's problems as
 * warnings. */
int pack_run(struct pack_job *pack, struct editing *editing, const struct pack_folder *folders,
             struct output output, struct messages *messages, struct error *error);
