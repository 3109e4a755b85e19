#include "fs/tree/volume.h"

#include "formats/core/keys.h"
#include "formats/registry.h"
#include "formats/text/codepage.h"
#include "fs/state/history.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

static struct volume *volume_create(struct game *game, struct source *source,
                                    const char *real_path);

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

struct volume *volume_sibling(const struct volume *volume, const char *pattern, unsigned nth)
{
    struct game *game = volume->game;
    const struct source *file = volume->source;
    if (strchr(pattern, '/')) {
        struct path path = path_join(*pattern == '/' ? "" : game->working_folder.text, pattern);
        struct path real;
        return nth == 0 && realpath(path.text, real.text)
                   ? find_or_add(game, source_at(game->root, real.text), real.text)
                   : NULL;
    }
    if (!file)
        return NULL;
    if (!strchr(pattern, '*')) {
        struct source *sibling = nth == 0 ? source_child(file->parent, pattern, true) : NULL;
        return sibling && !sibling->is_folder ? game_volume(game, sibling) : NULL;
    }
    struct path folded = path_fold_case(pattern);
    for (size_t i = 0; i < file->parent->child_count; i++) {
        struct source *sibling = &file->parent->children[i];
        struct path name = path_fold_case(sibling->name);
        if (!sibling->is_folder && fnmatch(folded.text, name.text, 0) == 0 && nth-- == 0)
            return game_volume(game, sibling);
    }
    return NULL;
}

/* What is read for other ends, such as weighing a save, goes into no view. */
static void record_reading(struct game *game, struct reliant *reader, struct reliant *source)
{
    if (archive_is_making())
        reliance_record(&game->reliance, reader, source);
}

static int open_sibling(void *context, const char *pattern, unsigned nth,
                        const struct archive **out, struct error *error)
{
    struct volume *volume = context;
    struct volume *sibling = volume_sibling(volume, pattern, nth);
    if (!sibling)
        return fail(error, ENOENT, "%s is missing", pattern);
    record_reading(volume->game, &volume->reliant, &sibling->reliant);
    int status = volume_archive(sibling, out, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", sibling->label);
}

static void visit_volume(struct volume *volume, bool is_beside, archive_visitor *visit,
                         void *context)
{
    const struct archive *archive = NULL;
    struct error ignored;
    if (!volume)
        return;
    record_reading(volume->game, &volume->game->visited, &volume->reliant);
    if (volume_archive(volume, &archive, &ignored) == 0)
        visit(context, archive, is_beside);
    archive_put(archive);
}

/* A game may have been opened by one of its folders or files. */
static struct volume *find_unlisted(struct game *game, const char *folder, const char *landmark)
{
    struct path above = path_folder(folder);
    struct path real = source_find_file(folder, landmark);
    if (!*real.text)
        real = source_find_file(above.text, landmark);
    return *real.text && !path_within(real.text, game->root->path)
               ? find_or_add(game, NULL, real.text)
               : NULL;
}

static void visit_game(void *context, const char *landmark, const char *pattern,
                       archive_visitor *visit, void *visit_context)
{
    struct volume *volume = context;
    struct source *folder = volume->source ? volume->source->parent : NULL;
    if (!folder)
        return;
    record_reading(volume->game, &volume->reliant, &volume->game->visited);
    struct source *top = folder;
    const char *rest = NULL;
    while (!source_follow(top, landmark, true, &rest) && top->parent)
        top = top->parent;
    struct path folded = path_fold_case(pattern);
    for (struct source *file = top; file; file = source_next(top, file)) {
        struct path name = path_fold_case(file->name);
        if (!file->is_folder && fnmatch(folded.text, name.text, 0) == 0)
            visit_volume(game_volume(volume->game, file), file->parent == folder, visit,
                         visit_context);
    }
    if (top == folder && !source_follow(top, landmark, true, &rest))
        visit_volume(find_unlisted(volume->game, folder->path, landmark), false, visit,
                     visit_context);
}

int volume_use_codepage(struct volume *volume, const struct entry *entry, const char *name,
                        struct error *error)
{
    struct path id = path_printf("%" PRIu32, entry->id);
    const char **slot = map_claim(&volume->tree_codepages, id.text, sizeof *slot);
    if (!slot)
        return fail_memory(error);
    *slot = volume->is_given_codepage ? NULL : name;
    return 0;
}

static const char *written_codepage(void *context, const struct entry *entry)
{
    return codepages_find(&((struct volume *)context)->codepages, entry->data);
}

static const char *chosen_codepage(void *context, const struct entry *entry)
{
    struct volume *volume = context;
    struct path id = path_printf("%" PRIu32, entry->id);
    const char **of_tree = map_find(&volume->tree_codepages, id.text);
    const char *option = options_get(&volume->options, codepage_option.name);
    if (of_tree)
        return *of_tree ? *of_tree : option;
    return option ? option : written_codepage(volume, entry);
}

static uint64_t edit_count(void *context)
{
    const struct volume *volume = context;
    return reliance_last_edit(&volume->game->reliance, &volume->reliant);
}

static uint64_t visited_edit_count(void *context)
{
    struct volume *volume = context;
    record_reading(volume->game, &volume->reliant, &volume->game->visited);
    return reliance_last_edit(&volume->game->reliance, &volume->game->visited);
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

static bool gather_options(struct volume *volume)
{
    const struct game *game = volume->game;
    struct options *options = &volume->options;
    struct error ignored;
    bool has_room = options_inherit(options, game->options, &ignored) == 0 &&
                    config_apply(&game->folder->config, volume->real_path, options, &ignored) == 0;
    volume->is_given_codepage = options_get(options, codepage_option.name) != NULL;
    return has_room && options_inherit(options, &game->folder->extracted_with, &ignored) == 0 &&
           config_apply(&game->config, volume->real_path, options, &ignored) == 0;
}

static bool renew_options(struct volume *volume)
{
    options_destroy(&volume->options);
    map_destroy(&volume->tree_codepages);
    bool has_room = gather_options(volume);
    /* Its listing has names that were read under the old ones. */
    if (!volume->editor)
        volume_replace(volume, NULL, NULL);
    return has_room;
}

int game_use_folder(struct game *game, struct folder_options *folder, struct error *error)
{
    if (game->folder == folder)
        return 0;
    int status = config_bind(&folder->config, game_folder(game), error);
    bool has_room = true;
    game->folder = folder;
    reliance_note_edit(&game->reliance, NULL);
    map_foreach (&game->volumes, pair) {
        struct volume *volume = *(struct volume **)pair->value;
        has_room &= !volume || renew_options(volume);
    }
    return has_room ? status : fail_memory(error);
}

static struct volume *volume_create(struct game *game, struct source *source, const char *real_path)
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
        .options = &volume->options,
        .context = volume,
        .folder_id = source ? (uintptr_t)source->parent : (uintptr_t)volume,
        .open_sibling = open_sibling,
        .visit_game = visit_game,
        .chosen_codepage = chosen_codepage,
        .written_codepage = written_codepage,
        .edit_count = edit_count,
        .visited_edit_count = visited_edit_count,
        .tell = tell,
        .count_making = count_making,
    };
    pthread_mutex_init(&volume->mutex, NULL);
    codepages_init(&volume->codepages);
    if (gather_options(volume))
        return volume;
    volume_destroy(volume);
    return NULL;
}

void volume_destroy(struct volume *volume)
{
    if (!volume)
        return;
    pending_clear(&volume->pending);
    archive_put(volume->archive);
    store_put(volume->store);
    map_destroy(&volume->times);
    map_destroy(&volume->tree_codepages);
    codepages_destroy(&volume->codepages);
    options_destroy(&volume->options);
    reliant_destroy(&volume->reliant);
    pthread_mutex_destroy(&volume->mutex);
    free(volume->real_path);
    free(volume);
}

static int open_store(struct volume *volume, struct error *error)
{
    if (volume->store)
        return 0;
    struct store_pool *stores = volume->game->stores;
    int status = volume->source && volume->source->is_absent
                     ? store_open_absent(stores, volume->real_path, &volume->store, error)
                     : store_open(stores, volume->real_path, STORE_WATCHED, &volume->store, error);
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

/* While the entries are the same by name, the duplicates keep their names through another
 * program's change. The keys are then the paths, as in any original. */
static int inherit_names(struct history *history, const struct archive *now, json_t **out,
                         struct error *error)
{
    size_t last = history->versions.count - 1;
    const struct archive *before = NULL;
    struct arena arena = {0};
    struct data file;
    int status = history_keys(history, last, out, error);
    if (json_array_size(*out) > 0 && history_content(history, last, &arena, &file, error) == 0)
        archive_open(now->format, now->name, file, now->host, &before, error);
    bool are_same = before && before->entry_count == now->entry_count;
    for (uint32_t i = 0; are_same && i < now->entry_count; i++)
        are_same = strcmp(before->entries[i]->name, now->entries[i]->name) == 0;
    for (size_t i = json_array_size(*out); i-- > 0;) {
        json_object_del(json_array_get(*out, i), "key");
        if (!are_same || !json_object_get(json_array_get(*out, i), "stem"))
            json_array_remove(*out, i);
    }
    archive_put(before);
    arena_destroy(&arena);
    return status;
}

/* Duplicates keep their names and renamed files their keys, so a version remembers both. */
static int recall_keys(const struct volume *volume, const struct archive **archive,
                       struct error *error)
{
    struct path folder = state_folder_of(volume->real_path);
    if (!history_may_have_keys(volume->game->stores, folder.text))
        return 0;
    struct history history;
    json_t *keys = NULL;
    bool has_keys = false;
    int status = history_open(&history, volume->game->stores, folder.text, HISTORY_NAME,
                              STORE_GROWING, error);
    for (size_t i = 0; i < history.versions.count; i++)
        has_keys |= history.versions.at[i].has_keys;
    if (status == 0 && has_keys)
        status = history_identify(&history, volume->store, error);
    if (status == 0 && has_keys)
        status = history.current == NO_VERSION
                     ? inherit_names(&history, *archive, &keys, error)
                     : history_keys(&history, history.current, &keys, error);
    const struct archive *plain = *archive;
    if (keys && (status = keys_load(plain, keys, archive, error)) == 0)
        archive_put(plain);
    json_decref(keys);
    history_close(&history);
    return status;
}

static int open_archive(struct volume *volume, struct error *error)
{
    const struct archive *archive = NULL;
    const char *name = volume->source ? volume->source->name : path_name(volume->real_path);
    bool writable = volume->game->writable;
    uint64_t hash = 0;
    int status = volume->format ? 0 : identify(volume, error);
    /* With its hash known from the start, a mere `touch` is never taken for a change. */
    if (status == 0 && writable && store_data(volume->store).size <= HISTORY_READ_BYTES_MAX)
        status = store_hash(volume->store, &hash, error);
    if (status == 0)
        status = archive_open(volume->format, name, store_data(volume->store), &volume->host,
                              &archive, error);
    if (status == 0)
        status = archive_keep_store(archive, volume->store, error);
    if (status == 0 && volume->source && (writable || volume->source->may_have_state) &&
        recall_keys(volume, &archive, error) != 0)
        problems_add(&volume->game->problems, SEVERITY_WARNING,
                     "%s: its duplicates are numbered afresh: %s", volume->label, error->message);
    struct path state = state_folder_of(volume->real_path);
    if (status == 0 && (!volume->source || writable || volume->source->may_have_state) &&
        codepages_load(&volume->codepages, state.text, error) != 0)
        problems_add(&volume->game->problems, SEVERITY_WARNING,
                     "%s: its text is shown under the usual code page: %s", volume->label,
                     error->message);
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
static bool is_changed_plain_file(const struct volume *volume)
{
    struct stat now;
    return volume->game->writable && volume->identified && !volume->format && volume->store &&
           stat(volume->real_path, &now) == 0 && !stat_unchanged(store_stat(volume->store), &now);
}

int volume_store(struct volume *volume, struct store **out, struct error *error)
{
    pthread_mutex_lock(&volume->mutex);
    bool is_changed = is_changed_plain_file(volume);
    int status =
        is_changed ? store_open(volume->game->stores, volume->real_path, STORE_WATCHED, out, error)
                   : open_store(volume, error);
    if (status == 0 && !is_changed) {
        *out = store_get(volume->store);
    } else if (status == 0 && !volume->editor) {
        /* An editor must keep the one that its versions know. */
        store_put(volume->store);
        volume->store = store_get(*out);
    }
    pthread_mutex_unlock(&volume->mutex);
    return status;
}

bool volume_is_absent(struct volume *volume)
{
    pthread_mutex_lock(&volume->mutex);
    bool is_so = volume->store && store_is_absent(volume->store);
    pthread_mutex_unlock(&volume->mutex);
    return is_so;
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
    volume->archive = archive ? archive_get(archive) : NULL;
    archive_put(old);
    if (store) {
        store_put(volume->store);
        volume->store = store_get(store);
        volume->identified &= volume->format != NULL;
    }
    reliance_note_edit(&volume->game->reliance, &volume->reliant);
}

struct file_time {
    uint64_t identity; /* of the content that it is the time of; 0 for whatever is seen next */
    struct timespec time;
    bool was_given;
};

struct timespec volume_time(struct volume *volume, const char *path, enum content_kind kind,
                            uint64_t identity, struct timespec own)
{
    pthread_mutex_lock(&volume->mutex);
    struct file_time *known = map_find(&volume->times, path);
    if (!known && kind == CONTENT_MADE && (known = map_claim(&volume->times, path, sizeof *known)))
        known->time = own;
    if (known && kind != CONTENT_PENDING && known->identity != identity) {
        if (known->identity != 0) {
            clock_gettime(CLOCK_REALTIME, &known->time);
            known->was_given = false;
        }
        known->identity = identity;
    }
    struct timespec time =
        known && (kind != CONTENT_PENDING || known->was_given) ? known->time : own;
    pthread_mutex_unlock(&volume->mutex);
    return time;
}

void volume_give_time(struct volume *volume, const char *path, const struct timespec *time)
{
    pthread_mutex_lock(&volume->mutex);
    struct file_time *known =
        time ? map_claim(&volume->times, path, sizeof *known) : map_find(&volume->times, path);
    if (known && time)
        *known = (struct file_time){.time = *time, .was_given = true};
    else if (known && known->was_given)
        map_remove(&volume->times, path);
    pthread_mutex_unlock(&volume->mutex);
    game_announce_change(volume->game);
}

void volume_move_time(struct volume *volume, const char *from, const char *to)
{
    pthread_mutex_lock(&volume->mutex);
    const struct file_time *known = map_find(&volume->times, from);
    struct file_time moved = known ? *known : (struct file_time){0};
    pthread_mutex_unlock(&volume->mutex);
    volume_give_time(volume, from, NULL);
    volume_give_time(volume, to, moved.was_given ? &moved.time : NULL);
}

int volume_damaged(struct volume *volume, const char *path, const struct error *error)
{
    problems_add(&volume->game->problems, SEVERITY_DAMAGE, "%s: %s%s%s", volume->label, path,
                 *path ? ": " : "", error->message);
    return -EIO;
}
