#include "fs/edit/recover.h"

#include "formats/text/names.h"
#include "fs/edit/disk.h"
#include "fs/edit/record.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Opens a journal and reads its header. EBADMSG or ENODATA if it has none. */
static int open_journal(struct store_pool *stores, const char *folder, uint64_t generation,
                        enum store_use use, struct journal *journal, json_t **header,
                        struct error *error)
{
    struct path path = journal_path(folder, generation);
    *journal = (struct journal){.generation = generation};
    *header = NULL;
    int status = store_open(stores, path.text, use, &journal->store, error);
    if (status != 0)
        return fail_within(error, status, "%s", path.text);
    return journal_read(journal, header, error);
}

static bool holds_edits(const struct journal *journal, const json_t *header)
{
    return journal->size < store_data(journal->store).size || json_object_get(header, "pending");
}

/* The newest journal that belongs to the archive; ESTALE if there is none. A crash during a repack
 * leaves two, one for the old file and one for the new, and this picks the right one. */
static int find_journal(struct store_pool *stores, const char *folder, struct bytes generations,
                        const struct store *archive, enum store_use use, struct journal *journal,
                        json_t **header, struct error *error)
{
    for (size_t i = 0; i < generations.size / sizeof(uint64_t); i++) {
        uint64_t generation = ((const uint64_t *)generations.at)[i];
        int status = open_journal(stores, folder, generation, use, journal, header, error);
        if (status == 0)
            status = journal_check_header(*header, archive, error);
        journal->archive_hash = journal_archive_hash(*header);
        if (status == 0)
            return 0;
        store_put(journal->store);
        json_decref(*header);
        *journal = (struct journal){0};
        *header = NULL;
        if (status != -ESTALE && status != -EBADMSG && status != -ENODATA)
            return status;
    }
    return -ESTALE;
}

bool recover_is_needed(struct store_pool *stores, const char *archive_path)
{
    struct path folder = state_folder_of(archive_path);
    struct buffer generations = {0};
    struct journal journal = {0};
    json_t *header = NULL;
    struct store *archive = NULL;
    struct error ignored;
    bool needed = journal_generations(folder.text, &generations, &ignored) == 0 &&
                  generations.size > 0 &&
                  store_open(stores, archive_path, STORE_WATCHED, &archive, &ignored) == 0 &&
                  find_journal(stores, folder.text, buffer_bytes(&generations), archive,
                               STORE_WATCHED, &journal, &header, &ignored) == 0 &&
                  holds_edits(&journal, header);
    json_decref(header);
    store_put(journal.store);
    store_put(archive);
    buffer_destroy(&generations);
    return needed;
}

/* A journal cannot be applied to another file, but the entries that it holds whole are of use. */
static void salvage_entries(struct editor *editor, const char *aside, uint64_t generation)
{
    struct journal journal;
    struct edit edit = {0};
    struct error ignored;
    json_t *record = NULL;
    int status = open_journal(editor->volume->game->stores, aside, generation, STORE_WATCHED,
                              &journal, &record, &ignored);
    for (; status == 0; status = journal_read(&journal, &record, &ignored)) {
        record_read_changes(record, (struct record_stores){NULL, &journal}, &edit, &ignored);
        json_decref(record);
    }
    for (size_t i = 0; i < edit.change_count; i++) {
        const struct entry *entry = &edit.changes[i].entry;
        struct buffer name = {0};
        name_show(NULL, entry->name, &name);
        struct path path = path_printf("%s/entry-%03" PRIu32 "%s%.200s", aside, entry->id,
                                       name.size ? "-" : "", buffer_text(&name));
        if (!edit.changes[i].removes)
            disk_save(AT_FDCWD, path.text, entry->data, false, &ignored);
        buffer_destroy(&name);
    }
    edit_destroy(&edit);
    store_put(journal.store);
}

static int move_aside(const struct editor *editor, const char *name, const char *aside,
                      struct error *error)
{
    struct path from = state_path(&editor->state, name);
    struct path to = path_join(aside, name);
    if (rename(from.text, to.text) != 0 && errno != ENOENT)
        return fail_errno(error, "cannot move %s", from.text);
    return 0;
}

/* The journals go last: for as long as one is left, the next attempt knows to go on. */
static int set_aside(struct editor *editor, struct bytes generations, bool with_original,
                     const char *reason, struct error *error)
{
    struct path aside;
    int status = state_make_aside(&editor->state, &aside, error);
    if (status == 0 && with_original)
        status = move_aside(editor, STATE_ORIGINAL, aside.text, error);
    if (status == 0)
        status = move_aside(editor, STATE_FILES, aside.text, error);
    for (size_t i = 0; status == 0 && i < generations.size / sizeof(uint64_t); i++) {
        uint64_t generation = ((const uint64_t *)generations.at)[i];
        struct path journal = journal_path("", generation);
        status = move_aside(editor, path_name(journal.text), aside.text, error);
        if (status == 0)
            salvage_entries(editor, aside.text, generation);
    }
    if (status == 0)
        problems_add(&editor->volume->game->problems, SEVERITY_WARNING,
                     "%s: %s; starting afresh, with the journal%s set aside in %s",
                     editor->volume->label, reason, with_original ? " and the old original" : "",
                     aside.text);
    return status;
}

struct replay {
    const struct archive *archive;
    struct pending_list pending;
};

static bool fits_format(const struct archive *archive, const struct edit *edit)
{
    for (size_t i = 0; !archive->format->create && i < edit->change_count; i++)
        if (edit->changes[i].removes || !archive_find(archive, edit->changes[i].entry.id))
            return false;
    return true;
}

static int replay_record(struct editor *editor, const json_t *record, struct replay *replay,
                         struct error *error)
{
    struct edit edit = {0};
    const json_t *history = json_object_get(record, "history");
    struct record_stores stores = {editor->volume->store, &editor->journal};
    int status = record_read_changes(record, stores, &edit, error);
    if (status == 0 &&
        (!fits_format(replay->archive, &edit) || !history_apply(&editor->history, history)))
        status = fail(error, EBADMSG, "the journal does not fit the archive");
    if (status == 0)
        status = record_read_pending(record, editor->state.folder, &replay->pending, error);
    if (status == 0 && edit.change_count > 0) {
        const struct archive *old = replay->archive;
        status = archive_apply(old, &edit, &replay->archive, error);
        if (status == 0)
            archive_put(old);
        editor_note_unpacked(editor, history);
    }
    edit_destroy(&edit);
    return status;
}

/* Moves the files that nothing pending refers to into `aside`, or with NULL removes them. */
static void clear_unused_files(const struct editor *editor, const struct pending_list *pending,
                               const char *aside)
{
    struct map used = {0};
    bool all_noted = true;
    for (size_t i = 0; i < pending->count; i++)
        if (pending->items[i]->spool)
            all_noted &= map_claim(&used, path_name(pending->items[i]->spool->path), 1) != NULL;
    struct path folder = state_path(&editor->state, STATE_FILES);
    DIR *files = all_noted ? opendir(folder.text) : NULL;
    for (const struct dirent *entry = NULL; files && (entry = readdir(files));) {
        if (entry->d_name[0] == '.' || map_find(&used, entry->d_name))
            continue;
        struct path kept = path_printf("%s/file-%s", aside ? aside : "", entry->d_name);
        if (aside)
            renameat(dirfd(files), entry->d_name, AT_FDCWD, kept.text);
        else
            unlinkat(dirfd(files), entry->d_name, 0);
    }
    if (files)
        closedir(files);
    map_destroy(&used);
}

/* What follows the last good record was most likely never accepted, but that is not certain. */
static int cut_bad_end(struct editor *editor, const struct pending_list *pending, bool is_damage,
                       struct error *error)
{
    struct data whole = store_data(editor->journal.store);
    if (editor->journal.size == whole.size)
        return 0;
    struct path aside;
    int status = state_make_aside(&editor->state, &aside, error);
    struct path copy = journal_path(aside.text, editor->journal.generation);
    if (status == 0)
        status = disk_save(AT_FDCWD, copy.text, whole, true, error);
    if (status != 0)
        return status;
    clear_unused_files(editor, pending, aside.text);
    problems_add(&editor->volume->game->problems, SEVERITY_WARNING,
                 "%s: the journal %s at byte %" PRIu64
                 "; the edits before it apply, and all of it is kept in %s",
                 editor->volume->label, is_damage ? "is damaged" : "ends in an unfinished edit",
                 editor->journal.size, aside.text);
    return journal_cut(&editor->journal, error);
}

static int measure_files(struct pending_list *list, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        struct pending *item = list->items[i];
        struct stat facts = {.st_mode = S_IFREG};
        clock_gettime(CLOCK_REALTIME, &item->modified);
        if (item->spool && lstat(item->spool->path, &facts) != 0 && errno != ENOENT)
            return fail_errno(error, "%s", item->spool->path);
        item->size = (uint64_t)facts.st_size;
        if (item->spool && (facts.st_nlink == 0 || !S_ISREG(facts.st_mode)))
            return fail(error, EBADMSG, "the journal's file for %s is missing", item->path);
    }
    return 0;
}

/* Takes over `header`. EBADMSG if the journal cannot be used. */
static int replay_journal(struct editor *editor, json_t *header, struct error *error)
{
    struct volume *volume = editor->volume;
    struct replay replay = {.archive = archive_get(editor->on_disk)};
    editor->journal_has_news = holds_edits(&editor->journal, header);
    int status = archive_keep_store(editor->on_disk, editor->journal.store, error);
    int reading = 0;
    for (json_t *record = header; reading == 0;) {
        if (status == 0)
            status = replay_record(editor, record, &replay, error);
        json_decref(record);
        reading = status == 0 ? journal_read(&editor->journal, &record, error) : -ENODATA;
    }
    if (status == 0 && reading != -ENODATA && reading != -EBADMSG)
        status = reading;
    if (status == 0)
        status = measure_files(&replay.pending, error);
    if (status == 0 && replay.archive != editor->on_disk)
        status = editor_rehearse(replay.archive, error);
    if (status != 0 && status != -EACCES && !disk_is_at_fault(status))
        status = -EBADMSG;
    if (status == 0)
        status = cut_bad_end(editor, &replay.pending, reading == -EBADMSG, error);
    if (status == 0) {
        pthread_mutex_lock(&volume->mutex);
        volume_replace(volume, replay.archive, NULL);
        volume->pending = replay.pending;
        replay.pending = (struct pending_list){0};
        pthread_mutex_unlock(&volume->mutex);
    }
    pending_clear(&replay.pending);
    archive_put(replay.archive);
    return status;
}

static void remove_leftovers(struct editor *editor, struct bytes generations)
{
    for (size_t i = 0; i < generations.size / sizeof(uint64_t); i++) {
        uint64_t generation = ((const uint64_t *)generations.at)[i];
        struct path path = journal_path(editor->state.folder, generation);
        if (generation != editor->journal.generation)
            unlink(path.text);
    }
    const struct pending_list *list = &editor->volume->pending;
    for (size_t i = 0; i < list->count; i++) {
        editor_note_spelling(editor, list->items[i]);
        if (list->items[i]->spool)
            list->items[i]->spool->kept = false;
    }
    clear_unused_files(editor, list, NULL);
    struct path path = state_path(&editor->state, STATE_REPACKED);
    unlink(path.text);
}

/* A journal with no header was cut short as it was made, and holds nothing. */
static bool has_readable_journal(const struct editor *editor, struct bytes generations)
{
    bool readable = false;
    for (size_t i = 0; !readable && i < generations.size / sizeof(uint64_t); i++) {
        struct journal journal;
        json_t *header = NULL;
        struct error ignored;
        readable = open_journal(editor->volume->game->stores, editor->state.folder,
                                ((const uint64_t *)generations.at)[i], STORE_WATCHED, &journal,
                                &header, &ignored) != -ENODATA;
        json_decref(header);
        store_put(journal.store);
    }
    return readable;
}

static int recover_from(struct editor *editor, struct bytes generations, struct error *error)
{
    json_t *header = NULL;
    int status = find_journal(editor->volume->game->stores, editor->state.folder, generations,
                              editor->volume->store, STORE_OWN, &editor->journal, &header, error);
    if (status == -ESTALE && has_readable_journal(editor, generations))
        return set_aside(editor, generations, true, "it was changed by another program", error);
    /* Such an original may be anything, and would keep the true one from being kept. */
    if (status == -ESTALE && editor_has_original(editor))
        return set_aside(editor, generations, true, "no journal vouches for its kept original",
                         error);
    if (status == -ESTALE)
        return 0;
    if (status == 0)
        status = replay_journal(editor, header, error);
    if (status != -EBADMSG)
        return status;
    struct error reason = *error;
    store_put(editor->journal.store);
    editor->journal = (struct journal){0};
    editor->journal_has_news = false;
    history_destroy(&editor->history);
    json_object_clear(editor->unpacked);
    return set_aside(editor, generations, false, reason.message, error);
}

int recover_editor(struct editor *editor, struct error *error)
{
    struct buffer generations = {0};
    int status = journal_generations(editor->state.folder, &generations, error);
    if (generations.size > 0)
        editor->newest_generation = *(const uint64_t *)generations.at;
    if (status == 0)
        status = recover_from(editor, buffer_bytes(&generations), error);
    if (status == 0)
        remove_leftovers(editor, buffer_bytes(&generations));
    buffer_destroy(&generations);

    if (status == 0 && !editor->journal.store && editor_has_original(editor)) {
        /* The archive has edits, but through which files is no longer known. */
        json_t *steps = json_pack("[[ss]]", "?", "?");
        history_apply(&editor->history, steps);
        json_decref(steps);
        status = editor_open_journal(editor, error);
    }
    return status;
}
