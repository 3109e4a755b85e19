#include "tests/unit/text/views.h"

#include <stdio.h>

#define VIEW "text/a.sc0.txt"

static const char *const strings[] = {"\xA4\xA4\xA4\xE5\r\n\xB3\x5C", "", "\xA2\xCC\n"};

TestSuite(wt_script, .fini = views_end);

Test(wt_script, shows_big5_as_utf8)
{
    expect_view(views_open("a.sc0", text_build_script(2, strings, 3)), VIEW,
                "0\t中文\\n許\n1\t\n2\t\\xA2\\xCC\\x0A\n");
    expect_view(views_open("b", text_build_script(0, strings, 1)), "text/b.txt", "0\t中文\\n許\n");
    cr_assert_null(harness_find(views_open("c", text_build_script(1, strings, 0)), "text/c.txt"));
}

Test(wt_script, strings_change_size_and_the_code_follows)
{
    harness_slot slot = views_open("a.sc0", text_build_script(2, strings, 3));
    expect_refused(slot, VIEW, bytes_of_text("\n1\t한"), "line 2: \"한\"");
    expect_saved(slot, VIEW, "0\tHi\n1\t功\\nthere\n");
    const char *const wanted[] = {"Hi", "\xA5\x5C\r\nthere", strings[2]};
    struct buffer expected = text_build_script(2, wanted, 3);
    expect_bytes(harness_repack(&views, slot), buffer_bytes(&expected));
    buffer_destroy(&expected);
}

static harness_slot open_package(size_t bytes_cut)
{
    struct buffer script = text_build_script(2, strings, 1);
    struct buffer package = {0};
    script.size -= bytes_cut;
    buffer_add_text(&package, "WT_Package_File");
    buffer_add_zeros(&package, 9);
    buffer_add_le64(&package, 1);
    buffer_add_text(&package, "a.sc0");
    buffer_add_zeros(&package, 147);
    buffer_add_le32(&package, (uint32_t)script.size);
    buffer_add_le64(&package, package.size + 8);
    buffer_add(&package, script.at, script.size);
    buffer_destroy(&script);
    return views_open("Script.bin", package);
}

Test(wt_script, scripts_in_a_package_are_shown_too)
{
    harness_slot slot = open_package(0);
    expect_saved(slot, VIEW, "0\tHello");
    harness_repack(&views, slot);
    expect_view(slot, VIEW, "0\tHello\n");

    cr_assert_null(harness_find(open_package(strlen(SCRIPT_FIXTURE_CODE) + 1), VIEW));
    cr_assert_not_null(strstr(buffer_text(&views.damage), "a.sc0: the table of strings"));
}

Test(wt_script, a_cut_in_the_tables_is_an_error)
{
    struct buffer file = text_build_script(2, strings, 3);
    harness_slot slot;
    for (size_t size = 0; size < file.size - strlen(SCRIPT_FIXTURE_CODE); size++)
        cr_assert_lt(harness_try_add(&views, "a", (struct bytes){file.at, size}, &slot), 0);
    buffer_destroy(&file);
}

Test(wt_script, other_files_are_not_scripts)
{
    uint8_t file[256] = {0};
    harness_slot slot;
    for (size_t at = 0; at < 16; at++) {
        for (uint8_t value = 0; value < 5; value++) {
            file[at] = value;
            cr_assert_eq(harness_try_add(&views, "a", (struct bytes){file, sizeof file}, &slot),
                         -ENOTSUP);
        }
        file[at] = at % 2 == 0;
    }
}

Test(wt_script, real_scripts_decode_and_save_back_unchanged)
{
    static const struct {
        const char *name;
        size_t string_count;
    } samples[] = {{"1011010", 36}, {"1112000", 259}, {"1151000", 4}, {"2042014", 15}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        char path[64];
        snprintf(path, sizeof path, "wt/%s.sc0", samples[i].name);
        harness_slot slot = harness_add_sample(&views, path);
        snprintf(path, sizeof path, "text/%s.sc0.txt", samples[i].name);
        struct bytes text = harness_read(&views, slot, path);
        size_t line_count = 0;
        for (size_t at = 0; at < text.size; at++)
            line_count += text.at[at] == '\n';
        cr_assert_eq(line_count, samples[i].string_count);
        expect_idle(slot, path, text);
    }
}
