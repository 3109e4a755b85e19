#include "formats/disciples/dialog_text.h"
#include "tests/fixtures/dialog.h"
#include "tests/fixtures/mqdb/builder.h"
#include "tests/unit/ealib/ealib_support.h"

static struct harness harness;
static struct picture preview;
static struct picture source;

static void finish(void)
{
    picture_destroy(&preview);
    picture_destroy(&source);
    harness_destroy(&harness);
}

TestSuite(dialog, .fini = finish);

static bool preview_has(uint32_t x, uint32_t y, struct rgba colour)
{
    return rgba_equal(picture_pixel(&preview, x, y), colour);
}

/* Whether the opaque pixels of an archive's picture are in the preview at that place. */
static bool preview_shows(harness_slot slot, const char *path, uint32_t left, uint32_t top)
{
    picture_destroy(&source);
    source = harness_read_picture(&harness, slot, path);
    for (uint32_t y = 0; y < source.height; y++) {
        for (uint32_t x = 0; x < source.width; x++) {
            struct rgba colour = picture_pixel(&source, x, y);
            if (colour.alpha == UINT8_MAX && !preview_has(left + x, top + y, colour))
                return false;
        }
    }
    return true;
}

Test(dialog, without_pictures_controls_are_labelled_boxes)
{
    const struct rgba orange = {255, 176, 64, 255};
    harness_slot slot = add_built(&harness, "Menu.dlg", dialog_fixture());
    preview = harness_read_picture(&harness, slot, "previews/DLG_MENU.png");
    cr_assert(preview.width == 120 && preview.height == 80);
    cr_assert(preview_has(10, 39, orange) && preview_has(49, 20, orange));
    cr_assert(preview_has(40, 44, (struct rgba){128, 216, 255, 255}));
    for (uint32_t x = 0; x < 5; x++)
        cr_assert_eq(preview_has(18 + x, 23, orange), x == 2, "the stem of the T in BTN_GO");

    source = harness_read_picture(&harness, slot, "previews/DLG_NOTE.png");
    cr_assert(source.width == 60 && source.height == 30);
    cr_assert_not(content_is_writable(harness_find(slot, "previews/DLG_NOTE.png")));
    cr_assert_arr_eq(harness_read(&harness, slot, "raw/Menu.dlg").at, "DIALOG\t", 7);
    cr_assert_eq(harness.damage.size, 0);
}

Test(dialog, quoted_fields_may_hold_commas)
{
    struct line_reader lines = dialog_text_lines(
        LITERAL("\xEF\xBB\xBF"
                "DIALOG\tD,0,0,9,9\nBEGIN\n\tTEXT\tT,-1,2,3,4,\"a,b\",\"c, d\",\"e\"\nEND"));
    struct dialog dialog;
    struct dialog_part part;
    cr_assert_eq(dialog_read(&lines, &dialog, &harness.error), 0);
    cr_assert(dialog_next_control(&dialog, &part));
    cr_assert(part.box.left == -1 && part.box.bottom == 4 && text_is(part.text, "c, d"));
    cr_assert_not(dialog_next_control(&dialog, &part));
}

/* Archives are recognised by content, so any format can stand in for an .ff here. */
Test(dialog, pictures_come_from_whichever_sibling_has_them)
{
    add_built(&harness, "menu-v1.ff", ealib_fixture_data());
    harness_slot own = add_built(&harness, "menu-v2.ff", ealib_fixture_pictures());
    harness_slot usual = add_built(&harness, "INTERF.FF", ealib_fixture_immortal());
    harness_slot slot = harness_add(&harness, "Menu.dlg",
                                    LITERAL("DIALOG\tD,0,0,320,200,WINDOWS.BM\nBEGIN\n"
                                            "\tBUTTON\tB,20,30,32,35,p16.pic,X,X,X\n"
                                            "\tIMAGE\tI,50,50,61,90,WIZARD.ANM/000\nEND\n"));
    preview = harness_read_picture(&harness, slot, "previews/D.png");
    cr_assert(preview_shows(own, "images/P16.PIC.png", 20, 30));
    cr_assert(preview_shows(usual, "images/WIZARD.ANM/000/000.png", 50, 50));
    cr_assert_not(preview_shows(usual, "images/WINDOWS.BM.png", 0, 0));
    cr_assert(preview_has(319, 199, picture_pixel(&source, 319, 199)));
}

Test(dialog, a_picture_is_found_behind_an_older_record_of_its_name)
{
    struct mq_builder builder;
    source = mq_sheet(1, 1);
    picture_row(&source, 0)[0] = 1;
    mq_begin(&builder, MQ_FF);
    mq_record(&builder, "A.PNG", LITERAL("no picture"));
    mq_block(&builder, mq_png(&builder, "A.PNG", &source), &source, 0, 255);
    mq_image(&builder, "A", 1, 1, (const int32_t[]){0, 0, 0, 0, 1, 1}, 1);
    add_built(&harness, "Menu.ff", mq_finish(&builder));
    harness_slot slot =
        harness_add(&harness, "Menu.dlg", LITERAL("DIALOG\tD,0,0,9,9,A\nBEGIN\nEND\n"));
    preview = harness_read_picture(&harness, slot, "previews/D.png");
    cr_assert(preview_has(0, 0, source.palette.colours[1]));
}

Test(dialog, a_damaged_dialog_is_named_by_line_and_spares_the_others)
{
    harness_slot slot = harness_add(&harness, "Bad.dlg",
                                    LITERAL("DIALOG\tA,0,0,9,9\nBEGIN\n\tIMAGE\tI,0,x,1,1\nEND\n"
                                            "DIALOG\tHUGE,0,0,99999,99999\nBEGIN\nEND\n"
                                            "DIALOG\tGOOD,0,0,9,9\nBEGIN\nEND\n"
                                            "DIALOG\tCUT,0,0,9,9\nBEGIN\n"));
    cr_assert_not_null(harness_find(slot, "previews/GOOD.png"));
    cr_assert_eq(harness_find(slot, "previews")->child_count, 1);
    cr_assert(mentions(&harness.damage, "line 3: IMAGE lacks"));
    cr_assert(mentions(&harness.damage, "line 5: a dialog cannot be 99999x99999"));
    cr_assert(mentions(&harness.damage, "line 12: a dialog has no END"));
}

Test(dialog, every_real_dialog_is_listed)
{
    harness_slot slot = harness_add_sample(&harness, "mqdb/loose/Interf.dlg");
    cr_assert_eq(harness_find(slot, "previews")->child_count, 133);
    cr_assert_eq(harness.damage.size, 0, "%s", buffer_text(&harness.damage));
}
