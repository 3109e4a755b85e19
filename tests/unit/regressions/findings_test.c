/* What fuzzing found. tests/mount/test_limits.py has the files that ask for too much work. */
#include "fs/folder/pack.h"
#include "fs/system/disk.h"
#include "fs/tree/open.h"
#include "tests/fixtures/lbx/archive.h"
#include "tests/unit/text/views.h"

#include <stdlib.h>

TestSuite(regressions, .fini = views_end);

Test(regressions, an_edit_cannot_make_its_own_text_view_vanish)
{
    harness_slot slot = views_open("MODDED.LBX", text_build_lbx("MODDED.LBX"));
    expect_refused(slot, "text/000.txt", bytes_of_text("0\tHi\n1\tho\n"), "three letters");
    expect_saved(slot, "text/000.txt", "0\tHey\n1\tyou\n");
    expect_view(slot, "text/000.txt", "0\tHey\n1\tyou\n");
}

static char folder[] = "/tmp/relicfs-test-XXXXXX";

static struct path write_archive(void)
{
    struct lbx_builder builder = {0};
    cr_assert_not_null(mkdtemp(folder));
    lbx_builder_add_copy(&builder, bytes_of_text("kept"));
    lbx_builder_save(&builder, folder, "A.LBX");
    return path_join(folder, "A.LBX");
}

static struct game *open_game(const char *path)
{
    struct game_settings settings = {.options = &views.options, .writable = true};
    struct game *game = NULL;
    cr_assert_eq(game_open(path, &settings, &game, &views.error), 0);
    return game;
}

static void write_journal(const char *archive, const json_t *record)
{
    struct path own_folder = state_folder_of(archive);
    struct store_pool *stores = store_pool_create(1);
    struct state state = {0};
    struct journal journal = {0};
    struct store *file = NULL;
    struct error error;
    cr_assert(
        store_open(stores, archive, STORE_WATCHED, &file, &error) == 0 &&
        state_open(&state, own_folder.text, true, &error) == 0 &&
        journal_create(&journal, &state, stores, 1, file, &(struct pending_list){0}, &error) == 0 &&
        journal_append(&journal, &state, record, false, &error) == 0);
    store_put(file);
    store_put(journal.file.store);
    state_close(&state);
    store_pool_destroy(stores);
}

Test(regressions, a_journal_that_the_format_cannot_store_is_set_aside)
{
    struct path archive = write_archive();
    json_t *renaming = json_pack("{s[{si ss}]}", "changes", "id", 0, "name", "OTHER");
    write_journal(archive.text, renaming);
    json_decref(renaming);

    struct game *game = open_game(archive.text);
    struct editing *editing = NULL;
    int status = editing_begin(game, (struct editing_settings){0}, &editing, &views.error);
    cr_expect_eq(status, 0, "%s", views.error.message);
    json_t *warnings = problems_list(&game->problems, SEVERITY_WARNING);
    char *text = json_dumps(warnings, 0);
    cr_expect_not_null(strstr(text, "are set aside"), "%s", text);
    free(text);
    json_decref(warnings);
    editing_end(editing);
    game_close(game);
    disk_remove_tree(folder);
}

Test(regressions, a_manifest_path_of_empty_or_many_names_is_passed_over)
{
    struct path archive = write_archive();
    struct game *game = open_game(archive.text);
    struct buffer deep = {0};
    for (int i = 0; i < PATH_MAX / 2 - 2; i++)
        buffer_add_text(&deep, "a/");
    const char *const paths[] = {"//x", "raw//x", buffer_text(&deep)};
    struct manifest manifest = {.exists = true, .finished = true};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        manifest_set(&manifest, paths[i], (struct manifest_line){.mark = MANIFEST_PRESENT},
                     &views.error);
    struct pack_job pack = {.folder_count = 1};
    struct editing *editing = NULL;
    struct messages messages = {0};
    cr_assert_eq(editing_begin(game, (struct editing_settings){0}, &editing, &views.error), 0);
    cr_expect_eq(pack_run(&pack, editing, &(struct pack_folder){folder, &manifest, NULL},
                          (struct output){0}, &messages, &views.error),
                 0, "%s", views.error.message);
    cr_expect_eq(pack.packed_count + pack.removed_count, 0);
    messages_destroy(&messages);
    editing_end(editing);
    manifest_destroy(&manifest);
    buffer_destroy(&deep);
    game_close(game);
    disk_remove_tree(folder);
}

struct attempt {
    int *count;
    int code;
};

static int make_nothing(const void *context, struct buffer *out, struct error *error)
{
    (void)out;
    const struct attempt *attempt = context;
    return fail(error, attempt->code, "attempt %d", ++*attempt->count);
}

Test(regressions, damage_is_found_once_but_a_failed_read_is_tried_again)
{
    harness_slot slot = views_open("DESC.LBX", text_build_lbx("DESC.LBX"));
    const int codes[] = {EBADMSG, EFBIG, EIO};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        int count = 0;
        struct attempt attempt = {&count, codes[i]};
        struct error errors[2];
        const struct blob *blob = NULL;
        for (size_t round = 0; round < COUNT_OF(errors); round++)
            cr_assert_eq(archive_cached(*slot, 1, i, make_nothing, &attempt, &blob, &errors[round]),
                         -codes[i]);
        cr_assert_str_eq(errors[1].message, codes[i] == EIO ? "attempt 2" : "attempt 1");
        cr_assert_null(blob);
    }
}
