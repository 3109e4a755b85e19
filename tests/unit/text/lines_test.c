#include "tests/support/random.h"
#include "tests/unit/text/views.h"

#define VIEW "text/000.txt"
#define LINE_2 "Hail, \\x81!\\nSay \"aye\""
#define LINE_3 "a\\\\b\\tc\\x0A\\x20"
#define CLEAN "0\tCalls a storm.\n1\t\n2\t" LINE_2 "\n3\t" LINE_3 "\n4\tTea, %d cups\n"
#define RECORD_BYTES 24

static harness_slot slot;

static void open_descriptions(void)
{
    slot = views_open("DESC.LBX", text_build_lbx("DESC.LBX"));
}

TestSuite(text_lines, .init = open_descriptions, .fini = views_end);

Test(text_lines, shows_one_string_per_line)
{
    expect_view(slot, VIEW, CLEAN);
    expect_described(slot, VIEW,
                     "{\"byte_limits\":{\"text\":23},\"codepage\":\"ASCII\",\"strings\":5}");
}

Test(text_lines, editors_and_spreadsheets_change_nothing)
{
    const char *const saves[] = {
        CLEAN,
        "0;Calls a storm.\n1;\n;\n4,Tea, %d cups\n",
        "\xEF\xBB\xBF"
        "0\tCalls a storm.\r\n1\r\n\r\n \t\r\n2\t" LINE_2 "\r3\t" LINE_3 "\r\n4\tTea, %d cups",
        "4\tTea, %d cups\t\t\n 003 \t" LINE_3 "\n2\t" LINE_2 "\n1\t\n0\t\\x43alls a storm.\n",
        "0\tCalls a storm.\n1\t\n2\t\"Hail, \\x81!\\nSay \"\"aye\"\"\"\n3\t" LINE_3
        "\n4\t\"Tea, %d cups\"\n",
        "\"0\"\t\"Calls a storm.\"\n\"1\"\t\"\"\n\"\"\t\"\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(saves); i++)
        expect_idle(slot, VIEW, bytes_of_text(saves[i]));
}

Test(text_lines, a_translators_quotation_marks_stay)
{
    expect_saved(slot, VIEW, "0\t\"Calls a storm.\"\n");
    cr_assert(bytes_match(harness_read(&views, slot, "raw/000.bin"), 4, "\"Calls a storm.\"", 17));
}

Test(text_lines, refusals_name_the_line)
{
    const char *const cases[][2] = {
        {"0\ta\n1\tCaf\xE9\n", "line 2: byte 0xE9 is not UTF-8"},
        {"\xFF\xFE\x30", "line 1: byte 0xFF is not UTF-8"},
        {"\n\n1\tCafé\n", "line 3: \"é\" (U+00E9) is not in the code page ASCII"},
        {"0\t123456789012345678901234", "line 1: the text is too long: 24 bytes"},
        {"0\ta\r\n5\tb", "line 2: unknown ID \"5\""},
        {"0.text\ta", "line 1: unknown ID"},
        {"0    spaces", "line 1: unknown ID"},
        {"\tno ID", "line 1: unknown ID"},
        {"4294967296\ta", "line 1: unknown ID"},
        {"1\ta\n0\tb\n1\ta", "line 3: repeated ID \"1\", which line 1"},
        {"0\ta\\q", "line 1: unknown escape"},
        {"0\ta\\", "line 1: unknown escape"},
        {"0\ta\\x00", "line 1: \\x00"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refused(slot, VIEW, bytes_of_text(cases[i][0]), cases[i][1]);
    expect_refused(slot, VIEW, LITERAL_BYTES("0\0\t\0a\0"), "line 1: byte 0x00");
}

Test(text_lines, left_out_ids_and_placeholders_are_noted)
{
    expect_saved(slot, VIEW, "0\n4\tTea, %s cups\n");
    expect_view(slot, VIEW, "0\t\n1\t\n2\t" LINE_2 "\n3\t" LINE_3 "\n4\tTea, %s cups\n");
    expect_note("3 IDs were left out");
    expect_note("the first in line 2");
    expect_saved(slot, VIEW, "4\t100%% of %2s\n");
    cr_assert_null(strstr(buffer_text(&views.notes), "placeholders"));
}

Test(text_lines, random_edits_touch_only_their_record)
{
    struct random random = {7};
    for (int round = 0; round < 100; round++) {
        struct bytes before = harness_read(&views, slot, "raw/000.bin");
        uint32_t number = random_below(&random, 5);
        uint8_t wanted[RECORD_BYTES] = {0};
        size_t size = random_below(&random, RECORD_BYTES);
        struct buffer line = {0};
        buffer_printf(&line, "%u\t", number);
        for (size_t i = 0; i < size; i++) {
            wanted[i] = (uint8_t)(1 + random_below(&random, UINT8_MAX));
            buffer_printf(&line, "\\x%02x", wanted[i]);
        }
        expect_saved(slot, VIEW, buffer_text(&line));
        buffer_destroy(&line);

        struct bytes after = harness_read(&views, slot, "raw/000.bin");
        size_t start = 4 + number * RECORD_BYTES;
        cr_assert(bytes_match(after, 0, before.at, start), "seed 7, round %d", round);
        cr_assert(bytes_match(after, start, wanted, size + 1), "seed 7, round %d", round);
        expect_bytes(bytes_after(after, start + RECORD_BYTES),
                     bytes_after(before, start + RECORD_BYTES));
        expect_view_round_trips(slot, VIEW_TEXT);
    }
}
