#include "fs/tree/index.h"

#include "formats/core/catalog.h"
#include "fs/tree/printable.h"

#include <stdlib.h>

#define INDEX_VERSION 1

/* One object is built and written at a time: a whole document would take many times its size. */
struct writer {
    const struct archive *archive;
    struct buffer *out;
    const char *separator;
    struct buffer *files; /* per entry, pointers to its nodes */
};

static int add_json(const char *text, size_t size, void *out)
{
    buffer_add(out, text, size);
    return 0;
}

static void write_value(struct buffer *out, json_t *value)
{
    out->failed |= json_dump_callback(value, add_json, out, JSON_ENCODE_ANY) != 0;
    json_decref(value);
}

static void begin_array(struct writer *writer, const char *name)
{
    buffer_printf(writer->out, ",\n \"%s\": [", name);
    writer->separator = "\n  ";
}

static void write_element(struct writer *writer, json_t *object)
{
    buffer_add_text(writer->out, writer->separator);
    write_value(writer->out, object);
    writer->separator = ",\n  ";
}

static json_t *json_path_of(const struct catalog_node *node)
{
    struct buffer path = {0};
    catalog_path(node, &path);
    json_t *string = json_string(buffer_text(&path));
    buffer_destroy(&path);
    return string;
}

typedef void item_visitor(struct writer *writer, const struct catalog_node *node);

static void each_item(struct writer *writer, const struct catalog_node *node, item_visitor *visit)
{
    if (node->item) {
        visit(writer, node);
        return;
    }
    const struct catalog_node *children = catalog_children(writer->archive, node);
    for (uint32_t i = 0; i < node->child_count; i++)
        each_item(writer, &children[i], visit);
}

static void note_file(struct writer *writer, const struct catalog_node *node)
{
    struct buffer *files = &writer->files[node->item->entry];
    buffer_add(files, &node, sizeof(const struct catalog_node *));
    writer->out->failed |= files->failed;
}

/* Null for an entry that has been edited and not yet repacked. */
static json_t *json_offset_of(const struct archive *archive, const struct entry *entry)
{
    struct data data = entry->data;
    bool is_in_file = data.spans == archive->file.spans && data.span_count > 0;
    return is_in_file ? json_integer((json_int_t)(data.start - archive->file.start)) : json_null();
}

static void note_failure(json_t *object, int status, const struct error *error)
{
    if (status != 0)
        json_object_set_new(object, "error", json_printable(error->message));
}

static void write_entry(struct writer *writer, uint32_t index)
{
    const struct archive *archive = writer->archive;
    const struct entry *entry = archive->entries[index];
    const struct catalog_node *const *nodes = (const void *)writer->files[index].at;
    struct error error;
    json_t *object =
        json_pack("{sI so so sI ss}", "id", (json_int_t)entry->id, "name",
                  json_printable(entry->name), "offset", json_offset_of(archive, entry), "size",
                  (json_int_t)entry->data.size, "kind", "raw");
    if (object && archive->format->describe_entry)
        note_failure(object, archive->format->describe_entry(archive, entry, object, &error),
                     &error);
    json_t *files = json_array();
    for (size_t i = 0; i < writer->files[index].size / sizeof(const struct catalog_node *); i++)
        json_array_append_new(files, json_path_of(nodes[i]));
    json_object_set_new(object, "files", files);
    write_element(writer, object);
}

static void write_item(struct writer *writer, const struct catalog_node *node)
{
    const struct item *item = node->item;
    struct error error;
    json_t *object =
        json_pack("{so sI ss?}", "path", json_path_of(node), "entry",
                  (json_int_t)item_entry(writer->archive, item)->id, "kind", item->type->kind);
    if (item->view == VIEW_IMAGES)
        json_object_set_new(object, "frames",
                            json_integer(item->frame_count ? item->frame_count : 1));
    if (object && item->type->describe)
        note_failure(object, item->type->describe(writer->archive, item, object, &error), &error);
    write_element(writer, object);
}

static void write_index(struct writer *writer, const struct catalog_node *const *folders)
{
    static const struct {
        const char *name;
        enum view view;
    } sections[] = {{"pictures", VIEW_IMAGES}, {"texts", VIEW_TEXT}, {"sounds", VIEW_AUDIO}};

    for (size_t view = 0; view < VIEW_COUNT; view++)
        each_item(writer, folders[view], note_file);
    buffer_printf(writer->out, "{\"version\": %d, \"format\": \"%s\", \"archive\": ", INDEX_VERSION,
                  writer->archive->format->name);
    write_value(writer->out, json_printable(writer->archive->name));
    begin_array(writer, "entries");
    for (uint32_t i = 0; i < writer->archive->entry_count; i++)
        write_entry(writer, i);
    buffer_add_text(writer->out, "]");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        begin_array(writer, sections[i].name);
        each_item(writer, folders[sections[i].view], write_item);
        buffer_add_text(writer->out, "]");
    }
    buffer_add_text(writer->out, "}\n");
}

static int make_index(const void *context, struct buffer *out, struct error *error)
{
    const struct archive *archive = context;
    const struct catalog_node *folders[VIEW_COUNT];
    for (enum view view = VIEW_RAW; view < VIEW_COUNT; view++) {
        int status = catalog_view(archive, view, &folders[view], error);
        if (status != 0)
            return status;
    }
    struct writer writer = {.archive = archive, .out = out};
    writer.files = calloc((size_t)archive->entry_count + 1, sizeof *writer.files);
    if (!writer.files)
        return fail_memory(error);
    write_index(&writer, folders);
    for (uint32_t i = 0; i < archive->entry_count; i++)
        buffer_destroy(&writer.files[i]);
    free(writer.files);
    return 0;
}

int index_get(const struct archive *archive, const struct blob **out, struct error *error)
{
    return archive_cached(archive, archive_wide_stamp(archive), 0, make_index, archive, out, error);
}
