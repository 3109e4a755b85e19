/* Reads a saved .txt view. */
#include "formats/text/lines.h"

#include "formats/text/saved.h"

#include <ctype.h>

#define ID_DIGITS_MAX 9

struct import {
    struct lines *lines;
    struct edit *edit;
    bool quoted; /* a spreadsheet saved the file */
    struct buffer unquoted;
    struct buffer scratch;
    size_t placeholder_count; /* of strings whose placeholders changed */
    size_t placeholder_line;  /* the first of them */
};

struct saved_line {
    struct bytes id;
    struct bytes text;
};

static struct saved_line split(struct bytes line)
{
    /* No ID holds a comma or a semicolon, so a spreadsheet may save with those too. */
    size_t id_size = 0;
    while (id_size < line.size && !strchr("\t;,", line.at[id_size]))
        id_size++;
    struct bytes text = bytes_after(line, id_size + (id_size < line.size));
    /* A string's own tabs are shown as \t, so these are a spreadsheet's empty columns. */
    while (text.size && text.at[text.size - 1] == '\t')
        text.size--;
    return (struct saved_line){text_trim((struct bytes){line.at, id_size}), text};
}

/* Removes a spreadsheet's quoting, if `field` has it. The result lasts until `room` is reused. */
static bool unquote(struct bytes *field, struct buffer *room)
{
    if (field->size < 2 || field->at[0] != '"' || field->at[field->size - 1] != '"')
        return false;
    room->size = 0;
    for (size_t i = 1; i < field->size - 1; i++) {
        if (field->at[i] == '"' && (++i == field->size - 1 || field->at[i] != '"'))
            return false;
        buffer_add_u8(room, field->at[i]);
    }
    *field = room->size ? buffer_bytes(room) : (struct bytes){field->at, 0};
    return true;
}

static struct line *find(const struct lines *lines, struct bytes id)
{
    uint32_t number = 0;
    size_t digits = 0;
    while (digits < id.size && digits < ID_DIGITS_MAX && isdigit(id.at[digits]))
        number = number * 10 + (uint32_t)(id.at[digits++] - '0');
    bool has_field = digits < id.size;
    if (digits == 0 || (has_field && id.at[digits] != '.'))
        return NULL;
    struct bytes field = bytes_after(id, digits + has_field);

    size_t low = 0;
    for (size_t high = lines_count(lines); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (lines_at(lines, middle)->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < lines_count(lines) && lines_at(lines, low)->number == number; low++) {
        struct line *line = lines_at(lines, low);
        if (line->field ? text_is(field, line->field) : !has_field)
            return line;
    }
    return NULL;
}

/* Quotation marks around a text may be the translator's. They are a spreadsheet's if an ID has
 * them, or if unchanged strings gained them: two, or one whose own were doubled. */
static bool is_quoted(struct import *import, struct bytes text)
{
    size_t gained = 0;
    for (struct line_reader reader = {.rest = text}; line_next(&reader);) {
        struct saved_line saved = split(reader.line);
        if (unquote(&saved.id, &import->unquoted))
            return true;
        if (!unquote(&saved.text, &import->unquoted) || saved.text.size == 0)
            continue;
        const struct line *line = find(import->lines, saved.id);
        if (!line || line->stored.size > saved.text.size)
            continue;
        import->scratch.size = 0;
        escape_line(&import->lines->style, line->stored, &import->scratch);
        if (bytes_equal(buffer_bytes(&import->scratch), saved.text) &&
            (++gained > 1 || memchr(saved.text.at, '"', saved.text.size)))
            return true;
    }
    return false;
}

/* The letter of the next %s, %d or the like, or 0; moves past it. */
static uint8_t next_placeholder(struct bytes *text)
{
    bool within = false;
    while (text->size) {
        uint8_t byte = text->at[0];
        *text = bytes_after(*text, 1);
        if (within && strchr("cdisux", byte))
            return byte;
        within = byte == '%' ? !within : within && (isdigit(byte) || strchr("+-.l", byte));
    }
    return 0;
}

static bool same_placeholders(struct bytes before, struct bytes after)
{
    for (;;) {
        uint8_t letter = next_placeholder(&before);
        if (letter != next_placeholder(&after))
            return false;
        if (!letter)
            return true;
    }
}

static int set_text(struct import *import, struct line *line, struct bytes text,
                    struct error *error)
{
    struct lines *lines = import->lines;
    struct buffer *stored = &import->scratch;
    stored->size = 0;
    int status = unescape_line(&lines->style, text, stored, error);
    if (status || bytes_equal(buffer_bytes(stored), line->stored))
        return status;
    status = text_check_size(stored->size, line->limit, error);
    if (status)
        return status;
    line->wanted.at = arena_copy(&lines->arena, buffer_text(stored), stored->size);
    line->wanted.size = stored->size;
    if (!line->wanted.at)
        return fail_memory(error);
    line->changes = true;
    lines->change_count++;
    if (!same_placeholders(line->stored, line->wanted) && import->placeholder_count++ == 0)
        import->placeholder_line = line->line_number;
    return 0;
}

static int take_line(struct import *import, const struct line_reader *reader, struct error *error)
{
    struct saved_line saved = split(reader->line);
    if (import->quoted)
        unquote(&saved.id, &import->unquoted);
    if (saved.id.size == 0 && (text_trim(saved.text).size == 0 || text_is(saved.text, "\"\"")))
        return 0;
    struct line *line = find(import->lines, saved.id);
    if (!line)
        return fail(error, EINVAL,
                    "unknown ID \"%.*s\"; a line is one of this file's IDs, a tab and the text",
                    TEXT_EXCERPT(saved.id));
    if (line->line_number)
        return fail(error, EINVAL, "repeated ID \"%.*s\", which line %u already has",
                    TEXT_EXCERPT(saved.id), line->line_number);
    line->line_number = (uint32_t)reader->number;
    if (import->quoted)
        unquote(&saved.text, &import->unquoted);
    int status = buffer_status(&import->unquoted, error);
    return status ? status : set_text(import, line, saved.text, error);
}

static void add_notes(const struct import *import)
{
    size_t left_out = 0;
    for (size_t i = 0; i < lines_count(import->lines); i++) {
        const struct line *line = lines_at(import->lines, i);
        left_out += !line->line_number && !line->spare;
    }
    if (left_out == 1)
        edit_note(import->edit, "1 ID was left out and keeps its string");
    else if (left_out)
        edit_note(import->edit, "%zu IDs were left out and keep their strings", left_out);
    if (import->placeholder_count)
        edit_note(import->edit,
                  "placeholders such as %%s and %%d changed, which can crash the game: %zu "
                  "string(s), the first in line %zu",
                  import->placeholder_count, import->placeholder_line);
}

static int take_file(struct import *import, struct bytes file, struct error *error)
{
    struct line_reader reader = {0};
    int status = saved_text_check(file, &reader.rest, error);
    if (status)
        return status;
    import->quoted = is_quoted(import, reader.rest);
    while (line_next(&reader)) {
        status = take_line(import, &reader, error);
        if (status)
            return fail_within(error, status, "line %zu", reader.number);
    }
    add_notes(import);
    return 0;
}

int lines_import(struct lines *lines, struct data saved, struct edit *edit, struct error *error)
{
    struct import import = {.lines = lines, .edit = edit};
    struct buffer file = {0};
    int status = data_load(saved, &file, error);
    if (!status)
        status = take_file(&import, buffer_bytes(&file), error);
    buffer_destroy(&file);
    buffer_destroy(&import.unquoted);
    buffer_destroy(&import.scratch);
    return status;
}
