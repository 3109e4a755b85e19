#include "fs/change/remarks.h"

#include "fs/tree/printable.h"

void messages_destroy(struct messages *messages)
{
    buffer_destroy(&messages->news);
    buffer_destroy(&messages->complaints);
}

json_t *messages_finish(struct messages *messages)
{
    json_t *lines = json_pack(
        "{so so}", "news", json_printable_lines(buffer_text(&messages->news)), "complaints",
        json_printable_lines(messages->complaints.failed ? "out of memory"
                                                         : buffer_text(&messages->complaints)));
    messages_destroy(messages);
    return lines;
}

static json_t *set_remark(struct editor *editor, const char *path, const char *list,
                          const char *reason)
{
    json_t *remark = reason && *reason
                         ? json_pack("{ss so}", "list", list, "reason", json_printable(reason))
                         : NULL;
    json_object_del(editor_remarks(editor), path);
    return json_object_set_new(editor_remarks(editor), path, remark) == 0 ? remark : NULL;
}

void remark_accepted(struct editor *editor, const char *path, const char *notes)
{
    set_remark(editor, path, "altered", notes);
}

bool remark_refused(struct editor *editor, const char *path, struct data content,
                    struct error *error)
{
    struct path kept;
    struct error trouble;
    bool is_safe = content.size == 0 || state_keep(editor_state(editor), STATE_REFUSED, path,
                                                   content, &kept, &trouble) == 0;
    if (!is_safe)
        error_format(error, "%s (your file could not be kept: %s)", error->message,
                     trouble.message);
    json_t *remark = set_remark(editor, path, "refused", error->message);
    if (is_safe && content.size > 0) {
        json_object_set_new(remark, "kept", json_printable(kept.text));
        error_format(error, "%s (your file is kept as %s)", error->message, kept.text);
    }
    problems_log(&editor_game(editor)->problems, "%s: %s: refused: %s", editor_label(editor), path,
                 error->message);
    return is_safe;
}

void remark_faults(struct editor *editor, const char *path, struct buffer *faults)
{
    if (faults->size > 0)
        json_object_set_new(json_object_get(editor_remarks(editor), path), "faults",
                            json_printable_lines(buffer_text(faults)));
}

void remarks_forget(struct editor *editor, const char *path)
{
    const char *other = NULL;
    json_t *remark = NULL;
    void *next = NULL;
    json_object_foreach_safe (editor_remarks(editor), next, other, remark)
        if (*other && (path_within(other, path) || path_within(path, other)))
            json_object_del(editor_remarks(editor), other);
}

bool remark_is_refusal(const struct editor *editor, const char *path)
{
    const char *list =
        json_string_value(json_object_get(json_object_get(editor_remarks(editor), path), "list"));
    return list && strcmp(list, "refused") == 0;
}

void remark_failure(struct editor *editor, const char *reason)
{
    set_remark(editor, "", "failed", reason);
}

struct path path_in_game(const struct volume *volume, const char *path)
{
    struct path whole = path_join(game_path_of(volume->game, volume->source), path);
    return *whole.text ? whole : path_join(volume->label, "");
}

static json_t *add_row(const struct editor *editor, json_t *report, const char *list,
                       const char *path)
{
    struct path whole = path_in_game(editor_volume(editor), path);
    json_t *row = json_pack("{so}", "path", json_printable(whole.text));
    return json_array_append_new(json_object_get(report, list), row) == 0 ? row : NULL;
}

static const char *change_name(const struct editor *editor, const struct pending *pending)
{
    if (pending->kind == PENDING_REMOVED)
        return "removed";
    if (pending->origin && editor_is_removed(editor, pending->origin))
        return "renamed";
    return editor_node(editor, pending->path) ? "held" : "created";
}

json_t *remarks_start_report(void)
{
    return json_pack("{s[] s[] s[] s[]}", "pending", "altered", "refused", "failed");
}

void remarks_add_to_report(const struct editor *editor, json_t *report)
{
    const json_t *steps = editor_new_steps(editor);
    struct map listed = {0};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        struct trail_step step = trail_step_at(steps, i);
        if (step.entry && step.path && map_add(&listed, step.path))
            json_object_set_new(add_row(editor, report, "pending", step.path), "change",
                                json_string("edited"));
    }
    map_destroy(&listed);
    const struct pending_list *list = editor_pending_list(editor);
    for (size_t i = 0; i < list->count; i++)
        if (pending_awaits_commit(list->items[i]) &&
            !path_within(list->items[i]->path, PENDING_TRASH))
            json_object_set_new(add_row(editor, report, "pending", list->items[i]->path), "change",
                                json_string(change_name(editor, list->items[i])));
    const char *path = NULL;
    json_t *remark = NULL;
    json_object_foreach (editor_remarks(editor), path, remark) {
        json_t *row =
            add_row(editor, report, json_string_value(json_object_get(remark, "list")), path);
        json_object_update_new(row, json_deep_copy(remark));
        json_object_del(row, "list");
    }
}
