#include "fs/edit/plan.h"

#include "fs/edit/renumbering.h"
#include "fs/edit/save.h"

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
    struct map renumbered; /* see renumbering.h */
    struct error *error;   /* this and the next for the map's visitors */
    int status;
};

/* Where a name in the folder belongs in the target. */
struct spot {
    struct volume *volume; /* NULL if it is in no archive */
    const struct archive *archive;
    const struct catalog_node *node; /* NULL if the archive has no such file */
    struct path path;
};

/* The archive's spelling of as much of the path as it has. */
static int respell(const struct archive *archive, const char *path, struct spot *spot,
                   struct error *error)
{
    const struct catalog_node *node = NULL;
    struct path known = path_printf("%s", path);
    int status = catalog_find(archive, known.text, true, &node, error);
    for (char *slash = NULL; status == -ENOENT && (slash = strrchr(known.text, '/'));) {
        *slash = '\0';
        status = catalog_find(archive, known.text, true, &node, error);
    }
    struct buffer own = {0};
    const char *rest = status == 0 ? path + strlen(known.text) : path;
    if (status == 0)
        catalog_path(node, &own);
    spot->path = path_printf("%s%s", buffer_text(&own), rest);
    spot->node = status == 0 && !*rest ? node : NULL;
    if (status == 0 || status == -ENOENT)
        status = buffer_status(&own, error);
    buffer_destroy(&own);
    return status;
}

/* Release spot->archive whatever the result. */
static int locate(const struct planner *planner, const char *name, struct spot *spot,
                  struct error *error)
{
    const char *rest = NULL;
    struct source *source = source_follow(planner->target->root, name, true, &rest);
    struct volume *volume =
        source && !source->is_folder ? game_volume(planner->target, source) : NULL;
    spot->volume = NULL;
    spot->archive = NULL;
    spot->node = NULL;
    spot->path.text[0] = '\0';
    if (!volume || !*rest || !volume_is_archive(volume))
        return 0;
    spot->volume = volume;
    int status = volume_archive(volume, &spot->archive, error);
    if (status == 0)
        status = volume_inspect(volume, error);
    if (status == 0)
        status = respell(spot->archive, rest, spot, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", volume->label);
}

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

/* An archive that cannot be opened matters only if something in it has changed. */
static void note_renumbering(void *context, const char *name, void *value)
{
    struct planner *planner = context;
    const struct manifest_line *line = value;
    if (planner->status != 0 || line->mark == MANIFEST_REMOVED || !strchr(name, '~'))
        return;
    struct spot spot;
    if (locate(planner, name, &spot, planner->error) == 0 && spot.archive)
        planner->status = renumbering_note(&planner->renumbered, spot.volume, spot.archive,
                                           spot.path.text, planner->error);
    archive_put(spot.archive);
}

static int add_step(struct planner *planner, const struct spot *spot, struct step step,
                    struct error *error)
{
    if (!step.is_unchanged &&
        renumbering_affects(&planner->renumbered, spot->volume, spot->path.text))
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

/* The scan leaves out broken links, links to folders and what it may not read. */
static int add_removal(struct planner *planner, const struct spot *spot, const char *name,
                       const struct manifest_line *line, struct error *error)
{
    struct step step = {.name = name,
                        .hash = line ? line->hash : 0,
                        .was_packed = line && line->mark != MANIFEST_EXTRACTED};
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
        status = locate(planner, step.name, &spot, error);
        if (status == 0)
            status = plan_content(planner, &spot, step, store_data(store), error);
    }
    archive_put(spot.archive);
    store_put(store);
    return status == 0 ? 0 : fail_within(error, status, "%s", file->path);
}

static bool still_has_hash(const struct spot *spot, uint64_t hash)
{
    struct reader reader;
    struct error ignored;
    uint64_t found = 0;
    bool same = reader_open_file(&reader, spot->archive, spot->node, &ignored) == 0 &&
                data_hash(reader.data, &found, &ignored) == 0 && found == hash;
    reader_close(&reader);
    return same;
}

/* Frames have no names of their own: once one is gone or added, the target numbers them anew. So
 * such a folder is packed whole, and the target's frames that it lacks are removed. */
static int plan_recut(struct planner *planner, const char *folder, struct error *error)
{
    if (map_find(&planner->recut, folder))
        return 0;
    struct spot spot;
    int status = locate(planner, folder, &spot, error);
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
            if (!is_present(planner, name.text))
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
    int status = locate(planner, name, &spot, error);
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
        (!was_removed || still_has_hash(&spot, line->hash)))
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
    map_each(&manifest->lines, note_renumbering, &planner);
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
    map_destroy(&planner.renumbered);
    return status;
}

void plan_destroy(struct plan *plan)
{
    arena_destroy(&plan->arena);
    free(plan->steps);
    *plan = (struct plan){0};
}
