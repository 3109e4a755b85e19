#include "fs/edit/record.h"

#include "formats/core/catalog.h"
#include "formats/text/names.h"

static const char *const kind_names[] = {
    [PENDING_NONE] = "none",
    [PENDING_REMOVED] = "removed",
    [PENDING_FILE] = "file",
    [PENDING_FOLDER] = "folder",
};

static int malformed(struct error *error)
{
    return fail(error, EBADMSG, "the journal has a record that makes no sense");
}

static int append_to(json_t *record, const char *key, json_t *value, struct error *error)
{
    if (!json_object_get(record, key))
        json_object_set_new(record, key, json_array());
    return json_array_append_new(json_object_get(record, key), value) == 0 ? 0 : fail_memory(error);
}

static json_t *json_name(const char *stored)
{
    struct buffer shown = {0};
    name_show(NULL, stored, &shown);
    const char *text = buffer_text(&shown);
    json_t *name = shown.failed ? NULL : json_string(text);
    buffer_destroy(&shown);
    return name;
}

static json_t *json_ranges(struct data data, struct record_stores stores)
{
    json_t *ranges = json_array();
    for (uint64_t offset = 0; ranges && offset < data.size;) {
        struct span span = data_span_at(data, offset);
        const char *where = span.store == stores.archive ? "archive" : "journal";
        if (json_array_append_new(ranges, json_pack("[sII]", where, (json_int_t)span.offset,
                                                    (json_int_t)span.size)) != 0) {
            json_decref(ranges);
            ranges = NULL;
        }
        offset += span.size;
    }
    return ranges;
}

static int move_to_payload(struct edit *edit, struct data *data, struct record_stores stores,
                           bool self_contained, struct rope *payload, struct error *error)
{
    struct rope moved = {.arena = &edit->arena};
    while (moved.size < data->size && !moved.failed) {
        struct span span = data_span_at(*data, moved.size);
        bool is_known = span.store == stores.archive || span.store == stores.journal->store;
        if (span.store && (is_known || !self_contained)) {
            rope_add_span(&moved, span);
            continue;
        }
        rope_add_span(
            &moved, (struct span){.size = span.size,
                                  .store = stores.journal->store,
                                  .offset = journal_next_payload(stores.journal) + payload->size});
        rope_add_span(payload, span);
    }
    return rope_finish(&moved, data, error);
}

int record_write_changes(struct edit *edit, struct record_stores stores, bool self_contained,
                         struct rope *payload, json_t *record, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < edit->change_count; i++) {
        struct entry *entry = &edit->changes[i].entry;
        status = move_to_payload(edit, &entry->data, stores, self_contained, payload, error);
        if (status != 0 || !self_contained)
            continue;
        json_t *change = edit->changes[i].removes
                             ? json_pack("{sI sb}", "id", (json_int_t)entry->id, "removed", true)
                             : json_pack("{sI so sI so}", "id", (json_int_t)entry->id, "name",
                                         json_name(entry->name), "flags", (json_int_t)entry->flags,
                                         "data", json_ranges(entry->data, stores));
        status = append_to(record, "changes", change, error);
    }
    return status;
}

static int read_ranges(const json_t *ranges, struct record_stores stores, struct rope *rope,
                       struct error *error)
{
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const char *where = NULL;
        json_int_t offset = 0;
        json_int_t size = 0;
        if (json_unpack(json_array_get(ranges, i), "[sII]", &where, &offset, &size) != 0)
            return malformed(error);
        bool in_archive = strcmp(where, "archive") == 0;
        if (in_archive && !stores.archive)
            return -ENOENT;
        struct store *store = in_archive ? stores.archive : stores.journal->store;
        uint64_t total = in_archive ? store_data(store).size : stores.journal->size;
        if (!range_fits((uint64_t)offset, (uint64_t)size, total))
            return malformed(error);
        rope_add_span(
            rope,
            (struct span){.size = (uint64_t)size, .store = store, .offset = (uint64_t)offset});
        if (rope->size > UINT32_MAX)
            return malformed(error);
    }
    return 0;
}

static int read_change(json_t *change, struct record_stores stores, struct edit *edit,
                       struct error *error)
{
    json_int_t id = 0;
    json_int_t flags = 0;
    int removed = 0;
    const char *shown = "";
    json_t *ranges = NULL;
    if (json_unpack(change, "{sI s?b s?s s?I s?o}", "id", &id, "removed", &removed, "name", &shown,
                    "flags", &flags, "data", &ranges) != 0 ||
        (uint64_t)id > UINT32_MAX || (uint64_t)flags > UINT32_MAX)
        return malformed(error);
    struct entry entry = {.id = (uint32_t)id, .flags = (uint32_t)flags};
    if (removed)
        return edit_remove(edit, &entry, error);

    struct buffer name = {0};
    struct rope rope = {.arena = &edit->arena};
    int status = name_store(NULL, shown, &name, error) == 0 ? 0 : malformed(error);
    entry.name = buffer_text(&name);
    if (status == 0)
        status = read_ranges(ranges, stores, &rope, error);
    if (status == 0)
        status = name.failed ? fail_memory(error) : rope_finish(&rope, &entry.data, error);
    if (status == 0)
        status = edit_put(edit, &entry, error);
    buffer_destroy(&name);
    return status == -ENOENT ? 0 : status;
}

int record_read_changes(const json_t *record, struct record_stores stores, struct edit *edit,
                        struct error *error)
{
    const json_t *changes = json_object_get(record, "changes");
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(changes); i++)
        status = read_change(json_array_get(changes, i), stores, edit, error);
    return status;
}

bool record_is_for(const struct pending *pending)
{
    if (!pending || pending->kind == PENDING_NONE)
        return false;
    return pending->kind == PENDING_REMOVED ||
           (!path_is_scratch(pending->path) && (pending->spool || pending->kind == PENDING_FOLDER));
}

int record_write_pending(json_t *record, const struct pending *pending, struct error *error)
{
    struct pending item =
        record_is_for(pending) ? *pending : (struct pending){.path = pending->path};
    json_t *object =
        json_pack("{ss ss ss* ss* ss*}", "path", item.path, "kind", kind_names[item.kind], "file",
                  item.spool ? path_name(item.spool->path) : NULL, "origin", item.origin,
                  "attribute", item.attribute);
    return append_to(record, "pending", object, error);
}

static bool is_path_in_view(const char *path)
{
    struct path closed = path_printf("%s/", path);
    if (view_of_path(closed.text) == VIEW_COUNT || !name_is_printable(path) ||
        strstr(closed.text, "//") || strstr(closed.text, "/./") || strstr(closed.text, "/../"))
        return false;
    for (const char *name = closed.text; *name; name += strcspn(name, "/") + 1)
        if (strcspn(name, "/") > NAME_BYTES_MAX)
            return false;
    return true;
}

static int read_pending(json_t *object, const char *state_folder, struct pending_list *list,
                        struct error *error)
{
    struct pending item = {0};
    const char *kind = NULL;
    const char *file = NULL;
    if (json_unpack(object, "{ss ss s?s s?s s?s}", "path", &item.path, "kind", &kind, "file", &file,
                    "origin", &item.origin, "attribute", &item.attribute) != 0)
        return malformed(error);
    while (item.kind < PENDING_FOLDER && strcmp(kind_names[item.kind], kind) != 0)
        item.kind++;
    if (strcmp(kind_names[item.kind], kind) != 0 || !is_path_in_view(item.path) ||
        (item.origin && !is_path_in_view(item.origin)) || (item.kind == PENDING_FILE) != !!file ||
        (file && (!*file || file[strspn(file, "0123456789")])))
        return malformed(error);

    struct path path = path_printf("%s/" STATE_FILES "/%s", state_folder, file ? file : "");
    item.spool = file ? spool_adopt(path.text, true) : NULL;
    struct pending *copy =
        (item.spool || !file) && pending_reserve(list, 1) ? pending_copy(&item) : NULL;
    spool_put(item.spool);
    if (!copy)
        return fail_memory(error);
    pending_store(list, copy);
    return 0;
}

int record_read_pending(const json_t *record, const char *state_folder, struct pending_list *list,
                        struct error *error)
{
    const json_t *items = json_object_get(record, "pending");
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(items); i++)
        status = read_pending(json_array_get(items, i), state_folder, list, error);
    return status;
}
