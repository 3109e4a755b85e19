/* Text from archives and file names as JSON that is safe to print. */
#pragma once

#include <jansson.h>

/* A new JSON string of any text, made printable. */
json_t *json_printable(const char *text);

/* A new array of such strings, one for each line of the text. */
json_t *json_printable_lines(const char *text);
