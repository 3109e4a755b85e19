#include "fs/change/versions.h"

#include "fs/change/apply.h"
#include "fs/change/aside.h"
#include "fs/change/commit.h"
#include "fs/tree/absent.h"
#include "fs/tree/printable.h"

/* The times of versions 1 and on. */
typedef ARRAY_OF(uint64_t) timeline;

static int compare_times(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool timeline_add(timeline *times, const struct history *history)
{
    for (size_t i = 1; i < history->versions.count; i++)
        if (!array_add(times, history->versions.at[i].time))
            return false;
    return true;
}

static void timeline_finish(timeline *times)
{
    size_t kept = 0;
    if (times->count > 0)
        qsort(times->at, times->count, sizeof *times->at, compare_times);
    for (size_t i = 0; i < times->count; i++)
        if (kept == 0 || times->at[kept - 1] != times->at[i])
            times->at[kept++] = times->at[i];
    times->count = kept;
}

static size_t timeline_number(const timeline *times, uint64_t time)
{
    const uint64_t *found =
        times->count > 0 ? bsearch(&time, times->at, times->count, sizeof time, compare_times)
                         : NULL;
    return found ? (size_t)(found - times->at) + 1 : 0;
}

struct logged {
    const char *prefix; /* the archive's path in the tree that is asked about */
    const char *name;
    struct history history;
};

static void add_path(json_t *paths, const struct logged *archive, const char *path)
{
    struct path whole = path_join(archive->prefix, path);
    json_t *printable = json_printable(*whole.text ? whole.text : archive->name);
    json_object_set_new(paths, json_string_value(printable), json_null());
    json_decref(printable);
}

/* The files of all versions that lie between two, by way of the one that both are made from. */
static int add_paths_between(json_t *paths, const struct logged *archive, size_t from, size_t to,
                             struct error *error)
{
    const struct history *history = &archive->history;
    size_t ends[] = {history->versions.at[from].same_as, history->versions.at[to].same_as};
    if (history_original_of(history, from) != history_original_of(history, to)) {
        add_path(paths, archive, "");
        return 0;
    }
    int status = 0;
    while (status == 0 && ends[0] != ends[1]) {
        size_t *later = &ends[ends[1] > ends[0]];
        json_t *details = NULL;
        status = history_details(history, &history->versions.at[*later], &details, error);
        const json_t *steps = json_object_get(details, "steps");
        for (size_t i = 0; i < json_array_size(steps); i++) {
            const char *path = trail_step_at(steps, i).path;
            add_path(paths, archive, path ? path : "");
        }
        json_decref(details);
        *later = history->versions.at[*later].parent;
    }
    return status;
}

static json_t *json_row(size_t number, uint64_t time, enum author by)
{
    char text[sizeof "2024-01-31T23:59:59Z" + 8] = "";
    struct tm parts;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&(time_t){(time_t)(time / 1000000000)}, &parts));
    return json_pack("{sI ss ss s[]}", "version", (json_int_t)number, "time", text, "by",
                     author_name(by), "paths");
}

static int add_to_rows(json_t *rows, const timeline *times, const struct logged *archive,
                       struct error *error)
{
    int status = 0;
    for (size_t i = 1; status == 0 && i < archive->history.versions.count; i++) {
        const struct version *version = &archive->history.versions.at[i];
        json_t *row = json_array_get(rows, times->count - timeline_number(times, version->time));
        json_t *paths = json_object();
        const char *path = NULL;
        json_t *nothing = NULL;
        status = add_paths_between(paths, archive, i - 1, i, error);
        if (json_object_size(paths) == 0) /* it only made room, or got that back */
            add_path(paths, archive, "");
        json_object_set_new(row, "by", json_string(author_name(version->by)));
        json_object_foreach (paths, path, nothing)
            json_array_append_new(json_object_get(row, "paths"), json_string(path));
        json_decref(paths);
    }
    return status;
}

int versions_log(struct game *game, struct source *top, json_t **out, struct error *error)
{
    ARRAY_OF(struct logged) archives = {0};
    timeline times = {0};
    struct stat file = {0};
    stat(top->real_path, &file);
    uint64_t first = nanoseconds_of(file.st_mtim);
    int status = 0;
    for (struct source *source = top; status == 0 && source;
         source = game_next_source(game, top, source)) {
        if (source->is_folder || !state_exists_for(source->real_path))
            continue;
        struct path folder = state_folder_of(source->real_path);
        if (!array_add(&archives, (struct logged){.prefix = path_within(source->path, top->path),
                                                  .name = source->name})) {
            status = fail_memory(error);
            break;
        }
        struct history *history = &archives.at[archives.count - 1].history;
        status =
            history_open(history, game->stores, folder.text, HISTORY_NAME, STORE_GROWING, error);
        if (status == 0 && !timeline_add(&times, history))
            status = fail_memory(error);
        if (history->versions.count > 0)
            first = min_u64(first, history->versions.at[0].time);
    }
    timeline_finish(&times);
    *out = json_array();
    for (size_t number = times.count + 1; number-- > 0;)
        json_array_append_new(
            *out, json_row(number, number > 0 ? times.at[number - 1] : first, BY_ORIGINAL));
    for (size_t i = 0; i < archives.count; i++) {
        if (status == 0)
            status = add_to_rows(*out, &times, &archives.at[i], error);
        history_close(&archives.at[i].history);
    }
    free(archives.at);
    free(times.at);
    if (status != 0) {
        json_decref(*out);
        *out = NULL;
    }
    return status;
}

static int give_up_edits(struct editor *editor, struct buffer *news, struct error *error)
{
    const struct pending_list *pending = editor_pending_list(editor);
    const struct journal *journal = editor_journal(editor);
    struct aside aside = {0};
    int status = editor_check_unchanged(editor, true, error);
    if (status == 0 && journal->file.store)
        status = store_pin(journal->file.store, error);
    if (status == 0)
        status = aside_journal(editor, &aside, journal->generation, error);
    if (status != 0)
        return status;
    for (size_t i = 0; i < pending->count; i++)
        editor_stage_pending(editor, (struct pending){.path = pending->items[i]->path});
    buffer_printf(news,
                  "%s: its latest edits could not be repacked and are dropped; they are kept as a "
                  "mod in %s\n",
                  editor_label(editor), aside.folder.text);
    remark_failure(editor, NULL);
    return editor_adopt(editor, NULL, NULL, error);
}

bool versions_clear_way(struct editors editors, struct messages *messages)
{
    struct messages committing = {0};
    bool is_clear = true;
    for (size_t i = 0; i < editors.count; i++)
        if (editor_is_edited(editors.at[i]))
            buffer_printf(&messages->news, "%s: the saves that were waiting are repacked first\n",
                          editor_label(editors.at[i]));
    bool is_committed = commit_before_command(editors, &committing);
    buffer_add(&messages->news, committing.news.at, committing.news.size);
    for (size_t i = 0; !is_committed && i < editors.count; i++) {
        const struct pending_list *pending = editor_pending_list(editors.at[i]);
        bool has_edits = editor_is_edited(editors.at[i]);
        struct error error;
        for (size_t j = 0; j < pending->count; j++)
            has_edits |= pending_awaits_commit(pending->items[j]);
        if (has_edits && give_up_edits(editors.at[i], &messages->news, &error) != 0) {
            buffer_printf(&messages->complaints, "%s: %s\n", editor_label(editors.at[i]),
                          error.message);
            is_clear = false;
        }
    }
    messages_destroy(&committing);
    return is_clear;
}

size_t versions_return(struct editors editors, version_chooser *choose, const void *context,
                       struct repack repack, const char *news, struct messages *messages)
{
    struct batch batch = {0};
    struct error error;
    size_t complaints = messages->complaints.size;
    int status = 0;
    for (size_t i = 0; status == 0 && i < editors.count; i++) {
        const struct history *history = editor_history(editors.at[i]);
        size_t number = history->versions.count > 0 ? choose(context, history) : NO_VERSION;
        if (number != NO_VERSION &&
            history->versions.at[number].same_as != history->versions.at[history->current].same_as)
            status = batch_add(
                &batch,
                (struct change){.kind = CHANGE_VERSION, .editor = editors.at[i], .version = number},
                &error);
    }
    if (status == 0)
        status = changes_apply(&batch, &error);
    if (status == 0)
        repack_editors(editors, repack, &messages->complaints);
    else
        buffer_printf(&messages->complaints, "%s\n", error.message);
    size_t count = batch.changes.count;
    for (size_t i = 0; messages->complaints.size == complaints && i < count; i++) {
        const struct change *change = &batch.changes.at[i];
        const struct history *history = editor_history(change->editor);
        bool is_exact = history->versions.at[history->current].hash ==
                        history->versions.at[change->version].hash;
        json_object_clear(editor_remarks(change->editor));
        buffer_printf(&messages->news, "%s %s%s\n", editor_label(change->editor), news,
                      is_exact ? ""
                               : ". Some of its pictures stay re-encoded, with no pixel changed, "
                                 "since edits elsewhere need the room");
    }
    batch_destroy(&batch);
    return count;
}

static size_t choose_before(const void *time, const struct history *history)
{
    size_t number = history_undoable(history);
    return number != NO_VERSION && history->versions.at[number].time == *(const uint64_t *)time
               ? number - 1
               : NO_VERSION;
}

static size_t choose_at(const void *time, const struct history *history)
{
    size_t number = history->versions.count - 1;
    while (number > 0 && history->versions.at[number].time > *(const uint64_t *)time)
        number--;
    return number;
}

/* A game rewrites its settings whenever it likes, which must not stand between the player and
 * taking a mod out. */
static bool is_rewritten_loose_file(struct editor *editor, size_t undoable)
{
    const struct history *history = editor_history(editor);
    return history->versions.at[undoable].by == BY_ANOTHER_PROGRAM &&
           history_original_of(history, undoable) == undoable &&
           !volume_is_archive(editor_volume(editor));
}

static timeline timeline_of(struct editors editors, struct buffer *complaints)
{
    timeline times = {0};
    for (size_t i = 0; i < editors.count; i++)
        complaints->failed |= !timeline_add(&times, editor_history(editors.at[i]));
    timeline_finish(&times);
    return times;
}

static void go_back(struct editors editors, version_chooser *choose, uint64_t time,
                    bool is_whole_game, const char *news, struct messages *messages)
{
    struct repack repack = {BY_UNDO, choose == choose_before, is_whole_game, NULL};
    if (!messages->complaints.failed &&
        versions_return(editors, choose, &time, repack, news, messages) == 0)
        buffer_printf(&messages->news, "all %s already\n", news);
}

static void undo_latest(struct editors editors, bool is_whole_game, struct messages *messages)
{
    if (!versions_clear_way(editors, messages))
        return;
    timeline times = timeline_of(editors, &messages->complaints);
    uint64_t time = 0;
    for (size_t i = 0; i < editors.count; i++) {
        const struct history *history = editor_history(editors.at[i]);
        size_t undoable = history_undoable(history);
        if (undoable != NO_VERSION &&
            !(is_whole_game && is_rewritten_loose_file(editors.at[i], undoable)))
            time = max_u64(time, history->versions.at[undoable].time);
    }
    struct path news =
        path_printf("is as it was before version %zu", timeline_number(&times, time));
    if (time == 0)
        buffer_add_text(
            &messages->complaints,
            "there is no version left to take back; `relicfs log` lists the versions\n");
    else
        go_back(editors, choose_before, time, is_whole_game, news.text, messages);
    free(times.at);
}

/* The number is looked up first, so that a mistyped one commits nothing. */
static void undo_to(struct editors editors, size_t number, bool is_whole_game,
                    struct messages *messages)
{
    timeline times = timeline_of(editors, &messages->complaints);
    struct path news = path_printf("is as it was in version %zu", number);
    if (number > times.count)
        buffer_add_text(&messages->complaints,
                        "there is no such version; `relicfs log` lists the versions\n");
    else if (versions_clear_way(editors, messages))
        go_back(editors, choose_at, number > 0 ? times.at[number - 1] : 0, is_whole_game, news.text,
                messages);
    free(times.at);
}

void versions_undo(struct editing *editing, struct source *top, size_t number,
                   struct messages *messages)
{
    struct editors editors = editing_open_below(editing, top, "not undone", &messages->complaints);
    if (messages->complaints.size == 0 && number == NO_VERSION)
        undo_latest(editors, top->is_folder, messages);
    else if (messages->complaints.size == 0)
        undo_to(editors, number, top->is_folder, messages);
    free(editors.at);
}
