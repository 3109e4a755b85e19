#include "formats/wt/repaint.h"

#include "formats/picture/losses.h"
#include "formats/picture/match.h"
#include "formats/picture/quantize.h"

enum need {
    NEED_NONE,
    NEED_HIDDEN,
    NEED_VISIBLE
};

/* A paletted PCX on its way to new colours. */
struct repainting {
    const struct picture *stored;
    const struct picture *saved;
    struct canvas before;
    struct picture wanted; /* opaque RGBA; transparent where the stored pixel is to stay */
    struct palette palette;
};

static struct rgba *colour_row(const struct picture *picture, uint32_t y)
{
    return (struct rgba *)picture_row(picture, y);
}

/* The opaque colour that `saved` asks for, or transparent if it asks for none. */
static struct rgba wanted_colour(const struct picture *saved, uint32_t x, uint32_t y, bool masked,
                                 struct losses *losses)
{
    struct rgba colour = picture_pixel(saved, x, y);
    if (colour.alpha < (masked ? 1 : ALPHA_DRAWN)) {
        losses->kept += !masked;
        return (struct rgba){0};
    }
    losses->made_opaque += !masked && colour.alpha != UINT8_MAX;
    colour.alpha = UINT8_MAX;
    return colour;
}

static bool repaint_true_colour(struct pcx *pcx, const struct picture *saved, bool masked,
                                struct losses *losses)
{
    bool stores_alpha = !masked && pcx->header.planes == sizeof(struct rgba);
    bool changed = false;
    for (uint32_t y = 0; y < saved->height; y++) {
        struct rgba *row = colour_row(&pcx->picture, y);
        for (uint32_t x = 0; x < saved->width; x++) {
            struct rgba colour = wanted_colour(saved, x, y, masked || stores_alpha, losses);
            if (!colour.alpha)
                colour = row[x];
            colour.alpha = stores_alpha ? picture_pixel(saved, x, y).alpha : row[x].alpha;
            changed |= !rgba_equal(colour, row[x]);
            row[x] = colour;
        }
    }
    return changed;
}

static bool repaint_by_index(struct picture *stored, const struct picture *saved)
{
    bool changed = false;
    for (uint32_t y = 0; y < saved->height; y++) {
        const uint8_t *indices = picture_row(saved, y);
        uint8_t *row = picture_row(stored, y);
        for (uint32_t x = 0; x < saved->width; x++)
            if (saved->palette.colours[indices[x]].alpha && row[x] != indices[x]) {
                row[x] = indices[x];
                changed = true;
            }
    }
    return changed;
}

/* Matches the wanted colours to `work->palette`. Losses go to `edit`. */
static int match_wanted(const struct repainting *work, struct canvas *out, struct edit *edit,
                        struct error *error)
{
    struct match_rules rules = {.palette = &work->palette};
    for (size_t i = 0; i < (size_t)work->before.width * work->before.height; i++)
        rules.used[work->before.pixels[i]] = true;
    return match_to_palette(&work->wanted, work->stored, &work->before, &rules, out, edit, error);
}

/* Sorts the wanted pixels into those that the old palette serves, whose entries it marks, and the
 * rest, which it copies to `unserved`. */
static void find_needs(const struct repainting *work, const struct canvas *matched,
                       uint8_t needs[PALETTE_COLOURS], struct picture *unserved)
{
    for (uint32_t y = 0; y < matched->height; y++)
        for (uint32_t x = 0; x < matched->width; x++) {
            uint16_t index = canvas_row(matched, y)[x];
            struct rgba colour = colour_row(&work->wanted, y)[x];
            if (index == CANVAS_UNDRAWN) {
                index = canvas_row(&work->before, y)[x];
                needs[index] = (uint8_t)max_u64(needs[index], NEED_HIDDEN);
            } else if (rgba_equal(colour, work->palette.colours[index])) {
                needs[index] = NEED_VISIBLE;
            } else {
                colour_row(unserved, y)[x] = colour;
            }
        }
}

/* The quantizer makes no fewer than two colours; those with no entry go to the nearest later. */
static int fill_spare_entries(struct palette *palette, const uint8_t needs[PALETTE_COLOURS],
                              const struct picture *unserved, struct edit *scratch,
                              struct error *error)
{
    uint8_t spare[PALETTE_COLOURS];
    uint16_t spare_count = 0;
    for (unsigned need = NEED_NONE; need < NEED_VISIBLE; need++)
        for (unsigned index = 0; index < palette->count; index++)
            if (needs[index] == need)
                spare[spare_count++] = (uint8_t)index;
    if (spare_count == 0)
        return 0;
    struct palette added = {0};
    struct canvas indices = {0};
    int status = quantize_picture(unserved, (uint16_t)max_u64(spare_count, 2), &added, &indices,
                                  scratch, error);
    for (size_t i = 0; i < min_u64(added.count, spare_count); i++)
        palette->colours[spare[i]] = added.colours[i];
    canvas_destroy(&indices);
    return status;
}

static int extend_palette(struct repainting *work, struct error *error)
{
    struct edit scratch = {0}; /* these passes' losses are not the final ones */
    struct canvas matched = {0};
    struct picture unserved = {0};
    int status = match_wanted(work, &matched, &scratch, error);
    if (!status)
        status = picture_init(&unserved, matched.width, matched.height, false, error);
    if (!status) {
        uint8_t needs[PALETTE_COLOURS] = {NEED_NONE};
        find_needs(work, &matched, needs, &unserved);
        status = fill_spare_entries(&work->palette, needs, &unserved, &scratch, error);
    }
    picture_destroy(&unserved);
    canvas_destroy(&matched);
    edit_destroy(&scratch);
    return status;
}

static int start_repainting(struct repainting *work, bool masked, struct losses *losses,
                            struct error *error)
{
    const struct picture *saved = work->saved;
    int status = canvas_init(&work->before, saved->width, saved->height, error);
    if (!status)
        status = picture_init(&work->wanted, saved->width, saved->height, false, error);
    for (uint32_t y = 0; !status && y < saved->height; y++)
        for (uint32_t x = 0; x < saved->width; x++) {
            struct rgba colour = wanted_colour(saved, x, y, masked, losses);

            /* With no mask to hide it, a pixel that stays needs its palette entry too. */
            if (!colour.alpha && !masked)
                colour = picture_pixel(work->stored, x, y);
            colour_row(&work->wanted, y)[x] = colour;
            canvas_row(&work->before, y)[x] = picture_row(work->stored, y)[x];
        }
    return status;
}

static bool take_indices(struct picture *stored, const struct canvas *matched,
                         const struct palette *palette)
{
    bool changed = memcmp(stored->palette.colours, palette->colours, sizeof palette->colours) != 0;
    stored->palette = *palette;
    for (uint32_t y = 0; y < stored->height; y++) {
        const uint16_t *indices = canvas_row(matched, y);
        uint8_t *row = picture_row(stored, y);
        for (uint32_t x = 0; x < stored->width; x++)
            if (indices[x] != CANVAS_UNDRAWN && indices[x] != row[x]) {
                row[x] = (uint8_t)indices[x];
                changed = true;
            }
    }
    return changed;
}

int pcx_repaint(struct pcx *pcx, const struct picture *shown, const struct picture *saved,
                bool masked, bool *changed, struct edit *edit, struct error *error)
{
    struct losses losses = {0};
    if (!pcx->picture.paletted) {
        *changed = repaint_true_colour(pcx, saved, masked, &losses);
        losses_note(&losses, edit);
        return 0;
    }
    if (picture_keeps_palette(shown, saved)) {
        *changed = repaint_by_index(&pcx->picture, saved);
        return 0;
    }

    struct repainting work = {
        .stored = &pcx->picture, .saved = saved, .palette = pcx->picture.palette};
    struct canvas matched = {0};
    int status = start_repainting(&work, masked, &losses, error);

    /* Many readers show one bit as black and white whatever the header says. */
    if (!status && pcx->palette_at && work.palette.count > 2)
        status = extend_palette(&work, error);
    if (!status)
        status = match_wanted(&work, &matched, edit, error);
    if (!status) {
        *changed = take_indices(&pcx->picture, &matched, &work.palette);
        losses_note(&losses, edit);
    }
    canvas_destroy(&matched);
    canvas_destroy(&work.before);
    picture_destroy(&work.wanted);
    return status;
}
