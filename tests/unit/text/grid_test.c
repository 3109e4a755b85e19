#include "formats/text/grid.h"
#include "tests/support/random.h"
#include "tests/unit/text/views.h"

#define ROW_COUNT 8

static void add_random_cell(struct grid *grid, struct random *random)
{
    static const char awkward[] = "''=+-@ \",;1.a";
    for (uint32_t left = random_below(random, 4); left; left--)
        buffer_add_u8(&grid->text, (uint8_t)awkward[random_below(random, sizeof awkward - 1)]);
    grid_end_cell(grid);
}

Test(text_grid, any_cells_come_back)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        size_t columns = 1 + seed % 3;
        struct grid written = {.column_count = columns};
        struct grid read = {.column_count = columns};
        struct buffer file = {0};
        struct error error;
        for (size_t i = 0; i < columns; i++) {
            buffer_printf(&written.text, "name%zu", i);
            grid_end_cell(&written);
        }
        for (size_t i = 0; i < ROW_COUNT * columns; i++)
            add_random_cell(&written, &random);
        grid_write(&written, &file);

        cr_assert_eq(grid_read(buffer_bytes(&file), &written, &read, &error), 0, "seed %ju: %s",
                     (uintmax_t)seed, error.message);
        cr_assert_eq(grid_row_count(&read), ROW_COUNT, "%s", buffer_text(&file));
        for (size_t i = 0; i < ROW_COUNT * columns; i++)
            cr_assert(bytes_equal(grid_cell(&read, i / columns, i % columns),
                                  grid_cell(&written, 1 + i / columns, i % columns)),
                      "cell %zu of %s", i, buffer_text(&file));
        grid_destroy(&written);
        grid_destroy(&read);
        buffer_destroy(&file);
    }
}

Test(text_grid, formulas_are_guarded_and_numbers_are_not)
{
    const char *const cells[] = {"=A1", "+1", "-1-1", "@x", " =1", "'=1", "'tis", "-1.5", "a=b"};
    struct grid grid = {.column_count = COUNT_OF(cells)};
    struct buffer file = {0};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buffer_add_text(&grid.text, cells[i]);
        grid_end_cell(&grid);
    }
    grid_write(&grid, &file);
    cr_assert_str_eq(buffer_text(&file), "'=A1,'+1,'-1-1,'@x,' =1,''=1,'tis,-1.5,a=b\n");
    grid_destroy(&grid);
    buffer_destroy(&file);
}
