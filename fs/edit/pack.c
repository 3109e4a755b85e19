#include "fs/edit/pack.h"

#include "fs/edit/names.h"
#include "fs/edit/save.h"
#include "fs/edit/settle.h"

#include <inttypes.h>

/* One archive's share of the plan. */
struct packing {
    struct editor *editor;
    const struct archive *start;     /* before any step */
    const struct archive *after_raw; /* after the latest change in raw/; those come first */
    bool has_outdated_twin; /* the pack has failed, so that no more frames need searching */
    const struct step *steps;
    size_t count;
    struct map changers; /* by entry: the first step that changes it */
    struct map removed;  /* by hash: a struct twin */
    struct buffer *complaints;
    size_t *changes;
    void (*progress)(const char *label, size_t files_done);
};

/* A removed file that may turn up under another name. */
struct twin {
    const struct step *removal;
    bool is_taken;
};

static void complain(const struct packing *packing, const struct step *step,
                     const struct error *error)
{
    buffer_printf(packing->complaints, "%s: %s\n", step->name, error->message);
}

/* Frames of one picture go together. Two spellings of one file, or files of two views, must agree.
 */
static int check_rivals(struct packing *packing, const struct step *step, struct data content,
                        struct error *error)
{
    const struct step *rival =
        step > packing->steps && strcmp(step[-1].path, step->path) == 0 ? &step[-1] : NULL;
    const struct step **first =
        step->entry ? map_claim(&packing->changers, step->entry, sizeof(const struct step *))
                    : NULL;
    if (rival && (rival->hash == step->hash || rival->is_unchanged))
        rival = NULL;
    if (first && !*first)
        *first = step;
    if (first && view_of_path((*first)->path) != view_of_path(step->path))
        rival = *first;
    if (!rival || (!rival->file && !step->file) ||
        (rival->file && step->file &&
         save_matches(editor_archive(packing->editor), step->path, content)))
        return 0;
    return fail(error, EEXIST, "%s %s the same entry differently; keep only one of the two changes",
                rival->name, rival->file ? "changes" : "was removed, which changes");
}

/* A frame's entry is its animation, so a change to its sheet is no rival by name. */
static int check_sheet(const struct packing *packing, const struct step *step, struct data content,
                       struct error *error)
{
    const struct archive *now = editor_archive(packing->editor);
    const struct catalog_node *file = packing->after_raw != packing->start
                                          ? catalog_lookup(packing->start, step->path, false)
                                          : NULL;
    if (!file || file->is_folder || !file->item->type->is_assembled)
        return 0;
    struct reader before;
    bool agrees = reader_open_file(&before, packing->start, file, error) != 0 ||
                  save_matches(now, step->path, before.data) ||
                  save_matches(now, step->path, content);
    reader_close(&before);
    return agrees
               ? 0
               : fail(error, EEXIST,
                      "a file in raw/ changes this picture differently; keep only one of the two "
                      "changes");
}

/* A whole tree with no manifest holds old files next to the edited one that was packed before. */
static bool is_outdated_copy(const struct packing *packing, const struct step *step,
                             struct data content)
{
    if (!save_is_stale(packing->editor, step->path, content))
        return false;
    for (size_t i = 0; i < packing->count; i++) {
        const struct step *other = &packing->steps[i];
        bool is_related = !step->entry || (other->entry && strcmp(other->entry, step->entry) == 0);
        if (is_related && other->file && history_was_last(&packing->editor->history, other->path))
            return true;
    }
    return false;
}

static struct path key_of(const struct step *step)
{
    return path_printf("%d %zu %" PRIx64, (int)view_of_path(step->path), path_depth(step->path),
                       step->hash);
}

static bool is_still_there(struct packing *packing, const struct step *removal, struct data content)
{
    const struct archive *archive = packing->after_raw;
    if (!removal->may_have_shifted || packing->has_outdated_twin)
        return save_matches(archive, removal->path, content);
    packing->has_outdated_twin = !save_matches_any_frame(archive, removal->path, content);
    return !packing->has_outdated_twin;
}

/* A new file with a removed one's content is that one, renamed. */
static int take_twin(struct packing *packing, const struct step *step, struct data content,
                     const char **path, struct error *error)
{
    struct path key = key_of(step);
    struct twin *twin = step->entry ? NULL : map_find(&packing->removed, key.text);
    if (!twin)
        return 0;
    const struct step *removal = twin->removal;
    *path = twin->is_taken ? NULL : removal->path;
    twin->is_taken = true;
    if (removal->was_packed || is_still_there(packing, removal, content))
        return 0;
    return fail(error, ESTALE,
                "this is %s as it was extracted, and would undo a change made to that since; pack "
                "without the rename, and rename it in a fresh extraction",
                removal->name);
}

static void offer_twin(struct packing *packing, const struct step *step)
{
    struct path key = key_of(step);
    struct twin *twin = map_claim(&packing->removed, key.text, sizeof *twin);
    if (!twin)
        return;
    /* A frame that is there twice, a blank one say, does not tell which folder was moved. */
    twin->is_taken |= twin->removal && path_depth(step->path) > 2;
    twin->removal = step;
}

/* A renamed animation keeps what its frames do not show, such as its blend mode. */
static int follow_frame(struct editor *editor, const char *from, const char *to,
                        struct error *error)
{
    struct path origin = path_folder(from);
    struct path folder = path_folder(to);
    const struct pending *pending = editor_pending(editor, folder.text);
    if (!pending || pending->origin || !editor_is_removed(editor, origin.text))
        return 0;
    struct pending moved = *pending;
    moved.origin = origin.text;
    return editor_set_pending(editor, moved, error);
}

static int save_step(struct packing *packing, const struct step *step, struct error *error)
{
    struct editor *editor = packing->editor;
    struct save save = {.path = step->path, .spool = spool_adopt(step->file, true)};
    struct store *store = NULL;
    int status = save.spool ? spool_open(save.spool, editor->volume->game->stores, &store, error)
                            : fail_memory(error);
    if (status == 0 && !is_outdated_copy(packing, step, store_data(store))) {
        const char *twin = NULL;
        status = take_twin(packing, step, store_data(store), &twin, error);
        bool is_frame = path_depth(step->path) > 2;
        save.origin = is_frame ? NULL : twin;
        if (status == 0)
            status = check_rivals(packing, step, store_data(store), error);
        if (status == 0)
            status = check_sheet(packing, step, store_data(store), error);
        uint64_t stamp = editor_archive(editor)->stamp;
        if (status == 0 && !step->is_unchanged)
            status = names_save(editor, &save, error);
        if (status == 0 && is_frame && twin)
            status = follow_frame(editor, twin, step->path, error);
        bool has_changed = editor_archive(editor)->stamp != stamp;
        if (has_changed && view_of_path(step->path) == VIEW_RAW) {
            archive_put(packing->after_raw);
            packing->after_raw = archive_get(editor_archive(editor));
        }
        *packing->changes += status == 0 && (has_changed || editor_pending(editor, step->path));
    }
    store_put(store);
    spool_put(save.spool);
    return status;
}

static int remove_step(struct packing *packing, const struct step *step, struct error *error)
{
    /* A frame may be planned for removal by its own line and again with its folder. */
    if (editor_is_removed(packing->editor, step->path))
        return 0;
    struct path folder = path_folder(step->path);
    offer_twin(packing, step);
    int status = check_rivals(packing, step, (struct data){0}, error);
    if (status == 0)
        status = names_remove(packing->editor, step->path, error);
    *packing->changes += status == 0;
    /* The last frame takes its folder along. */
    if (status == 0 && path_depth(folder.text) == 2)
        status = names_remove(packing->editor, folder.text, error);
    return status == -ENOTEMPTY ? 0 : status;
}

static int apply_steps(struct packing *packing, struct error *error)
{
    struct buffer refused = {0};
    for (size_t i = 0; i < packing->count; i++)
        if (!packing->steps[i].file && remove_step(packing, &packing->steps[i], error) != 0)
            complain(packing, &packing->steps[i], error);
    for (size_t i = 0; i < packing->count; i++) {
        const struct step *step = &packing->steps[i];
        if (packing->progress)
            packing->progress(step->name, *packing->changes);
        if (step->file && !step->is_unchanged && save_step(packing, step, error) != 0)
            buffer_add(&refused, &i, sizeof i);
    }
    /* A frame may only be possible once the frames after it have changed. */
    for (size_t i = refused.size / sizeof i; i-- > 0;) {
        const struct step *step = &packing->steps[((const size_t *)refused.at)[i]];
        if (save_step(packing, step, error) != 0)
            complain(packing, step, error);
    }
    /* Otherwise an old change and a new one to its entry would win by turns, pack after pack. */
    for (size_t i = 0; i < packing->count; i++) {
        const struct step *step = &packing->steps[i];
        if (step->is_unchanged && step->was_packed && save_step(packing, step, error) != 0)
            complain(packing, step, error);
    }
    int status = buffer_status(&refused, error);
    buffer_destroy(&refused);
    return status == 0 ? settle_pending(packing->editor, "", packing->complaints, error) : status;
}

int pack_apply(struct editing *editing, const struct plan *plan, struct buffer *complaints,
               size_t *changes, struct error *error)
{
    for (size_t first = 0, end = 0; first < plan->count; first = end) {
        struct volume *volume = plan->steps[first].volume;
        bool has_work = false;
        for (; end < plan->count && plan->steps[end].volume == volume; end++)
            has_work |= !plan->steps[end].is_unchanged;
        if (!has_work)
            continue;
        struct packing packing = {.steps = &plan->steps[first],
                                  .count = end - first,
                                  .complaints = complaints,
                                  .changes = changes,
                                  .progress = plan->progress};
        int status = editing_acquire(editing, volume, &packing.editor, error);
        if (status == 0) {
            packing.start = archive_get(editor_archive(packing.editor));
            packing.after_raw = archive_get(packing.start);
            status = apply_steps(&packing, error);
            archive_put(packing.after_raw);
            archive_put(packing.start);
            editing_release(packing.editor);
        }
        map_destroy(&packing.changers);
        map_destroy(&packing.removed);
        if (status != 0)
            return fail_within(error, status, "%s", volume->label);
    }
    return buffer_status(complaints, error);
}

int pack_mark(const struct plan *plan, struct manifest *manifest, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < plan->count; i++) {
        const struct step *step = &plan->steps[i];
        struct manifest_line line = {step->hash, step->file ? MANIFEST_PACKED : MANIFEST_REMOVED};
        const struct manifest_line *old = map_find(&manifest->lines, step->name);
        /* The hash stays that of what was extracted: the next `extract` must not take the user's
         * file for its own. */
        if (step->file)
            line.hash = old ? old->hash : 0;
        if (!step->is_unchanged)
            status = manifest_set(manifest, step->name, line, error);
    }
    return status;
}
