#include "fs/folder/manifest.h"

#include "formats/base/limits.h"
#include "formats/core/demands.h"
#include "formats/registry.h"
#include "formats/text/codepage.h"
#include "formats/text/saved.h"
#include "fs/system/disk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TEMPORARY_NAME MANIFEST_NAME ".tmp"

/* After the first line each is HASH, space, MARK, space, PATH; then optionally a tab,
 * FINGERPRINT, space, PACKS; then optionally a tab and a JSON object. */
enum {
    HASH_DIGITS = 16,
    MARK_AT = HASH_DIGITS + 1,
    PATH_AT = MARK_AT + 2
};

void manifest_destroy(struct manifest *manifest)
{
    json_decref(manifest->options);
    json_decref(manifest->packs);
    map_destroy(&manifest->lines);
    arena_destroy(&manifest->arena);
    *manifest = (struct manifest){0};
}

int manifest_set(struct manifest *manifest, const char *path, struct manifest_line line,
                 struct error *error)
{
    struct manifest_line *kept = map_claim(&manifest->lines, path, sizeof line);
    if (!kept || (line.key && !(line.key = arena_strdup(&manifest->arena, line.key))) ||
        (line.text && !(line.text = arena_strdup(&manifest->arena, line.text))) ||
        (line.codepage && !(line.codepage = arena_strdup(&manifest->arena, line.codepage))))
        return fail_memory(error);
    *kept = line;
    return 0;
}

static int parse_header(struct bytes line, struct manifest *manifest, json_int_t *version,
                        struct error *error)
{
    json_t *header = json_loadb((const char *)line.at, line.size, 0, NULL);
    json_t *packs = json_object_get(header, "packs");
    *version = json_integer_value(json_object_get(header, "version"));
    manifest->exists = true;
    manifest->finished = json_is_true(json_object_get(header, "finished"));
    manifest->options = json_incref(json_object_get(header, "options"));
    manifest->packs = json_is_array(packs) ? json_incref(packs) : NULL;
    json_decref(header);
    if (*version > MANIFEST_VERSION)
        return fail(error, EPROTO, "it has version %lld; upgrade relicfs", *version);
    return *version > 0 ? 0 : fail(error, EBADMSG, "line 1 is no manifest header");
}

/* Reads what follows the path's tab. The strings last as long as `extras`. */
static bool parse_base(const char *text, struct manifest_line *line, json_t **extras)
{
    char *end = NULL;
    line->fingerprint = strtoull(text, &end, 16);
    line->packs = (uint32_t)strtoul(end, &end, 10);
    *extras = *end == '\t' ? json_loads(end + 1, 0, NULL) : NULL;
    line->key = json_string_value(json_object_get(*extras, "key"));
    line->text = json_string_value(json_object_get(*extras, "text"));
    line->codepage = json_string_value(json_object_get(*extras, "codepage"));
    line->is_altered = json_is_true(json_object_get(*extras, "altered"));
    line->is_own_work = json_is_true(json_object_get(*extras, "own"));
    return !*end || *extras;
}

/* Version 1 had nothing after the path, in which a tab stood for itself. */
static int parse_line(const char *text, bool has_bases, struct manifest *manifest,
                      struct error *error)
{
    if (strlen(text) <= PATH_AT || strspn(text, "0123456789abcdef") != HASH_DIGITS ||
        !strchr("-pr", text[MARK_AT]))
        return -EBADMSG;
    struct manifest_line line = {.hash = strtoull(text, NULL, 16),
                                 .mark = (enum manifest_mark)text[MARK_AT]};
    struct buffer path = {0};
    json_t *extras = NULL;
    line.fingerprint = line.hash;
    for (text += PATH_AT; *text && !(has_bases && *text == '\t'); text++) {
        char byte = *text;
        if (byte == '\\' && text[1]) {
            byte = *++text;
            byte = (char)(byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte == 't' ? '\t' : byte);
        }
        buffer_add(&path, &byte, 1);
    }
    int status = !*text || parse_base(text + 1, &line, &extras) ? 0 : -EBADMSG;
    const char *name = buffer_text(&path);
    if (!has_bases && !json_object_get(manifest->options, codepage_option.name) &&
        (path_within(name, "text") || strstr(name, "/text/")))
        line.codepage = CODEPAGE_OF_VERSION_1;
    if (status == 0)
        status = path.failed ? fail_memory(error) : manifest_set(manifest, name, line, error);
    json_decref(extras);
    buffer_destroy(&path);
    return status;
}

/* Version control may have given it CRLF. */
static int parse_lines(struct line_reader *reader, bool has_bases, struct manifest *out,
                       struct error *error)
{
    struct buffer line = {0};
    int status = 0;
    while (status == 0 && line_next(reader)) {
        line.size = 0;
        buffer_add(&line, reader->line.at, reader->line.size);
        if (reader->line.size > 0)
            status = strlen(buffer_text(&line)) == reader->line.size
                         ? parse_line(buffer_text(&line), has_bases, out, error)
                         : -EBADMSG;
    }
    buffer_destroy(&line);
    return status == -EBADMSG ? fail(error, EBADMSG, "line %zu is damaged", reader->number)
                              : status;
}

int manifest_parse_lines(struct bytes text, struct manifest *out, struct error *error)
{
    return parse_lines(&(struct line_reader){.rest = text}, true, out, error);
}

int manifest_parse(struct bytes text, struct manifest *out, struct error *error)
{
    struct line_reader reader = {.rest = text};
    json_int_t version = 0;
    int status = line_next(&reader) ? parse_header(reader.line, out, &version, error)
                                    : fail(error, EBADMSG, "it is empty");
    if (status == 0)
        status = parse_lines(&reader, version > 1, out, error);
    if (status != 0)
        manifest_destroy(out);
    return status;
}

int manifest_load(int folder, struct manifest *out, struct error *error)
{
    struct buffer text = {0};
    int status = disk_load(folder, MANIFEST_NAME, LIMIT_DECODED_BYTES, &text, error);
    if (status == 0)
        status = manifest_parse(buffer_bytes(&text), out, error);
    buffer_destroy(&text);
    return status == 0 || status == -ENOENT ? 0 : fail_within(error, status, MANIFEST_NAME);
}

static void write_json(struct buffer *text, json_t *value)
{
    char *json = value ? json_dumps(value, 0) : NULL;
    text->failed |= !json;
    buffer_add_text(text, json ? json : "");
    free(json);
    json_decref(value);
}

static void write_line(struct buffer *text, const char *path, const struct manifest_line *line)
{
    char field[2 * PATH_AT];
    snprintf(field, sizeof field, "%016" PRIx64 " %c ", line->hash, (char)line->mark);
    buffer_add_text(text, field);
    while (*path) {
        size_t plain = strcspn(path, "\\\n\r\t");
        buffer_add(text, path, plain);
        path += plain;
        if (*path) {
            buffer_add_text(text, *path == '\n'   ? "\\n"
                                  : *path == '\r' ? "\\r"
                                  : *path == '\t' ? "\\t"
                                                  : "\\\\");
            path++;
        }
    }
    bool has_extras =
        line->key || line->text || line->codepage || line->is_altered || line->is_own_work;
    if (line->fingerprint != line->hash || line->packs > 0 || has_extras) {
        snprintf(field, sizeof field, "\t%016" PRIx64 " %" PRIu32, line->fingerprint, line->packs);
        buffer_add_text(text, field);
    }
    if (has_extras) {
        buffer_add_u8(text, '\t');
        write_json(text,
                   json_pack("{ss* ss* ss* so* so*}", "key", line->key, "codepage", line->codepage,
                             "text", line->text, "altered", line->is_altered ? json_true() : NULL,
                             "own", line->is_own_work ? json_true() : NULL));
    }
    buffer_add_u8(text, '\n');
}

void manifest_write_lines(const struct manifest *manifest, struct buffer *out)
{
    map_foreach (&manifest->lines, pair)
        write_line(out, pair->key, pair->value);
}

int manifest_save(int folder, const struct manifest *manifest, struct error *error)
{
    struct buffer text = {0};
    struct span span;
    write_json(&text, json_pack("{si sb sO* sO*}", "version", MANIFEST_VERSION, "finished",
                                manifest->finished, "options", manifest->options, "packs",
                                manifest->packs));
    buffer_add_u8(&text, '\n');
    manifest_write_lines(manifest, &text);
    int status = buffer_status(&text, error);
    if (status == 0)
        status =
            disk_replace(folder, MANIFEST_NAME, TEMPORARY_NAME,
                         data_of_bytes(&span, buffer_bytes(&text)), manifest->packs != NULL, error);
    buffer_destroy(&text);
    return status == 0 ? 0 : fail_within(error, status, MANIFEST_NAME);
}

int manifest_hash_file(struct store_pool *stores, const char *path, uint64_t *hash,
                       struct error *error)
{
    struct store *store = NULL;
    int status = store_open(stores, path, STORE_WATCHED, &store, error);
    if (status == 0)
        status = data_hash(store_data(store), hash, error);
    store_put(store);
    return status;
}

void manifest_record_options(struct manifest *manifest, const struct options *options)
{
    if (!json_is_object(manifest->options)) {
        json_decref(manifest->options);
        manifest->options = json_object();
    }
    for (size_t i = 0; i < options->count; i++)
        json_object_set_new(manifest->options, options->values[i].spec->name,
                            json_string(options->values[i].value));
}

/* Gives the first file of FILE#ENTRY+..., and steps past it. */
static struct path take_file(const char **sources)
{
    const char *start = *sources;
    for (const char *mark = start; (mark = strchr(mark, '#')); mark++) {
        const char *end = mark + 1 + strspn(mark + 1, "0123456789");
        if (end > mark + 1 && (!*end || *end == '+')) {
            *sources = end + (*end == '+');
            return path_printf("%.*s", (int)(mark - start), start);
        }
    }
    *sources += strlen(start);
    return path_join(start, "");
}

static bool lies_within(const char *path, const char *const folders[2])
{
    struct path real;
    return realpath(path, real.text) &&
           (path_within(real.text, folders[0]) || path_within(real.text, folders[1]));
}

/* A value with a line break holds its file's text. */
static bool stays_within(const struct option_spec *spec, const char *value,
                         const char *const folders[2])
{
    if (spec->may_name_file)
        return strchr(value, '\n') || (!strchr(value, '/') && access(value, F_OK) != 0) ||
               lies_within(value, folders);
    while (*value) {
        struct path file = take_file(&value);
        if (strchr(file.text, '/') && !lies_within(file.text, folders))
            return false;
    }
    return true;
}

/* The manifest may have come with a download. */
static int check_options(struct manifest *manifest, const struct options *given,
                         const char *const folders[2], struct error *error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_del(manifest->options, limits_option.name);
    json_object_foreach (manifest->options, name, value) {
        const struct option_spec *spec = NULL;
        if (!options_get(given, name) && json_is_string(value) &&
            options_find(name, &spec, error) == 0 &&
            !stays_within(spec, json_string_value(value), folders))
            return fail(error, EINVAL,
                        MANIFEST_NAME " names a file that is neither in the folder nor in the "
                                      "game; if you trust it, give -o %s=%s",
                        name, json_string_value(value));
    }
    return 0;
}

int manifest_restore_options(const struct manifest *manifest, const struct options *given,
                             struct options *out, struct error *error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (manifest->options, name, value) {
        if (options_get(given, name) || !json_is_string(value))
            continue;
        int status = options_set(out, name, json_string_value(value), error);
        if (status != 0)
            return fail_within(error, status, "an option in " MANIFEST_NAME);
    }
    return 0;
}

int manifest_open_folder(const char *folder, const char *target, const struct options *given,
                         struct manifest *manifest, struct folder_options *options,
                         struct error *error)
{
    int descriptor = disk_open_folder(folder, error);
    if (descriptor < 0)
        return descriptor;
    int status = manifest_load(descriptor, manifest, error);
    close(descriptor);
    struct path game;
    struct stat file;
    if (!realpath(target, game.text))
        game = path_join(folder, "");
    else if (stat(game.text, &file) == 0 && !S_ISDIR(file.st_mode))
        game = path_folder(game.text);
    if (status == 0)
        status = check_options(manifest, given, (const char *[]){folder, game.text}, error);
    if (status == 0)
        status = manifest_restore_options(manifest, given, &options->extracted_with, error);
    return status == 0 ? config_load(folder, CONFIG_OF_FOLDER, &options->config, error)
                       : fail_within(error, status, "%s", folder);
}

void folder_options_destroy(struct folder_options *options)
{
    config_destroy(&options->config);
    options_destroy(&options->extracted_with);
}
