#include "fs/change/judge.h"

#include "formats/core/keys.h"

#include <strings.h>

uint64_t fingerprint_now(const struct archive *archive, const struct catalog_node *file)
{
    if (content_is_drawn(file))
        return content_picture_fingerprint(archive, file);
    struct reader reader;
    struct error ignored;
    uint64_t fingerprint = reader_open_file(&reader, archive, file, &ignored) == 0
                               ? content_fingerprint(file, reader.data)
                               : 0;
    reader_close(&reader);
    return fingerprint;
}

static bool is_base(const struct archive *archive, const struct catalog_node *file,
                    struct base base)
{
    if (base.kind != BASE_KNOWN || !file)
        return base.kind == BASE_NOW || (base.kind == BASE_ABSENT && !file);
    struct content_info info;
    struct error ignored;
    /* Only a picture's plain hash is not its fingerprint. */
    return base.fingerprint != 0 &&
           (fingerprint_now(archive, file) == base.fingerprint ||
            (content_is_drawn(file) && content_info(archive, file, false, &info, &ignored) == 0 &&
             info.identity == base.fingerprint));
}

bool files_match(const struct archive *archive, const struct catalog_node *file,
                 const struct archive *other_archive, const struct catalog_node *other)
{
    struct reader reader;
    struct error ignored;
    if (!file || !other)
        return false;
    bool is_same = reader_open_file(&reader, other_archive, other, &ignored) == 0 &&
                   content_matches(archive, file, reader.data);
    reader_close(&reader);
    return is_same;
}

void merge_rehearse(const struct archive *archive, const struct catalog_node *file,
                    struct data content, const char *base, struct buffer *conflicts)
{
    struct merge merge = {.has_base = true,
                          .base = bytes_of_text(base),
                          .is_mod = true,
                          .is_forced = true,
                          .conflicts = *conflicts};
    struct edit edit = {.merge = &merge};
    struct error ignored;
    content_import(archive, file, content, &edit, &ignored);
    *conflicts = merge.conflicts;
    edit_destroy(&edit);
    buffer_destroy(&merge.next_base);
}

struct path attribute_of_node(const struct archive *archive, const struct catalog_node *node)
{
    struct buffer value = {0};
    struct error ignored;
    if (node && node->item && node->item->type->get_attribute)
        node->item->type->get_attribute(archive, node->item, node->frame, &value, &ignored);
    struct path text = path_join(buffer_text(&value), "");
    buffer_destroy(&value);
    return text;
}

/* A picture that lost colours when it was taken never looks like the archive's, yet adds nothing.
 */
static bool adds_nothing(const struct change *change, const struct archive *archive,
                         const struct catalog_node *file, struct data content)
{
    struct edit edit = {0};
    if (file->item)
        edit.first = change_first_picture(change, file);
    struct error ignored;
    bool is_idle =
        content_import(archive, file, content, &edit, &ignored) == 0 && edit.change_count == 0;
    edit_destroy(&edit);
    return is_idle;
}

struct base_search {
    const char *key;
    const struct changed_file *file;
    const struct catalog_node *node;
};

static bool has_base(const struct archive *archive, void *context)
{
    struct base_search *search = context;
    search->node = change_file_in(archive, keys_find(archive, search->key), search->file);
    return search->node && !search->node->is_folder &&
           is_base(archive, search->node, search->file->base);
}

/* A fingerprint tells only whether bytes are the same. What they meant is in the version that had
 * them, if that is still kept. */
static const struct catalog_node *find_base(struct judge *judge, const struct change *change,
                                            const struct changed_file *file,
                                            const struct archive **archive)
{
    struct base_search search = {change->key, file, NULL};
    if (file->base.kind != BASE_KNOWN || !change->key)
        return NULL;
    if (judge->editor != change->editor)
        judge->failed_searches = 0;
    judge->editor = change->editor;
    size_t newest = judge->failed_searches < FAILED_SEARCHES_MAX ? SEARCHED_VERSIONS_MAX : 0;
    *archive = editor_find_version(change->editor, newest, has_base, &search);
    judge->failed_searches += !*archive;
    return *archive ? search.node : NULL;
}

static int recall_text(struct judge *judge, const struct change *change, struct changed_file *file,
                       struct error *error)
{
    const struct archive *archive = change->start;
    const struct catalog_node *node = is_base(archive, change->was, file->base)
                                          ? change->was
                                          : find_base(judge, change, file, &archive);
    const struct blob *blob = NULL;
    int status = node ? content_get(archive, node, &blob, error) : 0;
    if (blob && !(file->base.text = arena_copy(&judge->batch->arena, blob->at, blob->size)))
        status = fail_memory(error);
    blob_put(blob);
    return status;
}

static bool differs_only_in_palette(const struct changed_file *file, const struct catalog_node *now)
{
    return now && content_is_drawn(now) && now->item->type->borrows_palette &&
           file->base.kind == BASE_KNOWN &&
           content_fingerprint(now, file->content) == file->base.fingerprint;
}

static enum merge_verdict judge_file(struct judge *judge, const struct change *change,
                                     struct changed_file *file, const struct catalog_node *now)
{
    bool puts = file->action == FILE_PUT;
    const struct archive *start = change->start;
    /* Importing finds out by itself whether the file means the same, unless a raw change comes
     * between. */
    if (is_base(start, now, file->base)) {
        bool is_same =
            judge->raw_changes && puts && now && content_matches(start, now, file->content);
        return merge_rule(is_same, true, is_same);
    }
    bool is_same = puts ? now && adds_nothing(change, start, now, file->content) : !now;
    const struct archive *earlier = NULL;
    if (is_same)
        file->base.kind = BASE_NOW;
    const struct catalog_node *base = is_same ? NULL : find_base(judge, change, file, &earlier);
    return merge_rule(puts && base && content_matches(earlier, base, file->content),
                      files_match(start, now, earlier, base), is_same);
}

/* Taking the file would undo that edit, even if the same tree made it. */
static bool was_edited_elsewhere(const struct change *change, const struct catalog_node *now)
{
    const struct trail *trail = NULL;
    struct error ignored;
    if (!now || !now->item || editor_trail(change->editor, &trail, &ignored) != 0)
        return false;
    struct path key = key_of_node(change->start, now);
    struct path entry = key_of_raw_file(change->start, now->item);
    return trail_has_other_views(trail, key.text, path_name(entry.text)) &&
           !trail_was_last(trail, key.text);
}

static void note_conflict(struct change *change, const struct changed_file *file,
                          const struct catalog_node *now)
{
    const char *there = !now                             ? "removed from"
                        : file->base.kind == BASE_ABSENT ? "added to"
                                                         : "changed in";
    const char *here = file->action == FILE_DROP        ? "removed"
                       : file->base.kind == BASE_ABSENT ? "added with other content"
                       : now                            ? "changed differently"
                                                        : "changed";
    buffer_printf(&change->conflicts, "%s%sit was %s the archive, and %s here%s\n",
                  file->name ? file->name : "", file->name ? ": " : "", there, here,
                  was_edited_elsewhere(change, now)
                      ? "; this copy lacks an edit made through another of its entry's files"
                      : "");
}

static bool has_these_frames(const struct change *change)
{
    struct changed_file next = {.frame = 0};
    for (size_t i = 0; i < change->file_count; i++) {
        const struct changed_file *file = &change->files[i];
        if (file->action == FILE_DROP)
            continue;
        const struct catalog_node *now = change_file_in(change->start, change->was, &next);
        if (!now || (file->has_content ? !adds_nothing(change, change->start, now, file->content)
                                       : file->frame != next.frame))
            return false;
        next.frame++;
    }
    return next.frame == change->was->child_count;
}

/* Which frames there are is a piece too. If the archive has others by now, a number says nothing.
 */
static void judge_frame_list(struct change *change)
{
    bool is_new = change->files[0].base.kind == BASE_ABSENT && !change->key;
    bool archive_is_base =
        !is_new && !change->frames_have_moved &&
        (change->base_frame_count == 0 || change->base_frame_count == change->was->child_count);
    enum merge_verdict verdict =
        merge_rule(false, archive_is_base, !archive_is_base && has_these_frames(change));
    if (verdict == MERGE_TAKE)
        return;
    if (verdict == MERGE_CONFLICT)
        buffer_add_text(&change->conflicts,
                        "frames were added or removed both in the archive and here\n");
    change->sets_frames = verdict == MERGE_CONFLICT;
    for (size_t i = 0; i < change->file_count; i++) {
        struct changed_file *file = &change->files[i];
        file->base.kind = BASE_NOW;
        if (verdict == MERGE_LEAVE)
            file->action = FILE_KEEP;
        else if (file->action == FILE_KEEP && file->has_content)
            file->action = FILE_PUT;
    }
}

/* A removal takes the name along, so that too must be as it was. */
static void judge_name(struct change *change)
{
    const char *base = change->kind == CHANGE_REMOVAL ? change->path : change->old_path;
    struct path now = change->was ? path_of_node(change->was) : path_join("", "");
    const char *incoming = change->kind == CHANGE_REMOVAL ? "" : change->path;
    if (!base || merge_rule(false, strcasecmp(now.text, base) == 0,
                            strcasecmp(now.text, incoming) == 0) != MERGE_CONFLICT)
        return;
    buffer_printf(&change->conflicts, "%s was %s%s in the archive, and %s here\n", base,
                  change->was ? "renamed " : "removed", path_name(now.text),
                  *incoming ? "renamed" : "removed");
}

/* A mode has several spellings, so it is compared as the format shows it once it is set. */
static void judge_attribute(struct change *change)
{
    const struct item *item = change->was ? change->was->item : NULL;
    if (!change->attribute || !change->base_attribute || !item || !item->type->set_attribute)
        return;
    struct path now = attribute_of_node(change->start, change->was);
    if (strcmp(now.text, change->base_attribute) == 0)
        return;
    struct edit edit = {0};
    struct error ignored;
    const struct archive *set = NULL;
    if (item->type->set_attribute(change->start, item, change->attribute, &edit, &ignored) == 0)
        archive_apply(change->start, &edit, &set, &ignored);
    struct path key = key_of_node(change->start, change->was);
    struct path incoming = attribute_of_node(set, set ? keys_find(set, key.text) : NULL);
    if (merge_rule(strcmp(incoming.text, change->base_attribute) == 0, false,
                   strcmp(incoming.text, now.text) == 0) == MERGE_LEAVE)
        change->attribute = NULL;
    else
        buffer_printf(&change->conflicts, "%s: was %s, is now %s in the archive, and %s here\n",
                      change->start->format->attribute, change->base_attribute, now.text,
                      incoming.text);
    archive_put(set);
    edit_destroy(&edit);
}

/* With its key gone, a name may still lead to the file, as in another copy of the game. But one
 * that came there by a rename is not to be removed or renamed for another, unless it is the same.
 */
static const struct catalog_node *find_to_move(const struct change *change, const char *path)
{
    const struct catalog_node *node = catalog_lookup(change->start, path, true);
    if (!node || !change->key || change->file_count == 0)
        return node;
    struct path key = key_of_node(change->start, node);
    return strncasecmp(key.text, path, strlen(path)) == 0 ||
                   is_base(change->start, change_file_in(change->start, node, change->files),
                           change->files->base)
               ? node
               : NULL;
}

static const struct catalog_node *locate(const struct change *change)
{
    const struct catalog_node *node = change->key ? keys_find(change->start, change->key) : NULL;
    bool knows_spelling = change->file_count == 0 || change->files[0].base.kind == BASE_NOW;
    if (!node && change->kind == CHANGE_REMOVAL && !knows_spelling)
        return find_to_move(change, change->path);
    if (!node && change->old_path)
        node = find_to_move(change, change->old_path);
    return node ? node : catalog_lookup(change->start, change->path, !knows_spelling);
}

/* One change may reach an entry by the name that it had, and another by the one that it has. */
static int claim_key(struct judge *judge, struct change *change, struct error *error)
{
    struct path key = key_of_node(change->start, change->was);
    struct path name = path_printf("%p %s", (void *)change->editor, key.text);
    const char **path = map_claim(&judge->claims, name.text, sizeof *path);
    if (!path || !(change->key = arena_strdup(&judge->batch->arena, key.text)))
        return fail_memory(error);
    if (*path)
        return fail(error, EEXIST,
                    "it and %s lead to one file in the archive; keep only one of the two changes",
                    *path);
    *path = change->label ? change->label : change->path;
    return 0;
}

int judge_change(struct judge *judge, struct change *change, struct error *error)
{
    const struct catalog_node *was = change->was = locate(change);
    if (was && change->kind != CHANGE_REMOVAL && was->is_folder != (change->kind == CHANGE_FRAMES))
        return fail(error, EEXIST, "the archive has a %s of this name",
                    was->is_folder ? "folder" : "file");
    judge_name(change);
    judge_attribute(change);
    if (was && change->sets_frames && change->file_count > 0)
        judge_frame_list(change);
    else if (change->sets_frames && change->base_frame_count > 0 && !change->old_path)
        buffer_add_text(&change->conflicts,
                        "it was removed from the archive, and has other frames here\n");
    if (was && was->is_folder && change->kind == CHANGE_REMOVAL && change->base_frame_count > 0 &&
        (change->base_frame_count < was->child_count ||
         (change->base_frame_count == was->child_count && change->frames_have_moved)))
        buffer_add_text(&change->conflicts,
                        "it gained frames in the archive, and was removed here\n");
    for (size_t i = 0; i < change->file_count; i++) {
        struct changed_file *file = &change->files[i];
        const struct catalog_node *now = change_file_in(change->start, was, file);
        if (file->action == FILE_PUT && now && now->item->type->has_pieces) {
            bool needs_text =
                !file->base.text && (file->base.kind != BASE_NOW || judge->batch->is_mod);
            int status = needs_text ? recall_text(judge, change, file, error) : 0;
            if (status != 0)
                return status;
            continue;
        }
        enum merge_verdict verdict =
            file->action == FILE_KEEP ? MERGE_TAKE : judge_file(judge, change, file, now);
        file->awaits_palette = verdict == MERGE_CONFLICT && file->action == FILE_PUT &&
                               differs_only_in_palette(file, now);
        if (file->awaits_palette)
            verdict = MERGE_LEAVE;
        if (verdict == MERGE_CONFLICT)
            note_conflict(change, file, now);
        if (verdict == MERGE_LEAVE && file->action == FILE_PUT)
            file->action = FILE_KEEP;
    }
    return was ? claim_key(judge, change, error) : 0;
}

void judge_recolouring(struct change *change)
{
    const struct archive *archive = editor_archive(change->editor);
    for (size_t i = 0; i < change->file_count; i++) {
        struct changed_file *file = &change->files[i];
        const struct catalog_node *now =
            file->awaits_palette ? change_file_in(archive, change_node(change), file) : NULL;
        if (!now || !content_is_drawn(now) ||
            content_has_palette(archive, now, file->content, change_first_picture(change, now)))
            continue;
        file->action = FILE_PUT;
        note_conflict(change, file, change_file_in(change->start, change->was, file));
    }
}
