/*   -INDEX.OPT  u32 count; rows sorted by name: i32 sheet id or -1, name, u32 offset, u32 length
 *   -ANIMS.OPT  blocks: u32 frame count, and that many names of images
 *
 * Names end with NUL. An animation's block is found by its row's offset, never by its position. */
#include "formats/mqdb/index.h"

#include "formats/core/limits.h"
#include "formats/mqdb/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    SHORTEST_ROW_BYTES = 13
};

bool mqdb_has_index(const struct archive *archive)
{
    return mqdb_container(archive)->layout->kind == MQDB_FILES &&
           mqdb_find_named(archive, MQDB_INDEX_NAME);
}

/* Seeding with an address keeps a file from choosing names that collide. */
static uint32_t *find_slot(const struct mqdb_index *index, const char *name)
{
    uint32_t at = (uint32_t)XXH3_64bits_withSeed(name, strlen(name), (uintptr_t)index);
    for (;; at++) {
        uint32_t *slot = &index->slots[at & index->slot_mask];
        if (!*slot || strcmp(index->rows[*slot - 1].name, name) == 0)
            return slot;
    }
}

uint32_t mqdb_index_find(const struct mqdb_index *index, const char *name)
{
    uint32_t slot = *find_slot(index, name);
    return slot ? slot - 1 : MQDB_NONE;
}

static int load(const struct entry *entry, struct arena *arena, struct bytes *out,
                struct error *error)
{
    if (entry->data.size > LIMIT_DECODED_BYTES)
        return fail(error, EFBIG, "%s is too large at %" PRIu64 " bytes", entry->name,
                    entry->data.size);
    size_t size = (size_t)entry->data.size;
    uint8_t *bytes = arena_alloc(arena, size + 1, 1);
    if (!bytes)
        return fail_memory(error);
    *out = (struct bytes){bytes, size};
    return data_read(entry->data, 0, bytes, size, error);
}

static int parse_rows(struct mqdb_index *index, struct bytes payload, struct arena *arena,
                      struct error *error)
{
    struct cursor cursor = {.bytes = payload};
    uint32_t count = cursor_le32(&cursor);
    if (cursor.overrun || count > cursor_left(&cursor) / SHORTEST_ROW_BYTES)
        return fail(error, EBADMSG, MQDB_INDEX_NAME " claims %" PRIu32 " rows in %zu bytes", count,
                    payload.size);
    if (count > LIMIT_ENTRIES)
        return fail(error, EFBIG, MQDB_INDEX_NAME " has %" PRIu32 " rows; the limit is %" PRIu32,
                    count, LIMIT_ENTRIES);
    uint32_t slot_count = 2;
    while (slot_count < 2 * count)
        slot_count *= 2;
    index->slot_mask = slot_count - 1;
    index->slots = arena_alloc(arena, slot_count, sizeof *index->slots);
    index->rows = arena_alloc(arena, count + 1, sizeof *index->rows);
    if (!index->slots || !index->rows)
        return fail_memory(error);

    for (uint32_t i = 0; i < count; i++) {
        struct mqdb_row *row = &index->rows[i];
        row->sheet_id = cursor_le32(&cursor);
        row->name = cursor_string(&cursor);
        row->offset = cursor_le32(&cursor);
        row->length = cursor_le32(&cursor);
        if (cursor.overrun)
            return fail(error, EBADMSG, MQDB_INDEX_NAME " ends inside row %" PRIu32 " of %" PRIu32,
                        i, count);
        uint32_t *slot = find_slot(index, row->name);
        if (!*slot || (mqdb_is_animation(&index->rows[*slot - 1]) && !mqdb_is_animation(row)))
            *slot = i + 1;
    }
    index->row_count = count;
    return 0;
}

/* Fills `frames` with the rows of the animation's images. */
static int find_frames(const struct mqdb_index *index, struct cursor *names, uint32_t count,
                       uint32_t *frames, struct error *error)
{
    for (uint32_t i = 0; i < count; i++) {
        const char *name = cursor_string(names);
        if (!name)
            return fail(error, EBADMSG, "its block ends inside frame %" PRIu32, i);
        frames[i] = mqdb_index_find(index, name);
        if (frames[i] == MQDB_NONE || mqdb_is_animation(&index->rows[frames[i]]))
            return fail(error, EBADMSG, "frame %" PRIu32 " is \"%s\", which is no image", i, name);
    }
    return 0;
}

static int parse_animation(struct mqdb_index *index, struct mqdb_row *row, struct arena *arena,
                           struct error *error)
{
    if (!index->animations.at || !range_fits(row->offset, row->length, index->animations.size))
        return fail(error, EBADMSG, "its block at %" PRIu32 " lies outside " MQDB_ANIMATIONS_NAME,
                    row->offset);
    struct cursor cursor = {.bytes = {index->animations.at + row->offset, row->length}};
    uint32_t count = cursor_le32(&cursor);
    if (cursor.overrun || count > cursor_left(&cursor))
        return fail(error, EBADMSG, "its block of %" PRIu32 " bytes claims %" PRIu32 " frames",
                    row->length, count);
    if (count > LIMIT_FRAMES)
        return fail(error, EBADMSG, "%" PRIu32 " frames are past the limit of %" PRIu32, count,
                    LIMIT_FRAMES);
    uint32_t *frames = arena_alloc(arena, count + 1, sizeof *frames);
    if (!frames)
        return fail_memory(error);
    int status = find_frames(index, &cursor, count, frames, error);
    if (status)
        return status;
    for (uint32_t i = 0; i < count; i++)
        index->rows[frames[i]].uses++;
    row->frames = frames;
    row->frame_count = count;
    return 0;
}

static int parse_animations(const struct archive *archive, struct mqdb_index *index,
                            struct arena *arena, struct error *error)
{
    /* Rows may share a block, so the record's size alone does not bound the work. */
    uint64_t budget = (uint64_t)index->animations.size + LIMIT_TOTAL_FRAMES;
    for (uint32_t i = 0; i < index->row_count; i++) {
        struct mqdb_row *row = &index->rows[i];
        if (!mqdb_is_animation(row))
            continue;
        uint64_t cost =
            range_fits(row->offset, row->length, index->animations.size) ? row->length : 0;
        if (cost > budget)
            return fail(error, EFBIG,
                        "the animations repeat more frames than the limit of %" PRIu32,
                        LIMIT_TOTAL_FRAMES);
        budget -= cost;
        int status = parse_animation(index, row, arena, error);
        if (status == -EBADMSG)
            archive_damaged(archive, "animation %s: %s", row->name, error->message);
        else if (status)
            return status;
    }
    return 0;
}

/* Images share a block by its offset and length. Each other length is read as another block. */
static int check_blocks(const struct mqdb_index *index, struct error *error)
{
    uint64_t size = index->images_entry ? index->images_entry->data.size : 0;
    uint64_t *blocks = malloc(((size_t)index->row_count + 1) * sizeof *blocks);
    if (!blocks)
        return fail_memory(error);
    size_t count = 0;
    for (uint32_t i = 0; i < index->row_count; i++) {
        const struct mqdb_row *row = &index->rows[i];
        blocks[count] = (uint64_t)row->offset << 32 | row->length;
        count += !mqdb_is_animation(row) && range_fits(row->offset, row->length, size) &&
                 (count == 0 || blocks[count - 1] != blocks[count]);
    }
    qsort(blocks, count, sizeof *blocks, mqdb_compare_u64);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += i == 0 || blocks[i - 1] != blocks[i] ? (uint32_t)blocks[i] : 0;
    free(blocks);
    if (total > size * LIMIT_SHARING)
        return fail(error, EFBIG,
                    "its blocks overlap and add up to %" PRIu64 " bytes, past the limit of %" PRIu64
                    " times " MQDB_IMAGES_NAME,
                    total, LIMIT_SHARING);
    return 0;
}

static int derive_index(const struct archive *archive, struct arena *arena, const void **out,
                        struct error *error)
{
    struct mqdb_index *index = arena_alloc(arena, 1, sizeof *index);
    if (!index)
        return fail_memory(error);
    index->rows_entry = mqdb_find_named(archive, MQDB_INDEX_NAME);
    index->images_entry = mqdb_find_named(archive, MQDB_IMAGES_NAME);
    index->animations_entry = mqdb_find_named(archive, MQDB_ANIMATIONS_NAME);
    struct bytes rows = {0};
    int status = load(index->rows_entry, arena, &rows, error);
    if (!status)
        status = parse_rows(index, rows, arena, error);
    if (!status)
        status = check_blocks(index, error);
    if (!status && index->animations_entry)
        status = load(index->animations_entry, arena, &index->animations, error);
    if (!status)
        status = parse_animations(archive, index, arena, error);
    if (!status)
        *out = index;
    return status;
}

int mqdb_index(const struct archive *archive, const struct mqdb_index **out, struct error *error)
{
    const void *index = NULL;
    int status = archive_derived(archive, derive_index, &index, error);
    if (!status)
        *out = index;
    return status;
}
