#include "fs/edit/recover.h"

#include "fs/edit/aside.h"
#include "fs/edit/repack.h"
#include "fs/edit/replay.h"

/* The newest journal that belongs to the archive; ESTALE if there is none. A crash during a repack
 * leaves two, one for the old file and one for the new, and this picks the right one. */
static int find_journal(struct store_pool *stores, const char *folder, struct bytes generations,
                        const struct store *archive, enum store_use use, struct journal *journal,
                        json_t **header, struct error *error)
{
    for (size_t i = 0; i < generations.size / sizeof(uint64_t); i++) {
        uint64_t generation = ((const uint64_t *)generations.at)[i];
        int status = journal_open(stores, folder, generation, use, journal, header, error);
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
                  journal_holds_edits(&journal, header);
    json_decref(header);
    store_put(journal.store);
    store_put(archive);
    buffer_destroy(&generations);
    return needed;
}

static void remove_leftovers(struct editor *editor, struct bytes generations)
{
    for (size_t i = 0; i < generations.size / sizeof(uint64_t); i++) {
        uint64_t generation = ((const uint64_t *)generations.at)[i];
        if (generation != editor->journal.generation)
            journal_remove(editor->state.folder, generation);
    }
    const struct pending_list *list = &editor->volume->pending;
    for (size_t i = 0; i < list->count; i++) {
        editor_note_spelling(editor, list->items[i]);
        if (list->items[i]->spool)
            list->items[i]->spool->kept = false;
    }
    aside_unused_files(editor, list, NULL);
    repack_abandon(editor);
}

/* A journal with no header was cut short as it was made, and holds nothing. */
static bool has_readable_journal(const struct editor *editor, struct bytes generations)
{
    bool readable = false;
    for (size_t i = 0; !readable && i < generations.size / sizeof(uint64_t); i++) {
        struct journal journal;
        json_t *header = NULL;
        struct error ignored;
        readable = journal_open(editor->volume->game->stores, editor->state.folder,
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
        return aside_journals(editor, generations, true, "it was changed by another program",
                              error);
    /* Such an original may be anything, and would keep the true one from being kept. */
    if (status == -ESTALE && editor_has_original(editor))
        return aside_journals(editor, generations, true, "no journal vouches for its kept original",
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
    return aside_journals(editor, generations, false, reason.message, error);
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
