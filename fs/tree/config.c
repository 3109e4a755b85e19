#include "fs/tree/config.h"

#include "formats/base/limits.h"
#include "formats/core/demands.h"
#include "formats/registry.h"
#include "formats/text/saved.h"
#include "fs/system/disk.h"
#include "fs/tree/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define CONFIG_VERSION 1
#define CONFIG_BYTES_MAX (16 * MEBIBYTE)
#define LEVELS_ABOVE_MAX 2

struct key {
    const char *name;
    json_type type;
    bool is_for_game;
};

static const struct key keys[] = {
    {"version", JSON_INTEGER, true}, {"options", JSON_OBJECT, true},
    {"files", JSON_OBJECT, true},    {"name", JSON_STRING, false},
    {"exact", JSON_TRUE, false},     {CONFIG_ATTRIBUTE_KEY, JSON_OBJECT, false},
    {"remove", JSON_ARRAY, false},   {"remove_rows", JSON_OBJECT, false},
    {"rename", JSON_OBJECT, false},  {"archive", JSON_STRING, false},
};

static const struct key *key_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

static int refuse_key(const struct config *config, const char *name, struct error *error)
{
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].is_for_game || config->owner == CONFIG_OF_FOLDER)
            buffer_printf(&known, "%s\"%s\"", known.size ? ", " : "", keys[i].name);
    error_format(error, "unknown key \"%s\"; %s file may have %s", name,
                 config->owner == CONFIG_OF_GAME ? "a game's" : "the", buffer_text(&known));
    buffer_destroy(&known);
    return -EINVAL;
}

static int check_keys(const struct config *config, struct error *error)
{
    const char *name = NULL;
    json_t *value = json_object_get(config->root, "version");
    if (!json_is_object(config->root))
        return fail(error, EINVAL, "expected an object, as in {\"options\": {...}}");
    if (json_is_integer(value) && json_integer_value(value) != CONFIG_VERSION)
        return fail(error, EINVAL, "it has \"version\" %lld, and this relicfs knows %d",
                    json_integer_value(value), CONFIG_VERSION);
    json_object_foreach (config->root, name, value) {
        const struct key *key = key_named(name);
        if (!key || (!key->is_for_game && config->owner == CONFIG_OF_GAME))
            return refuse_key(config, name, error);
        if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != key->type)
            return fail(error, EINVAL, "\"%s\" must be %s", name,
                        key->type == JSON_OBJECT   ? "an object"
                        : key->type == JSON_ARRAY  ? "a list, as in [\"PATH\"]"
                        : key->type == JSON_TRUE   ? "true or false"
                        : key->type == JSON_STRING ? "a string"
                                                   : "a whole number");
    }
    return 0;
}

/* Gives the real path of a file that is the config's own from now on. */
static int own_file(struct config *config, const char *path, struct path *real, struct error *error)
{
    if (!realpath(path, real->text))
        return fail_errno(error, "cannot open it");
    if (config->owner == CONFIG_OF_FOLDER && !path_within(real->text, config->folder.text))
        return fail(error, EINVAL, "it leads out of the folder; put a copy there");
    return map_claim(&config->own_files, real->text, 1) ? 0 : fail_memory(error);
}

/* Leaves `real` empty if the value names no file. */
static int find_named_file(struct config *config, const struct option_spec *spec, const char *value,
                           struct path *real, struct error *error)
{
    bool may_be_file = spec->may_name_file && !strchr(value, '\n');
    struct path found = source_find_file(config->folder.text, may_be_file ? value : "");
    if (!*found.text &&
        !memchr(value, '/', spec->may_name_file ? strcspn(value, "\n") : strlen(value)))
        return 0;
    if (!may_be_file)
        return fail(error, EINVAL,
                    "here a file is named without a folder, and lies beside the archive");
    if (config->owner == CONFIG_OF_FOLDER && (*value == '/' || strstr(value, "../")))
        return fail(error, EINVAL, "it leads out of the folder; put a copy there");
    if (!*found.text)
        found = path_join(*value == '/' ? "" : config->folder.text, value);
    return own_file(config, found.text, real, error);
}

static int read_option(struct config *config, const char *name, const json_t *json,
                       struct options *out, struct error *error)
{
    const struct option_spec *spec = NULL;
    struct path number = path_printf("%g", json_number_value(json));
    const char *value = json_is_number(json) ? number.text : json_string_value(json);
    struct path file = {""};
    if (options_find(name, &spec, error) != 0)
        return -EINVAL;
    if (!value)
        return fail(error, EINVAL, "\"%s\" must be a string, as after -o", name);
    if (config->owner == CONFIG_OF_FOLDER && spec == &limits_option && strcmp(value, "on") != 0)
        return fail(error, EINVAL,
                    "a mod or tree cannot lift the game's limits; only `-o limits=off` or the "
                    "game's own " CONFIG_NAME " can");
    struct path as_path = config_path(value);
    value = spec->may_name_file && !strchr(value, '\n') ? as_path.text : value;
    int status = find_named_file(config, spec, value, &file, error);
    return status == 0 ? options_put(out, spec, value, *file.text ? file.text : NULL, error)
                       : fail_within(error, status, "%s=%s", name, value);
}

static int read_options(struct config *config, json_t *object, struct options *out,
                        struct error *error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (object, name, value) {
        int status = read_option(config, name, value, out, error);
        if (status != 0)
            return status;
    }
    return 0;
}

static int parse(struct config *config, struct error *error)
{
    struct buffer file = {0};
    struct path real;
    json_error_t cause;
    int status = own_file(config, config->file.text, &real, error);
    if (status == 0)
        status = disk_load(AT_FDCWD, real.text, CONFIG_BYTES_MAX, &file, error);
    struct bytes text = bytes_of_text("");
    if (status == 0 && file.size > 0)
        status = saved_text_check(buffer_bytes(&file), &text, error);
    if (status == 0 && !(config->root = json_loadb((const char *)text.at, text.size,
                                                   JSON_REJECT_DUPLICATES, &cause)))
        status = fail(error, EINVAL, "line %d: not JSON: %s", cause.line, cause.text);
    buffer_destroy(&file);
    return status;
}

static int read_values(struct config *config, struct error *error)
{
    int status = check_keys(config, error);
    return status == 0 ? read_options(config, json_object_get(config->root, "options"),
                                      &config->options, error)
                       : status;
}

int config_load(const char *folder, enum config_owner owner, struct config *out,
                struct error *error)
{
    struct stat link;
    out->owner = owner;
    out->folder = path_join(folder, "");
    out->file = path_join(folder, CONFIG_NAME);
    /* A mod that was made on Windows may spell it in any letter case. */
    if (lstat(out->file.text, &link) != 0)
        out->file =
            owner == CONFIG_OF_FOLDER ? source_find_file(folder, CONFIG_NAME) : path_join("", "");
    if (!*out->file.text)
        return 0;
    int status = parse(out, error);
    if (status == 0)
        status = read_values(out, error);
    return status == 0 ? 0 : fail_within(error, status, "%s", out->file.text);
}

bool config_is_a_mods(const struct config *config)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!keys[i].is_for_game && json_object_get(config->root, keys[i].name))
            return true;
    return false;
}

/* A folder above may be a mod with a copy of the game in it, or one that all users write to. */
int config_load_nearest(const char *folder, struct config *out, struct error *error)
{
    struct path at = path_join(folder, "");
    int status = config_load(at.text, CONFIG_OF_GAME, out, error);
    for (int level = 0; !*out->file.text && level < LEVELS_ABOVE_MAX; level++) {
        struct stat above;
        at = path_folder(at.text);
        if (stat(at.text, &above) != 0 || above.st_mode & S_ISVTX)
            break;
        status = config_load(at.text, CONFIG_OF_GAME, out, error);
        if (config_is_a_mods(out)) {
            config_destroy(out);
            return 0;
        }
    }
    return status == 0 ? config_bind(out, at.text, error) : status;
}

static int bind_file(struct config *config, const char *game_folder, const char *path,
                     json_t *object, struct error *error)
{
    struct path wanted = config_path(path);
    struct path real = source_find_file(game_folder, wanted.text);
    if (!*real.text)
        return fail(
            error, ENOENT,
            "%s has no such file; name an archive by its path from there, with / between folders",
            game_folder);
    if (!json_is_object(object))
        return fail(error, EINVAL, "expected an object, as in {\"codepage\": \"CP1251\"}");
    struct options *options = map_claim(&config->files, real.text, sizeof *options);
    return options ? read_options(config, object, options, error) : fail_memory(error);
}

int config_bind(struct config *config, const char *game_folder, struct error *error)
{
    const char *path = NULL;
    json_t *object = NULL;
    json_object_foreach (json_object_get(config->root, "files"), path, object) {
        int status = bind_file(config, game_folder, path, object, error);
        if (status != 0)
            return fail_within(error, status, "%s: \"files\": \"%s\"", config->file.text, path);
    }
    return 0;
}

int config_apply(const struct config *config, const char *real_path, struct options *out,
                 struct error *error)
{
    const struct options *own = map_find(&config->files, real_path);
    int status = own ? options_inherit(out, own, error) : 0;
    return status == 0 ? options_inherit(out, &config->options, error) : status;
}

const char *config_title(const struct config *config)
{
    const char *title = json_string_value(json_object_get(config->root, "name"));
    return title && *title ? title : NULL;
}

const char *config_archive(const struct config *config)
{
    return json_string_value(json_object_get(config->root, "archive"));
}

bool config_is_exact(const struct config *config)
{
    return json_is_true(json_object_get(config->root, "exact"));
}

const char *config_order_name(enum config_order kind)
{
    static const char *const names[] = {"rename", "remove", "remove_rows", CONFIG_ATTRIBUTE_KEY};
    return names[kind];
}

json_t *config_orders(const struct config *config, enum config_order kind)
{
    return json_object_get(config->root, config_order_name(kind));
}

struct path config_path(const char *written)
{
    struct path path = path_join(written, "");
    for (char *at = path.text; (at = strchr(at, '\\'));)
        *at = '/';
    size_t length = strlen(path.text);
    if (length > 1 && path.text[length - 1] == '/')
        path.text[length - 1] = '\0';
    return path;
}

void config_destroy(struct config *config)
{
    map_foreach (&config->files, pair)
        options_destroy(pair->value);
    map_destroy(&config->files);
    map_destroy(&config->own_files);
    options_destroy(&config->options);
    json_decref(config->root);
    *config = (struct config){0};
}
