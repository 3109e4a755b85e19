/* An input is a manifest, a mapping file for its `codepage` option to name, and a relicfs.json,
 * with NULs between them. With no manifest the folder is a mod. */
#include "tests/fixtures/fixtures.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/records.h"
#include "tests/fuzz/site.h"

#include <fcntl.h>
#include <unistd.h>

#define MAPPING "./mapping"

struct head {
    uint8_t fixture;
    uint8_t is_of_folder; /* if odd */
    uint8_t is_forced;    /* likewise */
    uint8_t touches[2];   /* of the tree, before each of two packs */
};

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void check_line(const struct map *other, const char *path, const struct manifest_line *line)
{
    const struct manifest_line *again = map_find(other, path);
    EXPECT(again && again->hash == line->hash && again->mark == line->mark &&
               again->fingerprint == line->fingerprint && again->packs == line->packs &&
               same_text(again->key, line->key) && same_text(again->text, line->text),
           "the line for %s does not survive saving", path);
}

static void check_round_trip(struct manifest *manifest)
{
    struct manifest again = {0};
    struct error error;
    int folder = open(SITE, O_RDONLY | O_DIRECTORY);
    EXPECT(manifest_save(folder, manifest, &error) == 0 &&
               manifest_load(folder, &again, &error) == 0,
           "%s", error.message);
    map_foreach (&manifest->lines, pair)
        check_line(&again.lines, pair->key, pair->value);
    map_foreach (&again.lines, pair)
        check_line(&manifest->lines, pair->key, pair->value);
    manifest_destroy(&again);
    close(folder);
}

static void pack_twice(struct head head, struct manifest *manifest, struct bytes config)
{
    struct site site = site_make(head.fixture);
    uint8_t command = head.is_forced & 1 ? COMMAND_FORCE_PACK : COMMAND_PACK;
    struct order packs[] = {{command, head.touches[0]}, {command, head.touches[1]}};
    struct error error;
    site.is_folder = head.is_of_folder & 1;
    site.manifest = manifest;
    site.config = config;
    check_round_trip(manifest);
    EXPECT(site_run(&site, packs, COUNT_OF(packs), &error) == 0, "%s", error.message);
}

static void use_options(struct head head, struct manifest *manifest, struct bytes mapping)
{
    /* An input must not choose which file of this machine is read. */
    const char *codepage = json_string_value(json_object_get(manifest->options, "codepage"));
    if (codepage && strchr(codepage, '/')) {
        struct buffer file = {0};
        buffer_add(&file, mapping.at, mapping.size);
        fixture_save(".", MAPPING, &file);
        json_object_set_new(manifest->options, "codepage", json_string(MAPPING));
    }
    struct scene scene = {0};
    if (scene_went_well(&scene, manifest_restore_options(manifest, &scene.options, &scene.options,
                                                         &scene.error)) &&
        scene.options.count > 0 &&
        scene_open(&scene, (struct setting){.fixture = head.fixture}, NULL) &&
        scene.archive->entry_count > 0)
        promise_readable(&scene, head.is_of_folder % scene.archive->entry_count);
    scene_close(&scene);
}

void manifest_run(struct bytes input)
{
    struct head head;
    struct bytes rest;
    if (!target_split(input, &head, sizeof head, &rest))
        return;
    struct manifest manifest = {0};
    struct error error;
    struct bytes text = take_until(&rest, 0);
    struct bytes mapping = take_until(&rest, 0);
    if (text.size > 0 && manifest_parse(text, &manifest, &error) != 0)
        return;
    pack_twice(head, &manifest, rest);
    use_options(head, &manifest, mapping);
    manifest_destroy(&manifest);
}

/* The first seed of a fixture is of version 1, and the second is of its folder. */
static void seed_lines(const struct site *site, size_t nth, struct buffer *text)
{
    struct buffer lines = {0};
    manifest_write_lines(site_manifest(site), &lines);
    for (struct bytes rest = buffer_bytes(&lines); rest.size > 0;) {
        struct bytes line = take_until(&rest, '\n');
        struct bytes hash = take_until(&line, ' ');
        take_until(&line, ' ');
        line = nth == 0 ? take_until(&line, '\t') : line;
        buffer_printf(text, "%.*s %c %s%s%.*s\n", (int)hash.size, hash.at,
                      rest.size > 0 ? '-' : "p-r-"[nth], nth == 1 ? site->fixture->name : "",
                      nth == 1 ? "/" : "", (int)line.size, line.at);
    }
    buffer_destroy(&lines);
}

/* A mod that lacks the tree's files at first, and orders something for one. */
static void seed_mod(uint8_t fixture, size_t nth)
{
    struct head head = {fixture, .touches = {UINT8_MAX, TOUCH(1, TOUCH_EDIT)}};
    struct site site = site_make(fixture);
    struct buffer text = {0};
    json_t *paths = json_array();
    map_foreach (&site_manifest(&site)->lines, pair)
        json_array_append_new(paths, json_string(pair->key));
    const char *first = json_string_value(json_array_get(paths, 0));
    const char *last = json_string_value(json_array_get(paths, json_array_size(paths) - 1));
    json_t *config = nth == 0   ? json_pack("{s[s] ss}", "remove", first, "name", "mod")
                     : nth == 1 ? json_pack("{s{ss} sb}", "rename", first, "N.png", "exact", true)
                     : nth == 2 ? json_pack("{s{s[s]}}", "remove_rows", last, "1")
                                : json_pack("{s{ss}}", "blend", first, "glow");
    char *json = json_dumps(config, 0);
    buffer_add(&text, "\0", 2);
    buffer_add_text(&text, json);
    target_add_seed(&head, sizeof head, buffer_bytes(&text));
    buffer_destroy(&text);
    free(json);
    json_decref(config);
    json_decref(paths);
}

void manifest_seed(void)
{
    static const char *const options[] = {
        "", "\"codepage\":\"" MAPPING "\"", "\"codepage\":\"CP932\",\"mask\":\"invert\"",
        "\"palette\":\"FONTS.LBX#2+PICTURES.LBX#5\",\"game\":\"mom\",\"fps\":\"5\""};
    for (size_t i = 0; i < scene_fixture_count() * COUNT_OF(options); i++) {
        size_t nth = i % COUNT_OF(options);
        struct head head = {(uint8_t)(i / COUNT_OF(options)), nth == 1,
                            .touches = {TOUCH(nth, TOUCH_EDIT), TOUCH(1, nth)}};
        struct site site = site_make(head.fixture);
        struct buffer text = {0};
        buffer_printf(&text, "{\"version\":%d,\"finished\":true,\"options\":{%s}%s}\n",
                      nth == 0 ? 1 : MANIFEST_VERSION, options[nth],
                      nth == 2 ? ",\"packs\":[\"" RECORDS_PACK_NAME "\"]" : "");
        seed_lines(&site, nth, &text);
        buffer_add_u8(&text, 0);
        if (head.is_of_folder)
            buffer_add_text(&text, "# letters\nbase CP1251\n0x5B \xC3\xA4\n0x5D U+00C4\n");
        target_add_seed(&head, sizeof head, buffer_bytes(&text));
        buffer_destroy(&text);
        seed_mod(head.fixture, nth);
    }
}
