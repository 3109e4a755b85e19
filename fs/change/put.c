#include "fs/change/put.h"

#include "formats/content/workload.h"
#include "formats/text/codepage.h"
#include "formats/text/conflict.h"
#include "formats/text/names.h"
#include "fs/change/judge.h"
#include "fs/change/stage.h"
#include "fs/tree/page_clash.h"
#include "fs/tree/text_page.h"

#include <inttypes.h>
#include <strings.h>

static int unsupported(const struct archive *archive, const char *what, struct error *error)
{
    return fail(error, ENOTSUP, "%s in this %s; its files can only be overwritten", what,
                archive->format->title);
}

/* A tree hears of these as conflicts, but a mod would win them against its own raw file. */
static bool adds_conflicts(const struct change *change, const struct catalog_node *now)
{
    const struct changed_file *file = change->files;
    struct buffer before = {0};
    struct buffer after = {0};
    if (now && file->base.text &&
        !files_match(editor_archive(change->editor), now, change->start, change->was)) {
        merge_rehearse(change->start, change->was, file->content, file->base.text, &before);
        merge_rehearse(editor_archive(change->editor), now, file->content, file->base.text, &after);
    }
    bool adds = after.size > 0 && !bytes_equal(buffer_bytes(&before), buffer_bytes(&after));
    buffer_destroy(&before);
    buffer_destroy(&after);
    return adds;
}

/* Another entry may lend it colours, but a save changes none of those. */
static bool has_same_entry(const struct change *change, const struct catalog_node *now)
{
    const struct item *was = change->was->item;
    return was && now->item && !was->type->is_assembled &&
           item_entry(change->start, was)->stamp ==
               item_entry(editor_archive(change->editor), now->item)->stamp;
}

int change_check_overlap(const struct change *change, bool is_mod, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    const struct catalog_node *node = change_node(change);
    if (!node || archive == change->start || has_same_entry(change, node))
        return 0;
    for (size_t i = 0; i < change->file_count; i++) {
        const struct changed_file *file = &change->files[i];
        const struct catalog_node *was = change_file_in(change->start, change->was, file);
        const struct catalog_node *now = change_file_in(archive, node, file);
        bool puts = file->action == FILE_PUT;
        if (!was ||
            (puts ? was->item->type->has_pieces && !(is_mod && adds_conflicts(change, now))
                  : change->kind != CHANGE_REMOVAL) ||
            files_match(archive, now, change->start, was) ||
            (puts && now && content_matches(archive, now, file->content)))
            continue;
        bool is_assembled = was->item->type->is_assembled;
        return fail(error, EEXIST,
                    "%s%s%s%s changes the same entry differently; keep only one of the two changes",
                    file->name ? file->name : "", file->name ? ": " : "",
                    is_assembled ? "a file in raw/" : "raw/",
                    is_assembled ? "" : catalog_raw_file(change->start, was->item)->name);
    }
    return 0;
}

/* The file beside it that has its stem, or starts with that as with an entry's number. */
static const char *find_namesake(const struct catalog_node *files, size_t count, const char *name)
{
    const char *extension = strrchr(name, '.');
    size_t length = extension ? (size_t)(extension - name) : strlen(name);
    for (size_t i = 0; length > 0 && i < count; i++)
        if (strncasecmp(files[i].name, name, length) == 0 && strchr("._", files[i].name[length]))
            return files[i].name;
    return NULL;
}

static int refuse_new_file(const struct archive *archive, const char *path, struct error *error)
{
    struct path parent = path_folder(path);
    const struct catalog_node *folder = catalog_lookup(archive, parent.text, true);
    const struct catalog_node *files = folder && folder->is_folder && folder->child_count
                                           ? catalog_children(archive, folder)
                                           : NULL;
    const char *namesake =
        files ? find_namesake(files, folder->child_count, path_name(path)) : NULL;
    bool is_in_view = path_depth(path) == 2;
    if (!is_in_view && !files)
        return fail(error, ENOTSUP, "only images/ can hold folders, and those only frames");
    int status = is_in_view
                     ? unsupported(archive, "entries cannot be added", error)
                     : fail(error, ENOTSUP,
                            "no file can be added to this folder; %s to %s can only be overwritten",
                            files[0].name, files[folder->child_count - 1].name);
    struct error cause = *error;
    if (namesake)
        error_format(error, "%.400s, so name it %s to replace that", cause.message, namesake);
    return status;
}

int change_create(const struct change *change, struct edit *edit, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    struct new_file file = {view_of_path(change->path), path_name(change->path),
                            change->files[0].content, change->attribute};
    return path_depth(change->path) == 2 && archive->format->create
               ? archive->format->create(archive, &file, edit, error)
               : refuse_new_file(archive, change->path, error);
}

/* A mod names one page for all its text, but its plain ASCII suits a game in any language. */
static bool leaves_page(const struct batch *batch, const struct change *change,
                        const struct catalog_node *node, const struct changed_file *file)
{
    const struct volume *volume = editor_volume(change->editor);
    return batch->is_mod && node->item->type->has_pieces && volume->is_given_codepage &&
           !options_get(volume->game->options, codepage_option.name) &&
           text_page_is_idle(editor_archive(change->editor), node, file->content);
}

/* A raw file that is patched in place keeps its page. A pack keeps what is noted once it is sure.
 */
static int note_codepage(const struct change *change, const struct catalog_node *node,
                         const struct changed_file *file, const struct edit *edit,
                         bool is_from_folder, bool keeps_page, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    const struct entry *old = item_entry(archive, node->item);
    struct codepages *codepages = &editor_volume(change->editor)->codepages;
    const struct entry *new = NULL;
    for (size_t i = 0; i < edit->change_count; i++)
        new = edit->changes[i].entry.id == old->id ? &edit->changes[i].entry : new;
    if (!new)
        return 0;
    struct buffer page = {0};
    int status = node->item->type->has_pieces && !keeps_page
                     ? text_page_to_keep(archive, node, file->content, &page, error)
                     : 0;
    const char *name = page.size > 0 ? buffer_text(&page) : NULL;
    if (keeps_page || (node->item->view == VIEW_RAW && new->data.size == old->data.size))
        name = codepages_find(codepages, old->data);
    if (status == 0 && name)
        status = codepages_note(codepages, new->data, name, error);
    if (status == 0 && name && !is_from_folder)
        status = codepages_keep(codepages, editor_state(change->editor), error);
    buffer_destroy(&page);
    return status;
}

/* A save is made with the garbled text in sight, so only a pack is refused. */
static int check_codepage(const struct batch *batch, struct change *change,
                          const struct catalog_node *node, struct edit *edit, bool keeps_page,
                          struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    struct text_edit text = {editor_volume(change->editor), archive, node, edit, NULL, keeps_page};
    struct path raw = key_of_raw_file(archive, node->item);
    struct error ignored;
    if (codepage_chosen(archive, item_entry(archive, node->item)) &&
        editor_has_other_views(change->editor, raw.text, path_name(raw.text)) &&
        editor_original(change->editor, &text.original, &ignored) != 0)
        text.original = NULL;
    int status = page_clash_check(text, error);
    change->garbles = status == -EILSEQ && edit->merge && !batch->is_forced;
    if (change->garbles)
        return fail(error, EILSEQ, "%s; write both in one code page, or give --force",
                    error->message);
    if (status != -EILSEQ && status != -EDOM)
        return status;
    change_say(&edit->warning, error->message);
    return 0;
}

/* An earlier change of the batch, made through another file of strings or cells in its entry. */
static const struct change *find_other_text(const struct batch *batch, const struct change *change)
{
    const struct change *found = NULL;
    for (const struct change *other = change;
         change->was && other > batch->changes.at && (--other)->editor == change->editor;)
        if (other->outcome == OUTCOME_TAKEN && other->was && other->was->item &&
            other->was->item->type->has_pieces &&
            other->was->item->entry == change->was->item->entry)
            found = other;
    return found;
}

/* A conflict that there was not before the batch is with the folder's own file, and neither can
 * win. */
static int check_other_text(const struct batch *batch, struct change *change, const char *base,
                            struct error *error)
{
    const struct change *other =
        base && change->conflicts.size > 0 ? find_other_text(batch, change) : NULL;
    struct buffer before = {0};
    if (!other)
        return 0;
    buffer_add_u8(&before, '\n');
    merge_rehearse(change->start, change->was, change->files->content, base, &before);
    for (const char *line = buffer_text(&change->conflicts); *line;
         line += strcspn(line, "\n") + 1) {
        struct path whole = path_printf("\n%.*s\n", (int)strcspn(line, "\n"), line);
        const char *place = strstr(whole.text, CONFLICT_PLACE);
        if (place && !strstr(buffer_text(&before), whole.text))
            buffer_printf(&change->faults, "%.*s in %s, and %s", (int)(place - whole.text - 1),
                          whole.text + 1, path_name(other->path), place + strlen(CONFLICT_PLACE));
    }
    buffer_destroy(&before);
    if (change->faults.size == 0)
        return 0;
    change->conflicts.size = 0;
    return fail(error, EEXIST, "it conflicts with %s; keep only one of the two changes",
                other->path);
}

static int import_file(struct batch *batch, struct change *change, const struct catalog_node *node,
                       const struct changed_file *file, struct error *error)
{
    const char *base = file->base.text;
    struct merge merge = {.has_base = base != NULL,
                          .base = bytes_of_text(base ? base : ""),
                          .is_mod = batch->is_mod,
                          .is_forced = batch->is_forced,
                          .dropped_rows = change->dropped_rows,
                          .barred_rows = change->barred_rows};
    struct edit edit = {.merge = base || file->base.kind != BASE_NOW ? &merge : NULL,
                        .first = change_first_picture(change, node)};
    int status = content_import(editor_archive(change->editor), node, file->content, &edit, error);
    buffer_add(&change->conflicts, merge.conflicts.at, merge.conflicts.size);
    buffer_destroy(&merge.conflicts);
    buffer_destroy(&change->next_base);
    change->next_base = merge.next_base;
    if (status != 0 && node->item->type->has_pieces &&
        memchr(buffer_text(&edit.notes), '\n', edit.notes.size))
        buffer_add(&change->faults, edit.notes.at, edit.notes.size);
    struct error ignored; /* the refusal stands */
    buffer_add(&change->lines, edit.lines.at, edit.lines.size);
    if (status == -EINVAL && edit.lines.size > 0)
        editor_stage_edit(change->editor, &edit, &ignored);
    if (status == 0)
        status = check_other_text(batch, change, base, error);
    bool keeps_page = status == 0 && leaves_page(batch, change, node, file);
    if (status == 0 && node->item->type->has_pieces && edit.change_count > 0)
        status = check_codepage(batch, change, node, &edit, keeps_page, error);
    if (status == 0)
        status = note_codepage(change, node, file, &edit, edit.merge && !change->old_path,
                               keeps_page, error);
    if (status == 0)
        status = stage_edit(batch, change, node, &edit, error);
    edit_destroy(&edit);
    return status;
}

/* The frames that the folder is to have: the change's own list, or the archive's with the change's
 * files in their places. */
static size_t list_frames(const struct change *change, const struct catalog_node *node,
                          struct new_frame *frames)
{
    const struct catalog_node *children =
        node && !change->sets_frames ? catalog_children(editor_archive(change->editor), node)
                                     : NULL;
    size_t count = children ? node->child_count : 0;
    for (uint32_t i = 0; i < count; i++)
        frames[i] = (struct new_frame){.name = children[i].name, .kept = true, .kept_frame = i};
    for (size_t i = 0; i < change->file_count; i++) {
        const struct changed_file *file = &change->files[i];
        bool is_there = node && file->frame < node->child_count;
        bool kept = file->action == FILE_KEEP && is_there;
        if (file->action == FILE_DROP || (!kept && !file->has_content) ||
            (children && file->action == FILE_KEEP))
            continue;
        frames[children && is_there ? file->frame : count++] =
            (struct new_frame){file->name, kept, file->frame, file->content, file->attribute};
    }
    return count;
}

static int check_frames(const struct change *change, size_t count, struct error *error)
{
    for (size_t i = 0; i < change->file_count; i++) {
        const struct changed_file *file = &change->files[i];
        bool is_new =
            file->action == FILE_PUT || (file->action == FILE_KEEP && file->frame == NO_FRAME);
        if (is_new && !(file->has_content && name_has_extension(file->name, ".png")))
            return fail(error, EINVAL, "%s: a folder of frames holds only .png files", file->name);
    }
    return count > 0 && count <= LIMIT_FRAMES ? 0
                                              : fail(error, EINVAL,
                                                     "an animation has from 1 to %" PRIu32
                                                     " frames; to delete it, remove its folder",
                                                     LIMIT_FRAMES);
}

static int set_frames(const struct change *change, const struct catalog_node *node,
                      struct edit *edit, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    if (view_of_path(change->path) != VIEW_IMAGES)
        return fail(error, ENOTSUP, "only images/ can hold folders");
    if (!archive->format->set_frames || (node && (!node->is_folder || !node->item)))
        return unsupported(archive, "frames cannot be added, removed or resized", error);
    struct new_frame *frames = arena_alloc(
        &edit->arena, change->file_count + (node ? node->child_count : 0) + 1, sizeof *frames);
    if (!frames)
        return fail_memory(error);
    struct new_folder folder = {path_name(change->path), node ? node->item : NULL, frames,
                                list_frames(change, node, frames), node ? NULL : change->attribute};
    int status = check_frames(change, folder.frame_count, error);
    return status == 0 ? archive->format->set_frames(archive, &folder, edit, error) : status;
}

/* Either content_import_frames() or content_prepare(). */
typedef int frames_importer(const struct archive *archive, const struct catalog_node *node,
                            const struct new_frame *frames, struct edit *edit, struct error *error);

/* EAGAIN if they need set_frames(). */
static int import_frames(const struct change *change, const struct catalog_node *node,
                         frames_importer *import, struct edit *edit, struct error *error)
{
    struct new_frame *frames =
        arena_alloc(&edit->arena, change->file_count + node->child_count, sizeof *frames);
    if (!frames)
        return fail_memory(error);
    if (!node->is_folder)
        frames->content = change->files->content;
    else if (!node->item || list_frames(change, node, frames) != node->child_count)
        return -EAGAIN;
    edit->first = change_first_picture(change, node);
    return import(editor_archive(change->editor), node, frames, edit, error);
}

edit_joiner *change_joiner(const struct change *change)
{
    if (view_of_path(change->path) != VIEW_IMAGES || !change_puts_content(change))
        return NULL;
    if (!change->was)
        return change->start->format->join_new;
    const struct item *item = change->was->item;
    return item && !change->attribute && !change->sets_frames && !change->old_path &&
                   (item->folder || !change_is_lone_frame(change))
               ? item->type->join
               : NULL;
}

static int prepare_new(const struct change *change, struct edit *part, struct error *error)
{
    part->is_part = true;
    if (change->kind == CHANGE_FILE)
        return change_create(change, part, error);
    if (change->file_count == 0 ||
        catalog_lookup(editor_archive(change->editor), change->path, true))
        return -EAGAIN;
    bool has_turn = workload_take_turn(change->files->content);
    int status = set_frames(change, NULL, part, error);
    workload_end_turn(has_turn);
    return status;
}

int change_prepare(const struct change *change, struct edit *part, struct error *error)
{
    if (!change->was)
        return prepare_new(change, part, error);
    const struct catalog_node *node = change_node(change);
    return node && node->item && node->item->type == change->was->item->type
               ? import_frames(change, node, content_prepare, part, error)
               : -EAGAIN;
}

static int put_frames(struct batch *batch, struct change *change, struct error *error)
{
    const struct catalog_node *node =
        change->was ? change_node(change)
                    : catalog_lookup(editor_archive(change->editor), change->path, true);
    struct edit edit = {0};
    int status = change->was && !change->sets_frames && node->is_folder
                     ? import_frames(change, node, content_import_frames, &edit, error)
                     : -EAGAIN;
    if (status == -EAGAIN) {
        edit_destroy(&edit);
        status = set_frames(change, node, &edit, error);
    }
    if (status == 0)
        status = stage_edit(batch, change, node, &edit, error);
    edit_destroy(&edit);
    return status;
}

/* The name is looked up only if the format will not have it, since that lists a growing archive
 * once for each file. Another file of the batch may have made the entry, in any letter case. */
static int make_file(struct batch *batch, struct change *change, struct error *error)
{
    struct edit edit = {0};
    int status = change_create(change, &edit, error);
    const struct catalog_node *node =
        status != 0 ? catalog_lookup(editor_archive(change->editor), change->path, true) : NULL;
    if (status == 0)
        status = stage_edit(batch, change, NULL, &edit, error);
    else if (node && !node->is_folder)
        status = import_file(batch, change, node, change->files, error);
    edit_destroy(&edit);
    return status;
}

/* It decides what the pixels mean, so it comes before them. An animation's is its first frame's. */
static int put_attribute(struct batch *batch, struct change *change,
                         const struct catalog_node *node, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    const struct item *item = node->item;
    struct buffer value = {0};
    struct edit edit = {0};
    int status = item && item->type->set_attribute && item->view != VIEW_PREVIEWS
                     ? item->type->get_attribute(archive, item, node->frame, &value, error)
                     : fail(error, ENOTSUP, "it has no %s", archive->format->attribute);
    if (status == 0 &&
        (change->file_count == 0 || strcmp(buffer_text(&value), change->attribute) != 0))
        status = item->type->set_attribute(archive, item, change->attribute, &edit, error);
    if (status == 0)
        status = stage_edit(batch, change, node, &edit, error);
    edit_destroy(&edit);
    buffer_destroy(&value);
    return status;
}

int change_put_content(struct batch *batch, struct change *change, struct error *error)
{
    bool puts = change_puts_content(change);
    if (!puts && !change->attribute)
        return 0;
    const struct catalog_node *node = change_node(change);
    if (change->was && !node)
        return fail(error, EEXIST,
                    "another change removes the same entry; keep only one of the two");
    int status = node && change->attribute ? put_attribute(batch, change, node, error) : 0;
    if (status != 0 || !puts)
        return status;
    if (change->kind == CHANGE_FRAMES)
        return put_frames(batch, change, error);
    return node ? import_file(batch, change, change_node(change), change->files, error)
                : make_file(batch, change, error);
}
