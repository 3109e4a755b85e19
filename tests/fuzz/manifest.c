/* An input is a manifest and, after a NUL, a mapping file for its `codepage` option to name. */
#include "fs/edit/manifest.h"

#include "fs/edit/plan.h"
#include "tests/fixtures/fixtures.h"
#include "tests/fuzz/promises.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define TREE "tree"
#define MAPPING "./mapping"
#define CACHE_BYTES ((size_t)1 << 20)
#define SEED_LINES 3

struct head {
    uint8_t fixture;
    uint8_t is_of_folder; /* if odd */
};

static void check_line(void *other, const char *path, void *value)
{
    const struct manifest_line *line = value;
    const struct manifest_line *again = map_find(other, path);
    EXPECT(again && again->hash == line->hash && again->mark == line->mark,
           "the line for %s does not survive saving", path);
}

static void check_round_trip(struct manifest *manifest)
{
    struct manifest again = {0};
    struct error error;
    int folder = open(TREE, O_RDONLY | O_DIRECTORY);
    EXPECT(manifest_save(folder, manifest, &error) == 0 &&
               manifest_load(folder, &again, &error) == 0,
           "%s", error.message);
    map_each(&manifest->lines, check_line, &again.lines);
    map_each(&again.lines, check_line, &manifest->lines);
    manifest_destroy(&again);
    close(folder);
}

/* The tree is empty, so every line asks for a removal. */
static void plan_pack(struct head head, const struct manifest *manifest)
{
    const struct fixture *fixture = scene_fixture(head.fixture);
    struct path target = path_join(fixture->set, head.is_of_folder & 1 ? "" : fixture->name);
    struct options options = {0};
    struct game_settings settings = {.options = &options, .cache_bytes = CACHE_BYTES};
    struct game *game = NULL;
    struct plan plan = {0};
    struct error error;
    EXPECT(game_open(target.text, &settings, &game, &error) == 0, "%s", error.message);
    plan_make(game, TREE, manifest, ALL_VIEWS, &plan, &error);
    plan_destroy(&plan);
    game_close(game);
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
    if (scene_went_well(&scene, manifest_restore_options(manifest, &scene.options, &scene.error)) &&
        scene.options.count > 0 &&
        scene_open(&scene, (struct setting){.fixture = head.fixture}, NULL))
        promise_readable(&scene, head.is_of_folder % scene.archive->entry_count);
    scene_close(&scene);
}

void manifest_run(struct bytes input)
{
    struct head head;
    struct bytes rest;
    if (!target_split(input, &head, sizeof head, &rest))
        return;
    struct bytes text = {rest.at, strnlen((const char *)rest.at, rest.size)};
    size_t mapping_start = (size_t)min_u64(text.size + 1, rest.size);
    struct manifest manifest = {0};
    struct error error;
    if (manifest_parse(text, &manifest, &error) != 0)
        return;
    check_round_trip(&manifest);
    plan_pack(head, &manifest);
    use_options(head, &manifest,
                (struct bytes){rest.at + mapping_start, rest.size - mapping_start});
    manifest_destroy(&manifest);
}

void manifest_seed(void)
{
    static const char *const options[] = {
        "", "\"codepage\":\"" MAPPING "\"", "\"codepage\":\"CP932\",\"mask\":\"invert\"",
        "\"palette\":\"FONTS.LBX#2+PICTURES.LBX#5\",\"game\":\"mom\",\"fps\":\"5\""};
    mkdir(TREE, 0777);
    for (size_t i = 0; i < scene_fixture_count() * COUNT_OF(options); i++) {
        struct scene scene = {0};
        struct head head = {(uint8_t)(i / COUNT_OF(options)), i % COUNT_OF(options) == 1};
        struct buffer text = {0};
        scene_open_fixture(&scene, (struct setting){.fixture = head.fixture});
        buffer_printf(&text, "{\"version\":1,\"finished\":true,\"options\":{%s}}\n",
                      options[i % COUNT_OF(options)]);
        struct files files = scene_files(&scene, ALL_VIEWS);
        for (size_t line = 0; line < SEED_LINES; line++) {
            const char *path = scene_path(&scene, files.nodes[files.count * line / SEED_LINES]);
            struct path whole = path_join(head.is_of_folder ? scene.fixture->name : "", path);
            buffer_printf(&text, "%016zx %c %s\n", i, "-pr"[line], whole.text);
        }
        buffer_add_u8(&text, 0);
        if (head.is_of_folder)
            buffer_add_text(&text, "# letters\nbase CP1251\n0x5B \xC3\xA4\n0x5D U+00C4\n");
        target_add_seed(&head, sizeof head, buffer_bytes(&text));
        buffer_destroy(&text);
        scene_close(&scene);
    }
}
