#include "formats/ealib/lzss.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

static struct error error;

Test(ealib_lzss, a_copy_may_overlap_itself_and_stop_early)
{
    const struct bytes stream = {(const uint8_t[]){0x17, 'A', 'B', 'C', 0xEE, 0xF3, 'D'}, 7};
    for (size_t size = 0; size <= 11; size++) {
        struct lzss_ring ring = {0};
        struct buffer out = {0};
        cr_assert_eq(lzss_unpack(stream, size, &ring, &out, &error), size <= 10 ? 0 : -EBADMSG);
        cr_assert_eq(out.size, size);
        cr_assert_arr_eq(out.at, "ABCABCABCD", min_u64(size, 10));
        cr_assert_not(ring.fill_was_read);
        buffer_destroy(&out);
    }
}

Test(ealib_lzss, a_copy_may_run_from_the_fill_into_the_output)
{
    const struct bytes stream = {(const uint8_t[]){0x01, 'A', 0xEC, 0xF1}, 4};
    struct lzss_ring ring = {.fill = '.'};
    struct buffer out = {0};
    cr_assert_eq(lzss_unpack(stream, 5, &ring, &out, &error), 0);
    cr_assert_str_eq(buffer_text(&out), "A..A.");
    cr_assert(ring.fill_was_read);
    buffer_destroy(&out);
}

Test(ealib_lzss, packed_bytes_come_back_without_the_fill)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct random random = {seed};
        struct buffer input = {0};
        struct buffer stream = {0};
        struct buffer out = {0};
        uint32_t alphabet = 1 + random_below(&random, seed % 2 ? 4 : 256);
        for (uint32_t left = random_below(&random, 10000); left > 0; left--)
            buffer_add_u8(&input, (uint8_t)(' ' + random_below(&random, alphabet)));
        lzss_pack(buffer_bytes(&input), &stream);
        struct lzss_ring ring = {.fill = ' '};
        cr_assert_eq(lzss_unpack(buffer_bytes(&stream), input.size, &ring, &out, &error), 0);
        cr_assert(bytes_equal(buffer_bytes(&out), buffer_bytes(&input)), "seed %d", (int)seed);
        cr_assert_not(ring.fill_was_read);
        if (alphabet <= 2)
            cr_assert_lt(stream.size, input.size / 2 + 40);
        buffer_destroy(&input);
        buffer_destroy(&stream);
        buffer_destroy(&out);
    }
}
