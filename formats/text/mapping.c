#include "formats/text/mapping.h"

#include "formats/text/saved.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define MAPPING_FILE_BYTES_MAX 65536
#define NUMBER_DIGITS_MAX 6

static const char german[] = "0x5B ä\n0x5D Ä\n0x7D ö\n0x7B Ö\n0x23 ü\n0x24 Ü\n0x7C ß\n";

int mapping_find(const struct mapping *mapping, uint32_t letter)
{
    for (int byte = 0; mapping->letter_count && letter && byte <= UINT8_MAX; byte++) {
        if (mapping->letters[byte] == letter)
            return byte;
    }
    return -1;
}

/* "0x5B" or "U+00E4"; CHARACTER_NONE for anything else. */
static uint32_t parse_number(struct bytes word)
{
    if (word.size < 3 || word.size > 2 + NUMBER_DIGITS_MAX)
        return CHARACTER_NONE;
    struct bytes prefix = {word.at, 2};
    char digits[NUMBER_DIGITS_MAX + 1] = "";
    memcpy(digits, word.at + prefix.size, word.size - prefix.size);
    if ((!text_is(prefix, "0x") && !text_is(prefix, "U+")) ||
        digits[strspn(digits, "0123456789abcdefABCDEF")])
        return CHARACTER_NONE;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t parse_letter(struct bytes word)
{
    struct character only = utf8_first(word);
    uint32_t code = only.size == word.size ? only.code : parse_number(word);
    if (!character_is_harmless(code))
        return CHARACTER_NONE;
    /* Surrogates and numbers past Unicode do not come back from UTF-8. */
    uint8_t bytes[UTF8_BYTES_MAX];
    return utf8_first((struct bytes){bytes, utf8_put(bytes, code)}).code == code ? code
                                                                                 : CHARACTER_NONE;
}

static int set_base(struct mapping *mapping, struct bytes name, struct error *error)
{
    if (name.size >= sizeof mapping->base)
        return fail(error, EINVAL, "\"%.*s\" is no code page", TEXT_EXCERPT(name));
    memcpy(mapping->base, name.at, name.size);
    mapping->base[name.size] = '\0';
    return 0;
}

static int parse_line(struct bytes line, struct mapping *mapping, struct error *error)
{
    struct bytes first = text_take_word(&line);
    struct bytes second = text_take_word(&line);
    struct bytes third = text_take_word(&line);
    if (first.size == 0 || first.at[0] == '#')
        return 0;
    if (second.size == 0 || (third.size && third.at[0] != '#'))
        return fail(error, EINVAL, "expected a byte and a letter, as in \"0x5B ä\"");
    if (text_is(first, "base"))
        return set_base(mapping, second, error);

    uint32_t byte = parse_number(first);
    uint32_t letter = parse_letter(second);
    if (byte == 0 || byte > UINT8_MAX)
        return fail(error, EINVAL, "\"%.*s\" is not a byte from 0x01 to 0xFF", TEXT_EXCERPT(first));
    if (letter == CHARACTER_NONE)
        return fail(error, EINVAL, "\"%.*s\" is not one printable letter", TEXT_EXCERPT(second));
    if (mapping->letters[byte])
        return fail(error, EINVAL, "byte 0x%02X already has a letter", byte);
    if (mapping_find(mapping, letter) >= 0)
        return fail(error, EINVAL, "\"%.*s\" already has a byte", TEXT_EXCERPT(second));
    mapping->letters[byte] = letter;
    mapping->letter_count++;
    return 0;
}

static int parse(struct bytes file, struct mapping *mapping, struct error *error)
{
    struct line_reader reader = {0};
    int status = saved_text_check(file, &reader.rest, error);
    if (status)
        return status;
    snprintf(mapping->base, sizeof mapping->base, "ASCII");
    while (line_next(&reader)) {
        status = parse_line(reader.line, mapping, error);
        if (status)
            return fail_within(error, status, "line %zu", reader.number);
    }
    return 0;
}

static int load_file(const char *path, struct mapping *mapping, struct error *error)
{
    /* The file is read again for every view, which a pipe would not survive: pread refuses it. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return fail_errno(error, "cannot open it");
    uint8_t *room = malloc(MAPPING_FILE_BYTES_MAX + 1);
    ssize_t size = room ? pread(descriptor, room, MAPPING_FILE_BYTES_MAX + 1, 0) : -1;
    int status;
    if (size < 0)
        status = fail_errno(error, "cannot read it");
    else if (size > MAPPING_FILE_BYTES_MAX)
        status = fail(error, EFBIG, "it has more than %d bytes", MAPPING_FILE_BYTES_MAX);
    else
        status = parse((struct bytes){room, (size_t)size}, mapping, error);
    free(room);
    close(descriptor);
    return status;
}

int mapping_load(const char *name, struct mapping *out, struct error *error)
{
    if (strcasecmp(name, MAPPING_GERMAN) == 0)
        return parse(bytes_of_text(german), out, error);
    if (!strchr(name, '/'))
        return set_base(out, bytes_of_text(name), error);
    int status = load_file(name, out, error);
    return status ? fail_within(error, status, "mapping file %s", name) : 0;
}
