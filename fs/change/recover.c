#include "fs/change/recover.h"

#include "formats/core/keys.h"
#include "formats/registry.h"
#include "fs/change/apply.h"
#include "fs/change/aside.h"
#include "fs/change/stage.h"
#include "fs/state/migrate.h"
#include "fs/system/disk.h"

#include <unistd.h>

struct recovery {
    struct history *history;
    struct store *archive;
    generation_list generations;

    /* The journal that belongs to the archive, if there is one. */
    struct journal journal;
    json_t *records;
    const struct version *holder; /* the version that holds its edits already, or NULL */

    bool is_version_1;
    bool others_hold_edits;
};

static const struct version *holder_of(const struct history *history, uint64_t generation)
{
    for (size_t i = history->versions.count; i-- > 1;)
        if (history->versions.at[i].journal == generation)
            return &history->versions.at[i];
    return NULL;
}

static int consider_journal(struct recovery *recovery, uint64_t generation, struct error *error)
{
    const struct history *history = recovery->history;
    const struct version *holder = holder_of(history, generation);
    struct journal journal;
    json_t *records = NULL;
    bool belongs = holder && history->current != NO_VERSION &&
                   holder->hash == history->versions.at[history->current].hash;
    int status = journal_open(&journal, history->stores, history->folder.text, generation,
                              STORE_OWN, &records, error);
    const json_t *header = json_array_get(records, 0);
    if (status == 0 && !holder)
        status = journal_belongs(header, recovery->archive, &belongs, error);
    recovery->is_version_1 |= json_integer_value(json_object_get(header, "version")) == 1;
    if (status == 0 && belongs) {
        recovery->journal = journal;
        recovery->records = records;
        recovery->holder = holder;
        return 0;
    }
    /* One with no header was cut short as it was made, and holds nothing. */
    recovery->others_hold_edits |= status == -EBADMSG || journal_holds_saves(&journal, records);
    json_decref(records);
    store_put(journal.file.store);
    return status == -EBADMSG || status == -ENODATA ? 0 : status;
}

static bool is_loose_file(struct history *history, size_t number)
{
    const struct format *format = NULL;
    struct data original;
    struct error ignored;
    return history_content(history, history_original_of(history, number), &(struct arena){0},
                           &original, &ignored) == 0 &&
           registry_identify(original, &format, &ignored) == -ENOTSUP;
}

/* A file that is no archive any more is kept, but must not become what `revert` goes back to. */
static int notice_change(struct editor *editor, uint64_t time, struct error *error)
{
    struct history *history = editor_history(editor);
    struct store *file = editor_volume(editor)->store;
    size_t last = history->versions.count - 1;
    if (history->versions.count == 0 || history->current == last)
        return 0;
    struct version version = {.time = max_u64(time, history->versions.at[last].time + 1),
                              .by = BY_ANOTHER_PROGRAM,
                              .size = store_data(file).size,
                              .same_as = history->current};
    bool is_new = history->current == NO_VERSION;
    bool is_original = is_new && (editor_archive(editor) || is_loose_file(history, last));
    json_t *keys = is_original && editor_on_disk(editor) ? keys_save(editor_on_disk(editor)) : NULL;
    json_t *details = json_array_size(keys) > 0 ? json_pack("{sO}", "keys", keys)
                      : is_new && !is_original  ? json_pack("{s[[ss]]}", "steps", "", "?")
                                                : NULL;
    int status = store_hash(file, &version.hash, error);
    if (status == 0 && is_original && (status = history_copy_original(history, file, error)) == 0)
        status = disk_sync(history->folder.text, error);
    history->current = last;
    if (status == 0)
        status = history_add(history, version, details, store_data(file), NULL, error);
    json_decref(keys);
    json_decref(details);
    if (status == 0 && is_new)
        problems_add(&editor_game(editor)->problems, SEVERITY_WARNING,
                     "%s: it was changed by another program, %s", editor_label(editor),
                     is_original ? "and counts as the original from now on; `relicfs log` and "
                                   "`undo --to` reach the versions before"
                                 : "and is damaged; `relicfs undo` brings back the version before");
    return status;
}

static bool fits_format(const struct archive *archive, const struct edit *edit)
{
    for (size_t i = 0; archive && !archive->format->create && i < edit->change_count; i++)
        if (edit->changes[i].removes || !archive_find(archive, edit->changes[i].entry.id))
            return false;
    return true;
}

static int replay_entries(struct editor *editor, struct edit *edit, struct error *error)
{
    const struct archive *archive = editor_archive(editor);
    const struct archive *held = NULL;
    if (!fits_format(archive, edit))
        return fail(error, EBADMSG, "the journal does not fit the archive");
    /* As when they were saved, duplicates keep the names that they have now. */
    int status =
        archive && !editor_is_edited(editor) ? keys_hold(archive, NULL, 0, &held, error) : 0;
    if (held)
        editor_stage_archive(editor, held);
    archive_put(held);
    return status == 0 ? changes_apply_entries(editor, edit, error) : status;
}

/* The steps in a header are those of version 1's last repack. */
static int stage_save(struct editor *editor, const struct recovery *recovery, size_t position,
                      struct error *error)
{
    const json_t *record = json_array_get(recovery->records, position);
    const json_t *steps = position > 0 ? json_object_get(record, "history") : NULL;
    for (size_t i = 0; i < json_array_size(steps); i++) {
        struct trail_step step = trail_step_at(steps, i);
        if (step.key)
            editor_stage_step(editor, step.key, step.entry, step.path);
    }
    struct edit edit = {0};
    int status = journal_read_entries(record, &recovery->journal, recovery->archive, &edit, error);
    if (status == 0 && edit.change_count > 0)
        status = replay_entries(editor, &edit, error);
    edit_destroy(&edit);
    return status;
}

static int stage_pending(struct editor *editor, const struct recovery *recovery,
                         const struct pending_list *list, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        struct pending item = *list->items[i];
        struct stat file = {.st_mode = S_IFREG, .st_nlink = 1};
        if (recovery->holder && recovery->holder->commits && pending_awaits_commit(&item))
            continue;
        bool is_there = !item.spool || lstat(item.spool->path, &file) == 0;
        if (!is_there && errno != ENOENT)
            return fail_errno(error, "%s", item.spool->path);
        item.size = (uint64_t)file.st_size;
        if (is_there && S_ISREG(file.st_mode))
            editor_stage_pending(editor, item);
        else if (pending_awaits_commit(&item))
            return fail(error, EBADMSG, "the journal's file for %s is missing", item.path);
    }
    return 0;
}

static int stage_journal(struct editor *editor, const struct recovery *recovery,
                         struct error *error)
{
    struct pending_list pending = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(recovery->records); i++) {
        status = journal_read_pending(json_array_get(recovery->records, i), editor_state(editor),
                                      &pending, error);
        if (status == 0 && !recovery->holder)
            status = stage_save(editor, recovery, i, error);
    }
    if (status == 0)
        status = stage_pending(editor, recovery, &pending, error);
    if (status == 0 && editor_is_edited(editor))
        status = archive_rehearse(editor_archive(editor), error);
    pending_clear(&pending);
    return status;
}

/* Leaves the editor with no journal unless it succeeds. */
static int resume_journal(struct editor *editor, struct recovery *recovery, struct aside *aside,
                          struct error *error)
{
    struct path name = journal_name(recovery->journal.generation);
    int status = stage_journal(editor, recovery, error);
    if (status == 0)
        status = aside_bad_end(editor, aside, &recovery->journal.file, name.text, error);
    if (status != 0) {
        editor_discard(editor);
        return status;
    }
    status = editor_resume(editor, recovery->journal, error);
    recovery->journal.file.store = NULL;
    const struct pending_list *pending = editor_pending_list(editor);
    for (size_t i = 0; i < pending->count; i++)
        if (pending->items[i]->spool)
            pending->items[i]->spool->kept = false;
    return status;
}

static int set_journals_aside(struct editor *editor, const struct recovery *recovery,
                              struct aside *aside, struct error reason, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < recovery->generations.count; i++)
        status = aside_journal(editor, aside, recovery->generations.at[i], error);
    if (status == 0)
        problems_add(&editor_game(editor)->problems, SEVERITY_WARNING,
                     "%s: %s; the files that were saved but not repacked are set aside, and "
                     "`relicfs pack %s %s` puts them in place of the archive's",
                     editor_label(editor), reason.message, aside->folder.text,
                     editor_volume(editor)->real_path);
    return status;
}

static int recover_journal(struct editor *editor, struct recovery *recovery, struct aside *aside,
                           struct error *error)
{
    const struct history *history = recovery->history;
    struct journal none = {.generation =
                               recovery->generations.count > 0 ? recovery->generations.at[0] : 0};
    for (size_t i = 0; i < history->versions.count; i++)
        none.generation = max_u64(none.generation, history->versions.at[i].journal);
    int status =
        recovery->records
            ? resume_journal(editor, recovery, aside, error)
            : fail(error, ESTALE, "it was changed by another program, or its journal is damaged");
    bool is_resumed = status == 0;
    if (status_blames_machine(status) || status == -EACCES || status == -ENOSPC ||
        status == -ENOMEM)
        return status;
    if (!is_resumed)
        status = recovery->records || recovery->others_hold_edits
                     ? set_journals_aside(editor, recovery, aside, *error, error)
                     : 0;
    for (size_t i = 0; status == 0 && i < recovery->generations.count; i++)
        if (!is_resumed || recovery->generations.at[i] != recovery->journal.generation)
            journal_remove(editor_state(editor), recovery->generations.at[i]);
    if (status == 0 && !is_resumed)
        status = editor_resume(editor, none, error);
    bool is_outdated = !is_resumed || recovery->holder ||
                       (recovery->is_version_1 && !recovery->journal.holds_edits);
    return status == 0 && is_outdated && history->versions.count > 0
               ? editor_adopt(editor, NULL, NULL, error)
               : status;
}

int recover_editor(struct editor *editor, uint64_t time, struct error *error)
{
    struct history *history = editor_history(editor);
    struct recovery recovery = {.history = history, .archive = editor_volume(editor)->store};
    struct path original = history_original_path(history, 0);
    struct aside aside = {0};
    int status = journal_generations(history->folder.text, &recovery.generations, error);
    /* A crash during a repack may leave two, and the newest that belongs to the archive is the one.
     */
    for (size_t i = 0; status == 0 && !recovery.records && i < recovery.generations.count; i++)
        status = consider_journal(&recovery, recovery.generations.at[i], error);
    if (status == 0)
        status = aside_bad_end(editor, &aside, &history->file, HISTORY_NAME, error);
    if (status == 0 && history->versions.count == 0 && recovery.is_version_1 &&
        access(original.text, F_OK) == 0)
        status = migrate_state(history, recovery.archive, json_array_get(recovery.records, 0), time,
                               error);
    if (status == 0)
        status = recover_journal(editor, &recovery, &aside, error);
    if (status == 0)
        status = aside_strays(editor, &aside, error);
    if (status == 0)
        status = notice_change(editor, time, error);
    if (status == 0 && history->versions.count > 0)
        history_note_file(history, editor_volume(editor)->real_path,
                          history->versions.at[history->current].hash);
    free(recovery.generations.at);
    json_decref(recovery.records);
    store_put(recovery.journal.file.store);
    return status;
}

static bool has_unseen_edits(struct store_pool *stores, const char *archive_path)
{
    struct path folder = state_folder_of(archive_path);
    generation_list generations = {0};
    struct error ignored;
    bool has_edits = false;
    journal_generations(folder.text, &generations, &ignored);
    for (size_t i = 0; !has_edits && i < generations.count; i++) {
        struct journal journal;
        json_t *records = NULL;
        journal_open(&journal, stores, folder.text, generations.at[i], STORE_GROWING, &records,
                     &ignored);
        has_edits = journal_holds_saves(&journal, records);
        json_decref(records);
        store_put(journal.file.store);
    }
    struct history history = {0};
    if (has_edits &&
        history_open(&history, stores, folder.text, HISTORY_NAME, STORE_GROWING, &ignored) == 0)
        has_edits = !holder_of(&history, generations.at[0]);
    history_close(&history);
    free(generations.at);
    return has_edits;
}

void recover_warn_of_journals(struct game *game)
{
    for (struct source *source = game->root; source; source = source_next(game->root, source))
        if (source_has_state(source) && has_unseen_edits(game->stores, source->real_path))
            problems_add(&game->problems, SEVERITY_WARNING,
                         "%s: edits are pending in its journal and are not shown; a mount with -w "
                         "applies them",
                         source->path);
}
