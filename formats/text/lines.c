#include "formats/text/lines.h"

int lines_open(struct lines *lines, const struct archive *archive, const struct entry *entry,
               const char *usual_codepage, const char *line_break, struct error *error)
{
    lines->style.line_break = line_break;
    int status = codepage_open_for(archive, usual_codepage, &lines->style.codepage, error);
    return status ? status : data_load(entry->data, &lines->entry, error);
}

void lines_destroy(struct lines *lines)
{
    codepage_close(lines->style.codepage);
    buffer_destroy(&lines->entry);
    buffer_destroy(&lines->array);
    arena_destroy(&lines->arena);
}

int lines_add(struct lines *lines, struct line line, struct error *error)
{
    if (lines_count(lines) >= LINES_MAX)
        return fail(error, EFBIG, "more than %u strings", LINES_MAX);
    line.wanted = line.stored;
    buffer_add(&lines->array, &line, sizeof line);
    return buffer_status(&lines->array, error);
}

int lines_render(const struct lines *lines, struct buffer *out, struct error *error)
{
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        if (line->spare)
            continue;
        buffer_printf(out, "%u%s%s\t", line->number, line->field ? "." : "",
                      line->field ? line->field : "");
        escape_line(&lines->style, line->stored, out);
        buffer_add_u8(out, '\n');
    }
    return buffer_status(out, error);
}

int lines_describe(const struct lines *lines, json_t *object, struct error *error)
{
    json_t *limits = json_object();
    json_int_t shown_count = 0;
    int failed = 0;
    for (size_t i = 0; i < lines_count(lines); i++) {
        const struct line *line = lines_at(lines, i);
        const char *key = line->field ? line->field : "text";
        shown_count += !line->spare;
        if (line->limit != LINE_NO_LIMIT && !json_object_get(limits, key))
            failed |= json_object_set_new(limits, key, json_integer(line->limit));
    }
    failed |= json_object_set_new(object, "strings", json_integer(shown_count));
    failed |= json_object_set_new(object, "codepage", codepage_json(lines->style.codepage));
    failed |= json_object_set_new(object, "byte_limits", limits);
    return failed ? fail_memory(error) : 0;
}
