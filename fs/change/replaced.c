#include "fs/change/replaced.h"

#include "formats/core/keys.h"
#include "fs/change/forms.h"

static int keep(struct editor *editor, const char *path, struct data content, struct data successor,
                struct error *error)
{
    struct path kept;
    bool is_start = content.size == 0;
    int status =
        !is_start && content.size <= successor.size
            ? data_compare(content, data_slice(successor, 0, content.size), &is_start, error)
            : 0;
    return status != 0 || is_start
               ? status
               : state_keep(editor_state(editor), STATE_REPLACED, path, content, &kept, error);
}

int replaced_keep_pending(struct editor *editor, const char *path, struct data successor,
                          struct error *error)
{
    const struct pending *pending = editor_pending(editor, path);
    struct store *store = NULL;
    if (!pending_awaits_commit(pending) || !pending->spool)
        return 0;
    int status = spool_open(pending->spool, editor_game(editor)->stores, &store, error);
    if (status == 0)
        status = keep(editor, path, store_data(store), successor, error);
    store_put(store);
    return status;
}

int replaced_keep_shown(struct editor *editor, const char *path, struct error *error)
{
    struct reader reader = {0};
    int status = tree_open(editor_game(editor),
                           (struct tree_path){editor_volume(editor)->source, path}, &reader);
    if (status == 0)
        status = keep(editor, path, reader.data, (struct data){0}, error);
    reader_close(&reader);
    return status;
}

static int keep_save(struct editor *editor, const struct journal *journal, const json_t *record,
                     const char *key, struct error *error)
{
    const struct archive *archive = editor_archive(editor);
    const struct catalog_node *file = keys_find(archive, key);
    const char *path = NULL;
    struct span span;
    struct reader now = {0};
    if (!journal_read_file(record, journal, &path, &span))
        return 0;
    if (file && !file->is_folder)
        reader_open_file(&now, archive, file, error);
    int status = keep(editor, path, (struct data){&span, 1, 0, span.size}, now.data, error);
    reader_close(&now);
    return status;
}

/* The edits after a save. */
struct later {
    struct trail trail;
    struct map forms; /* of a picture, since a change that makes one has no key of the other */
};

static int add_later(struct later *later, const struct archive *archive, const json_t *steps,
                     struct error *error)
{
    trail_apply(&later->trail, steps);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *path = trail_step_at(steps, i).path;
        struct path other = form_other(archive, path ? path : "");
        if (*other.text && (!map_claim(&later->forms, path_fold_case(other.text).text, 1) ||
                            !map_claim(&later->forms, path_fold_case(path).text, 1)))
            return fail_memory(error);
    }
    return 0;
}

/* A later edit through the same file replaces a save, and so does one to its entry through another
 * view, a change of its whole folder, or one to its other form. */
static bool is_replaced(const struct later *later, const struct archive *archive,
                        struct trail_step save)
{
    return trail_has(&later->trail, save.key) ||
           trail_has(&later->trail, path_in_view(save.key).text) ||
           trail_has_other_views(&later->trail, save.key, save.entry) ||
           (save.path &&
            map_find(&later->forms, path_fold_case(form_of(archive, save.path).text).text));
}

int replaced_keep_saves(struct editor *editor, struct error *error)
{
    const json_t *staged = editor_staged_steps(editor);
    size_t saved_count = json_array_size(editor_new_steps(editor));
    if (saved_count == 0 || saved_count + json_array_size(staged) < 2)
        return 0;
    struct journal journal;
    struct later later = {0};
    json_t *records = NULL;
    int status = journal_open(&journal, editor_game(editor)->stores, editor_state(editor)->folder,
                              editor_journal(editor)->generation, STORE_GROWING, &records, error);
    if (status == 0)
        status = add_later(&later, editor_on_disk(editor), staged, error);
    for (size_t i = json_array_size(records); status == 0 && i-- > 0;) {
        const json_t *steps = json_object_get(json_array_get(records, i), "history");
        struct trail_step step = trail_step_at(steps, 0);
        if (step.key && step.entry && is_replaced(&later, editor_archive(editor), step))
            status = keep_save(editor, &journal, json_array_get(records, i), step.key, error);
        if (status == 0)
            status = add_later(&later, editor_on_disk(editor), steps, error);
    }
    trail_destroy(&later.trail);
    map_destroy(&later.forms);
    json_decref(records);
    store_put(journal.file.store);
    return status;
}
