#include "fs/change/editor.h"

#include "formats/core/keys.h"
#include "fs/system/disk.h"
#include "fs/tree/original.h"

struct stage {
    const struct archive *archive;
    ARRAY_OF(struct pending *) pending;
    json_t *record; /* for the journal, with the steps and the saved file so far */
    struct repack_extras extras;
    uint64_t attached; /* to the journal's next record, and not to be taken back */
    bool is_shown;
    bool failed; /* for want of memory */
};

struct editor {
    struct volume *volume;
    pthread_mutex_t mutex;
    struct state state;
    struct history history;

    struct journal journal;
    bool journal_is_spent; /* a version holds its edits, and the next could not be started */

    /* Only the editor's holder changes the volume's archive and pending list, so it may read those
     * without the volume's mutex. */
    const struct archive *on_disk;
    const struct archive *accepted;
    struct stage stage;
    json_t *new_steps;
    json_t *remarks;
    struct map spellings; /* of pending paths, by their small letters */

    /* Made on demand. */
    const struct archive *original;
    struct arena original_arena;
    const struct archive *found; /* by the last search, in this arena */
    struct arena arena;
    struct trail trail;
    bool has_trail;
};

static void hold(const struct archive **holder, const struct archive *archive)
{
    const struct archive *old = *holder;
    *holder = archive ? archive_get(archive) : NULL;
    archive_put(old);
}

static void clear_stage(struct editor *editor)
{
    struct stage *stage = &editor->stage;
    for (size_t i = 0; i < stage->pending.count; i++)
        pending_free(stage->pending.at[i]);
    free(stage->pending.at);
    json_decref(stage->record);
    json_decref(stage->extras.delivery);
    archive_put(stage->archive);
    *stage = (struct stage){.record = json_object(),
                            .extras.version = NO_VERSION,
                            .attached = editor->journal.file.attached};
    hold(&stage->archive, editor->accepted);
}

static void forget_found(struct editor *editor)
{
    hold(&editor->found, NULL);
    arena_destroy(&editor->arena);
}

/* A damaged file has no archive, but can still be given back one of its versions. */
static void start_from_disk(struct editor *editor)
{
    const struct archive *archive = NULL;
    struct error ignored;
    volume_archive(editor->volume, &archive, &ignored);
    hold(&editor->on_disk, archive);
    hold(&editor->accepted, archive);
    hold(&editor->original, NULL);
    arena_destroy(&editor->original_arena);
    archive_put(archive);
    forget_found(editor);
    trail_destroy(&editor->trail);
    editor->has_trail = false;
    json_array_clear(editor->new_steps);
    clear_stage(editor);
}

int editor_open(struct volume *volume, const char *scratch, struct editor **out,
                struct error *error)
{
    struct editor *editor = calloc(1, sizeof *editor);
    if (!editor)
        return fail_memory(error);
    struct path folder = state_folder_of(volume->real_path);
    struct store *file = NULL;
    editor->volume = volume;
    editor->new_steps = json_array();
    editor->remarks = json_object();
    pthread_mutex_init(&editor->mutex, NULL);
    int status = editor->new_steps && editor->remarks ? volume_store(volume, &file, error)
                                                      : fail_memory(error);
    if (status == 0)
        status = state_open(&editor->state, scratch ? scratch : folder.text, !scratch, error);
    if (status == 0)
        status = history_open(&editor->history, volume->game->stores, folder.text, HISTORY_NAME,
                              scratch ? STORE_GROWING : STORE_OWN, error);
    if (status == 0 && editor->history.versions.count > 0)
        status = history_identify(&editor->history, file, error);
    store_put(file);
    if (status != 0) {
        editor_close(editor);
        return status;
    }
    start_from_disk(editor);
    *out = editor;
    return 0;
}

void editor_close(struct editor *editor)
{
    struct pending_list *pending = &editor->volume->pending;
    for (size_t i = 0; i < pending->count; i++)
        if (pending->items[i]->spool)
            pending->items[i]->spool->kept = true;
    pending_clear(pending);
    editor_discard(editor);
    /* Beside versions even an empty journal stays: it keeps a relicfs that knows none away. */
    if (editor->journal.file.store && !editor->journal.holds_edits &&
        editor->history.versions.count == 0)
        journal_remove(&editor->state, editor->journal.generation);
    store_put(editor->journal.file.store);
    json_decref(editor->stage.record);
    archive_put(editor->stage.archive);
    archive_put(editor->accepted);
    archive_put(editor->on_disk);
    archive_put(editor->original);
    arena_destroy(&editor->original_arena);
    forget_found(editor);
    history_close(&editor->history);
    state_close(&editor->state);
    trail_destroy(&editor->trail);
    map_destroy(&editor->spellings);
    json_decref(editor->new_steps);
    json_decref(editor->remarks);
    pthread_mutex_destroy(&editor->mutex);
    free(editor);
}

void editor_lock(struct editor *editor)
{
    pthread_mutex_lock(&editor->mutex);
}

void editor_unlock(struct editor *editor)
{
    pthread_mutex_unlock(&editor->mutex);
}

struct volume *editor_volume(const struct editor *editor)
{
    return editor->volume;
}

struct state *editor_state(struct editor *editor)
{
    return &editor->state;
}

struct history *editor_history(struct editor *editor)
{
    return &editor->history;
}

const struct journal *editor_journal(const struct editor *editor)
{
    return &editor->journal;
}

json_t *editor_remarks(const struct editor *editor)
{
    return editor->remarks;
}

const struct archive *editor_archive(const struct editor *editor)
{
    return editor->stage.archive;
}

const struct archive *editor_on_disk(const struct editor *editor)
{
    return editor->on_disk;
}

const struct pending_list *editor_pending_list(const struct editor *editor)
{
    return &editor->volume->pending;
}

const struct pending *editor_pending_any_case(const struct editor *editor, const char *path)
{
    struct path folded = path_fold_case(path);
    const char *spelling = map_find(&editor->spellings, folded.text);
    const struct pending *pending = spelling ? editor_pending(editor, spelling) : NULL;
    return pending && pending->kind != PENDING_REMOVED ? pending : NULL;
}

const json_t *editor_new_steps(const struct editor *editor)
{
    return editor->new_steps;
}

const json_t *editor_staged_steps(const struct editor *editor)
{
    return json_object_get(editor->stage.record, "history");
}

int editor_trail(struct editor *editor, const struct trail **out, struct error *error)
{
    version_list ancestry = {0};
    int status = editor->has_trail ? 0
                                   : history_ancestry(&editor->history, editor->history.current,
                                                      &ancestry, error);
    for (size_t i = 1; status == 0 && i < ancestry.count; i++) {
        json_t *details = NULL;
        status = history_details(&editor->history, &editor->history.versions.at[ancestry.at[i]],
                                 &details, error);
        trail_apply(&editor->trail, json_object_get(details, "steps"));
        json_decref(details);
    }
    free(ancestry.at);
    if (status != 0)
        trail_destroy(&editor->trail);
    else if (!editor->has_trail)
        trail_apply(&editor->trail, editor->new_steps);
    editor->has_trail = status == 0;
    *out = &editor->trail;
    return status;
}

int editor_open_version(struct editor *editor, size_t number, struct arena *arena,
                        const struct archive **out, struct error *error)
{
    return editor->on_disk
               ? volume_open_version(editor->volume, &editor->history, number, arena, out, error)
               : fail(error, EBADMSG, "the archive is damaged");
}

int editor_original(struct editor *editor, const struct archive **out, struct error *error)
{
    const struct history *history = &editor->history;
    size_t number = history->current == NO_VERSION ? NO_VERSION
                                                   : history->versions.at[history->current].same_as;
    for (size_t at = number; at != NO_VERSION; at = history->versions.at[at].parent)
        if (history->versions.at[at].parent != NO_VERSION ||
            history->versions.at[at].hash != STORE_ABSENT_HASH)
            number = at;
    int status = 0;
    if (number == NO_VERSION || number == history->versions.at[history->current].same_as) {
        hold(&editor->original, editor->on_disk);
    } else if (!editor->original) {
        status =
            editor_open_version(editor, number, &editor->original_arena, &editor->original, error);
    }
    *out = editor->original;
    return status == 0 && !*out ? fail(error, EBADMSG, "the archive is damaged") : status;
}

const struct archive *editor_find_version(struct editor *editor, size_t newest, archive_test *test,
                                          void *context)
{
    const struct archive *original = NULL;
    struct error ignored;
    if (editor_original(editor, &original, &ignored) == 0 && test(original, context))
        return original;
    size_t count = editor->history.versions.count;
    for (size_t tried = 0; !editor->found || !test(editor->found, context); tried++) {
        if (tried == min_u64(newest, count))
            return NULL;
        forget_found(editor);
        editor_open_version(editor, count - 1 - tried, &editor->arena, &editor->found, &ignored);
    }
    return editor->found;
}

int editor_check_unchanged(const struct editor *editor, bool thorough, struct error *error)
{
    struct store *file = editor->volume->store;
    int status = store_require_current(
        file, thorough && store_data(file).size <= HISTORY_READ_BYTES_MAX, error);
    if (status == -ESTALE)
        error_format(error,
                     "the archive was changed by another program and is left as that made it; "
                     "unmount and mount it again");
    const struct history *history = &editor->history;
    uint64_t hash = 0;
    if (status == 0 && history->current != NO_VERSION &&
        (status = store_hash(file, &hash, error)) == 0 &&
        history->versions.at[history->current].hash != hash)
        return fail(error, EBUSY,
                    "an interrupted repack waits to be finished; unmount and mount it again");
    return status;
}

/* The old journal goes only once the new one has what is still pending. */
static int start_journal(struct editor *editor, struct error *error)
{
    struct journal fresh;
    int status = journal_create(&fresh, &editor->state, editor_game(editor)->stores,
                                editor->journal.generation + 1, editor->volume->store,
                                editor_pending_list(editor), error);
    if (status != 0)
        return status;
    if (editor->journal.file.store)
        journal_remove(&editor->state, editor->journal.generation);
    store_put(editor->journal.file.store);
    editor->journal = fresh;
    editor->stage.attached = 0;
    editor->journal_is_spent = false;
    return editor->on_disk ? archive_keep_store(editor->on_disk, fresh.file.store, error) : 0;
}

static int require_journal(struct editor *editor, struct error *error)
{
    return editor->journal.file.store && !editor->journal_is_spent ? 0
                                                                   : start_journal(editor, error);
}

static int attach(struct editor *editor, struct data data, struct span *copy, struct error *error)
{
    struct record_file *file = &editor->journal.file;
    int status = require_journal(editor, error);
    *copy = (struct span){.size = data.size, .store = file->store, .offset = record_position(file)};
    if (status == 0 && (status = record_attach(file, data, error)) != 0)
        error_prefix(error, "the journal in %s", editor->state.folder);
    return status;
}

static int move_from_memory(struct editor *editor, struct edit *edit, struct data *data,
                            struct error *error)
{
    struct rope moved = {.arena = &edit->arena};
    int status = 0;
    while (status == 0 && moved.size < data->size && !moved.failed) {
        struct span span = data_span_at(*data, moved.size);
        if (!span.store)
            status = attach(editor, data_slice(*data, moved.size, span.size), &span, error);
        rope_add_span(&moved, span);
    }
    return status == 0 ? rope_finish(&moved, data, error) : status;
}

int editor_stage_edit(struct editor *editor, struct edit *edit, struct error *error)
{
    const struct archive *edited = NULL;
    int status = 0;
    for (size_t i = 0; status == 0 && i < edit->change_count; i++)
        status = move_from_memory(editor, edit, &edit->changes[i].entry.data, error);
    if (status == 0 && edit->change_count > 0)
        status = archive_apply(editor->stage.archive, edit, &edited, error);
    if (edited)
        hold(&editor->stage.archive, edited);
    archive_put(edited);
    return status;
}

void editor_stage_archive(struct editor *editor, const struct archive *archive)
{
    hold(&editor->stage.archive, archive);
}

int editor_stage_file(struct editor *editor, const char *path, struct data content,
                      struct data base, struct span *copy, struct error *error)
{
    int status = attach(editor, content, copy, error);
    if (status == 0 && base.size > 0)
        status = attach(editor, base, &(struct span){0}, error);
    return status == 0 ? journal_write_file(editor->stage.record, path, *copy, base.size, error)
                       : status;
}

bool editor_restages(const struct editor *editor, const char *path)
{
    for (size_t i = 0; i < editor->stage.pending.count; i++)
        if (strcmp(editor->stage.pending.at[i]->path, path) == 0)
            return true;
    return false;
}

void editor_stage_pending(struct editor *editor, struct pending pending)
{
    if (pending.modified.tv_sec == 0)
        clock_gettime(CLOCK_REALTIME, &pending.modified);
    struct pending *copy = pending_copy(&pending);
    if (!copy || !array_add(&editor->stage.pending, copy)) {
        pending_free(copy);
        editor->stage.failed = true;
    }
}

void editor_stage_clearing(struct editor *editor, const char *path)
{
    struct pending_list below = pending_below(editor_pending_list(editor), path);
    for (size_t i = 0; i < below.count; i++)
        if (pending_awaits_commit(below.items[i]))
            editor_stage_pending(editor, (struct pending){.path = below.items[i]->path});
    if (editor_pending(editor, path))
        editor_stage_pending(editor, (struct pending){.path = path});
}

void editor_stage_step(struct editor *editor, const char *key, const char *entry, const char *path)
{
    json_t *step = json_pack("[ss?s*]", key, entry, path && strcmp(path, key) != 0 ? path : NULL);
    editor->stage.failed |= !json_append_to(editor->stage.record, "history", step);
}

bool editor_has_other_views(struct editor *editor, const char *key, const char *entry)
{
    const struct trail *accepted = NULL;
    struct trail staged = {0};
    struct error ignored;
    trail_apply(&staged, json_object_get(editor->stage.record, "history"));
    bool has = trail_has_other_views(&staged, key, entry) ||
               (editor_trail(editor, &accepted, &ignored) == 0 &&
                trail_has_other_views(accepted, key, entry));
    trail_destroy(&staged);
    return has;
}

void editor_drop_steps(struct editor *editor)
{
    json_object_del(editor->stage.record, "history");
}

struct repack_extras *editor_extras(struct editor *editor)
{
    return &editor->stage.extras;
}

/* An edit changes the archive and the pending list at once, so readers see them change at once. */
static void show(struct editor *editor, const struct archive *archive, struct store *file,
                 bool with_pending)
{
    struct volume *volume = editor->volume;
    struct stage *stage = &editor->stage;
    pthread_mutex_lock(&volume->mutex);
    if (file || archive != volume->archive)
        volume_replace(volume, archive, file);
    for (size_t i = 0; with_pending && i < stage->pending.count; i++) {
        struct pending *item = stage->pending.at[i];
        struct path folded = path_fold_case(item->path);
        bool is_name = item->kind == PENDING_FILE || item->kind == PENDING_FOLDER;
        char *spelling =
            is_name ? map_claim(&editor->spellings, folded.text, strlen(item->path) + 1) : NULL;
        if (spelling)
            memcpy(spelling, item->path, strlen(item->path) + 1);
        pending_store(&volume->pending, item);
    }
    if (with_pending)
        stage->pending.count = 0;
    if (volume->pending.count == 0)
        map_destroy(&editor->spellings);
    pthread_mutex_unlock(&volume->mutex);
    game_announce_change(volume->game);
}

void editor_show(struct editor *editor)
{
    show(editor, editor->stage.archive, NULL, false);
    editor->stage.is_shown = true;
}

/* Bytes that were shown stay, since a reader may have them open. */
static void drop_attached(struct editor *editor)
{
    struct record_file *file = &editor->journal.file;
    struct error ignored;
    if (!editor->stage.is_shown && file->attached > editor->stage.attached)
        record_cut(file, file->size, editor->stage.attached, &ignored);
}

void editor_discard(struct editor *editor)
{
    if (editor->stage.is_shown)
        show(editor, editor->accepted, NULL, false);
    drop_attached(editor);
    clear_stage(editor);
}

static int make_room(struct editor *editor, struct error *error)
{
    pthread_mutex_lock(&editor->volume->mutex);
    bool has_room = pending_reserve(&editor->volume->pending, editor->stage.pending.count);
    pthread_mutex_unlock(&editor->volume->mutex);
    return has_room && editor->stage.record && !editor->stage.failed ? 0 : fail_memory(error);
}

static void take_stage(struct editor *editor)
{
    json_t *steps = json_object_get(editor->stage.record, "history");
    if (editor->has_trail)
        trail_apply(&editor->trail, steps);
    json_array_extend(editor->new_steps, steps);
    show(editor, editor->stage.archive, NULL, true);
    hold(&editor->accepted, editor->stage.archive);
    clear_stage(editor);
}

/* A scratch file is journaled, so that it outlives the daemon, but is not worth waiting for. */
static int write_pending(struct editor *editor, bool *must_sync, struct error *error)
{
    struct path files = state_path(&editor->state, STATE_FILES);
    bool has_files = false;
    int status = 0;
    for (size_t i = 0; status == 0 && i < editor->stage.pending.count; i++) {
        const struct pending *item = editor->stage.pending.at[i];
        const struct pending *old = editor_pending(editor, item->path);
        *must_sync |= pending_awaits_commit(item) || pending_awaits_commit(old);
        if (pending_is_whole(item) || pending_is_whole(old))
            status = journal_write_pending(editor->stage.record, item, error);
        if (status == 0 && item->spool && pending_awaits_commit(item)) {
            status = disk_sync(item->spool->path, error);
            has_files = true;
        }
    }
    return status == 0 && has_files ? disk_sync(files.text, error) : status;
}

int editor_accept(struct editor *editor, struct error *error)
{
    struct stage *stage = &editor->stage;
    bool is_edit = stage->archive != editor->accepted;
    bool must_sync = is_edit;
    int status = make_room(editor, error);
    if (!is_edit) {
        json_object_del(stage->record, "file");
        drop_attached(editor);
    }
    if (status == 0)
        status = write_pending(editor, &must_sync, error);
    if (status == 0 && is_edit)
        status = journal_write_entries(stage->record, editor->accepted, stage->archive,
                                       &editor->journal, error);
    bool is_news = json_object_size(stage->record) > 0;
    if (status == 0 && must_sync)
        status = editor_check_unchanged(editor, false, error);
    if (status == 0 && is_news)
        status = require_journal(editor, error);
    if (status == 0 && is_news)
        status = journal_append(&editor->journal, &editor->state, stage->record, must_sync, error);
    if (status == 0)
        take_stage(editor);
    else
        editor_discard(editor);
    return status;
}

bool editor_is_edited(const struct editor *editor)
{
    return editor->stage.archive != editor->on_disk || editor->stage.extras.version != NO_VERSION ||
           editor->stage.extras.plain != PLAIN_NONE;
}

int editor_content(struct editor *editor, struct arena *arena, struct data *out,
                   struct error *error)
{
    const struct repack_extras *extras = &editor->stage.extras;
    *out = extras->content;
    return extras->version != NO_VERSION
               ? history_content(&editor->history, extras->version, arena, out, error)
           : extras->plain == PLAIN_NONE ? archive_repack(editor->stage.archive, arena, out, error)
                                         : 0;
}

bool editor_is_absent(const struct editor *editor)
{
    size_t version = editor->stage.extras.version;
    return version == NO_VERSION ? editor->stage.extras.plain == PLAIN_ABSENT
                                 : editor->history.versions.at[version].hash == STORE_ABSENT_HASH;
}

bool editor_has_new_keys(const struct editor *editor)
{
    json_t *keys = keys_save(editor->stage.archive);
    json_t *old_keys = keys_save(editor->on_disk);
    bool are_new = !json_equal(keys, old_keys);
    json_decref(keys);
    json_decref(old_keys);
    return are_new;
}

/* A version without keys has its parent's, as those were written down. */
int editor_describe(struct editor *editor, json_t *details, struct error *error)
{
    json_t *steps = json_copy(editor->new_steps);
    json_t *keys = editor->stage.archive ? keys_save(editor->stage.archive) : json_array();
    json_t *old_keys = NULL;
    int status = history_keys(&editor->history, editor->history.current, &old_keys, error);
    bool are_old = old_keys ? json_equal(keys, old_keys) : json_array_size(keys) == 0;
    json_array_extend(steps, json_object_get(editor->stage.record, "history"));
    json_t *fields = json_pack("{so sO* sO*}", "steps", steps, "delivery",
                               editor->stage.extras.delivery, "keys", are_old ? NULL : keys);
    if ((json_object_update_new(details, fields) != 0 || !keys) && status == 0)
        status = fail_memory(error);
    json_decref(keys);
    json_decref(old_keys);
    return status == 0 ? make_room(editor, error) : status;
}

/* An archive keeps every journal that an edit of it was written to, so one whose edits have come to
 * nothing is exchanged for its like. */
static void shed_journals(struct editor *editor)
{
    struct store *file = editor->volume->store;
    const struct archive *fresh = NULL;
    struct error ignored;
    if (editor->on_disk && editor->journal.file.store &&
        archive_reopen(editor->on_disk, store_data(file), &fresh, &ignored) == 0 &&
        archive_keep_store(fresh, file, &ignored) == 0)
        hold(&editor->on_disk, fresh);
    archive_put(fresh);
}

int editor_adopt(struct editor *editor, struct store *file, const struct archive *archive,
                 struct error *error)
{
    struct error ignored;
    /* Open files may go on reading from it. */
    if (editor->journal.file.store)
        store_pin(editor->journal.file.store, &ignored);
    if (!file)
        shed_journals(editor);
    show(editor, file ? archive : editor->on_disk, file, make_room(editor, &ignored) == 0);
    start_from_disk(editor);
    editor->journal_is_spent = true;
    return start_journal(editor, error);
}

int editor_resume(struct editor *editor, struct journal journal, struct error *error)
{
    editor->journal = journal;
    int status = make_room(editor, error);
    if (status == 0 && journal.file.store && editor->on_disk)
        status = archive_keep_store(editor->on_disk, journal.file.store, error);
    if (status == 0)
        take_stage(editor);
    return status;
}
