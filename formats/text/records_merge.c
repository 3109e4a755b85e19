#include "formats/text/records_merge.h"

#include "formats/base/map.h"
#include "formats/base/path.h"
#include "formats/text/saved.h"
#include "formats/text/sides.h"

struct merger {
    struct sides sides;
    struct merge *merge;
    struct merged_table *out;
    bool is_whole;                     /* the file drops the rows that it leaves out */
    bool has_order;                    /* it is whole, or has all rows that are left of the base */
    struct map dropped_ids;            /* in small letters: whether some side has the row */
    size_t columns[GRID_COLUMNS_MAX];  /* for each of the archive's, the file's or GRID_NOWHERE */
    bool takes_cell[GRID_COLUMNS_MAX]; /* in the row at hand */
    size_t dropped_count;
};

/* One row, by its number on each side. */
struct row {
    uint32_t on[SIDE_COUNT];
};

static struct row row_of(const struct merger *merger, enum side side, uint32_t number)
{
    uint32_t *const *partners = merger->sides.of[side].partners;
    return (struct row){{partners[SIDE_BASE][number], partners[SIDE_ARCHIVE][number],
                         partners[SIDE_INCOMING][number]}};
}

static struct bytes meaning(const struct merger *merger, struct row row, enum side side,
                            size_t column)
{
    return side_meaning(&merger->sides.of[side], row.on[side], column);
}

static bool same_cell(const struct merger *merger, struct row row, enum side one, enum side other,
                      size_t column)
{
    struct bytes a = meaning(merger, row, one, column);
    struct bytes b = meaning(merger, row, other, column);
    if (!a.at || !b.at)
        return a.at == b.at;
    /* An ID only names its row, unless a whole table respells the base's. */
    bool only_names = column == merger->sides.id_column && !(merger->is_whole && row.on[SIDE_BASE]);
    return only_names ? text_same(a, b) : bytes_equal(a, b);
}

static bool same_row(const struct merger *merger, struct row row, enum side one, enum side other)
{
    bool same = true;
    for (size_t column = 0; same && column < merger->sides.column_count; column++)
        same = !sides_share(&merger->sides, column) || same_cell(merger, row, one, other, column);
    return same;
}

static struct bytes column_name(const struct merger *merger, size_t column)
{
    return grid_cell(merger->sides.of[SIDE_INCOMING].header, 0, column);
}

static uint32_t line_of(const struct merger *merger, struct row row)
{
    uint32_t number = row.on[SIDE_INCOMING];
    return number ? grid_line_number(&merger->sides.saved, number - 1) : 0;
}

static void name_row(const struct merger *merger, struct row row)
{
    struct buffer *out = &merger->merge->conflicts;
    enum side side = row.on[SIDE_ARCHIVE] ? SIDE_ARCHIVE : SIDE_INCOMING;
    buffer_add_text(out, "row ");
    if (merger->sides.id_column != GRID_NOWHERE)
        conflict_add_excerpt(out, meaning(merger, row, side, merger->sides.id_column));
    else if (row.on[SIDE_INCOMING])
        buffer_printf(out, "in line %u", line_of(merger, row));
    else
        buffer_printf(out, "%u of the archive", row.on[SIDE_ARCHIVE]);
}

static void report_row(const struct merger *merger, struct row row)
{
    struct buffer texts[SIDE_COUNT] = {0};
    struct bytes values[SIDE_COUNT] = {0};
    for (enum side side = SIDE_BASE; side < SIDE_COUNT; side++) {
        for (size_t column = 0; row.on[side] && column < merger->sides.column_count; column++) {
            struct bytes cell = meaning(merger, row, side, column);
            buffer_add_text(&texts[side], column ? "," : "");
            buffer_add(&texts[side], cell.at, cell.size);
        }
        if (row.on[side])
            values[side] = bytes_of_text(buffer_text(&texts[side]));
    }
    name_row(merger, row);
    conflict_add_values(&merger->merge->conflicts, merger->sides.has_base, values);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        merger->merge->conflicts.failed |= texts[side].failed;
        buffer_destroy(&texts[side]);
    }
}

static enum merge_verdict judge_row(const struct merger *merger, struct row row)
{
    enum merge_verdict verdict =
        conflict_judge(merger->sides.has_base, same_row(merger, row, SIDE_INCOMING, SIDE_BASE),
                       same_row(merger, row, SIDE_ARCHIVE, SIDE_BASE),
                       same_row(merger, row, SIDE_INCOMING, SIDE_ARCHIVE));
    if (verdict == MERGE_CONFLICT)
        report_row(merger, row);
    return verdict;
}

static enum merge_verdict judge_cell(const struct merger *merger, struct row row, size_t column)
{
    enum merge_verdict verdict = conflict_judge(
        merger->sides.has_base, same_cell(merger, row, SIDE_INCOMING, SIDE_BASE, column),
        same_cell(merger, row, SIDE_ARCHIVE, SIDE_BASE, column),
        same_cell(merger, row, SIDE_INCOMING, SIDE_ARCHIVE, column));
    if (verdict != MERGE_CONFLICT)
        return verdict;
    struct buffer *out = &merger->merge->conflicts;
    struct bytes values[SIDE_COUNT];
    for (enum side side = SIDE_BASE; side < SIDE_COUNT; side++)
        values[side] = meaning(merger, row, side, column);
    name_row(merger, row);
    buffer_add_text(out, ", column ");
    conflict_add_excerpt(out, column_name(merger, column));
    conflict_add_values(out, merger->sides.has_base, values);
    return verdict;
}

static int add_row(struct merger *merger, struct row row, bool takes_all, struct error *error)
{
    const struct side_table *archive = &merger->sides.of[SIDE_ARCHIVE];
    const struct side_table *incoming = &merger->sides.of[SIDE_INCOMING];
    for (size_t column = 0; column < merger->sides.column_count; column++) {
        bool is_stored = archive->places[column] != GRID_NOWHERE;
        int status = 0;
        if (!is_stored && meaning(merger, row, SIDE_INCOMING, column).size &&
            !same_cell(merger, row, SIDE_INCOMING, SIDE_BASE, column))
            status =
                fail(error, EINVAL,
                     "column %.*s was changed, but the archive no longer has it; undo that change",
                     TEXT_EXCERPT(column_name(merger, column)));
        if ((status = bad_lines_add(merger->out->cells.bad, line_of(merger, row), status, error)))
            return status;
        merger->takes_cell[column] = is_stored && row.on[SIDE_INCOMING] &&
                                     (takes_all || judge_cell(merger, row, column) != MERGE_LEAVE);
    }
    struct grid *cells = &merger->out->cells;
    for (size_t place = 0; place < cells->column_count; place++) {
        size_t column = merger->columns[place];
        if (column != GRID_NOWHERE && merger->takes_cell[column])
            grid_add_cell(cells, side_cell(incoming, row.on[SIDE_INCOMING], column));
        else if (row.on[SIDE_ARCHIVE])
            grid_add_cell(cells, side_cell(archive, row.on[SIDE_ARCHIVE], place));
        else
            grid_end_cell(cells);
    }
    buffer_add_le32(&cells->line_numbers, line_of(merger, row));
    buffer_add_le32(&merger->out->origins, row.on[SIDE_ARCHIVE]);
    return 0;
}

/* The row's place in `dropped_ids`, or NULL. */
static bool *find_dropped(const struct merger *merger, struct row row, enum side side)
{
    if (!merger->dropped_ids.first)
        return NULL;
    struct bytes id = meaning(merger, row, side, merger->sides.id_column);
    struct path text = path_printf("%.*s", (int)id.size, id.at ? (const char *)id.at : "");
    text = path_fold_case(text.text);
    return map_find(&merger->dropped_ids, text.text);
}

static int list_dropped(struct merger *merger, const json_t *ids, struct error *error)
{
    if (ids && merger->sides.id_column == GRID_NOWHERE)
        return fail(error, EINVAL,
                    "the table has no ID column; give its whole CSV without the rows");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        struct path id = path_fold_case(json_string_value(json_array_get(ids, i)));
        if (!map_claim(&merger->dropped_ids, id.text, sizeof(bool)))
            return fail_memory(error);
    }
    for (enum side side = SIDE_BASE; ids && side <= SIDE_ARCHIVE; side++) {
        for (uint32_t number = 1; number <= merger->sides.of[side].row_count; number++) {
            bool *is_known = find_dropped(merger, row_of(merger, side, number), side);
            if (is_known)
                *is_known = true;
        }
    }
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *written = json_string_value(json_array_get(ids, i));
        struct path id = path_fold_case(written);
        if (!*(bool *)map_find(&merger->dropped_ids, id.text))
            return fail(error, ENOENT, "the table has no row \"%.*s\" to remove",
                        TEXT_EXCERPT(bytes_of_text(written)));
    }
    return 0;
}

static int refuse_barred(const struct merger *merger, struct row row, struct error *error)
{
    const json_t *ids = merger->merge->barred_rows;
    for (size_t i = 0; i < json_array_size(ids) && merger->sides.id_column != GRID_NOWHERE; i++) {
        struct bytes id = bytes_of_text(json_string_value(json_array_get(ids, i)));
        if (text_same(id, meaning(merger, row, SIDE_INCOMING, merger->sides.id_column)))
            return fail(
                error, EINVAL,
                "row %.*s is changed here and is in \"remove_rows\" too; keep only one of the two",
                TEXT_EXCERPT(id));
    }
    return 0;
}

static bool is_void(const struct merger *merger, struct row row)
{
    return merger->sides.is_void && merger->sides.is_void[row.on[SIDE_INCOMING]];
}

static int merge_row(struct merger *merger, struct row row, struct error *error)
{
    bool has_id = merger->sides.id_column != GRID_NOWHERE;
    bool is_in_archive = row.on[SIDE_ARCHIVE] != NO_ROW;
    bool came_in = row.on[SIDE_INCOMING] != NO_ROW;
    if (is_void(merger, row))
        return 0;
    merger->dropped_count += !has_id && merger->is_whole && is_in_archive && row.on[SIDE_BASE] &&
                             !same_row(merger, row, SIDE_INCOMING, SIDE_BASE);
    if (is_in_archive && came_in)
        return add_row(merger, row, !has_id && judge_row(merger, row) == MERGE_CONFLICT, error);
    if (is_in_archive && find_dropped(merger, row, SIDE_ARCHIVE)) {
        judge_row(merger, row);
        return 0;
    }
    bool is_taken = (came_in || merger->is_whole) && judge_row(merger, row) != MERGE_LEAVE;
    if (is_taken && came_in && refuse_barred(merger, row, error) != 0)
        return -EINVAL;
    return (is_taken ? came_in : is_in_archive) ? add_row(merger, row, true, error) : 0;
}

static bool is_reordered(const struct merger *merger)
{
    const struct side_table *incoming = &merger->sides.of[SIDE_INCOMING];
    uint32_t last = NO_ROW;
    for (uint32_t number = 1; number <= incoming->row_count; number++) {
        uint32_t in_base = incoming->partners[SIDE_BASE][number];
        if (in_base && in_base < last)
            return true;
        last = in_base ? in_base : last;
    }
    return false;
}

static bool has_all_rows(const struct merger *merger)
{
    const struct side_table *base = &merger->sides.of[SIDE_BASE];
    size_t count = 0;
    for (uint32_t number = 1; number <= base->row_count; number++) {
        if (base->partners[SIDE_ARCHIVE][number] && !base->partners[SIDE_INCOMING][number])
            return false;
        count += base->partners[SIDE_INCOMING][number] != NO_ROW;
    }
    return count > 0;
}

/* One side gives the order. A row that only the other has follows its predecessor there. */
static int merge_rows(struct merger *merger, struct error *error)
{
    enum side lead = merger->has_order && is_reordered(merger) ? SIDE_INCOMING : SIDE_ARCHIVE;
    enum side other = lead == SIDE_INCOMING ? SIDE_ARCHIVE : SIDE_INCOMING;
    const struct side_table *leader = &merger->sides.of[lead];
    const struct side_table *follower = &merger->sides.of[other];
    int status = 0;
    for (uint32_t number = 0; !status && number <= leader->row_count; number++) {
        uint32_t next = leader->partners[other][number];
        if (number)
            status = merge_row(merger, row_of(merger, lead, number), error);
        if (!merger->has_order || (number && next == NO_ROW))
            continue;
        while (!status && ++next <= follower->row_count && !follower->partners[lead][next])
            status = merge_row(merger, row_of(merger, other, next), error);
    }
    for (uint32_t next = 1; !status && !merger->has_order && next <= follower->row_count; next++) {
        if (!follower->partners[lead][next])
            status = merge_row(merger, row_of(merger, other, next), error);
    }
    return status;
}

/* The base's spelling stays unless a plain import of the whole table would have changed it. */
static struct bytes deliver_cell(const struct merger *merger, struct row row, size_t column)
{
    const struct side_table *base = &merger->sides.of[SIDE_BASE];
    struct bytes here = meaning(merger, row, SIDE_INCOMING, column);
    if (!row.on[SIDE_BASE] || base->places[column] == GRID_NOWHERE)
        return here;
    struct bytes was = side_cell(base, row.on[SIDE_BASE], base->places[column]);
    if (!here.at)
        return was;
    struct bytes typed = side_cell(&merger->sides.of[SIDE_INCOMING], row.on[SIDE_INCOMING], column);
    bool is_respelled = merger->is_whole && !bytes_equal(text_trim(typed), text_trim(was));
    return !is_respelled && same_cell(merger, row, SIDE_INCOMING, SIDE_BASE, column) ? was : here;
}

static void deliver_row(const struct merger *merger, struct row row, struct grid *out)
{
    for (size_t column = 0; column < out->column_count; column++)
        grid_add_cell(out, deliver_cell(merger, row, column));
}

static int write_next_base(const struct merger *merger, struct error *error)
{
    const struct sides *sides = &merger->sides;
    struct grid next = {.column_count = sides->column_count};
    for (size_t column = 0; column < sides->column_count; column++)
        grid_add_cell(&next, column_name(merger, column));
    for (uint32_t i = 1; !merger->has_order && i <= sides->of[SIDE_BASE].row_count; i++)
        if (!find_dropped(merger, row_of(merger, SIDE_BASE, i), SIDE_BASE))
            deliver_row(merger, row_of(merger, SIDE_BASE, i), &next);
    for (uint32_t i = 1; i <= sides->of[SIDE_INCOMING].row_count; i++) {
        struct row row = row_of(merger, SIDE_INCOMING, i);
        if ((merger->has_order || !row.on[SIDE_BASE]) && !is_void(merger, row))
            deliver_row(merger, row, &next);
    }
    int status = grid_status(&next, error);
    if (!status)
        grid_write(&next, &merger->merge->next_base);
    grid_destroy(&next);
    return status ? status : buffer_status(&merger->merge->next_base, error);
}

static int merge_sides(struct merger *merger, struct error *error)
{
    const struct sides *sides = &merger->sides;
    const struct merge *merge = merger->merge;
    for (size_t place = 0; place < merger->out->cells.column_count; place++)
        merger->columns[place] = GRID_NOWHERE;
    for (size_t column = 0; column < sides->column_count; column++) {
        if (sides->of[SIDE_ARCHIVE].places[column] != GRID_NOWHERE)
            merger->columns[sides->of[SIDE_ARCHIVE].places[column]] = column;
    }
    for (size_t i = 0; i < sides->gaps.count; i++) {
        size_t place = sides->of[SIDE_ARCHIVE].places[sides->gaps.columns[i]];
        if (place != GRID_NOWHERE)
            merger->out->is_left_out[place] = true;
    }
    merger->has_order = merger->is_whole || has_all_rows(merger);
    int status = list_dropped(merger, merge->dropped_rows, error);
    if (!status)
        status = merge_rows(merger, error);
    if (status)
        return status;
    size_t row_count = sides->of[SIDE_BASE].row_count;
    if (merge->is_mod && !merge->is_forced && merger->dropped_count > row_count / 2)
        return fail(error, EINVAL,
                    "this would drop %zu of %zu rows: the table has no ID column, so its CSV is "
                    "the whole table; --force drops them",
                    merger->dropped_count, row_count);
    if (merge->conflicts.failed || merger->out->origins.failed)
        return fail_memory(error);
    return grid_status(&merger->out->cells, error);
}

int records_merge(const struct records *records, const struct grid *shown, struct bytes file,
                  struct merge *merge, struct merged_table *out, struct error *error)
{
    struct merger merger = {.merge = merge, .out = out};
    merger.sides.saved.bad = out->cells.bad;
    bool may_be_part = merge->is_mod || records->take_row;
    int status = sides_open(&merger.sides, records, shown, merge, file, may_be_part, error);
    if (!status)
        status = sides_match(&merger.sides, records, may_be_part, error);
    if (!status && may_be_part)
        status = sides_fill_gaps(&merger.sides, records, error);
    merger.is_whole =
        !may_be_part || (merger.sides.id_column == GRID_NOWHERE && !merger.sides.is_only_headings);
    if (!status)
        status = merge_sides(&merger, error);
    out->cells.lost_padding = merger.sides.saved.lost_padding;
    out->is_plain = !status && merger.is_whole && sides_archive_is_base(&merger.sides);
    if (out->is_plain) {
        grid_destroy(&out->cells);
        out->cells = merger.sides.saved;
        out->origins.size = 0;
        merger.sides.saved = (struct grid){0};
    } else if (!status) {
        status = write_next_base(&merger, error);
    }
    map_destroy(&merger.dropped_ids);
    sides_destroy(&merger.sides);
    return status;
}
