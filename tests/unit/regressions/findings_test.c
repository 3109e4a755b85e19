/* What fuzzing found. tests/mount/test_limits.py has the files that ask for too much work. */
#include "fs/edit/disk.h"
#include "fs/edit/editing.h"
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

static void write_journal(const char *archive, const json_t *record)
{
    struct path folder = state_folder_of(archive);
    struct store_pool *stores = store_pool_create(1);
    struct state state = {0};
    struct journal journal = {0};
    struct stat facts;
    struct error error;
    json_t *header = json_object();
    cr_assert(stat(archive, &facts) == 0 && state_open(&state, folder.text, true, &error) == 0 &&
              state_prepare(&state, &error) == 0 &&
              journal_create(&state, stores, 1, &facts, header, &journal, &error) == 0 &&
              journal_append(&journal, record, (struct data){0}, false, &error) == 0);
    json_decref(header);
    store_put(journal.store);
    state_close(&state);
    store_pool_destroy(stores);
}

Test(regressions, a_journal_that_the_format_cannot_store_is_set_aside)
{
    char folder[] = "/tmp/relicfs-test-XXXXXX";
    cr_assert_not_null(mkdtemp(folder));
    struct lbx_builder builder = {0};
    lbx_builder_add_copy(&builder, bytes_of_text("kept"));
    lbx_builder_save(&builder, folder, "A.LBX");
    struct path archive = path_join(folder, "A.LBX");
    json_t *renaming = json_pack("{s[{si ss}]}", "changes", "id", 0, "name", "OTHER");
    write_journal(archive.text, renaming);
    json_decref(renaming);

    struct game_settings settings = {.options = &views.options, .writable = true};
    struct game *game = NULL;
    struct editing *editing = NULL;
    cr_assert_eq(game_open(archive.text, &settings, &game, &views.error), 0);
    int status = editing_begin(game, (struct editing_settings){0}, &editing, &views.error);
    cr_expect_eq(status, 0, "%s", views.error.message);
    json_t *warnings = problems_list(&game->problems, SEVERITY_WARNING);
    char *text = json_dumps(warnings, 0);
    cr_expect_not_null(strstr(text, "journal set aside"), "%s", text);
    free(text);
    json_decref(warnings);
    editing_end(editing);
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
