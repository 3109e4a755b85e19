#include "fs/folder/survey.h"

#include "formats/core/keys.h"
#include "formats/text/names.h"
#include "fs/folder/delivery.h"
#include "fs/system/threads.h"

#include <strings.h>

#define HELPED_FILES_MIN 64

static struct folder_file *claim_file(struct survey *survey, struct folder_archive *archive,
                                      const char *rest)
{
    struct path folded = path_fold_case(rest);
    struct folder_file *file = map_claim(&archive->by_path, folded.text, sizeof *file);
    if (!file || file->source)
        return file;
    struct path name = path_join(archive->prefix, rest);
    struct path path = path_join(rest, "");
    memcpy(path.text, folded.text, archive->volume ? strcspn(folded.text, "/") : 0);
    file->name = arena_strdup(&survey->arena, name.text);
    file->path = arena_strdup(&survey->arena, path.text);
    return file->name && file->path ? file : NULL;
}

/* Gives the rest of the name as `path`. */
static struct folder_archive *claim_archive(struct survey *survey, const char *name,
                                            const char **path)
{
    struct game *game = editing_game(survey->editing);
    const char *rest = NULL;
    struct source *source = source_follow(survey->top, name, true, &rest);
    struct volume *volume =
        source && !source->is_folder && *rest ? game_volume(game, source) : NULL;
    if (!volume || !volume_is_archive(volume)) {
        volume = NULL;
        rest = name;
    }
    struct folder_archive *archive =
        map_claim(&survey->by_real_path, volume ? volume->real_path : "", sizeof *archive);
    if (archive && !archive->prefix) {
        archive->volume = volume;
        archive->first_delivery = NO_VERSION;
        archive->prefix = arena_copy(&survey->arena, name, (size_t)(rest - name) - (rest > name));
        if (!archive->prefix || !array_add(&survey->archives, archive))
            return NULL;
    }
    *path = rest;
    return archive;
}

static struct folder_file *claim_name(struct survey *survey, const char *name)
{
    const char *rest = NULL;
    struct folder_archive *archive = claim_archive(survey, name, &rest);
    return archive ? claim_file(survey, archive, rest) : NULL;
}

static const struct config *config_of(const struct survey *survey)
{
    return &editing_game(survey->editing)->folder->config;
}

bool survey_has_loose_files(const struct survey *survey)
{
    return config_of(survey)->root && !survey->manifest->exists;
}

/* Only in an archive can a folder be a piece, which is an animation. */
static bool holds(const struct survey *survey, const struct folder_archive *archive,
                  const char *name)
{
    const char *rest = NULL;
    const struct source *source = source_follow(survey->root, name, true, &rest);
    return source && !*rest && (!source->is_folder || (archive->volume && source->child_count > 0));
}

static bool note_path(struct survey *survey, struct map *paths, const char *from, const char *to)
{
    struct path folded = path_fold_case(from);
    const char **slot = map_claim(paths, folded.text, sizeof *slot);
    return slot && (*slot = arena_strdup(&survey->arena, to));
}

struct path survey_follow_rename(const struct map *paths, const char *path)
{
    if (!paths->first)
        return path_join("", "");
    struct path whole = path_in_view(path);
    struct path folded = path_fold_case(whole.text);
    const char **other = map_find(paths, folded.text);
    return path_printf("%s%s", other ? *other : "", other ? path + strlen(whole.text) : "");
}

static int add_attribute(struct folder_archive *archive, struct folder_order order,
                         struct error *error)
{
    const struct format *format = volume_format(archive->volume);
    if (!format->attribute)
        return fail(error, EINVAL, "the pictures of this %s have no such mode", format->title);
    int status = format->validate_attribute(order.value, error);
    if (status != 0)
        return status;
    struct path folded = path_fold_case(order.path);
    struct folder_order *kept = map_claim(&archive->attributes, folded.text, sizeof *kept);
    if (kept)
        *kept = order;
    return kept ? 0 : fail_memory(error);
}

static int add_rename(struct survey *survey, struct folder_archive *archive,
                      struct folder_order order, struct error *error)
{
    struct path folder = path_folder(order.path);
    struct path path = path_join(folder.text, order.value);
    if (!*order.value || *order.value == '.' || strpbrk(order.value, "/\\") ||
        strlen(order.value) > NAME_MAX || !name_is_printable(order.value))
        return fail(error, EINVAL, "expected a new name without a folder, as in \"B.png\"");
    return note_path(survey, &archive->old_paths, path.text, order.path) &&
                   note_path(survey, &archive->new_paths, order.path, path.text) &&
                   array_add(&archive->orders, order)
               ? 0
               : fail_memory(error);
}

static int add_removal(struct survey *survey, struct folder_archive *archive,
                       struct folder_order order, struct error *error)
{
    bool is_frame =
        archive->volume && path_depth(order.path) == 3 && view_of_path(order.path) == VIEW_IMAGES;
    struct path old_path = survey_follow_rename(&archive->old_paths, order.path);
    struct path new_path = survey_follow_rename(&archive->new_paths, order.path);
    if (!is_frame && *new_path.text)
        return fail(error, EINVAL, "it is renamed too; keep only one of the two");
    if (holds(survey, archive, order.name) && (is_frame || !*old_path.text))
        return fail(error, EINVAL, "the folder holds it too; keep only one of the two");
    if (!is_frame && archive->volume)
        return array_add(&archive->orders, order) ? 0 : fail_memory(error);
    struct folder_file *file =
        claim_file(survey, archive, *new_path.text && !*old_path.text ? new_path.text : order.path);
    if (!file)
        return fail_memory(error);
    file->is_removed = true;
    return is_frame && survey->manifest->exists && !file->has_line
               ? fail(error, EINVAL, "the tree never had this frame")
               : 0;
}

static int add_row_removal(struct folder_archive *archive, struct folder_order order,
                           struct error *error)
{
    bool are_ids = json_is_array(order.ids);
    for (size_t i = 0; are_ids && i < json_array_size(order.ids); i++) {
        const char *id = json_string_value(json_array_get(order.ids, i));
        are_ids = id != NULL;
        order.hash = order.hash * 31 + bytes_hash(bytes_of_text(id ? id : ""));
    }
    if (!are_ids)
        return fail(error, EINVAL, "expected a list of IDs, as in [\"g000uu0010\"]");
    return array_add(&archive->orders, order) ? 0 : fail_memory(error);
}

static int claim_order(struct survey *survey, struct folder_order order, struct error *error)
{
    struct folder_archive *archive = claim_archive(survey, order.name, &order.path);
    if (!archive)
        return fail_memory(error);
    if (!archive->volume && order.kind != CONFIG_REMOVE)
        return fail(error, ENOENT, "it lies in no archive of the target");
    return order.kind == CONFIG_RENAME        ? add_rename(survey, archive, order, error)
           : order.kind == CONFIG_REMOVE      ? add_removal(survey, archive, order, error)
           : order.kind == CONFIG_REMOVE_ROWS ? add_row_removal(archive, order, error)
                                              : add_attribute(archive, order, error);
}

void survey_blame_order(const struct survey *survey, const struct folder_order *order,
                        struct error *error)
{
    error_prefix(error, "%s: \"%s\": \"%s\"", config_of(survey)->file.text,
                 config_order_name(order->kind), order->name);
}

static bool is_in_unread_view(const struct survey *survey, const char *name)
{
    if (!survey->makes_archive)
        return false;
    struct path folded = path_fold_case(name);
    enum view view = view_of_path(folded.text);
    return view != VIEW_COUNT && view != survey->makes_archive->view;
}

static int add_order(struct survey *survey, enum config_order kind, const char *written,
                     const json_t *json, struct error *error)
{
    struct path name = config_path(written ? written : "");
    if (is_in_unread_view(survey, name.text))
        return 0;
    struct path value = json_is_number(json) && kind == CONFIG_ATTRIBUTE
                            ? path_printf("%g", json_number_value(json))
                            : path_join(json_is_string(json) ? json_string_value(json) : "", "");
    struct folder_order order = {kind, arena_strdup(&survey->arena, name.text),
                                 .value = arena_strdup(&survey->arena, value.text), .ids = json,
                                 .hash = bytes_hash(bytes_of_text(value.text))};
    survey->has_foothold = true;
    if (!order.name || !order.value)
        return fail_memory(error);
    int status = *name.text ? claim_order(survey, order, error)
                            : fail(error, EINVAL, "expected a path, as a string");
    if (status != 0)
        survey_blame_order(survey, &order, error);
    return status;
}

static int add_orders(struct survey *survey, enum config_order kind, struct error *error)
{
    json_t *orders = config_orders(config_of(survey), kind);
    const char *name = NULL;
    json_t *value = NULL;
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(orders); i++)
        status = add_order(survey, kind, json_string_value(json_array_get(orders, i)), NULL, error);
    json_object_foreach (orders, name, value)
        if (status == 0)
            status = add_order(survey, kind, name, value, error);
    return status;
}

struct path survey_path_of_order(const struct folder_order *order)
{
    struct path path = path_join(config_order_name(order->kind), order->path);
    return path_fold_case(path.text);
}

const struct manifest_line *survey_delivered_order(const struct folder_archive *archive,
                                                   const struct folder_order *order)
{
    struct path path = survey_path_of_order(order);
    return map_find(&archive->delivered.lines, path.text);
}

void survey_pass_over_order(const struct survey *survey, const struct folder_archive *archive,
                            const struct folder_order *order)
{
    struct error note;
    if (order->kind == CONFIG_REMOVE || order->kind == CONFIG_REMOVE_ROWS ||
        survey_delivered_order(archive, order))
        return;
    error_format(&note, "skipped: an earlier mod or edit has removed it");
    survey_blame_order(survey, order, &note);
    problems_add(&editing_game(survey->editing)->problems, SEVERITY_WARNING, "%s", note.message);
}

/* A tree that holds a renamed file only under its new name has its base there. */
static struct folder_file *claim_line(struct survey *survey, const char *name,
                                      struct manifest_line *line)
{
    const char *rest = NULL;
    struct folder_archive *archive = claim_archive(survey, name, &rest);
    if (!archive || !archive->new_paths.first)
        return archive ? claim_file(survey, archive, rest) : NULL;
    struct path path = survey_follow_rename(&archive->new_paths, rest);
    struct path whole = path_in_view(rest);
    struct path old_name = path_join(archive->prefix, whole.text);
    whole = path_in_view(path.text);
    struct path new_name = path_join(archive->prefix, whole.text);
    bool has_moved = *path.text && !holds(survey, archive, old_name.text) &&
                     holds(survey, archive, new_name.text);
    line->key = has_moved && !line->key ? rest : line->key;
    return claim_file(survey, archive, has_moved ? path.text : rest);
}

static int add_lines(struct survey *survey, struct error *error)
{
    map_foreach (&survey->manifest->lines, pair) {
        struct manifest_line line = *(const struct manifest_line *)pair->value;
        struct folder_file *file = claim_line(survey, pair->key, &line);
        if (!file)
            return fail_memory(error);
        if (!folder_file_has_base(file))
            *file = (struct folder_file){file->name, file->path, .has_line = true, .line = line};
    }
    return 0;
}

struct hashed_file {
    const struct source *source;
    uint64_t hash;
    bool is_hashed;
};

/* Reading the files takes as long as all else, so a second thread does it meanwhile. */
struct hashing {
    struct store_pool *stores;
    ARRAY_OF(struct hashed_file) files;
    atomic_size_t next;
};

static int hash_file(struct store_pool *stores, struct hashed_file *file, struct error *error)
{
    int status = manifest_hash_file(stores, file->source->real_path, &file->hash, error);
    file->is_hashed = status == 0;
    return status == 0 ? 0 : fail_within(error, status, "%s", file->source->path);
}

static void hash_files(struct hashing *hashing,
                       void (*progress)(const char *label, size_t files_done))
{
    struct error ignored;
    for (size_t i; (i = hashing->next++) < hashing->files.count;) {
        if (progress)
            progress(hashing->files.at[i].source->name, i);
        hash_file(hashing->stores, &hashing->files.at[i], &ignored);
    }
}

static void *help_hashing(void *hashing)
{
    hash_files(hashing, NULL);
    return NULL;
}

static int add_file(struct survey *survey, struct hashed_file *hashed, struct error *error)
{
    const struct source *source = hashed->source;
    const char *name = path_within(source->path, survey->root->path);
    struct folder_file *file = claim_name(survey, name);
    int status = !file ? fail_memory(error)
                 : hashed->is_hashed
                     ? 0
                     : hash_file(editing_game(survey->editing)->stores, hashed, error);
    if (status != 0)
        return status;
    uint64_t hash = hashed->hash;
    /* Of two spellings, one that is as it was extracted says nothing. */
    bool is_old = file->has_line && hash == file->line.hash;
    if (file->source && hash != file->hash && !is_old &&
        !(file->has_line && file->hash == file->line.hash) &&
        (view_of_path(file->path) != VIEW_COUNT || survey_has_loose_files(survey)))
        return fail(error, EEXIST, "%s and %s are one file to the game, and differ; keep only one",
                    file->name, name);
    if (!file->source || !is_old) {
        file->source = source->real_path;
        file->hash = hash;
    }
    return 0;
}

int survey_load_deliveries(const struct survey *survey, struct editor *editor, struct manifest *out,
                           size_t *first, struct error *error)
{
    const struct history *history = editor_history(editor);
    const struct manifest *manifest = survey->manifest;
    json_t *names = manifest->exists
                        ? json_incref(manifest->packs)
                        : json_pack("[O]", json_array_get(survey->stack, survey->place));
    struct delivery_query query = {history, editor_extras(editor)->delivery, names,
                                   .stack = manifest->exists ? NULL : survey->stack,
                                   .place = survey->place};
    if (history->current != NO_VERSION && history_original_of(history, history->current) > 0)
        editor_original(editor, &query.original, error);
    int status = deliveries_load(query, out, first, error);
    json_decref(names);
    return status;
}

static int add_deliveries(struct survey *survey, struct folder_archive *archive,
                          struct error *error)
{
    int status = survey_load_deliveries(survey, archive->volume->editor, &archive->delivered,
                                        &archive->first_delivery, error);
    if (status != 0)
        return fail_within(error, status, "%s", archive->volume->label);
    map_foreach (&archive->delivered.lines, pair) {
        const struct manifest_line *line = pair->value;
        struct folder_file *file = claim_file(survey, archive, pair->key);
        if (!file)
            return fail_memory(error);
        if (file->line.packs <= line->packs) {
            file->has_line = file->was_delivered = true;
            file->line = *line;
        } else {
            file->line.is_in_game = true;
        }
    }
    return 0;
}

int survey_open_original(struct survey *survey, struct folder_archive *archive, struct error *error)
{
    struct editor *editor = archive->volume->editor;
    if (archive->original || !editor)
        return archive->original ? 0 : volume_archive(archive->volume, &archive->original, error);
    const struct history *history = editor_history(editor);
    bool is_exact = config_is_exact(config_of(survey));
    size_t first = archive->first_delivery;
    if (first != NO_VERSION)
        first = is_exact ? history->versions.at[first].parent : history_original_of(history, first);
    if (first != NO_VERSION && first != history_original_of(history, history->current) &&
        editor_open_version(editor, first, &survey->arena, &archive->original, error) == 0)
        return 0;
    const struct archive *original = editor_on_disk(editor);
    int status =
        is_exact && first == NO_VERSION && original ? 0 : editor_original(editor, &original, error);
    archive->original = status == 0 ? archive_get(original) : NULL;
    return status;
}

/* What version control and the like keep at the top is not even read. */
static bool is_hidden(const struct survey *survey, const struct source *source)
{
    struct source *game = survey->top;
    const char *rest = NULL;
    const char *name = path_within(source->path, survey->root->path);
    return is_in_unread_view(survey, name) ||
           (*name == '.' && !(game->is_folder && source_follow(game, name, true, &rest) && *rest));
}

static void warn_of_unread_views(const struct survey *survey)
{
    struct buffer names = {0};
    for (size_t i = 0; i < survey->root->child_count; i++) {
        const struct source *folder = &survey->root->children[i];
        if (folder->child_count > 0 && is_in_unread_view(survey, folder->name))
            buffer_printf(&names, "%s%s/", names.size ? ", " : "", folder->name);
    }
    if (names.size)
        problems_add(&editing_game(survey->editing)->problems, SEVERITY_WARNING,
                     "%s: skipped %s: --new %s reads only %s/", survey->folder, buffer_text(&names),
                     survey->makes_archive->name, view_name(survey->makes_archive->view));
    buffer_destroy(&names);
}

/* The folder may be a stranger's, and a link in it may lead to any of the user's files. */
static int list_sources(struct survey *survey, struct hashing *hashing, struct error *error)
{
    const struct game *game = editing_game(survey->editing);
    int status = source_scan(&survey->arena, survey->folder, NULL, true, &survey->root, error);
    if (status == 0)
        warn_of_unread_views(survey);
    for (struct source *file = survey->root; status == 0 && file;
         file = source_next(survey->root, file)) {
        if (is_hidden(survey, file))
            continue;
        if (file->is_unreadable && !survey->manifest->exists)
            status = fail(error, EACCES, "%s: %s", file->path, strerror(EACCES));
        else if (file->left_out && survey_has_loose_files(survey))
            status =
                fail(error, EINVAL, "%s/%s is no plain file, nor a link to one; put a copy there",
                     file->path, file->left_out->name);
        else if (!path_within(file->real_path, survey->folder) &&
                 !path_within(file->real_path, game->root->path))
            status =
                fail(error, EINVAL, "%s is a link that leads out of the folder; put a copy there",
                     file->path);
        else if (!file->is_folder &&
                 !array_add(&hashing->files, (struct hashed_file){.source = file}))
            status = fail_memory(error);
    }
    if (status == 0 && !survey->manifest->exists && !survey_has_loose_files(survey))
        source_warn_of_left_out(survey->root, &editing_game(survey->editing)->problems);
    return status;
}

static bool path_ends_in(const char *path, const char *end)
{
    size_t length = strlen(end);
    const char *at = path + strlen(path) - min_u64(strlen(path), length);
    return strcasecmp(at, end) == 0 && (at == path || at[-1] == '/');
}

/* Who makes a mod from one archive need not know which folder of the game that lies in. */
static int find_top(struct survey *survey, struct error *error)
{
    struct game *game = editing_game(survey->editing);
    const char *written = config_archive(config_of(survey));
    const char *rest = NULL;
    survey->top = game->root;
    if (!written || !*written || !game->root->is_folder)
        return 0;
    struct path name = config_path(written);
    struct source *found = source_follow(game->root, name.text, true, &rest);
    found = found && !*rest && !found->is_folder ? found : NULL;
    for (struct source *file = found ? NULL : game->root; file;
         file = source_next(game->root, file)) {
        if (file->is_folder || !path_ends_in(game_path_of(game, file), name.text))
            continue;
        if (found && strcmp(found->real_path, file->real_path) != 0)
            return fail(error, EINVAL, "%s: \"archive\" may be %s or %s; give its whole path there",
                        config_of(survey)->file.text, game_path_of(game, found),
                        game_path_of(game, file));
        found = file;
    }
    struct volume *volume = found ? game_volume(game, found) : NULL;
    if (!volume || !volume_is_archive(volume))
        return fail(error, ENOENT, "%s: \"archive\": %s has no archive %s",
                    config_of(survey)->file.text, game->root->path, name.text);
    survey->top = found;
    return 0;
}

int survey_make(struct survey *survey, void (*progress)(const char *label, size_t files_done),
                struct error *error)
{
    struct hashing hashing = {.stores = editing_game(survey->editing)->stores};
    pthread_t helper;
    int status = find_top(survey, error);
    if (status == 0)
        status = list_sources(survey, &hashing, error);
    if (status == 0)
        status = add_orders(survey, CONFIG_RENAME, error);
    bool has_helper = hashing.files.count >= HELPED_FILES_MIN &&
                      threads_start_elsewhere(&helper, help_hashing, &hashing) == 0;
    if (status == 0)
        status = add_lines(survey, error);
    hash_files(&hashing, progress);
    if (has_helper)
        pthread_join(helper, NULL);
    for (size_t i = 0; status == 0 && i < hashing.files.count; i++)
        status = add_file(survey, &hashing.files.at[i], error);
    free(hashing.files.at);
    for (enum config_order kind = CONFIG_REMOVE; status == 0 && kind < CONFIG_ORDER_COUNT; kind++)
        status = add_orders(survey, kind, error);
    for (size_t i = 0; status == 0 && i < survey->archives.count; i++) {
        struct folder_archive *archive = survey->archives.at[i];
        if (archive->volume && archive->volume->editor)
            status = add_deliveries(survey, archive, error);
        map_foreach (&archive->by_path, pair)
            if (!array_add(&archive->files, (struct folder_file *)pair->value))
                status = fail_memory(error);
    }
    return status;
}

void survey_destroy(struct survey *survey)
{
    for (size_t i = 0; i < survey->archives.count; i++) {
        map_destroy(&survey->archives.at[i]->by_path);
        map_destroy(&survey->archives.at[i]->attributes);
        map_destroy(&survey->archives.at[i]->old_paths);
        map_destroy(&survey->archives.at[i]->new_paths);
        free(survey->archives.at[i]->orders.at);
        free(survey->archives.at[i]->files.at);
        archive_put(survey->archives.at[i]->original);
        manifest_destroy(&survey->archives.at[i]->delivered);
    }
    free(survey->archives.at);
    map_destroy(&survey->by_real_path);
    arena_destroy(&survey->arena);
}

const struct catalog_node *folder_file_find(const struct archive *archive,
                                            const struct folder_file *file)
{
    const struct catalog_node *node = keys_find(archive, folder_file_key(file));
    return node ? node : catalog_lookup(archive, file->path, true);
}
