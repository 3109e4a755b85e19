#include "fs/change/loadable.h"

#include "fs/limits/limits.h"

/* Saves to different archives run side by side, and each must count those before it. */
static pthread_mutex_t weighing = PTHREAD_MUTEX_INITIALIZER;

static int decode_file(void *archive, const struct catalog_node *file, struct error *error)
{
    struct buffer made = {0};
    int status = content_is_stored(file) ? 0 : content_make(archive, file, &made, error);
    buffer_destroy(&made);
    return status;
}

static int decode(const struct archive *archive, const struct catalog_node *node,
                  struct error *error)
{
    return catalog_each_file(archive, node, decode_file, (void *)archive, error);
}

/* A raw file that was taken, and what one view makes of its entry. */
struct suspect {
    uint32_t id;
    struct change *change;
    const struct catalog_node *before;
    bool is_shown;
};

typedef ARRAY_OF(struct suspect) suspect_list;

static int compare_suspects(const void *a, const void *b)
{
    return compare_u64(((const struct suspect *)a)->id, ((const struct suspect *)b)->id);
}

static struct suspect *find_suspect(const suspect_list *suspects, const struct archive *archive,
                                    const struct catalog_node *node)
{
    const struct item *item = node_first_item(node);
    struct suspect wanted = {.id = item_entry(archive, item)->id};
    return item->type->is_assembled
               ? NULL
               : bsearch(&wanted, suspects->at, suspects->count, sizeof wanted, compare_suspects);
}

static void convict(struct suspect *suspect, const struct archive *before, const char *cause)
{
    const struct item *item = node_first_item(suspect->before);
    struct change *change = suspect->change;
    struct error ignored;
    if (change->outcome == OUTCOME_REFUSED || decode(before, suspect->before, &ignored) != 0)
        return;
    change->outcome = OUTCOME_REFUSED;
    change->remark.size = 0;
    buffer_printf(&change->remark,
                  "its %s in %s/ would no longer decode: %s. A file saved there is converted; "
                  "here " LIMITS_CURE,
                  item->type->kind, view_name(item->view), cause);
}

static int list_view(const struct archive *archive, enum view view,
                     const struct catalog_node **nodes, uint32_t *count, struct error *error)
{
    const struct catalog_node *folder = NULL;
    int status = catalog_view(archive, view, &folder, error);
    *nodes = status == 0 ? catalog_children(archive, folder) : NULL;
    *count = *nodes ? folder->child_count : 0;
    return status_blames_machine(status) ? status : 0;
}

/* Where its name tells an entry's kind, a rename may mean to change that. */
static bool is_renamed(const struct suspect *suspect, const struct archive *before,
                       const struct archive *archive)
{
    const struct entry *was = archive_find(before, suspect->id);
    const struct entry *is = archive_find(archive, suspect->id);
    return was && is && strcmp(was->name, is->name) != 0;
}

/* The listing of the file on disk outlasts the saves, so an entry without views costs none. */
static int check_view(const struct archive *before, const struct archive *archive, enum view view,
                      suspect_list *suspects, struct error *error)
{
    const struct catalog_node *nodes = NULL;
    uint32_t count = 0;
    bool is_any_shown = false;
    int status = list_view(before, view, &nodes, &count, error);
    for (uint32_t i = 0; i < count; i++) {
        struct suspect *suspect = find_suspect(suspects, before, &nodes[i]);
        if (suspect)
            suspect->before = &nodes[i];
        is_any_shown |= suspect != NULL;
    }
    if (status != 0 || !is_any_shown)
        return status;
    /* The damage is not in any archive yet. */
    problems_mute(true);
    status = list_view(archive, view, &nodes, &count, error);
    for (uint32_t i = 0; status == 0 && i < count; i++) {
        struct suspect *suspect = find_suspect(suspects, archive, &nodes[i]);
        int verdict = suspect && suspect->before ? decode(archive, &nodes[i], error) : 0;
        if (status_blames_machine(verdict))
            status = verdict;
        else if (verdict != 0)
            convict(suspect, before, error->message);
        if (suspect)
            suspect->is_shown = true;
    }
    problems_mute(false);
    for (struct suspect *suspect = suspects->at; suspect != array_end(suspects); suspect++) {
        if (status == 0 && suspect->before && !suspect->is_shown &&
            !is_renamed(suspect, before, archive))
            convict(suspect, before, "it is cut short, or another kind of file");
        *suspect = (struct suspect){.id = suspect->id, .change = suspect->change};
    }
    return status;
}

/* Listing views may read the start of every entry. */
static const struct archive *narrow(const struct archive *archive, const suspect_list *suspects)
{
    if (!archive->format->has_separate_views)
        return archive_get(archive);
    uint32_t *ids = calloc(suspects->count, sizeof *ids);
    for (size_t i = 0; ids && i < suspects->count; i++)
        ids[i] = suspects->at[i].id;
    const struct archive *part = ids ? archive_select(archive, ids, suspects->count) : NULL;
    free(ids);
    return part;
}

int loadable_check_views(struct change *changes, size_t count, struct error *error)
{
    static const enum view views[] = {VIEW_IMAGES, VIEW_TEXT, VIEW_AUDIO};
    const struct archive *archive = editor_archive(changes->editor);
    suspect_list suspects = {0};
    int status = 0;
    for (struct change *change = changes; status == 0 && change < changes + count; change++) {
        /* Only `pack` can empty an entry, and the format says if its game can do without. */
        bool is_suspect = change->outcome == OUTCOME_TAKEN && change->kind == CHANGE_FILE &&
                          change->was && change->was->item->view == VIEW_RAW &&
                          change->files->content.size > 0 && limits_apply(archive);
        if (is_suspect &&
            !array_add(&suspects,
                       (struct suspect){.id = item_entry(change->start, change->was->item)->id,
                                        .change = change}))
            status = fail_memory(error);
    }
    if (suspects.count == 0)
        return status;
    qsort(suspects.at, suspects.count, sizeof *suspects.at, compare_suspects);
    const struct archive *before = narrow(editor_on_disk(changes->editor), &suspects);
    const struct archive *after = narrow(archive, &suspects);
    if (!before || !after)
        status = fail_memory(error);
    for (size_t i = 0; status == 0 && i < COUNT_OF(views); i++)
        status = check_view(before, after, views[i], &suspects, error);
    archive_put(before);
    archive_put(after);
    free(suspects.at);
    return status;
}

/* Goes through the batch's changes, then those of the earlier ones. Start `next` at 0. */
static struct change *next_change(const struct batch **batch, size_t *next)
{
    for (; *batch && *next == (*batch)->changes.count; *batch = (*batch)->earlier)
        *next = 0;
    return *batch ? &(*batch)->changes.at[(*next)++] : NULL;
}

/* In the change's file, or 0. */
static uint32_t find_line(const struct change *change, const struct excess *excess)
{
    uint32_t line = 0;
    if (excess->is_of_piece && excess->piece < change->lines.size / sizeof line && change->was &&
        change->was->item->entry == excess->first_entry)
        memcpy(&line, change->lines.at + excess->piece * sizeof line, sizeof line);
    return line;
}

static struct change *find_largest(const struct batch *batch, const struct excess *excess)
{
    struct change *largest = NULL;
    int64_t most = INT64_MIN;
    size_t next = 0;
    for (struct change *change; (change = next_change(&batch, &next));) {
        if (editor_volume(change->editor) != excess->party->volume ||
            change->outcome == OUTCOME_LEFT || change->outcome == OUTCOME_WAITS)
            continue;
        if (find_line(change, excess))
            return change;
        const struct item *item = change->was ? change->was->item : NULL;
        const struct entry *was = item ? item_entry(change->start, item) : NULL;
        const struct entry *is = was && editor_archive(change->editor)
                                     ? archive_find(editor_archive(change->editor), was->id)
                                     : NULL;
        int64_t growth = is && item->entry - excess->first_entry < excess->entry_count
                             ? (int64_t)(is->data.size - was->data.size)
                             : INT64_MIN;
        if (!largest || growth > most) {
            largest = change;
            most = growth;
        }
    }
    return largest;
}

static int tell_excess(const struct batch *batch, const struct excess *excess, struct error *error)
{
    struct change *change =
        excess->verdict == VERDICT_AS_IT_WAS ? NULL : find_largest(batch, excess);
    if (change && excess->verdict == VERDICT_ROOM)
        change_say(&change->warning, excess->message);
    if (!change || excess->verdict != VERDICT_REFUSED)
        return 0;
    /* A string may be both too wide and too high. */
    uint32_t line = find_line(change, excess);
    const struct bad_lines *told = &change->excesses;
    if (line > 0 && told->all.count > 0 && told->all.at[told->all.count - 1].number == line)
        return 0;
    error_format(error, "%s; %s%s" LIMITS_CURE, excess->message, excess->cure ? excess->cure : "",
                 excess->cure ? ", or " : "");
    return bad_lines_add(&change->excesses, line, -EINVAL, error);
}

static void refuse_excesses(struct change *change)
{
    struct edit others = {0};
    struct error first;
    if (bad_lines_finish(&change->excesses, 0, &others, &first) == 0)
        return;
    if (change->outcome == OUTCOME_REFUSED) {
        buffer_printf(&change->faults, "%s\n", first.message);
    } else {
        change->outcome = OUTCOME_REFUSED;
        change->remark.size = 0;
        buffer_add_text(&change->remark, first.message);
        change_say(&change->remark, buffer_text(&change->warning));
    }
    buffer_add(&change->faults, others.notes.at, others.notes.size);
    edit_destroy(&others);
}

static bool any_is_refused(const struct scales *scales)
{
    for (size_t i = 0; i < scales->excesses.count; i++)
        if (scales->excesses.at[i].verdict == VERDICT_REFUSED)
            return true;
    return false;
}

/* Weighs the archive as if every frame of the folder were this one, which makes the deltas as small
 * as any neighbours could. */
static bool could_fit_other_neighbours(const struct change *change, struct scales *scales)
{
    const struct catalog_node *folder = change->was->parent;
    const struct archive *still = NULL;
    struct edit edit = {0};
    struct error ignored;
    struct new_frame *frames = folder->item->type->import_frames
                                   ? arena_alloc(&edit.arena, folder->child_count, sizeof *frames)
                                   : NULL;
    for (uint32_t i = 0; frames && i < folder->child_count; i++)
        frames[i] =
            (struct new_frame){.name = change->was->name, .content = change->files->content};
    bool fits = frames &&
                content_import_frames(change->start, folder, frames, &edit, &ignored) == 0 &&
                archive_apply(change->start, &edit, &still, &ignored) == 0;
    if (fits) {
        party_replace(scales->parties.at[0], still);
        scales->excesses.count = 0;
        fits = scales_weigh(scales, &ignored) == 0 && !any_is_refused(scales);
    }
    archive_put(still);
    edit_destroy(&edit);
    return fits;
}

/* A batch that may wait has one change. */
static void hold_for_neighbours(struct change *change, struct scales *scales)
{
    if (!change_is_lone_frame(change) || !could_fit_other_neighbours(change, scales))
        return;
    change->outcome = OUTCOME_WAITS;
    editor_stage_archive(change->editor, change->start);
    editor_drop_steps(change->editor);
}

int loadable_check_limits(struct batch *batch, struct error *error)
{
    struct scales scales = {0};
    int status = 0;
    bool is_refused = false;
    const struct batch *at = batch;
    size_t next = 0;
    for (struct change *change; status == 0 && (change = next_change(&at, &next));) {
        bool has_good_lines = change->outcome == OUTCOME_REFUSED && change->lines.size > 0;
        is_refused |= has_good_lines;
        scales.writes_copy = !editor_state(change->editor)->durable;
        if ((change->outcome == OUTCOME_TAKEN || has_good_lines) &&
            change->kind != CHANGE_ENTRIES && change->kind != CHANGE_VERSION &&
            editor_archive(change->editor))
            status = scales_add(&scales, editor_volume(change->editor),
                                editor_archive(change->editor), ROLE_CHANGED, error);
    }
    size_t changed_count = scales.parties.count;
    pthread_mutex_lock(&weighing);
    if (status == 0)
        status = scales_add_sharers(&scales, error);
    if (status == 0)
        status = scales_weigh(&scales, error);
    for (size_t i = 0; status == 0 && i < scales.excesses.count; i++)
        status = tell_excess(batch, &scales.excesses.at[i], error);
    at = batch;
    next = 0;
    for (struct change *change; (change = next_change(&at, &next));)
        refuse_excesses(change);
    is_refused |= status != 0 || any_is_refused(&scales);
    if (status == 0 && is_refused && batch->may_wait)
        hold_for_neighbours(batch->changes.at, &scales);
    for (size_t i = 0; !is_refused && scales.parties.count > changed_count && i < changed_count;
         i++)
        editor_show(scales.parties.at[i]->volume->editor);
    pthread_mutex_unlock(&weighing);
    scales_destroy(&scales);
    return status;
}
