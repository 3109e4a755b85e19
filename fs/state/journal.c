#include "fs/state/journal.h"

#include "formats/core/catalog.h"
#include "formats/text/names.h"
#include "fs/system/disk.h"

#include <inttypes.h>
#include <unistd.h>

#define NAME_PREFIX "journal-"

static const char *const kind_names[] = {
    [PENDING_NONE] = "none",
    [PENDING_REMOVED] = "removed",
    [PENDING_FILE] = "file",
    [PENDING_FOLDER] = "folder",
};

struct path journal_name(uint64_t generation)
{
    return path_printf(NAME_PREFIX "%" PRIu64, generation);
}

static int add_generation(void *list, const char *name, enum disk_kind kind, struct error *error)
{
    (void)kind;
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return 0;
    uint64_t generation = strtoull(name + strlen(NAME_PREFIX), NULL, 10);
    struct path proper = journal_name(generation);
    bool is_journal = generation < INT64_MAX / 2 && strcmp(proper.text, name) == 0;
    return !is_journal || array_add((generation_list *)list, generation) ? 0 : fail_memory(error);
}

static int newest_first(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)b, *(const uint64_t *)a);
}

int journal_generations(const char *state_folder, generation_list *out, struct error *error)
{
    int status = disk_list(state_folder, add_generation, out, error);
    if (out->count > 0)
        qsort(out->at, out->count, sizeof *out->at, newest_first);
    return status == -ENOENT ? 0 : status;
}

int journal_open(struct journal *journal, struct store_pool *stores, const char *state_folder,
                 uint64_t generation, enum store_use use, json_t **records, struct error *error)
{
    struct path name = journal_name(generation);
    struct path path = path_join(state_folder, name.text);
    json_t *record = NULL;
    *journal = (struct journal){.file.checks_attached = true, .generation = generation};
    *records = json_array();
    int status = record_open(&journal->file, stores, path.text, use, error);
    while (status == 0 && (status = record_read(&journal->file, &record, error)) == 0)
        status = json_array_append_new(*records, record) == 0 ? 0 : fail_memory(error);
    const json_t *header = json_array_get(*records, 0);
    json_int_t version = json_integer_value(json_object_get(header, "version"));
    if (version > JOURNAL_VERSION)
        return fail(error, EPROTO, "its journal has version %lld; upgrade relicfs", version);
    if (!header || (status != -ENODATA && status != -EBADMSG))
        return status;
    struct data rest = {0};
    status = record_rest(&journal->file, &rest, error);
    journal->holds_edits =
        json_array_size(*records) > 1 || json_object_get(header, "pending") || rest.size > 0;
    return status;
}

int journal_belongs(const json_t *header, struct store *archive, bool *belongs, struct error *error)
{
    const struct stat *file = store_stat(archive);
    const json_t *noted = json_object_get(header, "archive");
    const json_t *digits = json_object_get(header, "hash");
    uint64_t hash = 0;
    *belongs = json_integer_value(json_object_get(noted, "size")) == file->st_size;
    int status = *belongs && digits ? store_hash(archive, &hash, error) : 0;
    /* Version 1 took no hash of a file that it had not written. */
    *belongs &=
        digits ? hash == hash_of_json(digits)
               : json_integer_value(json_object_get(noted, "seconds")) == file->st_mtim.tv_sec &&
                     json_integer_value(json_object_get(noted, "nanoseconds")) ==
                         file->st_mtim.tv_nsec;
    return status;
}

int journal_append(struct journal *journal, struct state *state, const json_t *record, bool sync,
                   struct error *error)
{
    int status = sync && !state->is_synced ? disk_sync(state->folder, error) : 0;
    state->is_synced |= sync && status == 0;
    if (status == 0)
        status = record_append(&journal->file, record, sync, error);
    journal->holds_edits |= status == 0;
    return status == 0 ? 0 : fail_within(error, status, "the journal in %s", state->folder);
}

int journal_create(struct journal *out, struct state *state, struct store_pool *stores,
                   uint64_t generation, struct store *archive, const struct pending_list *pending,
                   struct error *error)
{
    struct path name = journal_name(generation);
    struct path path = state_path(state, name.text);
    struct journal journal = {.file.checks_attached = true, .generation = generation};
    uint64_t hash = 0;
    int status = archive ? store_hash(archive, &hash, error) : 0;
    json_t *header =
        json_pack("{si s{sI} so}", "version", JOURNAL_VERSION, "archive", "size",
                  (json_int_t)(archive ? store_data(archive).size : 0), "hash", json_of_hash(hash));
    for (size_t i = 0; status == 0 && i < pending->count; i++)
        if (pending_is_whole(pending->items[i]))
            status = journal_write_pending(header, pending->items[i], error);
    if (status == 0)
        status = state_prepare(state, error);
    if (status == 0)
        status = record_create(&journal.file, stores, path.text, error);
    bool has_pending = json_object_get(header, "pending") != NULL;
    state->is_synced = false;
    if (status == 0)
        status = journal_append(&journal, state, header, has_pending, error);
    journal.holds_edits = has_pending;
    json_decref(header);
    if (status == 0) {
        *out = journal;
    } else if (journal.file.store) {
        store_put(journal.file.store);
        unlink(path.text);
    }
    return status;
}

void journal_remove(const struct state *state, uint64_t generation)
{
    struct path name = journal_name(generation);
    struct path path = state_path(state, name.text);
    unlink(path.text);
}

static int malformed(struct error *error)
{
    return fail(error, EBADMSG, "the journal has a record that makes no sense");
}

static int append_to(json_t *record, const char *key, json_t *value, struct error *error)
{
    return json_append_to(record, key, value) ? 0 : fail_memory(error);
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

static json_t *json_ranges(struct data data, const struct journal *journal)
{
    json_t *ranges = json_array();
    for (uint64_t offset = 0; ranges && offset < data.size;) {
        struct span span = data_span_at(data, offset);
        const char *where = span.store == journal->file.store ? "journal" : "archive";
        if (json_array_append_new(ranges, json_pack("[sII]", where, (json_int_t)span.offset,
                                                    (json_int_t)span.size)) != 0) {
            json_decref(ranges);
            ranges = NULL;
        }
        offset += span.size;
    }
    return ranges;
}

int journal_write_entries(json_t *record, const struct archive *before, const struct archive *after,
                          const struct journal *journal, struct error *error)
{
    /* Entries keep their order, so those of `before` that are passed over were removed. */
    int status = 0;
    uint32_t next = 0;
    for (uint32_t i = 0; status == 0 && i < before->entry_count + after->entry_count; i++) {
        for (; i < before->entry_count && next < after->entry_count &&
               before->entries[i] == after->entries[next];
             i++)
            next++;
        const struct entry *was = i < before->entry_count ? before->entries[i] : NULL;
        const struct entry *entry = next < after->entry_count ? after->entries[next] : NULL;
        bool is_removed = was && (!entry || entry->id != was->id);
        next += entry && !is_removed;
        if (is_removed && !archive_find(after, was->id))
            status =
                append_to(record, "changes",
                          json_pack("{sI sb}", "id", (json_int_t)was->id, "removed", true), error);
        else if (!is_removed && entry && entry != was)
            status = append_to(record, "changes",
                               json_pack("{sI so sI so}", "id", (json_int_t)entry->id, "name",
                                         json_name(entry->name), "flags", (json_int_t)entry->flags,
                                         "data", json_ranges(entry->data, journal)),
                               error);
        else if (!entry && !was)
            break;
    }
    return status;
}

int journal_write_file(json_t *record, const char *path, struct span content, uint64_t base_size,
                       struct error *error)
{
    json_t *file = json_pack("[sIIo*]", path, (json_int_t)content.offset, (json_int_t)content.size,
                             base_size > 0 ? json_integer((json_int_t)base_size) : NULL);
    return json_object_set_new(record, "file", file) == 0 ? 0 : fail_memory(error);
}

int journal_write_pending(json_t *record, const struct pending *pending, struct error *error)
{
    struct pending item =
        pending_is_whole(pending) ? *pending : (struct pending){.path = pending->path};
    json_t *object =
        json_pack("{ss ss ss* ss* ss* so*}", "path", item.path, "kind", kind_names[item.kind],
                  "file", item.spool ? path_name(item.spool->path) : NULL, "origin", item.origin,
                  "attribute", item.attribute, "base", item.base ? json_of_hash(item.base) : NULL);
    return append_to(record, "pending", object, error);
}

static int read_ranges(const json_t *ranges, const struct journal *journal, struct store *archive,
                       struct rope *rope, struct error *error)
{
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const char *where = NULL;
        json_int_t offset = 0;
        json_int_t size = 0;
        if (json_unpack(json_array_get(ranges, i), "[sII]", &where, &offset, &size) != 0)
            return malformed(error);
        bool in_archive = strcmp(where, "archive") == 0;
        if (in_archive && !archive)
            return -ENOENT;
        struct store *store = in_archive ? archive : journal->file.store;
        uint64_t total = in_archive ? store_data(store).size : journal->file.size;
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

static int read_change(json_t *change, const struct journal *journal, struct store *archive,
                       struct edit *edit, struct error *error)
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
        status = read_ranges(ranges, journal, archive, &rope, error);
    if (status == 0)
        status = name.failed ? fail_memory(error) : rope_finish(&rope, &entry.data, error);
    if (status == 0)
        status = edit_put(edit, &entry, error);
    buffer_destroy(&name);
    return status == -ENOENT ? 0 : status;
}

int journal_read_entries(const json_t *record, const struct journal *journal, struct store *archive,
                         struct edit *edit, struct error *error)
{
    const json_t *changes = json_object_get(record, "changes");
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(changes); i++)
        status = read_change(json_array_get(changes, i), journal, archive, edit, error);
    return status;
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

bool journal_read_file(const json_t *record, const struct journal *journal, const char **path,
                       struct span *content)
{
    json_int_t offset = 0;
    json_int_t size = 0;
    bool is_there =
        json_unpack(json_object_get(record, "file"), "[sII]", path, &offset, &size) == 0;
    *content = (struct span){
        .store = journal->file.store, .offset = (uint64_t)offset, .size = (uint64_t)size};
    return is_there && is_path_in_view(*path) &&
           range_fits(content->offset, content->size, journal->file.size);
}

bool journal_read_base(const json_t *record, struct span content, struct span *base)
{
    *base = content;
    base->offset += content.size;
    base->size = (uint64_t)json_integer_value(json_array_get(json_object_get(record, "file"), 3));
    return base->size > 0 && range_fits(base->offset, base->size, store_data(base->store).size);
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
    const char *in_trash = path_within(item.path, PENDING_TRASH);
    item.base = hash_of_json(json_object_get(object, "base"));
    while (item.kind < PENDING_FOLDER && strcmp(kind_names[item.kind], kind) != 0)
        item.kind++;
    if (strcmp(kind_names[item.kind], kind) != 0 ||
        !is_path_in_view(in_trash ? in_trash : item.path) ||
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

int journal_read_pending(const json_t *record, const struct state *state, struct pending_list *list,
                         struct error *error)
{
    const json_t *items = json_object_get(record, "pending");
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(items); i++)
        status = read_pending(json_array_get(items, i), state->folder, list, error);
    return status;
}

bool journal_holds_saves(const struct journal *journal, const json_t *records)
{
    struct pending_list list = {0};
    struct data rest = {0};
    struct error ignored;
    if (!journal->holds_edits)
        return false;
    bool holds = record_rest(&journal->file, &rest, &ignored) != 0 || rest.size > 0;
    for (size_t i = 0; !holds && i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        holds = json_object_get(record, "changes") ||
                journal_read_pending(record, &(struct state){.folder = ""}, &list, &ignored) != 0;
    }
    for (size_t i = 0; i < list.count; i++)
        holds |= pending_awaits_commit(list.items[i]);
    pending_clear(&list);
    return holds;
}
