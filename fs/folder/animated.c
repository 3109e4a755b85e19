#include "fs/folder/animated.h"

#include "formats/core/keys.h"
#include "formats/picture/apng_decode.h"
#include "formats/text/names.h"
#include "fs/change/frames.h"
#include "fs/change/judge.h"

#include <inttypes.h>
#include <strings.h>

/* A preview in one state of the archive. */
struct preview {
    const struct archive *archive;
    const struct catalog_node *node;
};

struct unfolding {
    const struct pairs *pairs;
    const struct folder_file *file;
    struct preview now;
    struct preview base; /* not needed if the file's line has the bases */
    struct path key;
    uint64_t fingerprint; /* of the base */
    struct new_folder saved;
};

void animated_write_base(struct buffer *text, const struct manifest_line *frame)
{
    buffer_printf(text, "%" PRIx64 " %" PRIx64 "\n", frame->hash, frame->fingerprint);
}

bool animated_read_base(const char **text, struct manifest_line *frame)
{
    char *end = NULL;
    if (!*text)
        return false;
    *frame = (struct manifest_line){.hash = strtoull(*text, &end, 16), .mark = MANIFEST_PRESENT};
    frame->fingerprint = strtoull(end, &end, 16);
    if (*end != '\n')
        return false;
    *text = end + 1;
    return true;
}

const struct catalog_node *animated_frames_of(const struct archive *archive,
                                              const struct catalog_node *node)
{
    return node && node->item && node->item->view == VIEW_PREVIEWS && content_is_writable(node)
               ? catalog_previewed(archive, node->item)
               : NULL;
}

static bool has_base(const struct archive *archive, void *context)
{
    struct unfolding *unfolding = context;
    const struct catalog_node *node = keys_find(archive, unfolding->key.text);
    unfolding->base = (struct preview){archive, node};
    return animated_frames_of(archive, node) &&
           (!unfolding->fingerprint || fingerprint_now(archive, node) == unfolding->fingerprint);
}

static bool find_base(struct unfolding *unfolding, const struct folder_file *based)
{
    const struct pairs *pairs = unfolding->pairs;
    unfolding->key = key_of_node(unfolding->now.archive, unfolding->now.node);
    if (pairs->original && !unfolding->file->was_delivered)
        return has_base(pairs->original, unfolding);
    unfolding->fingerprint = based && folder_file_has_base(based) ? based->line.fingerprint : 0;
    return unfolding->fingerprint &&
           (has_base(unfolding->now.archive, unfolding) ||
            editor_find_version(pairs->editor, SEARCHED_VERSIONS_MAX, has_base, unfolding));
}

static uint64_t *list_looks(const struct new_folder *saved)
{
    uint64_t *looks = calloc(saved->frame_count + 1, sizeof *looks);
    struct error ignored;
    for (size_t i = 0; looks && i < saved->frame_count; i++) {
        struct picture picture = {0};
        if (png_decode_data(saved->frames[i].content, &picture, &ignored) == 0)
            looks[i] = picture_look(&picture);
        picture_destroy(&picture);
    }
    return looks;
}

/* Without `looks` the frame can only be in its place. */
static size_t find_saved(const struct unfolding *unfolding, const struct catalog_node *frame,
                         const uint64_t *looks)
{
    const struct archive *archive = unfolding->base.archive;
    size_t at = looks ? 0 : frame->frame;
    struct picture picture = {0};
    struct error ignored;
    uint64_t look =
        looks && content_draw(archive, frame, &picture, &ignored) == 0 ? picture_look(&picture) : 0;
    picture_destroy(&picture);
    while (looks && at < unfolding->saved.frame_count && looks[at] != look)
        at++;
    return at < unfolding->saved.frame_count &&
                   content_matches(archive, frame, unfolding->saved.frames[at].content)
               ? at
               : SIZE_MAX;
}

/* A base that one of the saved frames shows takes that one's hash, as if it had been extracted so.
 */
static int write_bases(const struct unfolding *unfolding, struct buffer *out, struct error *error)
{
    const struct archive *archive = unfolding->base.archive;
    const struct catalog_node *folder = animated_frames_of(archive, unfolding->base.node);
    const struct catalog_node *frames = frames_in(archive, folder);
    bool may_have_moved = folder->child_count != unfolding->saved.frame_count;
    uint64_t *looks = may_have_moved ? list_looks(&unfolding->saved) : NULL;
    int status = frames && (looks || !may_have_moved) ? 0 : fail_memory(error);
    for (uint32_t i = 0; status == 0 && i < folder->child_count; i++) {
        struct manifest_line line = {.fingerprint = fingerprint_now(archive, &frames[i])};
        size_t at = find_saved(unfolding, &frames[i], looks);
        if (at != SIZE_MAX)
            status = data_hash(unfolding->saved.frames[at].content, &line.hash, error);
        animated_write_base(out, &line);
    }
    free(looks);
    return status == 0 ? buffer_status(out, error) : status;
}

static int give_content(struct folder_file *frame, struct data content, struct arena *arena,
                        struct error *error)
{
    struct rope rope = {.arena = arena};
    rope_add_copy(&rope, content);
    int status = rope_finish(&rope, &content, error);
    if (status == 0 && !(frame->content = arena_copy(arena, &content, sizeof content)))
        status = fail_memory(error);
    return status == 0 ? data_hash(content, &frame->hash, error) : status;
}

static int list_frames(const struct unfolding *unfolding, const char *bases, struct unit *unit,
                       struct error *error)
{
    struct arena *arena = &unfolding->pairs->batch->arena;
    const struct catalog_node *folder =
        animated_frames_of(unfolding->now.archive, unfolding->now.node);
    struct path path = path_of_node(folder);
    struct path key = key_of_node(unfolding->now.archive, folder);
    struct manifest_line line;
    *unit = (struct unit){.is_folder = true,
                          .present_count = unfolding->saved.frame_count,
                          .animated = unfolding->file};
    for (const char *rest = bases; animated_read_base(&rest, &line);)
        unit->based_count++;
    unit->count = (size_t)max_u64(unit->present_count, unit->based_count);
    unit->files = arena_alloc(arena, unit->count, sizeof(struct folder_file *));
    struct folder_file *frames = arena_alloc(arena, unit->count, sizeof *frames);
    int status = unit->files && frames ? 0 : fail_memory(error);
    for (size_t i = 0; status == 0 && i < unit->count; i++) {
        struct folder_file *frame = unit->files[i] = &frames[i];
        struct path frame_path = path_printf("%s/%03zu.png", path.text, i);
        struct path frame_key = path_join(key.text, path_name(frame_path.text));
        frame->has_line = animated_read_base(&bases, &frame->line);
        frame->name = frame->path = arena_strdup(arena, frame_path.text);
        frame->line.key = arena_strdup(arena, frame_key.text);
        frame->source = i < unit->present_count ? unfolding->file->source : NULL;
        if (!frame->path || !frame->line.key)
            status = fail_memory(error);
        else if (frame->source)
            status = give_content(frame, unfolding->saved.frames[i].content, arena, error);
    }
    return status;
}

static int compare_with_folder(const void *folder, const void *file)
{
    return strncasecmp(folder, (*(struct folder_file *const *)file)->path, strlen(folder));
}

static bool has_touched_frame(const struct folder_archive *archive, const char *folder)
{
    struct folder_file **files = archive->files.at;
    struct folder_file **at = bsearch(folder, files, archive->files.count,
                                      sizeof(struct folder_file *), compare_with_folder);
    while (at && at > files && compare_with_folder(folder, at - 1) == 0)
        at--;
    for (; at && at < files + archive->files.count && compare_with_folder(folder, at) == 0; at++)
        if (!folder_file_is_untouched(*at))
            return true;
    return false;
}

/* images/NAME.png stands for the preview of images/NAME/, unless the folder changes that too. */
static struct path preview_path_of(const struct folder_archive *archive, const char *path)
{
    if (view_of_path(path) != VIEW_IMAGES || path_depth(path) != 2 ||
        !name_has_extension(path, ".png"))
        return path_join("", "");
    struct path frames = path_printf("%.*s/", (int)(strlen(path) - strlen(".png")), path);
    return has_touched_frame(archive, frames.text)
               ? path_join("", "")
               : path_join(view_name(VIEW_PREVIEWS), path_name(path));
}

/* Gives the folder's file that has the preview's base, if there is one. */
static const struct folder_file *find_preview(struct unfolding *unfolding,
                                              const struct folder_archive *archive)
{
    const struct folder_file *file = unfolding->file;
    struct preview *now = &unfolding->now;
    now->node = folder_file_find(now->archive, file);
    struct path path = path_join(view_name(VIEW_PREVIEWS), path_name(file->path));
    if (now->node || !catalog_lookup(now->archive, path.text, true))
        return file;
    path = preview_path_of(archive, file->path);
    now->node = *path.text ? catalog_lookup(now->archive, path.text, true) : NULL;
    path = path_fold_case(path.text);
    return map_find(&archive->by_path, path.text);
}

int animated_unfold(const struct pairs *pairs, const struct folder_archive *archive,
                    struct unit *unit, struct buffer *notes, struct error *error)
{
    const struct folder_file *file = unit->files[0];
    struct unfolding unfolding = {pairs, file, .now.archive = editor_archive(pairs->editor)};
    enum view view = view_of_path(file->path);
    if (unit->is_folder || unit->renamed_from || !file->source || folder_file_is_untouched(file) ||
        (view != VIEW_PREVIEWS && view != VIEW_IMAGES))
        return 0;
    const struct folder_file *based = find_preview(&unfolding, archive);
    const char *text = folder_file_has_base(file) ? file->line.text : NULL;
    if (!animated_frames_of(unfolding.now.archive, unfolding.now.node) ||
        (!text && !find_base(&unfolding, based)))
        return 0;
    struct preview model = text ? unfolding.now : unfolding.base;
    struct data content;
    struct edit edit = {0};
    struct buffer bases = {0};
    struct error ignored;
    int status = batch_open(pairs->batch, editor_game(pairs->editor)->stores, file->source,
                            STORE_WATCHED, &content, error);
    if (status == 0 && (view == VIEW_PREVIEWS || apng_is_animated(content)) &&
        content_split(model.archive, model.node, content, &unfolding.saved, &edit, &ignored) == 0) {
        status = text ? 0 : write_bases(&unfolding, &bases, error);
        if (status == 0)
            status = list_frames(&unfolding, text ? text : buffer_text(&bases), unit, error);
        buffer_add(notes, edit.notes.at, edit.notes.size);
    }
    buffer_destroy(&bases);
    edit_destroy(&edit);
    return status;
}
