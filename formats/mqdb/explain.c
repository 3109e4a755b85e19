#include "formats/mqdb/explain.h"

#include "formats/mqdb/block.h"
#include "formats/mqdb/records.h"

#include <inttypes.h>

/* Opening reads no record's header, so this is where one that contradicts the TOC comes out. */
static int check_header(const struct archive *archive, const struct mqdb_slot *slot,
                        uint8_t header[MQDB_RECORD_HEADER_BYTES], struct error *error)
{
    int status = data_read(archive->file, slot->offset, header, MQDB_RECORD_HEADER_BYTES, error);
    if (!status && !slot->free &&
        (memcmp(header, "MQRC", 4) != 0 || get_le32(header + MQDB_RECORD_ID) != slot->id ||
         get_le32(header + MQDB_RECORD_SIZE) != slot->size ||
         get_le32(header + MQDB_RECORD_ALLOCATED) != slot->allocated ||
         get_le32(header + MQDB_RECORD_IN_USE) != 1))
        archive_damaged(archive,
                        "record %" PRIu32 ": its header at %" PRIu32
                        " contradicts the table of contents",
                        slot->id, slot->offset);
    return status;
}

int mqdb_describe_entry(const struct archive *archive, const struct entry *entry, json_t *object,
                        struct error *error)
{
    static const char *const kinds[] = {[MQDB_CONTENT_OTHER] = "data",
                                        [MQDB_CONTENT_PNG] = "png",
                                        [MQDB_CONTENT_WAVE] = "wav",
                                        [MQDB_CONTENT_BINK] = "bink"};
    const struct mqdb_container *container = mqdb_container(archive);
    const struct mqdb_slot *slot = mqdb_find_slot(container, entry->id);
    uint8_t header[MQDB_RECORD_HEADER_BYTES];
    enum mqdb_content content = MQDB_CONTENT_OTHER;
    int status = slot ? check_header(archive, slot, header, error) : 0;
    if (!status)
        status = mqdb_sniff(entry->data, &content, error);
    const char *kind = container->layout->kind == MQDB_PICTURES ? "picture"
                       : mqdb_is_index_name(entry->name)        ? "index"
                                                                : kinds[content];
    if (!status && json_object_set_new(object, "kind", json_string(kind)))
        status = fail_memory(error);
    return status;
}

static int explain_record(const struct archive *archive, const struct mqdb_slot *slot,
                          struct report *report, struct error *error)
{
    static const struct {
        const char *name;
        uint32_t offset;
    } fields[] = {{"id", MQDB_RECORD_ID},
                  {"size", MQDB_RECORD_SIZE},
                  {"allocated", MQDB_RECORD_ALLOCATED},
                  {"in use", MQDB_RECORD_IN_USE}};
    uint8_t header[MQDB_RECORD_HEADER_BYTES];
    int status = check_header(archive, slot, header, error);
    if (status)
        return status;
    report_heading(report,
                   "%s %" PRIu32 " at %" PRIu32 ", row %" PRIu32 " of the table of contents",
                   slot->free ? "free block" : "record", slot->id, slot->offset, slot->toc_row);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        report_field(report, fields[i].offset, fields[i].name, "%" PRIu32,
                     get_le32(header + fields[i].offset));
    return 0;
}

static void explain_names(const struct mqdb_container *container, struct report *report)
{
    report_heading(report, "name list (%s)", container->layout->title);
    for (uint32_t row = 0; row < container->name_count; row++) {
        char name[MQDB_NAME_CAPACITY];
        uint32_t id = mqdb_name_id(container, row);
        mqdb_name_text(container, row, name);
        report_field(report, (uint64_t)(mqdb_name_row(container, row) - container->names.at),
                     "name", "%s: record %" PRIu32 "%s", name, id,
                     mqdb_find_slot(container, id) ? "" : ", which is gone");
    }
}

static void explain_image(const struct archive *archive, const struct mqdb_index *index,
                          const struct mqdb_row *row, struct report *report)
{
    report_heading(report, "image %s: sheet %" PRIu32 ", block of %" PRIu32 " bytes at %" PRIu32,
                   row->name, row->sheet_id, row->length, row->offset);
    struct error error;
    struct mqdb_block block;
    if (mqdb_block_get(archive, index, row, &block, &error)) {
        report_field(report, 0, "damage", "%s", error.message);
        return;
    }
    report_field(report, MQDB_BLOCK_KEY, "key", "%u", block.key);
    report_field(report, MQDB_BLOCK_BLEND, "blend", "%u", block.blend);
    report_field(report, MQDB_BLOCK_WIDTH, "sheet size", "%" PRIu32 "x%" PRIu32,
                 get_le32(block.bytes + MQDB_BLOCK_WIDTH),
                 get_le32(block.bytes + MQDB_BLOCK_HEIGHT));
    report_field(report, MQDB_BLOCK_HEAD_BYTES, "images", "%" PRIu32, block.image_count);
    const struct mqdb_image *image = mqdb_block_find(&block, row->name);
    if (image)
        report_field(report, image->name_offset, "canvas",
                     "%" PRIu32 "x%" PRIu32 " from %" PRIu32 " pieces", image->width, image->height,
                     image->piece_count);
    mqdb_block_put(&block);
}

static void explain_animation(const struct mqdb_index *index, const struct mqdb_row *row,
                              struct report *report)
{
    report_heading(report, "animation %s: block of %" PRIu32 " bytes at %" PRIu32, row->name,
                   row->length, row->offset);
    report_field(report, 0, "frames", "%" PRIu32, row->frame_count);
    uint64_t offset = sizeof(uint32_t);
    for (uint32_t i = 0; i < row->frame_count; i++) {
        const char *name = index->rows[row->frames[i]].name;
        report_field(report, offset, "frame", "%s", name);
        offset += strlen(name) + 1;
    }
}

static int explain_index(const struct archive *archive, struct report *report, struct error *error)
{
    const struct mqdb_index *index = NULL;
    int status = mqdb_index(archive, &index, error);
    for (uint32_t i = 0; !status && i < index->row_count; i++) {
        if (mqdb_is_animation(&index->rows[i]))
            explain_animation(index, &index->rows[i], report);
        else
            explain_image(archive, index, &index->rows[i], report);
    }
    return status;
}

int mqdb_explain(const struct archive *archive, struct report *report, struct error *error)
{
    const struct mqdb_container *container = mqdb_container(archive);
    uint8_t header[MQDB_HEADER_BYTES];
    int status = data_read(archive->file, 0, header, sizeof header, error);
    if (status)
        return status;
    report_heading(report, "file header");
    report_field(report, MQDB_HEADER_VERSION, "version", "%" PRIu32,
                 get_le32(header + MQDB_HEADER_VERSION));
    report_field(report, MQDB_HEADER_TOC, "table of contents", "at %" PRIu32,
                 get_le32(header + MQDB_HEADER_TOC));
    for (uint32_t i = 0; !status && i < container->slot_count; i++)
        status = explain_record(archive, &container->slots[i], report, error);
    if (status)
        return status;
    explain_names(container, report);
    return mqdb_has_index(archive) ? explain_index(archive, report, error) : 0;
}
