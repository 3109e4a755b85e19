#include "formats/text/lines_base.h"

#include "formats/text/conflict.h"
#include "formats/text/saved.h"

#include <ctype.h>
#include <stdlib.h>

static const char *key_of(struct lines_base *base, struct line_id id)
{
    struct buffer *key = &base->scratch;
    key->size = 0;
    line_id_write(id, key);
    for (size_t i = 0; i < key->size; i++)
        key->at[i] = (uint8_t)tolower(key->at[i]);
    return buffer_text(key);
}

struct base_string *lines_base_find(struct lines_base *base, struct line_id id)
{
    return map_find(&base->strings, key_of(base, id));
}

static int read_strings(struct lines_base *base, struct bytes file, struct error *error)
{
    struct line_reader reader = {0};
    int status = saved_text_check(file, &reader.rest, error);
    while (!status && line_next(&reader)) {
        struct saved_line saved = line_split(reader.line);
        struct line_id id;
        if (reader.line.size == 0)
            continue;
        if (!line_id_read(saved.id, &id) || lines_base_find(base, id))
            return fail(error, EINVAL, "line %zu has no ID of its own", reader.number);
        struct base_string *string = map_claim(&base->strings, key_of(base, id), sizeof *string);
        if (!string)
            return fail_memory(error);
        *string = (struct base_string){.id = id, .text = saved.text, .rank = base->read_count++};
    }
    return status;
}

int lines_base_open(struct lines_base *base, const struct lines *lines, struct merge *merge,
                    struct error *error)
{
    base->lines = lines;
    base->merge = merge;
    int status = merge->has_base ? read_strings(base, merge->base, error) : -EINVAL;
    base->is_known = status == 0;
    if (status != -EINVAL)
        return status;
    map_destroy(&base->strings);
    status = lines_render(lines, &base->shown, error);
    return status ? status : read_strings(base, buffer_bytes(&base->shown), error);
}

void lines_base_destroy(struct lines_base *base)
{
    map_destroy(&base->strings);
    arena_destroy(&base->arena);
    buffer_destroy(&base->shown);
    buffer_destroy(&base->scratch);
}

/* Gives a text as the view would spell it, or as it is if it cannot be stored. */
static struct bytes respell(struct lines_base *base, struct bytes text, struct buffer *room)
{
    struct error ignored;
    base->scratch.size = 0;
    if (unescape_line(&base->lines->style, text, &base->scratch, &ignored) == 0)
        escape_line(&base->lines->style, buffer_bytes(&base->scratch), room);
    else
        buffer_add(room, text.at, text.size);
    return bytes_of_text(buffer_text(room));
}

/* A base that was extracted as ASCII has the very bytes that a mapping now shows as letters. */
static bool is_plain_form(struct lines_base *base, struct bytes text, const struct line *line)
{
    struct text_style plain = {.line_break = base->lines->style.line_break};
    struct error ignored;
    base->scratch.size = 0;
    if (line && !codepage_keeps_ascii(base->lines->style.codepage) &&
        codepage_open("ASCII", &plain.codepage, &ignored) == 0)
        escape_line(&plain, line->stored, &base->scratch);
    bool is_same = plain.codepage && bytes_equal(buffer_bytes(&base->scratch), text);
    codepage_close(plain.codepage);
    return is_same;
}

static struct base_string *claim(struct lines_base *base, struct line_id id,
                                 const struct line *line)
{
    struct base_string *string = map_claim(&base->strings, key_of(base, id), sizeof *string);
    if (string && !string->text.at)
        *string = (struct base_string){.id = line_id_of(line),
                                       .text = bytes_of_text(""),
                                       .rank = base->read_count +
                                               (size_t)(line - lines_at(base->lines, 0))};
    return string;
}

int lines_base_deliver(struct lines_base *base, struct line_id id, const struct line *line,
                       struct bytes text, enum merge_verdict *verdict, struct error *error)
{
    struct base_string *string = claim(base, id, line);
    if (!string)
        return fail_memory(error);
    struct buffer rooms[SIDE_COUNT] = {0};
    if (line)
        escape_line(&base->lines->style, line->stored, &rooms[SIDE_ARCHIVE]);
    struct bytes was = respell(base, string->text, &rooms[SIDE_BASE]);
    struct bytes now = bytes_of_text(buffer_text(&rooms[SIDE_ARCHIVE]));
    struct bytes here = respell(base, text, &rooms[SIDE_INCOMING]);
    *verdict = conflict_judge(base->is_known, bytes_equal(here, was),
                              bytes_equal(now, was) || is_plain_form(base, string->text, line),
                              bytes_equal(here, now));
    if (*verdict == MERGE_CONFLICT && line) {
        struct buffer *out = &base->merge->conflicts;
        buffer_add_text(out, "string ");
        line_id_write(line_id_of(line), out);
        conflict_add_values(out, base->is_known, (struct bytes[]){was, now, here});
    }
    if (!bytes_equal(here, was))
        string->text = (struct bytes){arena_copy(&base->arena, here.at, here.size), here.size};
    bool failed = !string->text.at;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        failed |= rooms[i].failed;
        buffer_destroy(&rooms[i]);
    }
    return failed ? fail_memory(error) : 0;
}

static int compare_strings(const void *left, const void *right)
{
    const struct base_string *a = left;
    const struct base_string *b = right;
    return a->id.number != b->id.number ? compare_u64(a->id.number, b->id.number)
                                        : compare_u64(a->rank, b->rank);
}

int lines_base_finish(struct lines_base *base, struct error *error)
{
    struct buffer *out = &base->merge->next_base;
    struct buffer array = {0};
    map_foreach (&base->strings, pair)
        buffer_add(&array, pair->value, sizeof(struct base_string));
    struct base_string *strings = (void *)array.at;
    size_t count = array.size / sizeof *strings;
    if (count)
        qsort(strings, count, sizeof *strings, compare_strings);
    for (size_t i = 0; i < count; i++) {
        line_id_write(strings[i].id, out);
        buffer_add_u8(out, '\t');
        buffer_add(out, strings[i].text.at, strings[i].text.size);
        buffer_add_u8(out, '\n');
    }
    bool failed =
        array.failed || out->failed || base->scratch.failed || base->merge->conflicts.failed;
    buffer_destroy(&array);
    return failed ? fail_memory(error) : 0;
}
