#include "fs/change/apply.h"

#include "formats/core/keys.h"
#include "fs/change/forms.h"
#include "fs/change/judge.h"
#include "fs/change/loadable.h"
#include "fs/change/put.h"
#include "fs/change/stage.h"
#include "fs/change/whole.h"
#include "fs/system/threads.h"

/* How much is imported side by side before it is staged. An archive's bytes may depend on this, and
 * so it must not on the machine. */
#define ROUND_CHANGES_MAX 1024
#define ROUND_BYTES_MAX (12 * MEBIBYTE)

/* The changes to one archive. */
struct share {
    struct batch *batch;
    struct editor *editor;
    struct change *changes;
    struct change *end;
};

/* Returns the status only if it is the machine's. */
static int conclude(const struct batch *batch, struct change *change, int status,
                    struct error *error)
{
    if (status == 0 || status_blames_machine(status))
        return status == 0
                   ? 0
                   : fail_within(error, status, "%s", change->label ? change->label : change->path);
    change->outcome = status == -EAGAIN && batch->may_wait ? OUTCOME_WAITS : OUTCOME_REFUSED;
    change->remark.size = 0;
    buffer_add_text(&change->remark, error->message);
    return 0;
}

static bool is_live(const struct change *change)
{
    return change->outcome == OUTCOME_LEFT || change->outcome == OUTCOME_TAKEN;
}

static bool has_content(const struct change *change)
{
    return is_live(change) && (change->kind == CHANGE_FILE || change->kind == CHANGE_FRAMES);
}

static bool is_raw(const struct change *change)
{
    return change->path && view_of_path(change->path) == VIEW_RAW;
}

static bool is_palette(const struct catalog_node *node)
{
    return node && node->item && node->item->type->lends_palette;
}

static int put_content(struct share share, struct change *change, struct error *error)
{
    if (share.batch->progress)
        share.batch->progress(change->label, (size_t)(change - share.batch->changes.at));
    int status = change_put_content(share.batch, change, error);
    /* A frame of another size needs its whole folder. */
    if (status == -EAGAIN && !share.batch->may_wait)
        status = -EINVAL;
    return conclude(share.batch, change, status, error);
}

/* The import brings along what else depends on the entry; whatever it thinks of the bytes, those
 * that go in are the original's. */
static int put_original_bytes(struct batch *batch, struct change *change,
                              const struct archive *original, const struct catalog_node *was,
                              const struct catalog_node *now, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    struct entry entry = *item_entry(archive, now->item);
    struct edit edit = {0};
    struct reader reader;
    int status = reader_open_file(&reader, original, was, error);
    if (status == 0 && content_import(archive, now, reader.data, &edit, error) != 0)
        edit_destroy(&edit);
    entry.flags = item_entry(original, was->item)->flags;
    entry.data = item_entry(original, was->item)->data;
    edit.keeps = 0;
    edit.notes.size = edit.warning.size = 0;
    if (status == 0)
        status = edit_put(&edit, &entry, error);
    if (status == 0)
        status = stage_edit(batch, change, now, &edit, error);
    edit_destroy(&edit);
    reader_close(&reader);
    return status;
}

/* Entries that are gone or renamed come back together, in their old places. */
static int put_originals(struct share share, struct error *error)
{
    ARRAY_OF(const struct catalog_node *) moved = {0};
    const struct archive *original = NULL;
    const struct archive *restored = NULL;
    int status = 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++) {
        if (change->kind != CHANGE_ORIGINAL ||
            (status = editor_original(share.editor, &original, error)) != 0)
            continue;
        const struct catalog_node *was = keys_find(original, change->key);
        const struct catalog_node *now = keys_find(editor_archive(share.editor), change->key);
        if (!now || strcmp(now->name, was->name) != 0) {
            status = array_add(&moved, was) ? 0 : fail_memory(error);
            change->outcome = OUTCOME_TAKEN;
        }
        if (status == 0 && now)
            status =
                conclude(share.batch, change,
                         put_original_bytes(share.batch, change, original, was, now, error), error);
    }
    if (status == 0 && moved.count > 0)
        status = keys_restore(editor_archive(share.editor), original, moved.at, moved.count,
                              &restored, error);
    if (restored)
        editor_stage_archive(share.editor, restored);
    archive_put(restored);
    free(moved.at);
    return status;
}

static int put_entries(struct share share, struct error *error)
{
    int status = 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++) {
        if (change->kind == CHANGE_WHOLE)
            return conclude(share.batch, change, whole_put(change, error), error);
        if (change->kind == CHANGE_VERSION)
            editor_extras(share.editor)->version = change->version;
        else if (change->kind == CHANGE_ENTRIES)
            status = stage_entries(share.batch, share.editor, change->entries, error);
        else
            continue;
        change->outcome = OUTCOME_TAKEN;
    }
    return status == 0 ? put_originals(share, error) : status;
}

static int put_raw_files(struct share share, struct error *error)
{
    const struct archive *before = editor_archive(share.editor);
    int status = 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++)
        if (has_content(change) && is_raw(change) && change->was)
            status = put_content(share, change, error);
    bool has_changed = editor_archive(share.editor) != before;
    if (status == 0 && has_changed)
        status = loadable_check_views(share.changes, (size_t)(share.end - share.changes), error);
    for (struct change *change = share.changes; has_changed && status == 0 && change < share.end;
         change++)
        if (is_live(change) && change->was && !is_raw(change))
            status = conclude(share.batch, change,
                              change_check_overlap(change, share.batch->is_mod, error), error);
    return status;
}

static bool moves(const struct change *change)
{
    return is_live(change) && change->was && (change->kind == CHANGE_REMOVAL || change->old_path);
}

static int hold_names(struct share share, struct error *error)
{
    ARRAY_OF(const struct catalog_node *) nodes = {0};
    const struct archive *held = NULL;
    int status = 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++)
        if (moves(change) && change_node(change) && !array_add(&nodes, change_node(change)))
            status = fail_memory(error);
    if (status == 0 && nodes.count > 0)
        status = keys_hold(editor_archive(share.editor), nodes.at, nodes.count, &held, error);
    if (held)
        editor_stage_archive(share.editor, held);
    archive_put(held);
    free(nodes.at);
    return status;
}

/* An assembled picture may be what holds a raw entry in place, and another view may be one that can
 * go only with its entry. */
enum removal_turn {
    REMOVE_ASSEMBLED,
    REMOVE_RAW,
    REMOVE_VIEWS,
    REMOVAL_TURNS
};

static enum removal_turn turn_of(const struct change *change)
{
    const struct item *item = change->was->item;
    return item && item->type->is_assembled ? REMOVE_ASSEMBLED
           : is_raw(change)                 ? REMOVE_RAW
                                            : REMOVE_VIEWS;
}

/* Whole entries go in one edit, so that thousands take linear time. */
static int remove_files(struct share share, enum removal_turn turn, struct error *error)
{
    struct edit edit = {0};
    int status = 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++) {
        if (!moves(change) || change->kind != CHANGE_REMOVAL || turn_of(change) != turn)
            continue;
        const struct catalog_node *node = change_node(change);
        status = node ? keys_remove(editor_archive(share.editor), node, &edit, error) : 0;
        if (status == 0 && turn == REMOVE_ASSEMBLED)
            status = stage_entries(share.batch, share.editor, &edit, error);
        if (status == 0)
            stage_note_taken(change, change->start, change->was, &edit);
        if (turn == REMOVE_ASSEMBLED)
            edit_destroy(&edit);
        status = conclude(share.batch, change, status, error);
    }
    if (status == 0)
        status = stage_entries(share.batch, share.editor, &edit, error);
    edit_destroy(&edit);
    return status;
}

static int rename_file(struct batch *batch, struct change *change, struct error *error)
{
    const struct archive *archive = editor_archive(change->editor);
    const struct catalog_node *node = change_node(change);
    const struct archive *renamed = NULL;
    struct edit edit = {0};
    if (!node)
        return fail(error, EEXIST,
                    "another change removes the same entry; keep only one of the two");
    if (strcmp(node->name, path_name(change->path)) == 0)
        return 0;
    int status = keys_rename(archive, node, path_name(change->path), &edit, error);
    if (status == 0)
        status = stage_edit(batch, change, node, &edit, error);
    /* A duplicate that only loses its ~ID changes no entry. */
    if (status == 0 && edit.change_count == 0 &&
        (status = archive_apply(archive, &edit, &renamed, error)) == 0) {
        stage_note_taken(change, archive, node, &edit);
        editor_stage_archive(change->editor, renamed);
    }
    archive_put(renamed);
    edit_destroy(&edit);
    return status;
}

static bool is_rename(const struct change *change)
{
    return moves(change) && change->old_path;
}

static bool is_new_raw(const struct change *change)
{
    return has_content(change) && is_raw(change) && !change->was;
}

/* Each was made for the archive as it is, and so has been given the same id. */
static bool add_new_entry(struct edit *together, struct entry entry)
{
    struct rope copy = {.arena = &together->arena};
    struct error ignored;
    rope_add_copy(&copy, entry.data);
    return !__builtin_add_overflow(entry.id, together->change_count, &entry.id) &&
           rope_finish(&copy, &entry.data, &ignored) == 0 &&
           edit_put(together, &entry, &ignored) == 0;
}

/* Adds a rename or a new file to `together`, if it changes only its own entry and takes a name that
 * no other has. */
static void join(struct change *change, struct edit *together, struct map *names)
{
    const struct archive *archive = editor_archive(change->editor);
    const struct catalog_node *node = change_node(change);
    const char *name = path_name(change->path);
    struct edit edit = {0};
    struct error ignored;
    bool is_made =
        node ? node->item && !node->item->type->is_assembled && strcmp(node->name, name) != 0 &&
                   keys_rename(archive, node, name, &edit, &ignored) == 0
             : !change->was && change->kind == CHANGE_FILE && change->files[0].action == FILE_PUT &&
                   change_create(change, &edit, &ignored) == 0;
    const struct entry *entry = is_made && edit.change_count == 1 ? &edit.changes->entry : NULL;
    if (entry &&
        archive_find(archive, entry->id) == (node ? item_entry(archive, node->item) : NULL) &&
        map_add(names, path_fold_case(entry->name).text) &&
        (node ? keys_rename(archive, node, name, together, &ignored) == 0
              : add_new_entry(together, *entry)))
        stage_note_taken(change, archive, node, &edit);
    edit_destroy(&edit);
}

/* Thousands go in one edit. What cannot, or all if that fails, is tried singly to see whose fault
 * it is. */
static int put_together(struct share share, bool (*is_wanted)(const struct change *change),
                        struct error *error)
{
    struct edit together = {0};
    struct map names = {0};
    for (struct change *change = share.changes; change < share.end; change++)
        if (is_wanted(change))
            join(change, &together, &names);
    int status = stage_entries(share.batch, share.editor, &together, error);
    bool are_staged = status == 0;
    status = status_blames_machine(status) ? status : 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++) {
        if (!is_wanted(change))
            continue;
        /* A rename that is done already comes to nothing. */
        if (change->was)
            status = conclude(share.batch, change, rename_file(share.batch, change, error), error);
        else if (!are_staged || change->outcome != OUTCOME_TAKEN)
            status = put_content(share, change, error);
    }
    edit_destroy(&together);
    map_destroy(&names);
    return status;
}

static int put_names(struct share share, struct error *error)
{
    int status = hold_names(share, error);
    for (enum removal_turn turn = REMOVE_ASSEMBLED; status == 0 && turn < REMOVAL_TURNS; turn++)
        status = remove_files(share, turn, error);
    if (status == 0)
        status = put_together(share, is_rename, error);
    return status == 0 ? put_together(share, is_new_raw, error) : status;
}

enum file_turn {
    PUT_PALETTES,
    PUT_VIEWS,
    PUT_SOUNDS
};

/* A tune cannot be made to fit, so it takes its room before the sounds do. */
static enum file_turn file_turn_of(const struct change *change)
{
    if (is_palette(change->was))
        return PUT_PALETTES;
    const struct item *item = change->was ? change->was->item : NULL;
    bool is_tune = item && strcmp(item->type->kind, "music") == 0;
    return view_of_path(change->path) == VIEW_AUDIO && !is_tune ? PUT_SOUNDS : PUT_VIEWS;
}

struct round {
    size_t count;
    struct change *changes[ROUND_CHANGES_MAX];
    struct edit parts[ROUND_CHANGES_MAX];
};

static void prepare_part(void *context, size_t number)
{
    struct round *round = context;
    struct change *change = round->changes[number];
    struct error ignored;
    change->is_put = change_prepare(change, &round->parts[number], &ignored) == 0;
    if (!change->is_put)
        edit_destroy(&round->parts[number]);
}

static bool is_empty(const struct edit *part)
{
    return part->change_count == 0 && part->prepared.size == 0;
}

/* Those of one archive. If they cannot be joined, put_files() tries each to see whose fault it is.
 */
static int stage_parts(struct batch *batch, struct change **changes, struct edit *parts,
                       size_t count, struct error *error)
{
    struct editor *editor = changes[0]->editor;
    struct edit joined = {0};
    size_t empty_count = 0;
    while (empty_count < count && is_empty(&parts[empty_count]))
        empty_count++;
    if (empty_count == count)
        return 0;
    int status = change_joiner(changes[0])(editor_archive(editor), parts, count, &joined, error);
    if (status == 0)
        status = stage_entries(batch, editor, &joined, error);
    for (size_t i = 0; i < count; i++) {
        if (status != 0)
            changes[i]->is_put = false;
        else if (!is_empty(&parts[i]))
            stage_note_taken(changes[i], changes[i]->start, changes[i]->was, &parts[i]);
    }
    edit_destroy(&joined);
    return status_blames_machine(status) ? conclude(batch, changes[0], status, error) : 0;
}

static int put_round(struct batch *batch, struct round *round, struct error *error)
{
    struct change **changes = round->changes;
    int status = 0;
    threads_each(round->count, prepare_part, round);
    for (size_t first = 0, end = 0; status == 0 && first < round->count; first = end) {
        while (end < round->count && changes[end]->editor == changes[first]->editor &&
               change_joiner(changes[end]) == change_joiner(changes[first]))
            end++;
        status = stage_parts(batch, changes + first, round->parts + first, end - first, error);
    }
    while (round->count > 0)
        edit_destroy(&round->parts[--round->count]);
    return status;
}

/* Rounds span archives, so that a game of many small ones keeps all processors busy. */
static int put_pictures(struct batch *batch, struct error *error)
{
    if (batch->changes.count < 2)
        return 0;
    struct round *round = malloc(sizeof *round);
    if (!round)
        return fail_memory(error);
    round->count = 0;
    uint64_t bytes = 0;
    int status = 0;
    for (size_t i = 0; status == 0 && i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        if (!has_content(change) || !change_joiner(change))
            continue;
        round->parts[round->count] = (struct edit){0};
        round->changes[round->count++] = change;
        for (size_t j = 0; j < change->file_count; j++)
            bytes += change->files[j].content.size;
        if (round->count < ROUND_CHANGES_MAX && bytes < ROUND_BYTES_MAX)
            continue;
        if (batch->progress)
            batch->progress(change->label, i);
        status = put_round(batch, round, error);
        bytes = 0;
    }
    if (status == 0)
        status = put_round(batch, round, error);
    free(round);
    return status;
}

static int put_files(struct share share, enum file_turn turn, struct error *error)
{
    int status = 0;
    for (struct change *change = share.changes; status == 0 && change < share.end; change++)
        if (has_content(change) && !is_raw(change) && !change->is_put &&
            file_turn_of(change) == turn)
            status = put_content(share, change, error);
    return status;
}

static int put_palettes(struct share share, struct error *error)
{
    return put_files(share, PUT_PALETTES, error);
}

static int judge_recolourings(struct share share, struct error *error)
{
    (void)error;
    for (struct change *change = share.changes; change < share.end; change++)
        if (has_content(change))
            judge_recolouring(change);
    return 0;
}

static int put_views(struct share share, struct error *error)
{
    return put_files(share, PUT_VIEWS, error);
}

/* Only now is it known which changes mean something. */
static int check_forms(struct share share, struct error *error)
{
    static const enum change_kind kinds[] = {CHANGE_FRAMES, CHANGE_FILE};
    struct map folders = {0};
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (struct change *change = share.changes; status == 0 && change < share.end; change++)
            if (change->kind == kinds[i])
                status = conclude(share.batch, change, form_check_change(change, &folders, error),
                                  error);
    map_destroy(&folders);
    return status;
}

/* They come last, since a sound takes whatever room is left. */
static int put_sounds(struct share share, struct error *error)
{
    return put_files(share, PUT_SOUNDS, error);
}

/* A picture is matched to the palette that another archive has been given, and a sound to the room
 * that another's pictures leave. */
static int show_to_siblings(struct share share, struct error *error)
{
    (void)error;
    if ((size_t)(share.end - share.changes) < share.batch->changes.count &&
        editor_archive(share.editor) != share.changes->start)
        editor_show(share.editor);
    return 0;
}

static bool comes_first(const struct change *change)
{
    const struct archive *archive = editor_archive(change->editor);
    return is_raw(change) || (archive && change->path && view_of_path(change->path) == VIEW_TEXT &&
                              is_palette(catalog_lookup(archive, change->path, true)));
}

/* It is the only change to its file, which may be damaged or no archive. */
static bool is_of_whole_file(const struct change *change)
{
    return change->kind == CHANGE_VERSION || change->kind == CHANGE_WHOLE;
}

static int judge_all(struct batch *batch, struct error *error)
{
    struct judge judge = {.batch = batch};
    int status = 0;
    for (size_t i = 0; i < batch->changes.count; i++)
        judge.raw_changes |= batch->changes.count > 1 && comes_first(&batch->changes.at[i]);
    for (size_t i = 0; status == 0 && i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        if (is_of_whole_file(change))
            continue;
        if (!editor_archive(change->editor))
            status = fail(error, EBADMSG, "%s is damaged", editor_label(change->editor));
        else
            change->start = archive_get(editor_archive(change->editor));
        if (status == 0 && change->kind != CHANGE_ENTRIES && change->kind != CHANGE_ORIGINAL)
            status = conclude(batch, change, judge_change(&judge, change, error), error);
    }
    map_destroy(&judge.claims);
    return status;
}

static void end_remarks(struct batch *batch)
{
    for (size_t i = 0; i < batch->changes.count; i++) {
        struct change *change = &batch->changes.at[i];
        if (change->outcome == OUTCOME_TAKEN && !(batch->may_wait && change_is_lone_frame(change)))
            change_say(&change->remark, buffer_text(&change->warning));
    }
}

typedef int phase(struct share share, struct error *error);

/* Each is run for all archives before the next. */
static int run_phases(struct batch *batch, phase *const *phases, struct error *error)
{
    struct change *changes = batch->changes.at;
    int status = 0;
    for (; *phases; phases++) {
        for (size_t first = 0, end = 0; status == 0 && first < batch->changes.count; first = end) {
            while (end < batch->changes.count && changes[end].editor == changes[first].editor)
                end++;
            struct share share = {batch, changes[first].editor, changes + first, changes + end};
            if (*phases == put_entries || !is_of_whole_file(share.changes))
                status = (*phases)(share, error);
        }
    }
    return status;
}

int changes_apply(struct batch *batch, struct error *error)
{
    static phase *const before_pictures[] = {put_entries,  put_raw_files,    put_names,
                                             put_palettes, show_to_siblings, judge_recolourings,
                                             NULL};
    static phase *const after_pictures[] = {put_views, check_forms, show_to_siblings, put_sounds,
                                            NULL};
    int status = judge_all(batch, error);
    if (status == 0)
        status = run_phases(batch, before_pictures, error);
    if (status == 0)
        status = put_pictures(batch, error);
    if (status == 0)
        status = run_phases(batch, after_pictures, error);
    if (status != 0 || batch->is_followed)
        return status;
    status = loadable_check_limits(batch, error);
    for (; batch; batch = batch->earlier)
        end_remarks(batch);
    return status;
}

int changes_apply_entries(struct editor *editor, struct edit *entries, struct error *error)
{
    struct batch batch = {0};
    struct change change = {.kind = CHANGE_ENTRIES, .editor = editor, .entries = entries};
    int status = batch_add(&batch, change, error);
    if (status == 0)
        status = changes_apply(&batch, error);
    batch_destroy(&batch);
    return status;
}
