#include "fs/tree/printable.h"

#include "formats/text/names.h"

json_t *json_printable(const char *text)
{
    struct buffer printable = {0};
    name_make_printable(text, &printable);
    json_t *string = json_string(buffer_text(&printable));
    buffer_destroy(&printable);
    return string;
}

json_t *json_printable_lines(const char *text)
{
    json_t *lines = json_array();
    while (*text) {
        struct buffer line = {0};
        buffer_add(&line, text, strcspn(text, "\n"));
        text += strcspn(text, "\n");
        text += *text == '\n';
        json_array_append_new(lines, json_printable(buffer_text(&line)));
        buffer_destroy(&line);
    }
    return lines;
}
