#include "fs/edit/remarks.h"

#include "fs/edit/editing.h"
#include "fs/edit/record.h"
#include "fs/tree/printable.h"

void remark_accepted(struct editor *editor, const char *path, struct edit *edit)
{
    if (edit->notes.size == 0)
        json_object_del(editor->remarks, path);
    else
        json_object_set_new(editor->remarks, path,
                            json_pack("{ss so}", "list", "altered", "reason",
                                      json_printable(buffer_text(&edit->notes))));
}

bool remark_refused(struct editor *editor, const char *path, const struct data *content,
                    struct error *error)
{
    json_t *remark =
        json_pack("{ss so}", "list", "refused", "reason", json_printable(error->message));
    struct path kept;
    struct error trouble;
    bool is_safe = true;
    if (content && content->size > 0 && !editor->all_or_nothing) {
        is_safe = state_keep_refused(&editor->state, path, *content, &kept, &trouble) == 0;
        if (is_safe) {
            json_object_set_new(remark, "kept", json_printable(kept.text));
            error_format(error, "%s (your file is kept as %s)", error->message, kept.text);
        } else {
            error_format(error, "%s (your file could not be kept: %s)", error->message,
                         trouble.message);
            json_object_set_new(remark, "reason", json_printable(error->message));
        }
    }
    json_object_set_new(editor->remarks, path, remark);
    if (!editor->all_or_nothing)
        problems_log(&editor->volume->game->problems, "%s: %s: refused: %s", editor->volume->label,
                     path, error->message);
    return is_safe;
}

bool remark_is_refusal(const struct editor *editor, const char *path)
{
    const char *list =
        json_string_value(json_object_get(json_object_get(editor->remarks, path), "list"));
    return list && strcmp(list, "refused") == 0;
}

static json_t *add_row(const struct editor *editor, json_t *status, const char *list,
                       const char *path)
{
    const struct volume *volume = editor->volume;
    struct path whole = path_join(game_path_of(volume->game, volume->source), path);
    json_t *row =
        json_pack("{so}", "path", json_printable(*whole.text ? whole.text : volume->label));
    return json_array_append_new(json_object_get(status, list), row) == 0 ? row : NULL;
}

static const char *change_name(const struct editor *editor, const struct pending *pending)
{
    if (pending->kind == PENDING_REMOVED)
        return "removed";
    if (pending->origin && editor_is_removed(editor, pending->origin))
        return "renamed";
    return catalog_lookup(editor_archive(editor), pending->path, false) ? "held" : "created";
}

static void report_editor(void *context, struct editor *editor)
{
    json_t *status = context;
    const char *path = NULL;
    json_t *remark = NULL;
    json_object_foreach (editor->unpacked, path, remark)
        json_object_set_new(add_row(editor, status, "pending", path), "change",
                            json_string("edited"));
    const struct pending_list *list = &editor->volume->pending;
    for (size_t i = 0; i < list->count; i++)
        if (record_is_for(list->items[i]))
            json_object_set_new(add_row(editor, status, "pending", list->items[i]->path), "change",
                                json_string(change_name(editor, list->items[i])));
    json_object_foreach (editor->remarks, path, remark) {
        json_t *row =
            add_row(editor, status, json_string_value(json_object_get(remark, "list")), path);
        json_object_update_new(row, json_deep_copy(remark));
        json_object_del(row, "list");
    }
    if (editor->failure)
        json_object_set_new(add_row(editor, status, "failed", ""), "reason",
                            json_printable(editor->failure));
}

json_t *remarks_report(struct editing *editing)
{
    json_t *status = json_pack("{s[] s[] s[] s[]}", "pending", "altered", "refused", "failed");
    if (editing)
        editing_each(editing, report_editor, status);
    return status;
}
