#include "fs/change/aside.h"

#include "formats/text/names.h"
#include "fs/system/disk.h"

#include <inttypes.h>
#include <unistd.h>

/* A backup is of what was there a moment ago. Keeping one too many does no harm. */
#define BACKED_UP_VERSIONS_MAX 4

/* Makes the save's changes to `*archive`, and gives the file that results. */
static int merge_save(const struct archive **archive, const char *path, struct span saved,
                      struct span base, struct buffer *out)
{
    const struct catalog_node *file = catalog_lookup(*archive, path, false);
    const struct archive *merged = NULL;
    struct buffer text = {0};
    struct error ignored;
    if (!file || file->is_folder || !file->item->type->has_pieces)
        return -ENOENT;
    int status = data_load((struct data){&base, 1, 0, base.size}, &text, &ignored);
    struct merge merge = {.has_base = true, .base = buffer_bytes(&text)};
    struct edit edit = {.merge = &merge};
    if (status == 0)
        status = content_import(*archive, file, (struct data){&saved, 1, 0, saved.size}, &edit,
                                &ignored);
    if (status == 0 && (status = archive_apply(*archive, &edit, &merged, &ignored)) == 0) {
        archive_put(*archive);
        *archive = merged;
        file = catalog_lookup(merged, path, false);
        status = file ? content_make(merged, file, out, &ignored) : -ENOENT;
    }
    edit_destroy(&edit);
    buffer_destroy(&merge.conflicts);
    buffer_destroy(&merge.next_base);
    buffer_destroy(&text);
    return status;
}

/* By path: each text as the archive has it now, with only the pieces that its saves changed. Null
 * where one of them cannot be merged. */
static json_t *merge_saves(const struct archive *now, const struct journal *journal,
                           const json_t *records)
{
    const struct archive *archive = now ? archive_get(now) : NULL;
    json_t *texts = json_object();
    for (size_t i = 0; archive && i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const char *path = NULL;
        struct span saved;
        struct span base;
        struct buffer text = {0};
        if (!journal_read_file(record, journal, &path, &saved))
            continue;
        bool is_merged = !json_is_null(json_object_get(texts, path)) &&
                         journal_read_base(record, saved, &base) &&
                         merge_save(&archive, path, saved, base, &text) == 0;
        json_object_set_new(texts, path,
                            is_merged ? json_string_nocheck(buffer_text(&text)) : json_null());
        buffer_destroy(&text);
    }
    archive_put(archive);
    return texts;
}

/* The journal keeps it all in any case, so a file that cannot be written is no failure. A save
 * that is merged or superseded gets a backup's name, which `pack` passes over. */
static void keep_saves(struct editor *editor, struct aside *aside, const struct journal *journal,
                       const json_t *records)
{
    struct state *state = editor_state(editor);
    struct edit entries = {0}; /* of records without a file, from version 1 */
    struct error ignored;
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!json_object_get(json_array_get(records, i), "file"))
            journal_read_entries(json_array_get(records, i), journal, NULL, &entries, &ignored);
    json_t *texts = merge_saves(editor_on_disk(editor), journal, records);
    const char *path = NULL;
    json_t *text = NULL;
    json_object_foreach (texts, path, text)
        if (json_is_string(text))
            state_keep_aside(
                state, aside, path,
                data_of_bytes(&(struct span){0}, bytes_of_text(json_string_value(text))), &ignored);
    json_decref(texts);
    for (size_t i = json_array_size(records); i-- > 0;) {
        struct span span;
        struct data content = {&span, 1, 0, 0};
        if (journal_read_file(json_array_get(records, i), journal, &path, &span)) {
            struct path backup = path_printf("%s.~%zu~", path, i);
            content.size = span.size;
            if (state_keep_aside(state, aside, path, content, &ignored) == -EEXIST)
                state_keep_aside(state, aside, backup.text, content, &ignored);
        }
    }
    for (size_t i = 0; i < entries.change_count; i++) {
        const struct entry *entry = &entries.changes[i].entry;
        struct buffer name = {0};
        name_show(NULL, entry->name, &name);
        struct path kept = path_printf("entry-%03" PRIu32 "%s%.200s", entry->id,
                                       name.size ? "-" : "", buffer_text(&name));
        if (!entries.changes[i].removes)
            state_keep_aside(state, aside, kept.text, entry->data, &ignored);
        buffer_destroy(&name);
    }
    edit_destroy(&entries);
}

int aside_journal(struct editor *editor, struct aside *aside, uint64_t generation,
                  struct error *error)
{
    struct state *state = editor_state(editor);
    struct path name = journal_name(generation);
    struct pending_list pending = {0};
    struct journal journal;
    struct error ignored;
    json_t *records = NULL;
    journal_open(&journal, editor_game(editor)->stores, state->folder, generation, STORE_GROWING,
                 &records, &ignored);
    for (size_t i = 0; i < json_array_size(records); i++)
        journal_read_pending(json_array_get(records, i), state, &pending, &ignored);
    /* One that cannot be moved is found by aside_strays(). */
    for (size_t i = 0; i < pending.count; i++) {
        const struct pending *item = pending.items[i];
        if (item->spool)
            state_move_aside(state, aside, path_within(item->spool->path, state->folder),
                             item->path, &ignored);
    }
    keep_saves(editor, aside, &journal, records);
    pending_clear(&pending);
    json_decref(records);
    store_put(journal.file.store);
    struct path hidden = path_printf(".%s", name.text); /* from `pack` */
    return state_move_aside(state, aside, name.text, hidden.text, error);
}

/* What follows the last good record was most likely never accepted, but that is not certain. */
int aside_bad_end(struct editor *editor, struct aside *aside, struct record_file *file,
                  const char *name, struct error *error)
{
    struct data rest = {0};
    if (!file->store || file->size == store_data(file->store).size)
        return 0;
    int status = record_rest(file, &rest, error);
    if (status == 0 && rest.size > 0)
        status =
            state_keep_aside(editor_state(editor), aside, name, store_data(file->store), error);
    if (status == 0 && rest.size > 0)
        problems_add(&editor_game(editor)->problems, SEVERITY_WARNING,
                     "%s: its %s is cut or damaged at byte %" PRIu64
                     "; what comes before that holds, and all of it is kept in %s",
                     editor_label(editor), name, file->size, aside->folder.text);
    return status == 0 ? record_cut(file, file->size, 0, error) : status;
}

struct strays {
    struct editor *editor;
    struct aside *aside;
    struct map used; /* names in the state folder */
};

static bool is_copy_of_archive(struct editor *editor, const char *path)
{
    struct store *store = NULL;
    struct error ignored;
    bool is_same = false;
    if (store_open(editor_game(editor)->stores, path, STORE_WATCHED, &store, &ignored) == 0)
        data_compare(store_data(store), store_data(editor_volume(editor)->store), &is_same,
                     &ignored);
    store_put(store);
    return is_same;
}

static int keep_stray(struct strays *strays, const char *name, const char *what,
                      struct error *error)
{
    struct editor *editor = strays->editor;
    struct path path = state_path(editor_state(editor), name);
    struct stat file;
    if (map_find(&strays->used, name) || lstat(path.text, &file) != 0)
        return 0;
    if (file.st_size == 0 || name_has_extension(name, ".tmp") ||
        is_copy_of_archive(editor, path.text)) {
        unlink(path.text);
        return 0;
    }
    int status = state_move_aside(editor_state(editor), strays->aside, name, name, error);
    if (status == 0)
        problems_add(&editor_game(editor)->problems, SEVERITY_WARNING, "%s: %s is set aside in %s",
                     editor_label(editor), what, strays->aside->folder.text);
    return status;
}

static int visit_spool(void *strays, const char *name, enum disk_kind kind, struct error *error)
{
    struct path path = path_join(STATE_FILES, name);
    return kind == DISK_FILE
               ? keep_stray(strays, path.text, "what was being written when its daemon was killed",
                            error)
               : 0;
}

static int visit_original(void *strays, const char *name, enum disk_kind kind, struct error *error)
{
    bool is_original =
        kind == DISK_FILE && strncmp(name, STATE_ORIGINAL, strlen(STATE_ORIGINAL)) == 0;
    return is_original ? keep_stray(strays, name, "an original that no version vouches for", error)
                       : 0;
}

int aside_strays(struct editor *editor, struct aside *aside, struct error *error)
{
    const struct pending_list *pending = editor_pending_list(editor);
    const struct history *history = editor_history(editor);
    const struct state *state = editor_state(editor);
    struct strays strays = {.editor = editor, .aside = aside};
    bool are_noted = true;
    for (size_t i = 0; i < pending->count; i++)
        if (pending->items[i]->spool)
            are_noted &=
                map_claim(&strays.used, path_within(pending->items[i]->spool->path, state->folder),
                          1) != NULL;
    for (size_t i = 0; i < history->versions.count; i++) {
        if (history->versions.at[i].same_as != i || history->versions.at[i].parent != NO_VERSION)
            continue;
        struct path original = history_original_path(history, i);
        are_noted &= map_claim(&strays.used, path_name(original.text), 1) != NULL;
    }
    struct path files = state_path(state, STATE_FILES);
    int status =
        are_noted ? disk_list(files.text, visit_spool, &strays, error) : fail_memory(error);
    if (status == 0 || status == -ENOENT)
        status = disk_list(state->folder, visit_original, &strays, error);
    map_destroy(&strays.used);
    return status == -ENOENT ? 0 : status;
}

/* A file that may be a copy of the archive's at `path`. */
struct copy {
    struct path path;
    struct data content;
};

static bool has_content(const struct archive *archive, void *context)
{
    const struct copy *copy = context;
    const struct catalog_node *file = catalog_lookup(archive, copy->path.text, false);
    struct reader reader = {0};
    struct error ignored;
    bool is_same = false;
    if (file && !file->is_folder && reader_open_file(&reader, archive, file, &ignored) == 0)
        data_compare(reader.data, copy->content, &is_same, &ignored);
    reader_close(&reader);
    return is_same;
}

static bool is_in_a_version(struct editor *editor, const struct pending *item, struct data content)
{
    struct copy copy = {path_join(item->origin ? item->origin : item->path, ""), content};
    if (!item->origin) {
        char *suffix = strrchr(copy.path.text, path_is_backup(item->path) ? '.' : '~');
        if (!suffix || (*suffix == '~' && suffix[1]))
            return false;
        *suffix = '\0';
    }
    return editor_find_version(editor, BACKED_UP_VERSIONS_MAX, has_content, &copy) != NULL;
}

int aside_pending_file(struct editor *editor, struct aside *aside, const struct pending *item,
                       struct buffer *news, struct error *error)
{
    if (!item->spool || item->size == 0)
        return 0;
    struct store *store = NULL;
    int status = spool_open(item->spool, editor_game(editor)->stores, &store, error);
    if (status == 0 && !is_in_a_version(editor, item, store_data(store)) &&
        (status = state_keep_aside(editor_state(editor), aside, item->path, store_data(store),
                                   error)) == 0) {
        struct path path = path_in_game(editor_volume(editor), item->path);
        buffer_printf(news, "%s %s not packed; it is kept as %s/%s\n", path.text,
                      pending_awaits_commit(item) ? "was" : "is a scratch file and was",
                      aside->folder.text, item->path);
    }
    item->spool->is_set_aside = status == 0;
    store_put(store);
    return status;
}

void aside_scratch_files(struct editor *editor, bool drops, struct messages *messages)
{
    const struct pending_list *list = editor_pending_list(editor);
    struct aside aside = {0};
    struct error error;
    int status = 0;
    for (size_t i = 0; status == 0 && i < list->count; i++) {
        const struct pending *item = list->items[i];
        if (pending_awaits_commit(item))
            continue;
        if (item->spool && !item->spool->is_set_aside)
            status = aside_pending_file(editor, &aside, item, &messages->news, &error);
        if (drops)
            editor_stage_pending(editor, (struct pending){.path = item->path});
    }
    if (status == 0)
        status = editor_accept(editor, &error);
    editor_discard(editor);
    if (status != 0)
        buffer_printf(&messages->complaints, "%s: its scratch files stay in %s: %s\n",
                      editor_label(editor), editor_state(editor)->folder, error.message);
}
