#include "fs/change/revert.h"

#include "formats/core/keys.h"
#include "fs/change/apply.h"
#include "fs/change/commit.h"
#include "fs/change/forms.h"
#include "fs/change/frames.h"
#include "fs/change/judge.h"
#include "fs/change/repack.h"
#include "fs/change/take_back.h"
#include "fs/change/versions.h"
#include "fs/state/migrate.h"

#include <strings.h>

struct reverting {
    struct editor *editor;
    const struct archive *original;
    const struct trail *trail;
    const char *key; /* of what is reverted */
    struct batch batch;
    struct batch returns; /* of what is gone, once the batch has made way for its name */
    struct map entries;   /* that go back whole */
    ARRAY_OF(struct changed_file) files;
    bool needs_folder; /* it is a frame that cannot go back alone */
};

static void drop_batches(struct reverting *reverting)
{
    editor_discard(reverting->editor);
    batch_destroy(&reverting->returns);
    batch_destroy(&reverting->batch);
    map_destroy(&reverting->entries);
}

static size_t choose_original(const void *context, const struct history *history)
{
    (void)context;
    return history_original_of(history, history->current);
}

static void revert_archives(struct editors editors, struct messages *messages)
{
    if (versions_return(editors, choose_original, NULL, (struct repack){.by = BY_REVERT},
                        "is the original again; `relicfs undo` brings the edits back",
                        messages) == 0 &&
        messages->complaints.size == 0)
        buffer_add_text(&messages->news, "there are no edits to revert\n");
}

static bool has_attribute(const struct archive *archive, const struct catalog_node *node,
                          struct path value)
{
    return !node || strcmp(attribute_of_node(archive, node).text, value.text) == 0;
}

static int add_file(struct reverting *reverting, const struct catalog_node *now,
                    const struct catalog_node *was, bool goes_back, struct error *error)
{
    const struct archive *archive = editor_archive(reverting->editor);
    if (!now && (!was || !goes_back))
        return 0;
    struct changed_file file = {.name = (now ? now : was)->name,
                                .frame = now ? now->frame : NO_FRAME};
    struct path attribute = attribute_of_node(reverting->original, goes_back ? was : NULL);
    struct reader reader = {0};
    int status = 0;
    if (goes_back && !was) {
        file.action = FILE_DROP;
    } else if (goes_back && content_is_writable(was) &&
               (!files_match(archive, now, reverting->original, was) ||
                !has_attribute(archive, now, attribute))) {
        struct rope copy = {.arena = &reverting->batch.arena};
        status = reader_open_file(&reader, reverting->original, was, error);
        rope_add_copy(&copy, reader.data);
        file.action = FILE_PUT;
        file.has_content = true;
        if (*attribute.text && !(file.attribute = arena_strdup(copy.arena, attribute.text)))
            status = fail_memory(error);
        if (status == 0)
            status = rope_finish(&copy, &file.content, error);
    }
    reader_close(&reader);
    return status != 0 || array_add(&reverting->files, file) ? status : fail_memory(error);
}

/* Gives a file or folder of frames what the original shows, or only one frame of it. */
static int add_content(struct reverting *reverting, const struct catalog_node *now,
                       const struct catalog_node *was, uint32_t only_frame, struct error *error)
{
    const struct archive *archive = editor_archive(reverting->editor);
    struct path key = path_of_node(was);
    struct path path = now ? path_of_node(now) : key;
    struct path attribute = attribute_of_node(reverting->original, was);
    struct path attribute_now = attribute_of_node(archive, now);
    bool is_whole = only_frame == NO_FRAME;
    bool renames = is_whole && was->item->type->is_assembled && strcmp(path.text, key.text) != 0;
    struct change change = {.kind = was->is_folder ? CHANGE_FRAMES : CHANGE_FILE,
                            .editor = reverting->editor,
                            .key = now ? key.text : NULL,
                            .path = renames ? key.text : path.text,
                            .old_path = renames ? path.text : NULL,
                            .attribute = is_whole && *attribute.text ? attribute.text : NULL};
    reverting->files.count = 0;
    int status = was->is_folder ? 0 : add_file(reverting, now, was, true, error);
    for (uint32_t frame = 0;
         status == 0 && frame < max_u64(was->child_count, now ? now->child_count : 0); frame++) {
        const struct catalog_node *frame_now =
            change_file_in(archive, now, &(struct changed_file){.frame = frame});
        const struct catalog_node *frame_then =
            change_file_in(reverting->original, was, &(struct changed_file){.frame = frame});
        bool goes_back = is_whole || frame == only_frame;
        change.sets_frames |= goes_back && (!frame_now || !frame_then);
        /* The change's attribute is for all frames; only a whole list gives each its own. */
        if (goes_back && frame_then &&
            (!has_attribute(reverting->original, frame_then, attribute) ||
             !has_attribute(archive, frame_now, is_whole ? attribute_now : attribute))) {
            change.attribute = NULL;
            change.sets_frames = true;
        }
        status = add_file(reverting, frame_now, frame_then, goes_back, error);
    }
    change.files = reverting->files.at;
    change.file_count = reverting->files.count;
    return status == 0 ? batch_add(now ? &reverting->batch : &reverting->returns, change, error)
                       : status;
}

static bool is_as_it_was(const struct entry *entry, const struct entry *original)
{
    struct error ignored;
    bool is_same = false;
    data_compare(entry->data, original->data, &is_same, &ignored);
    return is_same && entry->flags == original->flags && strcmp(entry->name, original->name) == 0;
}

/* Version 1 numbered duplicates anew after a removal, so then a key may be a neighbour's. */
static bool was_renumbered(const struct reverting *reverting, const struct entry *entry)
{
    const struct archive *original = reverting->original;
    const struct catalog_node *raw = history_is_migrated(editor_history(reverting->editor))
                                         ? catalog_lookup(original, view_name(VIEW_RAW), false)
                                         : NULL;
    const struct catalog_node *files = raw ? catalog_children(original, raw) : NULL;
    size_t count = 0;
    bool is_any_gone = false;
    for (uint32_t i = 0; files && i < raw->child_count; i++) {
        if (strcasecmp(item_entry(original, files[i].item)->name, entry->name) != 0)
            continue;
        struct path key = path_of_node(&files[i]);
        is_any_gone |= !keys_find(editor_archive(reverting->editor), key.text);
        count++;
    }
    return count > 1 && is_any_gone;
}

/* An entry goes back byte for byte, unless it has been edited through some other file too. */
static int add_item(struct reverting *reverting, const struct catalog_node *now,
                    const struct catalog_node *was, uint32_t only_frame, struct error *error)
{
    const struct archive *archive = editor_archive(reverting->editor);
    const struct item *item = (was ? was : now)->item;
    struct path path = path_of_node(now ? now : was);
    struct path raw = was ? path_of_node(catalog_raw_file(reverting->original, item))
                          : key_of_raw_file(archive, item);
    const struct catalog_node *raw_then =
        item->type->is_assembled ? NULL : keys_find(reverting->original, raw.text);
    const struct catalog_node *raw_now = raw_then ? keys_find(archive, raw.text) : NULL;
    if (raw_now && is_as_it_was(item_entry(archive, raw_now->item),
                                item_entry(reverting->original, raw_then->item)))
        return 0;
    if (was_renumbered(reverting, item_entry(was ? reverting->original : archive, item)))
        return fail(error, ENOTSUP,
                    "an earlier relicfs has numbered the duplicates of this name anew; revert the "
                    "whole archive");
    if (raw_then && (!now || !was || item->view == VIEW_RAW ||
                     !trail_has_others(reverting->trail, reverting->key, raw_then->name))) {
        struct change change = {.kind = CHANGE_ORIGINAL,
                                .editor = reverting->editor,
                                .key = raw.text,
                                .path = path.text};
        if (map_find(&reverting->entries, raw.text))
            return 0;
        return map_claim(&reverting->entries, raw.text, 1)
                   ? batch_add(&reverting->batch, change, error)
                   : fail_memory(error);
    }
    if (was)
        return add_content(reverting, now, was, only_frame, error);
    return batch_add(
        &reverting->batch,
        (struct change){.kind = CHANGE_REMOVAL, .editor = reverting->editor, .path = path.text},
        error);
}

/* `now` and `was` are folders. */
static int add_frame(struct reverting *reverting, const struct catalog_node *now,
                     const struct catalog_node *was, uint32_t frame, struct error *error)
{
    reverting->needs_folder = !was || !was->is_folder;
    if (reverting->needs_folder)
        return fail(error, ENOENT, "the original has no such animation; revert its folder");
    struct old_frames old = {.earlier = reverting->original};
    int status = now && frame < now->child_count && frame < was->child_count
                     ? frames_list(&old, was, error)
                     : 0;
    if (status == 0 && frame < old.all.count) {
        old.all.at[frame].is_watched = true;
        status = frames_follow(editor_archive(reverting->editor), now, &old, error);
        reverting->needs_folder = status == 0 && old.all.at[frame].number != frame;
        if (reverting->needs_folder)
            status =
                fail(error, EINVAL, "frames were added or removed before it; revert its folder");
    }
    free(old.all.at);
    return status == 0 ? add_item(reverting, now, was, frame, error) : status;
}

static int add_node(struct reverting *reverting, const struct catalog_node *now,
                    const struct catalog_node *was, struct error *error)
{
    const struct archive *archive = editor_archive(reverting->editor);
    const struct catalog_node *either = was ? was : now;
    if (either->parent && either->parent->item) {
        struct path folder = was ? path_of_node(was->parent) : key_of_node(archive, now->parent);
        return add_frame(reverting, keys_find(archive, folder.text),
                         keys_find(reverting->original, folder.text), either->frame, error);
    }
    /* A still that was renamed keeps its key when it is given frames. */
    if (now && was && now->is_folder != was->is_folder) {
        int status = add_item(reverting, now, NULL, NO_FRAME, error);
        return status == 0 ? add_item(reverting, NULL, was, NO_FRAME, error) : status;
    }
    if (either->item)
        return add_item(reverting, now, was, NO_FRAME, error);
    const struct catalog_node *children = now ? catalog_children(archive, now) : NULL;
    int status = 0;
    for (uint32_t i = 0; status == 0 && children && i < now->child_count; i++) {
        struct path key = key_of_node(archive, &children[i]);
        if (!keys_find(reverting->original, key.text))
            status = add_node(reverting, &children[i], NULL, error);
    }
    children = was ? catalog_children(reverting->original, was) : NULL;
    for (uint32_t i = 0; status == 0 && children && i < was->child_count; i++) {
        struct path key = path_of_node(&children[i]);
        status = add_node(reverting, keys_find(archive, key.text), &children[i], error);
    }
    return status;
}

/* The folder that a still of the original has become by being given frames, or NULL. */
static const struct catalog_node *animation_of_still(const struct reverting *reverting,
                                                     const char *key)
{
    const struct archive *archive = editor_archive(reverting->editor);
    struct path folder = form_other(archive, key);
    const struct catalog_node *now = path_depth(key) == 2 ? keys_find(archive, folder.text) : NULL;
    return now && now->is_folder && now->item && !keys_find(reverting->original, folder.text) &&
                   keys_find(reverting->original, key) && !keys_find(archive, key)
               ? now
               : NULL;
}

static int check_outcomes(const struct batch *batch, struct error *error)
{
    for (size_t i = 0; i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        if (change->outcome == OUTCOME_REFUSED)
            return fail(error, EINVAL, "%s: %s", change->path, buffer_text(&change->remark));
    }
    return 0;
}

/* A change with no key would go to whatever has its name. */
static int check_names_are_free(const struct reverting *reverting, struct error *error)
{
    const struct archive *archive = editor_archive(reverting->editor);
    for (size_t i = 0; i < reverting->returns.changes.count; i++) {
        const char *path = reverting->returns.changes.at[i].path;
        struct path other = form_other(archive, path);
        const struct catalog_node *holder = catalog_lookup(archive, path, true);
        if (holder || (*other.text && (holder = catalog_lookup(archive, other.text, true))))
            return fail(error, EEXIST, "another file is now named %s", holder->name);
    }
    return 0;
}

static int apply_batches(struct reverting *reverting, struct error *error)
{
    int status = changes_apply(&reverting->batch, error);
    if (status == 0)
        status = check_outcomes(&reverting->batch, error);
    if (status == 0)
        status = check_names_are_free(reverting, error);
    if (status == 0)
        status = changes_apply(&reverting->returns, error);
    /* Only now have the game's limits been weighed. */
    for (struct batch *batch = &reverting->returns; status == 0 && batch; batch = batch->earlier)
        status = check_outcomes(batch, error);
    return status;
}

static int stage_revert(struct reverting *reverting, const char *path, const json_t *keys,
                        struct error *error)
{
    struct editor *editor = reverting->editor;
    reverting->batch = (struct batch){.rehearses = true, .is_followed = true};
    reverting->returns = (struct batch){.rehearses = true, .earlier = &reverting->batch};
    const struct catalog_node *now = keys_find(editor_archive(editor), reverting->key);
    const struct catalog_node *was = keys_find(reverting->original, reverting->key);
    const struct catalog_node *animation = animation_of_still(reverting, reverting->key);
    int status = now || was ? add_node(reverting, now, was, error) : 0;
    if (status == 0 && animation)
        status = add_node(reverting, animation, NULL, error);
    if (status == 0)
        status = apply_batches(reverting, error);
    editor_drop_steps(editor);
    editor_stage_step(editor, reverting->key, NULL, path);
    for (size_t i = 0; i < json_array_size(keys); i++)
        editor_stage_step(editor, json_string_value(json_array_get(keys, i)), NULL, path);
    return status;
}

static void tell_reverted(const struct reverting *reverting, const char *path, struct buffer *news)
{
    const struct archive *archive = editor_archive(reverting->editor);
    const struct catalog_node *node = keys_find(archive, reverting->key);
    struct path now = node ? path_of_node(node) : path_join("", "");
    buffer_printf(news, "%s: %s is %s\n", editor_label(reverting->editor), node ? now.text : path,
                  node ? "as in the original" : "removed, since it was added");
}

/* Leaves a version of the saves so far. */
static int prepare_path(struct editors alone, struct take_back taking, struct messages *messages,
                        struct error *error)
{
    struct editor *editor = alone.at[0];
    const char *path = taking.path;
    const struct catalog_node *node = editor_node(editor, path);
    if (view_of_path(path) == VIEW_COUNT || view_of_path(path) == VIEW_PREVIEWS ||
        (node && !node->is_folder && !content_is_writable(node)))
        return fail(error, EACCES, "it is read-only and follows the files it is made from");
    int status = take_back_check_folders(taking, error);
    if (status == 0 && node)
        status = form_check_waiting(editor, editor_archive(editor), path, error);
    struct buffer failure = {0};
    if (status == 0)
        repack_editors(alone, (struct repack){.by = BY_MOUNT, .refusals = &messages->news},
                       &failure);
    if (failure.size > 0)
        status = fail(error, EIO, "%.*s; reverting the whole archive sets them aside",
                      (int)failure.size - 1, buffer_text(&failure));
    buffer_destroy(&failure);
    return status;
}

/* As against a name that only waits for a commit, or is nobody's. */
static bool is_stored(const struct reverting *reverting, const char *path)
{
    return editor_node(reverting->editor, path) || catalog_lookup(reverting->original, path, false);
}

static bool is_known(const struct reverting *reverting, const char *path)
{
    return *path && (is_stored(reverting, path) || editor_pending(reverting->editor, path));
}

/* Of a picture's names, the one in images/ that it has or had. */
static struct path known_form(const struct reverting *reverting, const char *path)
{
    const struct archive *archive = editor_archive(reverting->editor);
    if (view_of_path(path) == VIEW_PREVIEWS) {
        archive = editor_node(reverting->editor, path) ? archive : reverting->original;
        const struct catalog_node *node = catalog_lookup(archive, path, false);
        return node && !node->is_folder && content_is_writable(node) ? form_of(archive, path)
                                                                     : path_join(path, "");
    }
    struct path other = form_other(archive, path);
    return path_depth(path) == 2 && !is_known(reverting, path) && is_known(reverting, other.text)
               ? other
               : path_join(path, "");
}

/* A name of the original leads to what its file has become, and the new name of a waiting move to
 * the old one. */
static struct path present_path(const struct reverting *reverting, const char *path)
{
    struct editor *editor = reverting->editor;
    const struct pending *pending = editor_pending(editor, path);
    const char *origin = commit_moved_from(editor, pending);
    if (pending)
        return path_join(origin && !is_stored(reverting, path) ? origin : path, "");
    if (editor_node(editor, path) || !is_stored(reverting, path))
        return path_join(path, "");
    const struct catalog_node *node = keys_find(editor_archive(editor), path);
    node = node ? node : animation_of_still(reverting, path);
    return node ? path_of_node(node) : path_join(path, "");
}

/* A still stands for the frames that it was given, and a removed animation for each of its own. */
static struct path key_to_revert(const struct reverting *reverting, const char *path)
{
    const struct archive *archive = editor_archive(reverting->editor);
    const struct catalog_node *node = editor_node(reverting->editor, path);
    struct path key = node ? key_of_node(archive, node) : path_join(path, "");
    struct path still = path_printf("%s.png", key.text);
    struct path folder = path_folder(key.text);
    if (path_depth(key.text) == 3 && !keys_find(archive, folder.text))
        return folder;
    return animation_of_still(reverting, still.text) ? still : key;
}

static int revert_stored(struct editors alone, struct reverting *reverting, struct take_back taking,
                         struct messages *messages, struct error *error)
{
    struct editor *editor = reverting->editor;
    struct path key = key_to_revert(reverting, taking.path);
    json_t *keys = trail_keys_of(reverting->trail, key.text);
    reverting->key = key.text;
    /* With nothing else edited, the way back is exact to the byte. */
    bool is_all = json_array_size(keys) == reverting->trail->count;
    int status = is_all ? 0 : stage_revert(reverting, taking.path, keys, error);
    if (status == 0)
        status = take_back_check_names(
            taking, is_all ? reverting->original : editor_archive(editor), error);
    /* If something waits, that was a rehearsal, so that its refusal leaves it. It cannot go with
     * the repack: after a crash, the old journal would name files that are gone. */
    if ((status == 0 || reverting->needs_folder) && take_back_has_any(taking)) {
        drop_batches(reverting);
        status = take_back_accept(taking, &messages->news, error);
        if (status == 0 && !is_all)
            status = stage_revert(reverting, taking.path, keys, error);
    }
    if (status == 0 && is_all)
        revert_archives(alone, messages);
    else if (status == 0)
        repack_editors(alone, (struct repack){.by = BY_REVERT}, &messages->complaints);
    if (status == 0 && !is_all && messages->complaints.size == 0)
        tell_reverted(reverting, taking.path, &messages->news);
    drop_batches(reverting);
    reverting->key = NULL;
    json_decref(keys);
    return status;
}

static int revert_path(struct editors alone, const char *given, struct messages *messages,
                       struct error *error)
{
    struct editor *editor = alone.at[0];
    struct reverting reverting = {.editor = editor};
    int status = editor_original(editor, &reverting.original, error);
    if (status != 0)
        return status;
    struct path named = known_form(&reverting, given);
    struct path path = present_path(&reverting, named.text);
    struct take_back taking = {editor, path.text, named.text};
    bool only_waited = editor_pending(editor, named.text) && !is_stored(&reverting, named.text);
    bool did_wait = take_back_has_any(taking);
    status = is_known(&reverting, path.text) || view_of_path(path.text) == VIEW_COUNT
                 ? prepare_path(alone, taking, messages, error)
                 : fail(error, ENOENT, "neither the archive nor its original has such a file");
    if (status == 0)
        status = editor_original(editor, &reverting.original, error);
    if (status == 0)
        status = editor_trail(editor, &reverting.trail, error);
    if (status == 0 && reverting.trail->count > 0 && is_stored(&reverting, path.text))
        status = revert_stored(alone, &reverting, taking, messages, error);
    else if (status == 0)
        status = take_back_accept(taking, &messages->news, error);
    if (status == 0) {
        remarks_forget(editor, path.text);
        remarks_forget(editor, named.text);
    }
    if (did_wait && !take_back_has_any(taking))
        buffer_printf(&messages->news, "%s: %s%s\n", editor_label(editor), named.text,
                      only_waited ? " only waited for a commit, and is taken back"
                                  : ": what waited for a commit is taken back");
    free(reverting.files.at);
    return status;
}

void revert_in_game(struct editing *editing, struct source *top, const char *path,
                    struct messages *messages)
{
    struct editors editors =
        editing_open_below(editing, top, "not reverted", &messages->complaints);
    struct error error;
    if (!*path || strcmp(path, view_name(VIEW_RAW)) == 0) {
        if (versions_clear_way(editors, messages))
            revert_archives(editors, messages);
    } else if (editors.count > 0 && revert_path(editors, path, messages, &error) != 0) {
        buffer_printf(&messages->complaints, "%s: %s: not reverted: %s\n", top->name, path,
                      error.message);
    }
    free(editors.at);
}
