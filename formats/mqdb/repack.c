/* Lays out an edited archive. Records keep their order and new ones go last. Slack, free blocks,
 * filler and unlisted bytes stay, so that an archive without edits comes out byte for byte. */
#include "formats/mqdb/container.h"
#include "formats/mqdb/name_list.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    TOC_SPARE_BYTES = 24,
    TOC_STEP_BYTES = 1024
};

/* A record or free block of the new file. */
struct placed {
    struct mqdb_slot slot;
    const struct mqdb_slot *old; /* where its header and slack still serve, or NULL */
    struct data gap;             /* unlisted bytes before it */
    struct data payload;
};

struct plan {
    const struct archive *archive;
    struct placed *records;
    uint32_t count;
    struct placed *toc;
    struct data tail;
};

static void resize(struct placed *record, uint64_t size)
{
    if (record->old && record->old->size == size)
        return;
    record->old = NULL;
    record->slot.size = record->slot.allocated = (uint32_t)min_u64(size, UINT32_MAX);
}

static void set_payload(struct placed *record, struct data payload)
{
    record->payload = payload;
    resize(record, payload.size);
}

static void choose_records(struct plan *plan, struct data names)
{
    const struct archive *archive = plan->archive;
    const struct mqdb_container *container = mqdb_container(archive);
    uint32_t next = 0;
    uint64_t end = MQDB_HEADER_BYTES;
    for (uint32_t i = 0; i < container->slot_count; i++) {
        const struct mqdb_slot *slot = &container->slots[i];
        struct placed record = {
            *slot, slot, data_slice(archive->file, end, slot->offset - end), {0}};
        end = mqdb_slot_end(slot);
        if (!slot->free && slot->id >= container->layout->first_entry_id) {
            if (next == archive->entry_count || archive->entries[next]->id != slot->id)
                continue;
            set_payload(&record, archive->entries[next++]->data);
        } else if (!slot->free && slot->id == container->layout->names_id) {
            set_payload(&record, names);
        }
        plan->records[plan->count++] = record;
    }
    plan->tail = data_slice(archive->file, end, archive->file.size - end);
    for (; next < archive->entry_count; next++) {
        struct placed *record = &plan->records[plan->count++];
        record->slot.id = archive->entries[next]->id;
        record->slot.toc_row = container->slot_count + next;
        set_payload(record, archive->entries[next]->data);
    }
    for (uint32_t i = 0; i < plan->count; i++)
        if (!plan->records[i].slot.free && plan->records[i].slot.id == MQDB_ID_TOC)
            plan->toc = &plan->records[i];
}

static bool keeps_toc_shape(const struct plan *plan)
{
    return plan->count == mqdb_container(plan->archive)->slot_count;
}

static int assign_offsets(struct plan *plan, struct error *error)
{
    if (!keeps_toc_shape(plan)) {
        uint64_t needed = (uint64_t)plan->count * MQDB_TOC_ROW_BYTES + TOC_SPARE_BYTES;
        resize(plan->toc, (needed + TOC_STEP_BYTES - 1) / TOC_STEP_BYTES * TOC_STEP_BYTES);
    }
    uint64_t end = MQDB_HEADER_BYTES;
    for (uint32_t i = 0; i < plan->count; i++) {
        struct placed *record = &plan->records[i];
        record->slot.offset = (uint32_t)(end + record->gap.size);
        end += record->gap.size + MQDB_RECORD_HEADER_BYTES + record->slot.allocated;
        if (end > UINT32_MAX)
            return fail(error, EFBIG,
                        "record %" PRIu32 " would end at %" PRIu64 ", past the format's 4 GiB",
                        record->slot.id, end);
    }
    return 0;
}

static int compare_toc_rows(const void *left, const void *right)
{
    const struct mqdb_slot *a = left;
    const struct mqdb_slot *b = right;
    return a->free != b->free ? a->free - b->free : compare_u64(a->toc_row, b->toc_row);
}

static void add_toc_rows(const struct mqdb_slot *rows, uint32_t count, struct buffer *out)
{
    buffer_add_le32(out, count);
    for (uint32_t i = 0; i < count; i++) {
        buffer_add_le32(out, rows[i].id);
        buffer_add_le32(out, rows[i].size);
        buffer_add_le32(out, rows[i].allocated);
        buffer_add_le32(out, rows[i].offset);
    }
}

static int build_toc(struct plan *plan, struct arena *arena, struct error *error)
{
    const struct mqdb_container *container = mqdb_container(plan->archive);
    struct mqdb_slot *rows = arena_alloc(arena, plan->count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    for (uint32_t i = 0; i < plan->count; i++)
        rows[i] = plan->records[i].slot;
    qsort(rows, plan->count, sizeof *rows, compare_toc_rows);

    uint32_t free_count = container->slot_count - container->live_count;
    uint32_t size = plan->toc->slot.size;
    struct buffer toc = {0};
    add_toc_rows(rows, plan->count - free_count, &toc);
    if (container->has_free_count || !keeps_toc_shape(plan))
        add_toc_rows(rows + plan->count - free_count, free_count, &toc);
    if (!keeps_toc_shape(plan))
        buffer_add_zeros(&toc, size - toc.size);

    struct rope rope = {.arena = arena};
    rope_add_bytes(&rope, toc.at, toc.size);
    if (toc.size < size && plan->toc->old)
        rope_add_data(&rope, data_slice(mqdb_slot_payload(plan->archive->file, plan->toc->old),
                                        toc.size, size - toc.size));
    int status = buffer_status(&toc, error);
    buffer_destroy(&toc);
    return status ? status : rope_finish(&rope, &plan->toc->payload, error);
}

static void add_record(struct data file, const struct placed *record, struct rope *out)
{
    const struct mqdb_slot *old = record->old;
    rope_add_data(out, record->gap);
    if (old) {
        uint64_t replaced_end =
            (uint64_t)old->offset + MQDB_RECORD_HEADER_BYTES + record->payload.size;
        rope_add_data(out, data_slice(file, old->offset, MQDB_RECORD_HEADER_BYTES));
        rope_add_data(out, record->payload);
        rope_add_data(out, data_slice(file, replaced_end, mqdb_slot_end(old) - replaced_end));
        return;
    }
    uint8_t header[MQDB_RECORD_HEADER_BYTES] = "MQRC";
    put_le32(header + MQDB_RECORD_ID, record->slot.id);
    put_le32(header + MQDB_RECORD_SIZE, record->slot.size);
    put_le32(header + MQDB_RECORD_ALLOCATED, record->slot.allocated);
    put_le32(header + MQDB_RECORD_IN_USE, 1);
    rope_add_bytes(out, header, sizeof header);
    rope_add_data(out, record->payload);
}

static void add_file(const struct plan *plan, struct rope *out)
{
    struct data file = plan->archive->file;
    uint8_t toc_offset[sizeof(uint32_t)];
    put_le32(toc_offset, plan->toc->slot.offset + MQDB_RECORD_HEADER_BYTES);
    rope_add_data(out, data_slice(file, 0, MQDB_HEADER_TOC));
    rope_add_bytes(out, toc_offset, sizeof toc_offset);
    for (uint32_t i = 0; i < plan->count; i++)
        add_record(file, &plan->records[i], out);
    rope_add_data(out, plan->tail);
}

static int build_names(const struct archive *archive, struct arena *arena, struct data *names,
                       struct error *error)
{
    if (mqdb_container(archive)->layout->kind == MQDB_NAMELESS)
        return 0;
    struct buffer list = {0};
    struct rope rope = {.arena = arena};
    int status = mqdb_write_name_list(archive, &list, error);
    rope_add_bytes(&rope, list.at, list.size);
    buffer_destroy(&list);
    return status ? status : rope_finish(&rope, names, error);
}

int mqdb_repack(const struct archive *archive, struct rope *out, struct error *error)
{
    struct data names = {0};
    int status = build_names(archive, out->arena, &names, error);
    if (status)
        return status;
    size_t capacity = (size_t)mqdb_container(archive)->slot_count + archive->entry_count;
    struct plan plan = {.archive = archive, .records = calloc(capacity, sizeof *plan.records)};
    if (!plan.records)
        return fail_memory(error);
    choose_records(&plan, names);
    assert(plan.toc);
    status = assign_offsets(&plan, error);
    if (!status)
        status = build_toc(&plan, out->arena, error);
    if (!status)
        add_file(&plan, out);
    free(plan.records);
    return status;
}
