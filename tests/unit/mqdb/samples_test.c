#include "formats/mqdb/compose.h"
#include "formats/mqdb/draft.h"
#include "tests/support/round_trip.h"
#include "tests/support/samples.h"
#include "tests/unit/mqdb/support.h"

static const char *const samples[] = {
    "mqdb/Icons.ff", "mqdb/MenuImgs.ff",       "mqdb/Patches.ff",       "mqdb/Capital.wdb",
    "mqdb/UNIT.DBI", "mqdb/CustomLobby-v1.ff", "mqdb/CustomLobby-v4.ff"};

Test(mqdb_samples, repack_byte_for_byte)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct buffer file = {0};
        sample_load(samples[i], &file);
        struct harness harness = {0};
        harness_slot slot = harness_add_sample(&harness, samples[i]);
        cr_assert(bytes_equal(harness_repack(&harness, slot), buffer_bytes(&file)), "%s",
                  samples[i]);
        harness_destroy(&harness);
        buffer_destroy(&file);
    }
}

Test(mqdb_samples, an_image_keeps_its_name_when_its_sheet_is_a_duplicate)
{
    struct harness harness = {0};
    harness_slot slot = harness_add_sample(&harness, "mqdb/CustomLobby-v4.ff");
    cr_assert(harness_find(slot, "raw/DLG_CUSTOM_LOBBY_BG~348.PNG"));
    cr_assert(harness_find(slot, "images/DLG_CUSTOM_LOBBY_BG.png"));
    harness_destroy(&harness);
}

Test(mqdb_samples, pictures_survive_being_saved)
{
    /* Matching the colours of the lobbies' 800x600 frames takes too long; the next test has them.
     */
    static const struct {
        const char *sample;
        uint64_t pixels_max;
        size_t least_count;
    } cases[] = {{"mqdb/Icons.ff", UINT64_MAX, 33},
                 {"mqdb/MenuImgs.ff", UINT64_MAX, 1},
                 {"mqdb/Patches.ff", UINT64_MAX, 24},
                 {"mqdb/UNIT.DBI", UINT64_MAX, 160},
                 {"mqdb/CustomLobby-v4.ff", 10000, 100}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct harness harness = {0};
        harness_slot slot = harness_add_sample(&harness, cases[i].sample);
        cr_assert_geq(round_trip_pictures(&harness, slot, cases[i].pixels_max),
                      cases[i].least_count, "%s", cases[i].sample);
        harness_repack(&harness, slot);
        harness_destroy(&harness);
    }
}

static struct picture compose(const struct archive *archive, uint32_t row,
                              struct mqdb_image_facts *facts)
{
    const struct mqdb_index *index = NULL;
    struct picture stored = {0};
    struct error error;
    if (mqdb_index(archive, &index, &error) ||
        mqdb_compose(archive, index, &index->rows[row], facts, &stored, &error))
        cr_assert_fail("%s", error.message);
    return stored;
}

static void give_each_image_a_new_sheet(struct harness *harness, harness_slot slot)
{
    struct edit edit = {0};
    struct mqdb_draft draft;
    int status = mqdb_draft_open(&draft, *slot, &edit, &harness->error);
    for (uint32_t i = 0; !status && i < draft.index->row_count; i++) {
        if (mqdb_is_animation(&draft.index->rows[i]))
            continue;
        struct mqdb_image_facts facts;
        struct picture stored = compose(*slot, i, &facts);
        status =
            mqdb_draft_set_picture(&draft, i, &stored, facts.key, facts.blend, &harness->error);
        picture_destroy(&stored);
    }
    cr_assert_eq(mqdb_draft_close(&draft, status, &harness->error), 0);
    harness_apply(harness, slot, &edit);
}

static void expect_images_to_survive(const char *sample, size_t image_count)
{
    struct harness harness = {0};
    harness_slot slot = harness_add_sample(&harness, sample);
    const struct archive *original = archive_get(*slot);
    const struct mqdb_index *index = NULL;
    cr_assert_eq(mqdb_index(original, &index, &harness.error), 0);
    give_each_image_a_new_sheet(&harness, slot);
    mq_validate(harness_repack(&harness, slot));
    for (uint32_t i = 0; i < index->row_count; i++) {
        if (mqdb_is_animation(&index->rows[i]))
            continue;
        struct mqdb_image_facts was;
        struct mqdb_image_facts is;
        struct picture before = compose(original, i, &was);
        struct picture after = compose(*slot, i, &is);
        cr_assert(round_trip_looks_same(&before, &after) && is.blend == was.blend &&
                      is.piece_count <= 1,
                  "%s", index->rows[i].name);
        picture_destroy(&before);
        picture_destroy(&after);
        image_count--;
    }
    cr_assert_eq(image_count, 0);
    archive_put(original);
    harness_destroy(&harness);
}

Test(mqdb_samples, every_image_of_the_lobbies_survives_encoding)
{
    expect_images_to_survive("mqdb/CustomLobby-v1.ff", 92);
    expect_images_to_survive("mqdb/CustomLobby-v4.ff", 189);
}
