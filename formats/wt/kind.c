#include "formats/wt/kind.h"

#include "formats/picture/png.h"
#include "formats/sound/wav.h"
#include "formats/text/names.h"
#include "formats/wt/pcx.h"

enum {
    TGA_HEADER_BYTES = 18,
    TGA_MAP_TYPE_AT = 1,
    TGA_IMAGE_TYPE_AT = 2,
    TGA_TYPE_BITS = 0x0B, /* 1 to 3, plus 8 if run-length coded */
    TGA_SIGNATURE_FROM_END = 18
};

const struct wt_kind wt_kind_data = {"data", NULL, VIEW_RAW};
const struct wt_kind wt_kind_amp = {"amp", NULL, VIEW_IMAGES};
const struct wt_kind wt_kind_ani = {"ani", NULL, VIEW_IMAGES};
const struct wt_kind wt_kind_pcx = {"pcx", NULL, VIEW_IMAGES};
const struct wt_kind wt_kind_png = {"png", ".png", VIEW_IMAGES};
static const struct wt_kind bmp = {"bmp", ".bmp", VIEW_IMAGES};
static const struct wt_kind jpeg = {"jpeg", ".jpg", VIEW_IMAGES};
static const struct wt_kind gif = {"gif", ".gif", VIEW_IMAGES};
static const struct wt_kind tiff = {"tiff", ".tif", VIEW_IMAGES};
static const struct wt_kind psd = {"psd", ".psd", VIEW_IMAGES};
static const struct wt_kind tga = {"tga", ".tga", VIEW_IMAGES};
static const struct wt_kind wav = {"wav", ".wav", VIEW_AUDIO};

static const struct {
    const char *bytes;
    size_t size;
    const struct wt_kind *kind;
} signatures[] = {
    {"AMP_FILE", 8, &wt_kind_amp},
    {"ANI_FILE", 8, &wt_kind_ani},
    {"\x89PNG", 4, &wt_kind_png},
    {"\xFF\xD8\xFF", 3, &jpeg},
    {"GIF8", 4, &gif},
    {"II*\0", 4, &tiff},
    {"MM\0*", 4, &tiff},
    {"8BPS", 4, &psd},
    {"BM", 2, &bmp},
};

const struct wt_kind *wt_kind_of_head(struct bytes head)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (bytes_match(head, 0, signatures[i].bytes, signatures[i].size))
            return signatures[i].kind;
    if (wav_has_signature(head))
        return &wav;
    return pcx_has_signature(head) ? &wt_kind_pcx : &wt_kind_data;
}

/* Spares most unknown entries a second read. */
static bool may_be_tga(struct bytes head)
{
    return head.size >= TGA_HEADER_BYTES && head.at[TGA_MAP_TYPE_AT] <= 1 &&
           (head.at[TGA_IMAGE_TYPE_AT] & ~TGA_TYPE_BITS) == 0;
}

int wt_kind_with_head(struct data content, struct bytes head, const struct wt_kind **out,
                      struct error *error)
{
    static const char tga_signature[] = "TRUEVISION";
    *out = wt_kind_of_head(head);
    if (*out != &wt_kind_data || !may_be_tga(head))
        return 0;
    char found[sizeof tga_signature - 1];
    int status =
        data_read(content, content.size - TGA_SIGNATURE_FROM_END, found, sizeof found, error);
    if (!status && memcmp(found, tga_signature, sizeof found) == 0)
        *out = &tga;
    return status;
}

int wt_kind_of(struct data content, const struct wt_kind **out, struct error *error)
{
    uint8_t room[WT_KIND_HEAD_BYTES];
    struct bytes head = {0};
    int status = data_read_head(content, room, sizeof room, &head, error);
    return status ? status : wt_kind_with_head(content, head, out, error);
}

const struct wt_kind *wt_kind_by_name(const char *name)
{
    static const struct wt_kind *const standard[] = {&wt_kind_png, &bmp, &jpeg, &gif,
                                                     &tiff,        &psd, &tga,  &wav};
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (name_has_extension(name, standard[i]->extension))
            return standard[i];
    return NULL;
}

int wt_kind_require(const struct wt_kind *kind, struct data saved, struct error *error)
{
    if (kind == &wt_kind_png) {
        struct picture picture = {0};
        int status = png_decode_data(saved, &picture, error);
        picture_destroy(&picture);
        return status;
    }
    const struct wt_kind *found = NULL;
    int status = wt_kind_of(saved, &found, error);
    if (!status && found != kind)
        return fail(error, EINVAL, "this is no %s file%s; to store it all the same, use raw/",
                    kind->extension, kind == &tga ? " with a version 2 footer" : "");
    return status;
}
