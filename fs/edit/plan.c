#include "fs/edit/plan.h"

#include "fs/edit/renumbering.h"
#include "fs/edit/save.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct planner {
    struct game *target;
    const struct manifest *manifest;
    unsigned parts;
    struct source *folder;
    struct arena *arena;
    struct buffer steps;

    struct map recut;      /* folders of frames whose numbering may no longer be the target's */
    struct map shifted;    /* those in which an earlier pack has removed or added a file */
    struct map old_frames; /* of recut folders, by frame_key(): the name when extracted */
    struct renumbering renumbering;
    struct error *error; /* this and the next for the map's visitors */
    int status;
};

/* Whether the folder has such a file, or a folder with something in it, in any letter case. */
static bool is_present(const struct planner *planner, const char *name)
{
    const char *rest = NULL;
    const struct source *source = source_follow(planner->folder, name, true, &rest);
    return source && !*rest && (!source->is_folder || source->child_count > 0);
}

static bool is_derived(const struct spot *spot)
{
    return view_of_path(spot->path.text) == VIEW_PREVIEWS ||
           strcasecmp(spot->path.text, INDEX_FILE_NAME) == 0;
}

static bool is_wanted(const struct planner *planner, const struct spot *spot)
{
    enum view view = view_of_path(spot->path.text);
    return view == VIEW_COUNT || planner->parts & 1U << view;
}

/* Notes how earlier packs have changed what the folder's names stand for. An archive that cannot be
 * opened matters only if something in it has changed. */
static void note_line(void *context, const char *name, void *value)
{
    struct planner *planner = context;
    const struct manifest_line *line = value;
    bool was_removed = line->mark == MANIFEST_REMOVED;
    if (planner->status != 0)
        return;
    if (was_removed || line->hash == 0) {
        struct path folder = path_folder(name);
        if (!map_claim(&planner->shifted, folder.text, 1))
            planner->status = fail_memory(planner->error);
    }
    struct spot spot = {0};
    struct error ignored;
    if (planner->status == 0 && (was_removed || strchr(name, '~')) &&
        spot_locate(planner->target, name, &spot, &ignored) == 0 && spot.archive)
        planner->status =
            renumbering_note(&planner->renumbering, &spot, was_removed, planner->error);
    archive_put(spot.archive);
}

static bool has_shifted(const struct planner *planner, const char *name)
{
    struct path folder = path_folder(name);
    return map_find(&planner->shifted, folder.text) != NULL;
}

static int add_step(struct planner *planner, const struct spot *spot, struct step step,
                    struct error *error)
{
    enum renumbered name = step.is_unchanged || !map_find(&planner->manifest->lines, step.name)
                               ? RENUMBERED_NOT
                               : renumbering_judge(&planner->renumbering, spot);
    if (name == RENUMBERED_INHERITED && !step.file)
        return 0;
    if (name != RENUMBERED_NOT)
        return fail(error, ESTALE,
                    "the duplicates of %s have been numbered anew since it was extracted; extract "
                    "into a new folder and make the change there",
                    step.name);
    step.volume = spot->volume;
    step.path = arena_strdup(planner->arena, spot->path.text);
    step.name = arena_strdup(planner->arena, step.name);
    if (spot->node)
        step.entry = arena_strdup(planner->arena, save_entry_name(spot->archive, spot->node));
    buffer_add(&planner->steps, &step, sizeof step);
    if (!step.path || !step.name || (spot->node && !step.entry))
        return fail_memory(error);
    return buffer_status(&planner->steps, error);
}

/* Of the file as the target has it now; 0 if it cannot be read. */
static uint64_t current_hash(const struct spot *spot)
{
    struct reader reader;
    struct error ignored;
    uint64_t hash = 0;
    bool is_read = reader_open_file(&reader, spot->archive, spot->node, &ignored) == 0 &&
                   data_hash(reader.data, &hash, &ignored) == 0;
    reader_close(&reader);
    return is_read ? hash : 0;
}

/* The scan leaves out broken links, links to folders and what it may not read. */
static int add_removal(struct planner *planner, const struct spot *spot, const char *name,
                       const struct manifest_line *line, struct error *error)
{
    /* A file that an earlier pack added has no hash on record, and may be being renamed again. */
    struct step step = {.name = name,
                        .hash = line && line->hash ? line->hash : current_hash(spot),
                        .was_packed = !line || line->mark != MANIFEST_EXTRACTED,
                        .may_have_shifted = has_shifted(planner, name)};
    struct path path = path_join(planner->folder->path, step.name);
    struct stat facts;
    if (lstat(path.text, &facts) == 0 || (errno != ENOENT && errno != ENOTDIR))
        return fail(error, EINVAL,
                    "%s is no plain file, or lies behind a link or a folder that cannot be read; "
                    "make it a plain file or remove it",
                    path.text);
    return add_step(planner, spot, step, error);
}

/* Who deletes a whole view folder wants a smaller tree, not an empty archive. */
static bool is_view_dropped(const struct planner *planner, const char *name,
                            const struct spot *spot)
{
    struct path view = path_join(name, "");
    for (size_t depth = path_depth(spot->path.text); depth > 1; depth--)
        view = path_folder(view.text);
    const char *rest = NULL;
    if (source_follow(planner->folder, view.text, true, &rest))
        return false;
    problems_add(&planner->target->problems, SEVERITY_WARNING,
                 "%s/%s is gone as a whole, so what it held stays in the archive",
                 planner->folder->path, view.text);
    return true;
}

static bool is_clutter(const char *name)
{
    return path_is_scratch(name) || strcasecmp(path_name(name), "Thumbs.db") == 0 ||
           strcasecmp(path_name(name), "desktop.ini") == 0;
}

static bool is_same_plain_file(const struct planner *planner, const char *name, struct data content)
{
    const char *rest = NULL;
    struct source *source = source_follow(planner->target->root, name, true, &rest);
    struct reader reader = {0};
    struct error ignored;
    bool same = false;
    if (source && !source->is_folder && !*rest &&
        tree_open(planner->target, (struct place){source, ""}, &reader) == 0)
        data_compare(reader.data, content, &same, &ignored);
    reader_close(&reader);
    return same;
}

static struct path frame_key(const char *name, uint64_t hash)
{
    struct path folder = path_folder(name);
    return path_printf("%" PRIx64 " %s", hash, folder.text);
}

/* A recut folder is packed whole, with the frames that the user has only kept or renumbered. */
static int refuse_if_outdated(const struct planner *planner, const struct spot *spot,
                              const struct step *step, struct data content, struct error *error)
{
    struct path key = frame_key(step->name, step->hash);
    const char *old_name = map_find(&planner->old_frames, key.text);
    const struct manifest_line *line = map_find(&planner->manifest->lines, step->name);
    if (line && line->mark == MANIFEST_EXTRACTED && line->hash == step->hash)
        old_name = path_name(step->name);
    if (!old_name)
        return 0;
    struct path folder = path_folder(spot->path.text);
    struct path origin = path_join(folder.text, old_name);
    if (has_shifted(planner, step->name)
            ? save_matches_any_frame(spot->archive, origin.text, content)
            : save_matches(spot->archive, origin.text, content))
        return 0;
    return fail(error, ESTALE,
                "this frame is as it was extracted, and would undo a change made to the animation "
                "since; extract again, then add or remove frames");
}

static int plan_content(struct planner *planner, const struct spot *spot, struct step step,
                        struct data content, struct error *error)
{
    bool was_extracted = map_find(&planner->manifest->lines, step.name) != NULL;
    bool is_in_view =
        view_of_path(spot->path.text) != VIEW_COUNT && path_depth(spot->path.text) > 1;
    if ((!spot->node && is_clutter(step.name)) || !is_wanted(planner, spot) ||
        (is_derived(spot) && !was_extracted))
        return 0;
    if (spot->node && spot->node->is_folder)
        return fail(error, EISDIR, "the archive has a folder of frames there");
    step.is_unchanged = spot->node
                            ? content_matches(spot->archive, spot->node, content)
                            : !spot->volume && is_same_plain_file(planner, step.name, content);
    int status = step.is_unchanged ? 0 : refuse_if_outdated(planner, spot, &step, content, error);
    if (status != 0)
        return status;
    if (is_in_view && !is_derived(spot) && (!spot->node || content_is_writable(spot->node)))
        return add_step(planner, spot, step, error);
    if (step.is_unchanged)
        return 0;
    if (was_extracted)
        return fail(error, EACCES, "it was changed, but %s; undo the change or remove the file",
                    spot->volume ? "is read-only" : "belongs to no archive");
    problems_add(&planner->target->problems, SEVERITY_WARNING, "%s: skipped: %s", step.file,
                 spot->node ? "it is read-only" : "the target has no place for it");
    return 0;
}

static int plan_file(struct planner *planner, const struct source *file, struct error *error)
{
    struct step step = {.name = path_within(file->path, planner->folder->path),
                        .file = file->real_path};
    const struct manifest_line *line = map_find(&planner->manifest->lines, step.name);
    struct path folder = path_folder(step.name);
    struct store *store = NULL;
    struct spot spot = {0};
    int status = store_open(planner->target->stores, step.file, STORE_WATCHED, &store, error);
    if (status == 0)
        status = data_hash(store_data(store), &step.hash, error);
    step.was_packed = line && line->mark == MANIFEST_PACKED && line->hash != step.hash;
    bool is_untouched = line && line->mark == MANIFEST_EXTRACTED && line->hash == step.hash &&
                        !map_find(&planner->recut, folder.text);
    if (status == 0 && !is_untouched) {
        status = spot_locate(planner->target, step.name, &spot, error);
        if (status == 0)
            status = plan_content(planner, &spot, step, store_data(store), error);
    }
    archive_put(spot.archive);
    store_put(store);
    return status == 0 ? 0 : fail_within(error, status, "%s", file->path);
}

static int note_old_frame(struct planner *planner, const char *name, uint64_t hash,
                          struct error *error)
{
    struct path key = frame_key(name, hash);
    char *old_name = map_claim(&planner->old_frames, key.text, NAME_BYTES_MAX + 1);
    if (!old_name)
        return fail_memory(error);
    (void)snprintf(old_name, NAME_BYTES_MAX + 1, "%s", path_name(name));
    return 0;
}

/* Frames have no names of their own: once one is gone or added, the target numbers them anew. So
 * such a folder is packed whole, and the target's frames that it lacks are removed. */
static int plan_recut(struct planner *planner, const char *folder, struct error *error)
{
    if (map_find(&planner->recut, folder))
        return 0;
    struct spot spot;
    int status = spot_locate(planner->target, folder, &spot, error);
    const struct catalog_node *frames = spot.node;
    if (status == 0 && frames && frames->is_folder && frames->item && is_wanted(planner, &spot)) {
        const struct catalog_node *children = catalog_children(spot.archive, frames);
        struct path own_folder = spot.path;
        status = children && map_claim(&planner->recut, folder, 1) ? 0 : fail_memory(error);
        for (uint32_t i = 0; status == 0 && i < frames->child_count; i++) {
            struct path name = path_join(folder, children[i].name);
            const struct manifest_line *line = map_find(&planner->manifest->lines, name.text);
            spot.path = path_join(own_folder.text, children[i].name);
            spot.node = &children[i];
            if (line && line->mark == MANIFEST_EXTRACTED)
                status = note_old_frame(planner, name.text, line->hash, error);
            if (status == 0 && !is_present(planner, name.text))
                status = add_removal(planner, &spot, name.text, line, error);
        }
    }
    archive_put(spot.archive);
    return status;
}

static int plan_line(struct planner *planner, const char *name, const struct manifest_line *line,
                     struct error *error)
{
    bool present = is_present(planner, name);
    if (present && line->mark == MANIFEST_EXTRACTED)
        return 0;
    struct path folder = path_folder(name);
    struct spot spot;
    int status = spot_locate(planner->target, name, &spot, error);
    bool is_frame = path_depth(spot.path.text) == 3 && view_of_path(spot.path.text) == VIEW_IMAGES;
    bool is_removable = spot.node && !spot.node->is_folder && content_is_writable(spot.node) &&
                        is_wanted(planner, &spot);
    bool was_removed = line->mark == MANIFEST_REMOVED;
    bool shifts_frames =
        is_present(planner, folder.text) ? !present || !spot.node || was_removed : !was_removed;
    if (status == 0 && !present && is_removable && is_view_dropped(planner, name, &spot))
        is_removable = shifts_frames = false;
    if (status == 0 && is_frame && shifts_frames)
        status = plan_recut(planner, folder.text, error);
    if (status == 0 && !present && is_removable && !map_find(&planner->recut, folder.text) &&
        (!was_removed || current_hash(&spot) == line->hash))
        status = add_removal(planner, &spot, name, line, error);
    archive_put(spot.archive);
    return status;
}

static void visit_line(void *context, const char *name, void *line)
{
    struct planner *planner = context;
    if (planner->status == 0)
        planner->status = plan_line(planner, name, line, planner->error);
}

static int compare_steps(const void *a, const void *b)
{
    const struct step *left = a;
    const struct step *right = b;
    int order = strcmp(left->volume->real_path, right->volume->real_path);
    if (order == 0)
        order = (int)view_of_path(left->path) - (int)view_of_path(right->path);
    return order != 0 ? order : strcmp(left->path, right->path);
}

int plan_make(struct game *target, const char *folder, const struct manifest *manifest,
              unsigned parts, struct plan *plan, struct error *error)
{
    struct planner planner = {.target = target,
                              .manifest = manifest,
                              .parts = parts,
                              .arena = &plan->arena,
                              .error = error};
    planner.status = source_scan(&plan->arena, folder, NULL, true, &planner.folder, error);
    map_each(&manifest->lines, note_line, &planner);
    map_each(&manifest->lines, visit_line, &planner);
    int status = planner.status;
    size_t done = 0;
    for (struct source *file = planner.folder; status == 0 && file;
         file = source_next(planner.folder, file)) {
        if (file->is_folder)
            continue;
        if (plan->progress)
            plan->progress(file->name, done++);
        status = plan_file(&planner, file, error);
    }
    plan->steps = (struct step *)planner.steps.at;
    plan->count = planner.steps.size / sizeof *plan->steps;
    if (status == 0 && plan->count > 0)
        qsort(plan->steps, plan->count, sizeof *plan->steps, compare_steps);
    map_destroy(&planner.recut);
    map_destroy(&planner.shifted);
    map_destroy(&planner.old_frames);
    renumbering_destroy(&planner.renumbering);
    return status;
}

void plan_destroy(struct plan *plan)
{
    arena_destroy(&plan->arena);
    free(plan->steps);
    *plan = (struct plan){0};
}
