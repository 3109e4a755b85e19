/* LBX strings as .txt views. text_layout.h describes the shapes that they are stored in. */
#include "formats/lbx/container.h"
#include "formats/lbx/text_layout.h"
#include "formats/text/lines.h"

#define STATEMENT_COUNT_AT (LBX_TABLE_HEADER_BYTES + 1)
#define STATEMENT_STRINGS_AT (LBX_TABLE_HEADER_BYTES + 2)

/* A pool's blank strings at the end look like its padding, so a few numbers past the last string
 * stay open. Otherwise blanking that string could not be undone. */
#define POOL_SPARE_STRINGS 4

/* Master of Orion's technologies: each has the offset of its name in the pool. */
#define TECH_RECORD_BYTES 6
#define TECH_NAME_AT 4
#define TECH_UNUSED 0xFF

static int add_records(struct lines *lines, const struct text_layout *layout, struct error *error)
{
    struct bytes entry = buffer_bytes(&lines->entry);
    size_t start = LBX_TABLE_HEADER_BYTES;
    uint32_t size = layout->stride ? layout->stride : get_le16(entry.at + LBX_TABLE_RECORD_SIZE_AT);
    size_t count = (entry.size - start) / size;
    if (layout->shape == TEXT_STATEMENT) {
        start = STATEMENT_STRINGS_AT;
        count = min_u64(entry.at[STATEMENT_COUNT_AT], (entry.size - start) / size);
    } else if (count == layout->padded_count) {
        count /= 2;
    }
    int status = 0;
    for (uint32_t number = 0; number < count && !status; number++) {
        const uint8_t *record = entry.at + start + (size_t)number * size;
        for (size_t i = 0; i < layout->field_count && !status; i++) {
            const struct text_field *field = &layout->fields[i];
            struct bytes room = {record + field->offset, field->size ? field->size : size};
            status = lines_add(lines,
                               (struct line){.number = number,
                                             .field = field->name,
                                             .stored = text_before_nul(room),
                                             .limit = (uint32_t)room.size - 1},
                               error);
        }
    }
    return status;
}

static bool is_packed(const struct text_layout *layout)
{
    return layout->shape != TEXT_RECORDS && layout->shape != TEXT_STATEMENT;
}

static struct bytes packed_area(const struct lines *lines, const struct text_layout *layout)
{
    return bytes_after(buffer_bytes(&lines->entry),
                       layout->shape == TEXT_LIST ? 0 : LBX_TABLE_HEADER_BYTES);
}

static int add_packed(struct lines *lines, const struct text_layout *layout, struct error *error)
{
    struct bytes area = packed_area(lines, layout);
    size_t used = area.size;
    while (layout->shape != TEXT_LIST && used && !area.at[used - 1])
        used--;
    size_t spares = layout->shape == TEXT_POOL ? POOL_SPARE_STRINGS : layout->shape != TEXT_LIST;
    int status = 0;
    for (size_t start = 0; start < area.size && !status;) {
        if (start >= used && spares-- == 0)
            break;
        struct line line = {.number = (uint32_t)lines_count(lines),
                            .stored = text_before_nul(bytes_after(area, start)),
                            .limit = LINE_NO_LIMIT,
                            .spare = start >= used};
        status = lines_add(lines, line, error);
        start += line.stored.size + 1;
    }
    return status;
}

static int open_lines(const struct archive *archive, const struct item *item, struct lines *lines,
                      struct error *error)
{
    const struct text_layout *layout = lbx_text_layout(item->selector);
    const struct entry *entry = item_entry(archive, item);
    const char *codepage = lbx_usual_codepage(archive, entry, lbx_text_language(item->selector));
    int status = lines_open(lines, archive, entry, codepage, LBX_LINE_BREAK, error);
    if (!status)
        status = is_packed(layout) ? add_packed(lines, layout, error)
                                   : add_records(lines, layout, error);
    return status;
}

/* Writes no more than the old or the new string covers; stale bytes behind them stay. Returns the
 * part of the entry that it has touched. */
static struct bytes patch_records(struct lines *lines)
{
    size_t start = lines->entry.size;
    size_t end = 0;
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        if (!line->changes)
            continue;
        size_t at = (size_t)(line->stored.at - lines->entry.at);
        size_t size = max_u64(line->stored.size, line->wanted.size + 1);
        memset(lines->entry.at + at, 0, size);
        memcpy(lines->entry.at + at, line->wanted.at, line->wanted.size);
        start = min_u64(start, at);
        end = max_u64(end, at + size);
    }
    return (struct bytes){lines->entry.at + start, end - min_u64(start, end)};
}

/* Help has megabytes, of which the journal and the history thus keep only what is touched. */
static int put_patched(struct entry entry, size_t at, struct bytes patch, struct edit *edit,
                       struct error *error)
{
    struct rope rope = {.arena = &edit->arena};
    rope_add_data(&rope, data_slice(entry.data, 0, at));
    rope_add_bytes(&rope, patch.at, patch.size);
    rope_add_data(&rope, data_slice(entry.data, rope.size, entry.data.size - rope.size));
    int status = rope_finish(&rope, &entry.data, error);
    return status ? status : edit_put(edit, &entry, error);
}

/* The bytes that the wanted strings take up, with their NULs. */
static size_t packed_size(const struct lines *lines)
{
    size_t size = 0;
    size_t needed = 0;
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        size += line->wanted.size + 1;
        if (!line->spare || line->changes)
            needed = size;
    }
    return needed;
}

static int refuse_full_pool(const struct lines *lines, size_t capacity, struct error *error)
{
    uint32_t line_number = 0;
    int64_t most_growth = INT64_MIN;
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        int64_t growth = (int64_t)line->wanted.size - (int64_t)line->stored.size;
        if (line->changes && growth > most_growth) {
            most_growth = growth;
            line_number = line->line_number;
        }
    }
    return fail(error, EINVAL,
                "line %u: the text is too long: all strings together take %zu bytes, over the "
                "limit of %zu; shorten any of them",
                line_number, packed_size(lines), capacity);
}

static int repack_strings(const struct lines *lines, const struct text_layout *layout,
                          struct buffer *out, struct error *error)
{
    struct bytes area = packed_area(lines, layout);
    if (layout->shape != TEXT_LIST && packed_size(lines) > area.size)
        return refuse_full_pool(lines, area.size, error);
    buffer_add(out, lines->entry.at, lines->entry.size - area.size);
    for (size_t i = 0; i < lines_count(lines); i++) {
        buffer_add(out, lines_at(lines, i)->wanted.at, lines_at(lines, i)->wanted.size);
        buffer_add_u8(out, 0);
    }
    if (layout->shape != TEXT_LIST) {
        buffer_add_zeros(out, area.size);
        out->size = min_u64(out->size, lines->entry.size);
    }
    return buffer_status(out, error);
}

/* For each offset in the old pool, the offset of the same place in the new one. */
static void map_offsets(const struct lines *lines, uint16_t *moved)
{
    size_t from = 0;
    size_t to = 0;
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        for (size_t within = 0; within <= line->stored.size; within++)
            moved[from++] = (uint16_t)(to + min_u64(within, line->wanted.size));
        to += line->wanted.size + 1;
    }
    for (; from <= UINT16_MAX; from++)
        moved[from] = (uint16_t)max_u64(from, to);
}

static int move_tech_names(const struct entry *technologies, struct lines *lines, struct edit *edit,
                           struct error *error)
{
    uint16_t *moved = arena_alloc(&lines->arena, UINT16_MAX + 1, sizeof *moved);
    struct buffer table = {0};
    int status = moved ? data_load(technologies->data, &table, error) : fail_memory(error);
    if (!status && (table.size < LBX_TABLE_HEADER_BYTES ||
                    get_le16(table.at + LBX_TABLE_RECORD_SIZE_AT) != TECH_RECORD_BYTES))
        status = fail(error, EINVAL, "entry %u is not the table that points to these names",
                      technologies->id);
    if (!status) {
        map_offsets(lines, moved);
        for (size_t at = LBX_TABLE_HEADER_BYTES; at + TECH_RECORD_BYTES <= table.size;
             at += TECH_RECORD_BYTES) {
            uint8_t *name = table.at + at + TECH_NAME_AT;
            if (table.at[at] != TECH_UNUSED)
                put_le16(name, moved[get_le16(name)]);
        }
        status = edit_put_bytes(edit, technologies, buffer_bytes(&table), error);
    }
    buffer_destroy(&table);
    return status;
}

static int store(const struct archive *archive, const struct item *item, struct lines *lines,
                 struct edit *edit, struct error *error)
{
    const struct text_layout *layout = lbx_text_layout(item->selector);
    const struct entry *entry = item_entry(archive, item);
    if (!is_packed(layout)) {
        struct bytes patch = patch_records(lines);
        if (!lbx_text_stays_recognised(item->selector, buffer_bytes(&lines->entry)))
            return fail(error, EINVAL,
                        "this table is known as text only because most of its strings hold a word "
                        "of three letters; keep it so, or edit the entry in raw/");
        return put_patched(*entry, (size_t)(patch.at - lines->entry.at), patch, edit, error);
    }
    struct buffer packed = {0};
    int status = repack_strings(lines, layout, &packed, error);
    if (!status)
        status = lbx_check_growth(archive, entry, packed.size, edit, error);
    if (!status)
        status = edit_put_bytes(edit, entry, buffer_bytes(&packed), error);
    if (!status && layout->shape == TEXT_TECH_POOL)
        status = move_tech_names(archive->entries[item->entry - 1], lines, edit, error);
    if (!status && packed.size > lines->entry.size)
        edit_note(edit,
                  "the list grew from %zu to %zu bytes, and the game's room for it is unknown",
                  lines->entry.size, packed.size);
    buffer_destroy(&packed);
    return status;
}

static int render(const struct archive *archive, const struct item *item, uint32_t frame,
                  struct buffer *out, struct error *error)
{
    (void)frame;
    struct lines lines = {0};
    int status = open_lines(archive, item, &lines, error);
    if (!status)
        status = lines_render(&lines, out, error);
    lines_destroy(&lines);
    return status;
}

/* Of a record's fields the last, its text, counts. */
static void note_lines(const struct lines *lines, struct buffer *out)
{
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        size_t at = line->number * sizeof line->line_number;
        if (!line->line_number)
            continue;
        buffer_add_zeros(out, at - min_u64(at, out->size));
        out->size = min_u64(at, out->size);
        buffer_add(out, &line->line_number, sizeof line->line_number);
    }
}

static int import(const struct archive *archive, const struct item *item, uint32_t frame,
                  struct data saved, struct edit *edit, struct error *error)
{
    (void)frame;
    struct lines lines = {0};
    int status = open_lines(archive, item, &lines, error);
    if (!status)
        status = lines_import(&lines, saved, edit, error);
    if (!status && lines.change_count) {
        status = store(archive, item, &lines, edit, error);
    } else if (lines.change_count && !is_packed(lbx_text_layout(item->selector))) {
        struct error ignored; /* the refusal stands */
        store(archive, item, &lines, edit, &ignored);
    }
    note_lines(&lines, &edit->lines);
    lines_destroy(&lines);
    return status;
}

static int describe(const struct archive *archive, const struct item *item, json_t *object,
                    struct error *error)
{
    const struct text_layout *layout = lbx_text_layout(item->selector);
    struct lines lines = {0};
    int status = open_lines(archive, item, &lines, error);
    if (!status)
        status = lines_describe(&lines, object, error);
    if (!status && is_packed(layout) && layout->shape != TEXT_LIST &&
        json_object_update_new(
            object, json_pack("{sIsI}", "pool_bytes", (json_int_t)packed_area(&lines, layout).size,
                              "pool_bytes_used", (json_int_t)packed_size(&lines))))
        status = fail_memory(error);
    lines_destroy(&lines);
    return status;
}

/* The entry with each string's whole room blank, since stale bytes may follow a string. */
static int add_unshown(const struct archive *archive, const struct item *item, struct buffer *out,
                       struct error *error)
{
    const struct text_layout *layout = lbx_text_layout(item->selector);
    struct lines lines = {0};
    int status = data_load(item_entry(archive, item)->data, &lines.entry, error);
    if (!status && is_packed(layout))
        lines.entry.size -= packed_area(&lines, layout).size;
    else if (!status)
        status = add_records(&lines, layout, error);
    for (size_t i = 0; i < lines_count(&lines); i++) {
        const struct line *line = lines_at(&lines, i);
        memset(lines.entry.at + (line->stored.at - lines.entry.at), 0, (size_t)line->limit + 1);
    }
    buffer_add(out, lines.entry.at, lines.entry.size);
    lines_destroy(&lines);
    return status ? status : buffer_status(out, error);
}

static const struct item_type strings_type = {
    .kind = "strings",
    .has_pieces = true,
    .render = render,
    .import = import,
    .describe = describe,
    .unshown = add_unshown,
};

int lbx_list_text(const struct archive *archive, const struct lbx_listed *listed,
                  struct listing *listing, struct error *error)
{
    struct item item = {.type = &strings_type,
                        .view = VIEW_TEXT,
                        .stem = listed->stem,
                        .extension = ".txt",
                        .entry = listed->index};
    int status = lbx_text_recognise(archive, listed, &item.selector, error);
    if (status)
        return status == -ENOENT ? 0 : status;
    return listing_add(listing, &item, error);
}
