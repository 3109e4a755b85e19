#include "fs/folder/select.h"

#include "formats/core/keys.h"
#include "formats/text/names.h"
#include "fs/change/frames.h"
#include "fs/change/judge.h"
#include "fs/folder/animated.h"
#include "fs/folder/loose_files.h"
#include "fs/system/threads.h"

#include <strings.h>

struct selecting {
    struct selection *selection;
    struct game *game;
    struct folder_archive *files;
    bool is_mod;
    const struct archive *archive; /* opened only if some file needs it */
    struct map animations;         /* by folder in small letters: whether a frame is touched */
};

/* Each changed picture's base is soon compared with the archive's, and that is remembered. */
static void learn_fingerprint(void *context, size_t number)
{
    const struct selecting *selecting = context;
    const struct folder_file *file = selecting->files->files.at[number];
    const struct catalog_node *node = file->source && view_of_path(file->path) == VIEW_IMAGES &&
                                              (selecting->is_mod || !folder_file_is_untouched(file))
                                          ? catalog_lookup(selecting->archive, file->path, true)
                                          : NULL;
    if (node && !node->is_folder)
        fingerprint_now(selecting->archive, node);
}

static bool has_pictures(const struct folder_archive *archive)
{
    for (size_t i = 0; i < archive->files.count; i++)
        if (view_of_path(archive->files.at[i]->path) == VIEW_IMAGES)
            return true;
    return false;
}

static int open_archive(struct selecting *selecting, struct error *error)
{
    int status = volume_archive(selecting->files->volume, &selecting->archive, error);
    if (status == 0)
        status = volume_inspect(selecting->files->volume, error);
    if (status == 0 && has_pictures(selecting->files))
        threads_each(selecting->files->files.count, learn_fingerprint, selecting);
    return status;
}

static int find_node(struct selecting *selecting, const struct folder_file *file,
                     const struct catalog_node **out, struct error *error)
{
    int status = selecting->archive ? 0 : open_archive(selecting, error);
    if (status != 0)
        return fail_within(error, status, "%s", selecting->files->volume->label);
    *out = folder_file_find(selecting->archive, file);
    return 0;
}

static bool is_as_in(const struct selecting *selecting, const struct archive *archive,
                     const struct folder_file *file, const struct catalog_node *node)
{
    const char *rest = NULL;
    struct source *plain = selecting->files->volume
                               ? NULL
                               : source_follow(selecting->game->root, file->name, true, &rest);
    struct store *store = NULL;
    struct reader reader = {0};
    struct error ignored;
    bool is_same = false;
    if (store_open(selecting->game->stores, file->source, STORE_WATCHED, &store, &ignored) != 0)
        return false;
    if (node && !node->is_folder)
        is_same = content_matches(archive, node, store_data(store));
    else if (plain && !plain->is_folder && !*rest &&
             tree_open(selecting->game, (struct tree_path){plain, ""}, &reader) == 0)
        data_compare(reader.data, store_data(store), &is_same, &ignored);
    reader_close(&reader);
    store_put(store);
    return is_same;
}

static int pass_over(const struct selecting *selecting, const struct folder_file *file,
                     const struct catalog_node *node, struct error *error)
{
    bool is_derived = selecting->files->volume && (view_of_path(file->path) == VIEW_PREVIEWS ||
                                                   strcasecmp(file->path, INDEX_FILE_NAME) == 0);
    bool is_preview = is_derived && view_of_path(file->path) == VIEW_PREVIEWS;
    if (!file->source || (is_derived && !file->has_line && (node || !is_preview)) ||
        is_as_in(selecting, selecting->archive, file, node))
        return 0;
    if (is_preview && !file->has_line) {
        selecting->selection->skipped_count++;
        problems_add(&selecting->game->problems, SEVERITY_WARNING,
                     "%s: skipped: the archive has no preview of this name; `relicfs ls` lists "
                     "those that it has",
                     file->source);
        return 0;
    }
    if (file->has_line && (node || is_derived))
        return fail(error, EACCES,
                    "%s: it was changed, but is read-only; undo the change or remove the file",
                    file->source);
    if (file->has_line)
        return fail(error, EACCES,
                    "%s: it was changed, but belongs to no archive of the target; name the game's "
                    "folder or "
                    "the archive that the tree was extracted from%s",
                    file->source,
                    selecting->files->volume ? ""
                                             : ", or copy it there yourself if it is a plain file");
    if (survey_has_loose_files(selecting->selection->survey) && loose_file_is_wrapping(file->name))
        return 0;
    const char *rest = NULL;
    bool is_whole = selecting->is_mod && !selecting->files->volume &&
                    source_follow(selecting->game->root, file->name, true, &rest) && !*rest;
    selecting->selection->skipped_count++;
    problems_add(&selecting->game->problems, SEVERITY_WARNING, "%s: skipped: %s", file->source,
                 node       ? "it is read-only"
                 : is_whole ? "for whole files a mod needs a " CONFIG_NAME ", if only of {}"
                            : "the target has no place for it");
    return 0;
}

/* Who deletes a whole view folder wants a smaller tree, not an empty archive. And the scan leaves
 * out broken links, links to folders and what it may not read. */
static int check_removal(const struct selecting *selecting, const struct folder_file *file,
                         bool *counts, struct error *error)
{
    const struct survey *survey = selecting->selection->survey;
    const char *rest = NULL;
    struct path view = path_printf(
        "%.*s", (int)(strlen(file->name) - strlen(strchr(file->path, '/'))), file->name);
    struct path path = path_join(survey->folder, file->name);
    struct stat found;
    *counts = source_follow(survey->root, view.text, true, &rest) != NULL;
    if (!*counts)
        problems_add(&selecting->game->problems, SEVERITY_WARNING,
                     "%s/%s is gone as a whole, so what it held stays in the archive",
                     survey->folder, view.text);
    else if (lstat(path.text, &found) == 0 || (errno != ENOENT && errno != ENOTDIR))
        return fail(error, EINVAL,
                    "%s is no plain file, or lies behind a link or a folder that cannot be read; "
                    "make it a plain file or remove it",
                    path.text);
    return 0;
}

/* The mod's own renames come first. A name that the original lacks may be another mod's. */
static int find_origin(struct selecting *selecting, struct folder_file *file,
                       const struct catalog_node **was, struct error *error)
{
    struct survey *survey = selecting->selection->survey;
    struct folder_archive *archive = selecting->files;
    int status = survey_open_original(survey, archive, error);
    if (status != 0)
        return status;
    struct path path = survey_follow_rename(&archive->old_paths, file->path);
    struct path moved = survey_follow_rename(&archive->new_paths, file->path);
    bool is_vacated = *moved.text && !*path.text;
    path = *path.text ? path : path_join(file->path, "");
    struct path whole = path_in_view(path.text);
    const struct catalog_node *then = catalog_lookup(archive->original, whole.text, true);
    const struct catalog_node *now =
        then ? NULL : catalog_lookup(selecting->archive, whole.text, true);
    struct path key = then  ? key_of_node(archive->original, then)
                      : now ? key_of_node(selecting->archive, now)
                            : whole;
    key = path_printf("%s%s", key.text, path.text + strlen(whole.text));
    file->origin = arena_strdup(&survey->arena, is_vacated ? "" : key.text);
    *was = is_vacated ? NULL : keys_find(archive->original, key.text);
    return file->origin ? 0 : fail_memory(error);
}

static void take_base(struct folder_file *file, uint64_t fingerprint)
{
    file->has_line = fingerprint != 0;
    file->line = (struct manifest_line){.hash = fingerprint,
                                        .mark = MANIFEST_PRESENT,
                                        .fingerprint = fingerprint,
                                        .key = file->origin};
}

static bool has_lost_frames(const struct selecting *selecting, const struct folder_file *file,
                            const struct catalog_node *frames)
{
    const struct archive *original = selecting->files->original;
    struct path key = key_of_node(selecting->archive, frames);
    struct manifest_line frame;
    for (const char *text = file->line.text; animated_read_base(&text, &frame);)
        if (!frames_include(selecting->archive, frames, frame.fingerprint) &&
            !frames_include(original, keys_find(original, key.text), frame.fingerprint))
            return true;
    return false;
}

/* Other strings, cells and frames than the mod's own may have changed. */
static bool has_lost_pieces(const struct selecting *selecting, const struct folder_file *file,
                            const struct catalog_node *was, const struct catalog_node *now)
{
    const struct catalog_node *frames = animated_frames_of(selecting->archive, now);
    if (frames)
        return has_lost_frames(selecting, file, frames);
    struct store *store = NULL;
    struct buffer base = {0};
    struct buffer conflicts = {0};
    struct error ignored;
    if (was && now && content_make(selecting->files->original, was, &base, &ignored) == 0 &&
        store_open(selecting->game->stores, file->source, STORE_WATCHED, &store, &ignored) == 0)
        merge_rehearse(selecting->archive, now, store_data(store), buffer_text(&base), &conflicts);
    bool has_lost = !now || conflicts.size > 0;
    store_put(store);
    buffer_destroy(&base);
    buffer_destroy(&conflicts);
    return has_lost;
}

/* What a mod delivered no longer counts once the file is the original again. Otherwise it is not
 * delivered twice, which is worth a word if the archive has something else by now. */
static int give_mod_base(struct selecting *selecting, struct folder_file *file,
                         const struct catalog_node *now, struct error *error)
{
    const struct catalog_node *was = NULL;
    int status = find_origin(selecting, file, &was, error);
    const struct archive *original = selecting->files->original;
    uint64_t fingerprint = was && !was->is_folder ? fingerprint_now(original, was) : 0;
    bool lays_again = selecting->selection->survey->lays_again;
    if (file->was_delivered) {
        uint64_t present = now && !now->is_folder ? fingerprint_now(selecting->archive, now) : 0;
        struct path folder = path_folder(folder_file_key(file));
        bool is_overridden =
            present != file->line.fingerprint &&
            (folder_file_is_untouched(file) || (lays_again && file->line.text)) &&
            !(path_depth(file->path) == 3 &&
              frames_include(selecting->archive, keys_find(selecting->archive, folder.text),
                             file->line.fingerprint));
        file->was_delivered =
            (present != fingerprint || file->line.is_outranked) && !(is_overridden && lays_again);
        if (file->was_delivered && is_overridden && !file->line.is_outranked &&
            (!file->line.text || has_lost_pieces(selecting, file, was, now)))
            problems_add(&selecting->game->problems, SEVERITY_WARNING,
                         "%s: left as the archive has it, which has changed since this mod was "
                         "packed; --force packs it again",
                         file->source);
    }
    if (status != 0 || file->was_delivered)
        return status;
    take_base(file, fingerprint);
    /* Its palette is no part of such a picture's fingerprint, and may be all that was edited. */
    struct store *store = NULL;
    struct content_info info;
    if (fingerprint && was->item->type->borrows_palette &&
        (status = store_open(selecting->game->stores, file->source, STORE_WATCHED, &store,
                             error)) == 0 &&
        content_fingerprint(was, store_data(store)) == fingerprint &&
        (status = content_info(original, was, false, &info, error)) == 0)
        file->line.hash = info.identity;
    store_put(store);
    return status;
}

/* One that the mod has removed before still counts, since the others are numbered with it. */
static int select_removed_frame(struct selecting *selecting, struct folder_file *file,
                                struct error *error)
{
    const struct catalog_node *now = NULL;
    const struct catalog_node *was = NULL;
    int status = find_node(selecting, file, &now, error);
    if (status == 0)
        status = find_origin(selecting, file, &was, error);
    if (status != 0 || file->was_delivered)
        return status;
    if (was || now) {
        take_base(file, was ? fingerprint_now(selecting->files->original, was)
                            : fingerprint_now(selecting->archive, now));
        return 0;
    }
    error_format(error, "the game has no such frame");
    survey_blame_order(selecting->selection->survey,
                       &(struct folder_order){CONFIG_REMOVE, .name = file->name}, error);
    return -ENOENT;
}

/* A preview goes stale as soon as a frame is edited, so it counts only where that cannot be: in a
 * tree whose frames are untouched, or in a mod that has none of them. */
static int select_preview(struct selecting *selecting, struct folder_file *file,
                          const struct catalog_node *node, bool *counts, struct error *error)
{
    struct path folder = path_printf("%s%s", view_name(VIEW_IMAGES), strchr(file->path, '/'));
    char *extension = strrchr(folder.text, '.');
    if (extension)
        *extension = '\0';
    struct path folded = path_fold_case(folder.text);
    const bool *is_touched = map_find(&selecting->animations, folded.text);
    if (!is_touched || (!selecting->is_mod && !*is_touched)) {
        *counts = true;
        selecting->selection->placed_count++;
        return selecting->is_mod ? give_mod_base(selecting, file, node, error) : 0;
    }
    if (is_as_in(selecting, selecting->archive, file, node))
        return 0;
    if (!selecting->is_mod)
        return fail(error, EEXIST,
                    "%s: it was changed, and so were the frames in %s; keep only one of the two "
                    "changes",
                    file->source, folder.text);
    const struct catalog_node *was = NULL;
    int status = find_origin(selecting, file, &was, error);
    if (status != 0 || (was && is_as_in(selecting, selecting->files->original, file, was)))
        return status;
    problems_add(&selecting->game->problems, SEVERITY_WARNING,
                 "%s: skipped: the frames in %s count instead; remove them to pack it",
                 file->source, folder.text);
    return 0;
}

static int note_frame(struct selecting *selecting, const struct folder_file *file,
                      struct error *error)
{
    if (path_depth(file->path) < 3 || view_of_path(file->path) != VIEW_IMAGES)
        return 0;
    struct path folder = path_folder(file->path);
    struct path folded = path_fold_case(folder.text);
    bool *is_touched = map_claim(&selecting->animations, folded.text, sizeof *is_touched);
    if (!is_touched)
        return fail_memory(error);
    *is_touched |= !folder_file_is_untouched(file);
    return 0;
}

/* The game lacks the version that the tree's work went into, and the tree no longer has its base.
 */
static int give_lost_base(struct selecting *selecting, struct folder_file *file,
                          struct error *error)
{
    const struct catalog_node *node = NULL;
    int status = find_node(selecting, file, &node, error);
    uint64_t now = node && !node->is_folder ? fingerprint_now(selecting->archive, node) : 0;
    if (status != 0 || now == file->line.fingerprint)
        return status;
    if (selecting->selection->is_forced) {
        file->line.hash = file->line.fingerprint = now;
        file->line.text = NULL;
        file->has_line = now != 0;
    } else {
        problems_add(&selecting->game->problems, SEVERITY_WARNING,
                     "%s: the archive may lack what was packed from it before the last extract; "
                     "--force packs the whole file",
                     file->source);
    }
    return 0;
}

static int select_file(struct selecting *selecting, struct folder_file *file, bool *counts,
                       struct error *error)
{
    struct selection *selection = selecting->selection;
    enum view view = selecting->files->volume && path_depth(file->path) > 1
                         ? view_of_path(file->path)
                         : VIEW_COUNT;
    bool is_in_view = view != VIEW_COUNT && view != VIEW_PREVIEWS;
    const struct catalog_node *node = NULL;
    *counts = selecting->is_mod && file->is_removed;
    if (*counts)
        return select_removed_frame(selecting, file, error);
    if ((selecting->is_mod && !file->source) ||
        (!is_in_view && file->source &&
         map_find(&selecting->game->folder->config.own_files, file->source)))
        return 0;
    bool is_lost = is_in_view && file->source && file->line.is_own_work && !file->line.is_in_game;
    int status = is_lost ? give_lost_base(selecting, file, error) : 0;
    if (status != 0 || (!selecting->is_mod && folder_file_is_untouched(file))) {
        *counts = is_in_view && file->source;
        return status;
    }
    status = selecting->files->volume ? find_node(selecting, file, &node, error) : 0;
    if (status != 0)
        return status;
    bool is_backup = view == VIEW_RAW && path_is_backup(file->path);
    if (!node && !folder_file_has_base(file) && path_is_scratch(file->name) &&
        !(is_backup && selection->survey->makes_archive)) {
        if (is_backup)
            problems_add(&selecting->game->problems, SEVERITY_WARNING,
                         "%s: skipped: it is taken for an editor's backup", file->source);
        return 0;
    }
    if (view == VIEW_PREVIEWS && file->source && node && !node->is_folder &&
        content_is_writable(node))
        return select_preview(selecting, file, node, counts, error);
    if (!is_in_view ||
        (node && !node->is_folder && !content_is_writable(node) && !node->parent->item))
        return pass_over(selecting, file, node, error);
    if (!file->source)
        return check_removal(selecting, file, counts, error);
    if (!name_is_printable(file->path))
        return fail(error, EILSEQ, "%s: the name is not printable UTF-8", file->source);
    *counts = true;
    selection->placed_count++;
    if (selecting->is_mod)
        return give_mod_base(selecting, file, node, error);
    return node && node->item && node->item->type->has_pieces && folder_file_has_base(file)
               ? volume_use_codepage(selecting->files->volume,
                                     item_entry(selecting->archive, node->item),
                                     file->line.codepage, error)
               : 0;
}

int select_files(struct selection *selection, struct folder_archive *archive, struct error *error)
{
    struct selecting selecting = {selection, editing_game(selection->survey->editing),
                                  archive,   !selection->survey->manifest->exists,
                                  NULL,      {0}};
    size_t kept = 0;
    int status = 0;
    for (size_t i = 0; status == 0 && i < archive->files.count; i++) {
        bool counts = false;
        status = select_file(&selecting, archive->files.at[i], &counts, error);
        if (status == 0 && counts)
            status = note_frame(&selecting, archive->files.at[i], error);
        if (counts)
            archive->files.at[kept++] = archive->files.at[i];
    }
    map_destroy(&selecting.animations);
    archive->files.count = kept;
    archive_put(selecting.archive);
    return status;
}
