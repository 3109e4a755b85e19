#include "fs/folder/plan.h"

#include "formats/core/keys.h"
#include "formats/text/names.h"
#include "fs/change/frames.h"
#include "fs/change/judge.h"
#include "fs/folder/animated.h"
#include "fs/folder/delivery.h"
#include "fs/folder/pairs.h"
#include "fs/state/migrate.h"
#include "fs/system/threads.h"
#include "fs/tree/text_page.h"

#include <inttypes.h>
#include <strings.h>

struct planner {
    struct plan *plan;
    const struct survey *survey;
    const struct folder_archive *archive;
    struct editor *editor;
    ARRAY_OF(struct unit) units;
    struct pairs pairs;
};

static int compare_frame_files(const void *a, const void *b)
{
    return frame_name_compare(path_name((*(struct folder_file *const *)a)->path),
                              path_name((*(struct folder_file *const *)b)->path));
}

static int compare_units(const void *a, const void *b)
{
    return strcmp(((const struct unit *)a)->files[0]->path,
                  ((const struct unit *)b)->files[0]->path);
}

/* A folder in images/ holds frames, unless the archive has one there that holds separate pictures.
 */
static bool is_frame(const struct planner *planner, const struct folder_file *file)
{
    if (path_depth(file->path) != 3 || view_of_path(file->path) != VIEW_IMAGES)
        return false;
    struct path key = path_folder(folder_file_key(file));
    const struct catalog_node *folder = keys_find(editor_archive(planner->editor), key.text);
    return !folder || folder->item;
}

static struct path whole_of(const struct unit *unit, const char *path)
{
    return unit->is_folder ? path_folder(path) : path_join(path, "");
}

static struct folder_order *attribute_of(const struct planner *planner, const struct unit *unit)
{
    if (!planner->archive->attributes.first || unit->present_count == 0)
        return NULL;
    struct path path = whole_of(unit, unit->files[0]->path);
    struct path folded = path_fold_case(path.text);
    struct folder_order *order = map_find(&planner->archive->attributes, folded.text);
    if (order || unit->is_folder || !name_has_extension(folded.text, ".png"))
        return order;
    /* The tree shows an animated PNG as a folder. */
    *strrchr(folded.text, '.') = '\0';
    return map_find(&planner->archive->attributes, folded.text);
}

static int find_units(struct planner *planner, const struct folder_archive *archive,
                      struct error *error)
{
    for (size_t first = 0, end = 0; first < archive->files.count; first = end) {
        struct unit unit = {.files = &archive->files.at[first],
                            .is_folder = is_frame(planner, archive->files.at[first])};
        size_t length = (size_t)(path_name(unit.files[0]->path) - unit.files[0]->path);
        bool is_touched = false;
        do {
            const struct folder_file *file = archive->files.at[end++];
            is_touched |= !folder_file_is_untouched(file);
            unit.present_count += file->source != NULL;
            unit.based_count += folder_file_has_base(file);
        } while (unit.is_folder && end < archive->files.count &&
                 path_depth(archive->files.at[end]->path) == 3 &&
                 strncasecmp(archive->files.at[end]->path, unit.files[0]->path, length) == 0);
        unit.count = end - first;
        qsort(unit.files, unit.count, sizeof(struct folder_file *), compare_frame_files);
        if ((is_touched || attribute_of(planner, &unit)) && !array_add(&planner->units, unit))
            return fail_memory(error);
    }
    if (planner->units.count > 0)
        qsort(planner->units.at, planner->units.count, sizeof(struct unit), compare_units);
    return 0;
}

static struct path content_name(const struct unit *unit, uint64_t hash)
{
    return path_printf("%d %d %" PRIx64, (int)view_of_path(unit->files[0]->path), unit->is_folder,
                       hash);
}

/* A new file with the content of a missing one is that one, renamed. So is a folder with a frame
 * that only one missing folder had. */
static int find_renames(struct planner *planner, struct error *error)
{
    struct map missing = {0};
    struct unit *end = array_end(&planner->units);
    bool are_noted = true;
    for (struct unit *unit = planner->units.at; unit < end; unit++) {
        for (size_t i = 0; are_noted && unit->present_count == 0 && i < unit->count; i++) {
            const struct folder_file *file = unit->files[i];
            struct path name = content_name(unit, file->line.hash);
            struct unit **first = map_claim(&missing, name.text, sizeof(struct unit *));
            are_noted = first != NULL;
            if (first && !unit->is_folder)
                unit->next_alike = *first;
            if (first)
                *first = unit->is_folder && *first && *first != unit ? end : unit;
        }
    }
    for (struct unit *unit = planner->units.at; unit < end; unit++) {
        bool is_new =
            unit->based_count == 0 && (unit->is_folder || path_depth(unit->files[0]->path) == 2);
        for (size_t i = 0; is_new && !unit->renamed_from && i < unit->count; i++) {
            struct path name = content_name(unit, unit->files[i]->hash);
            struct unit **first = map_find(&missing, name.text);
            if (!first || !*first || *first == end || (*first)->is_renamed)
                continue;
            unit->renamed_from = *first;
            unit->renamed_from->is_renamed = true;
            *first = unit->renamed_from->next_alike;
        }
    }
    map_destroy(&missing);
    return are_noted ? 0 : fail_memory(error);
}

static int add_change(struct planner *planner, const struct unit *unit, struct change change,
                      struct error *error)
{
    struct plan *plan = planner->plan;
    const struct unit *old = unit->renamed_from ? unit->renamed_from : unit;
    struct changed_file *files = calloc(planner->pairs.all.count + 1, sizeof *files);
    bool is_noted = files != NULL;
    for (size_t i = 0; is_noted && i < planner->pairs.all.count; i++) {
        const struct pair *pair = &planner->pairs.all.at[i];
        files[i] = pair->changed;
        files[i].name = unit->is_folder ? pair->changed.name : NULL;
        is_noted =
            !pair->file ||
            array_add(&plan->files,
                      (struct planned_file){
                          planner->editor, pair->file, plan->batch.changes.count, i,
                          change.sets_frames ? (uint32_t)i : pair->changed.frame, .order = NULL});
    }
    for (size_t i = 0; is_noted && i < old->count; i++)
        if (!old->files[i]->source && !unit->animated)
            is_noted = array_add(&plan->files,
                                 (struct planned_file){planner->editor, .file = old->files[i]});
    if (is_noted && unit->animated)
        is_noted =
            array_add(&plan->files, (struct planned_file){planner->editor, unit->animated,
                                                          plan->batch.changes.count,
                                                          .frame = NO_FRAME, .is_animated = true});
    change.files = files;
    change.file_count = planner->pairs.all.count;
    int status = is_noted ? batch_add(&plan->batch, change, error) : fail_memory(error);
    free(files);
    return status;
}

int plan_note_order(struct plan *plan, struct editor *editor, const struct folder_order *order,
                    const char *key, bool has_change, struct error *error)
{
    struct planned_file planned = {editor,
                                   .change = has_change ? plan->batch.changes.count : NO_CHANGE,
                                   .order = order, .key = arena_strdup(&plan->batch.arena, key)};
    return planned.key && array_add(&plan->files, planned) ? 0 : fail_memory(error);
}

/* A mode is delivered once, like a file. Its base is what was delivered, or else for a mod the
 * original's. A manifest has none. */
static int give_attribute(struct planner *planner, struct folder_order *order,
                          struct change *change, struct path *base, struct error *error)
{
    const struct archive *original = planner->archive->original;
    const struct manifest_line *delivered = survey_delivered_order(planner->archive, order);
    bool is_mod = planner->plan->batch.is_mod;
    const struct archive *archive = editor_archive(planner->editor);
    const struct catalog_node *node =
        change->key ? keys_find(archive, change->key) : catalog_lookup(archive, change->path, true);
    order->is_planned = true;
    if (delivered && delivered->hash == order->hash && node &&
        !(is_mod && planner->survey->lays_again))
        return 0;
    struct path key = node ? key_of_node(archive, node) : path_join(change->path, "");
    *base = delivered && delivered->text && delivered->hash != order->hash
                ? path_join(delivered->text, "")
                : attribute_of_node(original, is_mod ? keys_find(original, key.text) : NULL);
    change->attribute = order->value;
    change->base_attribute = *base->text ? base->text : NULL;
    return plan_note_order(planner->plan, planner->editor, order, key.text, true, error);
}

/* Version 1 did not note what it had packed, so only the time tells that a file was edited again.
 */
static bool is_newer_than_manifest(const struct survey *survey, const struct folder_file *file)
{
    struct path path = path_join(survey->folder, MANIFEST_NAME);
    struct stat manifest;
    struct stat own;
    return !file->source || (stat(path.text, &manifest) == 0 && stat(file->source, &own) == 0 &&
                             nanoseconds_of(own.st_mtim) >= nanoseconds_of(manifest.st_mtim));
}

static const json_t *rows_removed_from(const struct folder_archive *archive, const char *path)
{
    for (size_t i = 0; i < archive->orders.count; i++)
        if (archive->orders.at[i].kind == CONFIG_REMOVE_ROWS &&
            strcasecmp(archive->orders.at[i].path, path) == 0)
            return archive->orders.at[i].ids;
    return NULL;
}

static int plan_unit(struct planner *planner, const struct unit *unit, struct error *error)
{
    const struct unit *old = unit->renamed_from ? unit->renamed_from : unit;
    const struct folder_file *file = unit->files[0];
    const struct folder_file *based = NULL;
    bool was_packed = false;
    for (size_t i = old->count; i-- > 0;) {
        based = folder_file_has_base(old->files[i]) ? old->files[i] : based;
        was_packed |= old->files[i]->line.mark == MANIFEST_PACKED &&
                      is_newer_than_manifest(planner->survey, old->files[i]);
    }
    struct path path = whole_of(unit, file->path);
    struct path label =
        unit->animated ? path_join(unit->animated->name, "") : whole_of(unit, file->name);
    struct path key = whole_of(unit, based ? folder_file_key(based) : "");
    struct path old_path = whole_of(unit, old->files[0]->path);
    struct change change = {
        .kind = unit->present_count == 0 && !(unit->is_folder && planner->pairs.original)
                    ? CHANGE_REMOVAL
                : unit->is_folder ? CHANGE_FRAMES
                                  : CHANGE_FILE,
        .editor = planner->editor,
        .key = based ? key.text : NULL,
        .path = path.text,
        .label = label.text,
        .old_path = old != unit ? old_path.text : NULL,
        .barred_rows = rows_removed_from(planner->archive, path.text),
        .wins = was_packed && history_ends_in_version_1(editor_history(planner->editor))};
    struct folder_order *attribute = attribute_of(planner, unit);
    struct path base;
    int status = pairs_make(&planner->pairs, unit, &change, error);
    if (status == 0 && attribute)
        status = give_attribute(planner, attribute, &change, &base, error);
    return status == 0 ? add_change(planner, unit, change, error) : status;
}

static int unfold_and_plan(struct planner *planner, struct unit *unit, struct error *error)
{
    struct batch *batch = &planner->plan->batch;
    struct buffer notes = {0};
    int status = animated_unfold(&planner->pairs, planner->archive, unit, &notes, error);
    if (status == 0)
        status = plan_unit(planner, unit, error);
    if (status == 0)
        change_say(&batch->changes.at[batch->changes.count - 1].warning, buffer_text(&notes));
    buffer_destroy(&notes);
    return status;
}

/* For a picture that the folder does not hold. */
static int plan_attribute(struct planner *planner, struct folder_order *order, struct error *error)
{
    const struct archive *archive = editor_archive(planner->editor);
    const struct archive *original = planner->archive->original;
    struct path path = survey_follow_rename(&planner->archive->old_paths, order->path);
    const struct catalog_node *was =
        catalog_lookup(original, *path.text ? path.text : order->path, true);
    struct path key = was ? key_of_node(original, was) : path_join("", "");
    const struct catalog_node *node =
        was ? keys_find(archive, key.text) : catalog_lookup(archive, order->path, true);
    if (was && !node) {
        survey_pass_over_order(planner->survey, planner->archive, order);
        return 0;
    }
    if (!node || !node->item || path_depth(order->path) != 2) {
        error_format(error, "no such picture; name a .png in images/, or an animation's folder");
        survey_blame_order(planner->survey, order, error);
        return -ENOENT;
    }
    struct path base;
    path = path_of_node(node);
    struct change change = {.kind = node->is_folder ? CHANGE_FRAMES : CHANGE_FILE,
                            .editor = planner->editor,
                            .path = path.text,
                            .label = order->name};
    int status = give_attribute(planner, order, &change, &base, error);
    return status == 0 ? batch_add(&planner->plan->batch, change, error) : status;
}

int plan_archive(struct plan *plan, struct survey *survey, struct folder_archive *archive,
                 struct error *error)
{
    struct planner planner = {.plan = plan, .survey = survey, .archive = archive};
    bool is_touched = archive->attributes.first != NULL;
    for (size_t i = 0; i < archive->files.count; i++)
        is_touched |= !folder_file_is_untouched(archive->files.at[i]);
    if (!is_touched)
        return 0;
    int status = editing_open(survey->editing, archive->volume, &planner.editor, error);
    if (status == 0 && !editor_archive(planner.editor))
        status = fail(error, EBADMSG, "it is damaged");
    if (status == 0 && archive->attributes.first)
        status = survey_open_original(survey, archive, error);
    if (status != 0)
        return fail_within(error, status, "%s", archive->volume->label);
    planner.pairs = (struct pairs){&plan->batch, planner.editor,
                                   .original = plan->batch.is_mod ? archive->original : NULL};
    status = find_units(&planner, archive, error);
    if (status == 0 && !plan->batch.is_mod)
        status = find_renames(&planner, error);
    for (size_t i = 0; status == 0 && i < planner.units.count; i++)
        if (!planner.units.at[i].is_renamed)
            status = unfold_and_plan(&planner, &planner.units.at[i], error);
    map_foreach (&archive->attributes, pair) {
        struct folder_order *order = pair->value;
        if (status == 0 && !order->is_planned)
            status = plan_attribute(&planner, order, error);
    }
    free(planner.units.at);
    free(planner.pairs.all.at);
    return status;
}

/* A new mode changes how the archive shows a picture that the folder has left alone. */
static bool has_only_new_mode(const struct change *change, const struct changed_file *changed)
{
    const struct catalog_node *was =
        change->attribute ? change_file_in(change->start, change->was, changed) : NULL;
    return was && fingerprint_now(change->start, was) == changed->base.fingerprint;
}

/* Its line has what the archive has been given: a mode, or the base of a table without its rows. */
static int add_order_line(const struct plan *plan, const struct planned_file *planned,
                          struct manifest *lines, struct error *error)
{
    struct change *change =
        planned->change == NO_CHANGE ? NULL : &plan->batch.changes.at[planned->change];
    const struct archive *archive = editor_archive(planned->editor);
    struct path path = survey_path_of_order(planned->order);
    struct path mode = attribute_of_node(archive, planned->order->kind == CONFIG_ATTRIBUTE
                                                      ? keys_find(archive, planned->key)
                                                      : NULL);
    struct manifest_line line = {planned->order->hash, MANIFEST_ABSENT, planned->order->hash,
                                 .key = planned->key};
    if (change && change->dropped_rows)
        line.text = buffer_text(&change->next_base);
    else if (change && *mode.text)
        line.text = change->attribute ? mode.text : change->base_attribute;
    return manifest_set(lines, path.text, line, error);
}

static const struct catalog_node *find_delivered(const struct change *change,
                                                 const struct planned_file *planned)
{
    const struct archive *archive = editor_archive(change->editor);
    const struct catalog_node *whole =
        change->was ? keys_find(archive, change->key) : catalog_lookup(archive, change->path, true);
    const struct catalog_node *node =
        change_file_in(archive, whole, &(struct changed_file){.frame = planned->frame});
    /* An animated PNG has become a folder, and from now on stands for that folder's preview. */
    if (!node && view_of_path(change->path) == VIEW_IMAGES &&
        (change->kind == CHANGE_FILE || planned->is_animated)) {
        struct path preview =
            path_printf("%s/%s%s", view_name(VIEW_PREVIEWS), path_name(change->path),
                        change->kind == CHANGE_FILE ? "" : ".png");
        node = catalog_lookup(archive, preview.text, true);
    }
    return node;
}

/* It is remembered for add_delivered_line(). */
static void learn_fingerprint(void *context, size_t number)
{
    const struct plan *plan = context;
    const struct planned_file *planned = &plan->files.at[number];
    if (!planned->file || !planned->file->source)
        return;
    const struct change *change = &plan->batch.changes.at[planned->change];
    const struct catalog_node *node = change->files[planned->position].action == FILE_PUT
                                          ? find_delivered(change, planned)
                                          : NULL;
    if (node && content_is_drawn(node))
        fingerprint_now(editor_archive(change->editor), node);
}

/* A file that was left keeps its base: the folder has not seen what the archive may have by now. */
static int add_delivered_line(const struct plan *plan, const struct planned_file *planned,
                              struct buffer *frames, struct manifest *lines, struct error *error)
{
    struct manifest_line line = {.mark = MANIFEST_ABSENT};
    if (planned->order)
        return add_order_line(plan, planned, lines, error);
    if (!planned->file) {
        line.hash = line.fingerprint = plan->batch.changes.at[planned->change].hash;
        return manifest_set(lines, DELIVERY_OF_WHOLE, line, error);
    }
    if (!planned->file->source)
        return manifest_set(lines, planned->file->path, line, error);
    struct change *change = &plan->batch.changes.at[planned->change];
    const struct changed_file *changed = &change->files[planned->position];
    const struct archive *archive = editor_archive(change->editor);
    const struct catalog_node *node = find_delivered(change, planned);
    struct path key =
        node ? key_of_node(archive, node) : path_join(folder_file_key(planned->file), "");
    line = (struct manifest_line){planned->file->hash,
                                  MANIFEST_PRESENT,
                                  changed->base.fingerprint,
                                  0,
                                  strcmp(key.text, planned->file->path) != 0 ? key.text : NULL,
                                  changed->base.text,
                                  NULL,
                                  .is_altered =
                                      changed->action == FILE_PUT && change->remark.size > 0};
    if (change->next_base.size > 0) {
        line.text = buffer_text(&change->next_base);
        line.fingerprint = bytes_hash(buffer_bytes(&change->next_base));
    } else if (node && (changed->action == FILE_PUT || changed->base.kind != BASE_KNOWN ||
                        planned->is_animated || has_only_new_mode(change, changed))) {
        line.fingerprint = fingerprint_now(archive, node);
    }
    if (planned->file->content) {
        animated_write_base(frames, &line);
        return buffer_status(frames, error);
    }
    if (planned->is_animated) {
        line.text = buffer_text(frames);
        line.is_altered = change->remark.size + change->warning.size > 0;
    }
    struct buffer page = {0};
    int status = node && node->item && node->item->type->has_pieces && !plan->batch.is_mod
                     ? text_page_of(archive, node, changed->content, &page, error)
                     : 0;
    line.codepage = page.size > 0 ? buffer_text(&page) : NULL;
    if (status == 0)
        status = manifest_set(lines, planned->file->path, line, error);
    buffer_destroy(&page);
    buffer_destroy(frames);
    return status;
}

int plan_deliver(const struct plan *plan, const json_t *name, const json_t *title,
                 struct error *error)
{
    int status = 0;
    threads_each(plan->files.count, learn_fingerprint, (void *)plan);
    for (size_t i = 0; status == 0 && i < plan->files.count;) {
        struct editor *editor = plan->files.at[i].editor;
        bool is_delivered = !plan->batch.is_mod || editor_is_edited(editor);
        struct manifest lines = {0};
        struct buffer frames = {0};
        for (; i < plan->files.count && plan->files.at[i].editor == editor; i++)
            if (status == 0 && is_delivered)
                status = add_delivered_line(plan, &plan->files.at[i], &frames, &lines, error);
        if (status == 0 && is_delivered)
            status = deliveries_add(&editor_extras(editor)->delivery, name, title, &lines, error);
        manifest_destroy(&lines);
        buffer_destroy(&frames);
    }
    return status;
}

void plan_destroy(struct plan *plan)
{
    batch_destroy(&plan->batch);
    free(plan->files.at);
}
