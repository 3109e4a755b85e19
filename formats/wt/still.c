#include "formats/wt/still.h"

#include "formats/picture/losses.h"
#include "formats/wt/kind.h"
#include "formats/wt/mask.h"
#include "formats/wt/repaint.h"

struct still {
    struct buffer file;
    bool is_amp;
    struct pcx colours;
    struct pcx mask; /* zeroed if there is none */
};

static int validate_mask_option(const char *value, struct error *error)
{
    if (strcmp(value, "invert") == 0 || strcmp(value, "normal") == 0)
        return 0;
    return fail(error, EINVAL, "must be invert or normal");
}

const struct option_spec wt_mask_option = {
    .name = "mask",
    .value_hint = "invert",
    .help = "take black as opaque in AMP masks, not white",
    .validate = validate_mask_option,
};

bool wt_mask_is_inverted(const struct archive *archive)
{
    const char *value = archive_option(archive, wt_mask_option.name);
    return value && strcmp(value, "invert") == 0;
}

/* Finds the picture and the mask, which is empty in a plain PCX. */
static int find_parts(struct bytes head, uint64_t file_bytes, size_t *picture_at,
                      struct amp_header *sizes, struct error *error)
{
    *picture_at = wt_kind_of_head(head) == &wt_kind_amp ? AMP_HEADER_BYTES : 0;
    *sizes = (struct amp_header){.picture_bytes = (uint32_t)min_u64(file_bytes, UINT32_MAX)};
    return *picture_at ? amp_read_header(head, file_bytes, sizes, error) : 0;
}

int wt_still_header(struct bytes head, uint64_t file_bytes, struct pcx_header *out,
                    struct error *error)
{
    size_t at = 0;
    struct amp_header sizes;
    int status = find_parts(head, file_bytes, &at, &sizes, error);
    if (status)
        return status;
    struct bytes picture = {head.at + at, min_u64(head.size - at, sizes.picture_bytes)};
    status = pcx_read_header(picture, out, error);
    return status && at ? fail_within(error, status, "AMP picture") : status;
}

static void still_destroy(struct still *still)
{
    picture_destroy(&still->colours.picture);
    picture_destroy(&still->mask.picture);
    buffer_destroy(&still->file);
}

/* The caller destroys `still` either way. */
static int still_load(struct data file, struct still *still, struct error *error)
{
    size_t at = 0;
    struct amp_header sizes;
    int status = data_load(file, &still->file, error);
    if (!status)
        status = find_parts(buffer_bytes(&still->file), file.size, &at, &sizes, error);
    if (status)
        return status;
    still->is_amp = at != 0;
    struct bytes picture = {still->file.at + at, sizes.picture_bytes};
    status = pcx_decode(picture, &still->colours, error);
    if (status)
        return still->is_amp ? fail_within(error, status, "AMP picture") : status;
    if (sizes.mask_bytes == 0)
        return 0;
    struct bytes mask = {picture.at + picture.size, sizes.mask_bytes};
    status = pcx_decode(mask, &still->mask, error);
    return status ? fail_within(error, status, "AMP mask") : 0;
}

static bool mask_fits(const struct still *still)
{
    return still->mask.header.width == still->colours.header.width &&
           still->mask.header.height == still->colours.header.height;
}

int wt_still_draw(const struct archive *archive, const char *name, struct data file,
                  struct picture *out, struct error *error)
{
    struct still still = {0};
    int status = still_load(file, &still, error);
    if (!status && mask_fits(&still)) {
        struct mask mask = mask_of(&still.mask.picture, wt_mask_is_inverted(archive));
        status = mask_apply(&mask, &still.colours.picture, error);
    } else if (!status && still.mask.file.size) {
        archive_warn(archive,
                     "%s: a mask of %ux%u does not fit a picture of %ux%u, and is not shown", name,
                     still.mask.header.width, still.mask.header.height, still.colours.header.width,
                     still.colours.header.height);
    }
    if (!status) {
        *out = still.colours.picture;
        still.colours.picture = (struct picture){0};
    }
    still_destroy(&still);
    return status;
}

static size_t count_see_through(const struct picture *picture)
{
    size_t count = 0;
    for (uint32_t y = 0; y < picture->height; y++)
        for (uint32_t x = 0; x < picture->width; x++)
            count += picture_pixel(picture, x, y).alpha != UINT8_MAX;
    return count;
}

/* In greys that equal their indices, so that it does not matter which the game reads. */
static int add_new_mask(const struct picture *saved, bool inverted, struct buffer *out,
                        struct edit *edit, struct error *error)
{
    struct picture greys = {0};
    int status = picture_init(&greys, saved->width, saved->height, true, error);
    if (status)
        return status;
    for (; greys.palette.count < PALETTE_COLOURS; greys.palette.count++) {
        uint8_t grey = (uint8_t)greys.palette.count;
        greys.palette.colours[grey] = rgba_grey(grey);
    }
    struct mask mask = mask_of(&greys, inverted);
    mask_repaint(&mask, saved, edit);
    status = pcx_create(&greys, out, error);
    picture_destroy(&greys);
    return status;
}

static int add_part(const struct pcx *pcx, bool changed, struct buffer *out, struct error *error)
{
    if (changed)
        return pcx_encode(pcx, out, error);
    buffer_add(out, pcx->file.at, pcx->file.size);
    return buffer_status(out, error);
}

static int add_colours(struct still *still, const struct picture *shown,
                       const struct picture *saved, bool masked, struct buffer *out,
                       struct edit *edit, struct error *error)
{
    bool changed = false;
    int status = pcx_repaint(&still->colours, shown, saved, masked, &changed, edit, error);
    return status ? status : add_part(&still->colours, changed, out, error);
}

static int repaint_amp(struct still *still, const struct picture *shown,
                       const struct picture *saved, bool inverted, struct buffer *out,
                       struct edit *edit, struct error *error)
{
    bool gains_mask = still->mask.file.size == 0 && count_see_through(saved);
    buffer_add(out, still->file.at, AMP_HEADER_BYTES);
    int status = add_colours(still, shown, saved, gains_mask || mask_fits(still), out, edit, error);
    if (status)
        return status;

    size_t mask_at = out->size;
    if (gains_mask) {
        edit_note(edit, "the AMP had no mask, and was given one");
        status = add_new_mask(saved, inverted, out, edit, error);
    } else if (still->mask.file.size) {
        struct mask mask = mask_of(&still->mask.picture, inverted);
        bool changed = mask_fits(still) && mask_repaint(&mask, saved, edit);
        status = add_part(&still->mask, changed, out, error);
    }
    amp_set_sizes(out, mask_at);
    size_t end = AMP_HEADER_BYTES + still->colours.file.size + still->mask.file.size;
    buffer_add(out, still->file.at + end, still->file.size - end);
    return status ? status : buffer_status(out, error);
}

int wt_still_repaint(struct data file, const struct picture *shown, const struct picture *saved,
                     bool inverted, struct buffer *out, struct edit *edit, struct error *error)
{
    struct still still = {0};
    int status = picture_require_size(saved, shown->width, shown->height, error);
    if (!status)
        status = still_load(file, &still, error);
    if (!status)
        status = still.is_amp ? repaint_amp(&still, shown, saved, inverted, out, edit, error)
                              : add_colours(&still, shown, saved, false, out, edit, error);
    still_destroy(&still);
    return status;
}

static int add_new_colours(const struct picture *saved, struct buffer *out, struct error *error)
{
    struct picture colours = {0};
    int status = picture_init(&colours, saved->width, saved->height, false, error);
    if (status)
        return status;
    for (uint32_t y = 0; y < saved->height; y++)
        for (uint32_t x = 0; x < saved->width; x++)
            ((struct rgba *)picture_row(&colours, y))[x] = picture_pixel(saved, x, y);
    status = pcx_create(&colours, out, error);
    picture_destroy(&colours);
    return status;
}

int wt_still_create(const struct picture *saved, bool masked, bool inverted, struct buffer *out,
                    struct edit *edit, struct error *error)
{
    if (!masked) {
        losses_note(&(struct losses){.made_opaque = count_see_through(saved)}, edit);
        return saved->paletted ? pcx_create(saved, out, error) : add_new_colours(saved, out, error);
    }
    amp_add_header(out, saved->width, saved->height);
    int status = add_new_colours(saved, out, error);
    size_t mask_at = out->size;
    if (!status)
        status = add_new_mask(saved, inverted, out, edit, error);
    if (!status)
        amp_set_sizes(out, mask_at);
    return status;
}
