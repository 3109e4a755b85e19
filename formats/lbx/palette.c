#include "formats/lbx/palette.h"

#include "formats/lbx/container.h"
#include "formats/lbx/kind.h"
#include "formats/lbx/palette_rules.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

/* The older games' base palettes are black from here on, for each screen's pictures to fill. */
#define FIRST_SCREEN_INDEX 224

static const struct rgba black = {.alpha = UINT8_MAX};
static const struct rgba shadow = {.alpha = 128};

struct source {
    char file[PATH_MAX];
    uint32_t entry;
};

/* The colours that a list of sources adds up to. */
struct base {
    struct lbx_colours colours;
    struct error missing; /* about the first source that could not be used */
};

struct request {
    const struct archive *archive;
    struct lbx_palette_choice choice;
    bool from_option;
};

/* Takes "FILE#ENTRY" and any plus sign off the front of `*text`. FILE may hold both signs. */
static bool take_source(const char **text, struct source *out)
{
    for (const char *mark = strchr(*text, '#'); mark; mark = strchr(mark + 1, '#')) {
        const char *end = mark + 1 + strspn(mark + 1, "0123456789");
        size_t length = (size_t)(mark - *text);
        if (end == mark + 1 || (*end && *end != '+'))
            continue;
        unsigned long entry = strtoul(mark + 1, NULL, 10);
        if (length == 0 || length >= sizeof out->file || entry > UINT16_MAX || (*end && !end[1]))
            return false;
        memcpy(out->file, *text, length);
        out->file[length] = 0;
        out->entry = (uint32_t)entry;
        *text = *end ? end + 1 : end;
        return true;
    }
    return false;
}

static int validate_sources(const char *value, struct error *error)
{
    struct source source;
    const char *rest = value;
    do {
        if (!take_source(&rest, &source))
            return fail(error, EINVAL,
                        "'%s' is not FILE#ENTRY[+FILE#ENTRY...], as in FONTS.LBX#2+MAGIC.LBX#0",
                        value);
    } while (*rest);
    return 0;
}

const struct option_spec lbx_palette_option = {
    .name = "palette",
    .value_hint = "FILE#ENTRY[+...]",
    .help = "the palettes and pictures that give LBX pictures their colours",
    .validate = validate_sources,
};

static void lay_colours(struct lbx_colour_range range, const uint8_t *entry,
                        struct lbx_colours *colours)
{
    if (range.count == 0)
        return;
    lbx_colours_apply(range, entry, &colours->palette);
    memset(colours->unset + range.first, false, range.count);
    memset(colours->unknown + range.first, false, range.count);
}

void lbx_colours_of_palette(enum lbx_kind kind, const uint8_t *entry, struct lbx_colours *colours)
{
    colours->palette.count = PALETTE_COLOURS;
    lay_colours(lbx_palette_range(kind), entry, colours);
    if (kind != LBX_KIND_MOM_PALETTE)
        return;
    lbx_tints_read(entry, colours->tints);
    for (size_t i = FIRST_SCREEN_INDEX; i < PALETTE_COLOURS; i++)
        colours->unset[i] = rgba_equal(colours->palette.colours[i], black);
}

static int lay_entry(struct data entry, bool must_have_colours, struct lbx_colours *colours,
                     struct error *error)
{
    struct lbx_front front = {.entry = entry, .error = error};
    struct lbx_image_header header;
    lbx_front_reach(&front, min_u64(entry.size, LBX_HEAD_BYTES));
    bool is_image = lbx_image_header_parse(&front, &header);
    enum lbx_kind kind = is_image ? header.kind : lbx_palette_kind(&front);
    if (is_image)
        lay_colours(header.colours, front.bytes.at, colours);
    else if (kind == LBX_KIND_MOO2_PALETTE ||
             (kind == LBX_KIND_MOM_PALETTE && lbx_front_reach(&front, entry.size)))
        lbx_colours_of_palette(kind, front.bytes.at, colours);
    int status = lbx_front_close(&front);
    if (!status && (kind == LBX_KIND_RAW || (is_image && must_have_colours && !header.has_palette)))
        return fail(error, EINVAL, "it is neither a palette nor a picture with colours");
    return status;
}

static int lay_source(const struct request *request, const struct source *source,
                      struct lbx_colours *colours, struct error *error)
{
    const struct archive *archive = request->archive;
    bool is_own = strcasecmp(source->file, request->choice.own_name) == 0;
    const struct archive *holder;
    int status = archive_sibling(archive, is_own ? archive->name : source->file, &holder, error);
    if (status)
        return status;
    if (holder->format != archive->format)
        status = fail(error, EINVAL, "it is not an LBX archive");
    else if (source->entry >= holder->entry_count)
        status = fail(error, EINVAL, "it has only %" PRIu32 " entries", holder->entry_count);
    else
        status =
            lay_entry(holder->entries[source->entry]->data, request->from_option, colours, error);
    archive_put(holder);
    return status;
}

/* Nothing tells which colours the missing source would have set. Each grey is different, so that a
 * reordered palette still gives the indices away. */
static void stand_in(struct lbx_colours *colours)
{
    for (size_t i = 0; i < PALETTE_COLOURS; i++) {
        colours->unknown[i] = true;
        if (colours->unset[i])
            colours->palette.colours[i] =
                (struct rgba){(uint8_t)i, (uint8_t)i, (uint8_t)i, UINT8_MAX};
        colours->unset[i] = false;
    }
}

static void start_black(struct lbx_colours *colours)
{
    colours->palette.count = PALETTE_COLOURS;
    for (size_t i = 0; i < PALETTE_COLOURS; i++) {
        colours->palette.colours[i] = black;
        colours->unset[i] = true;
    }
    for (size_t i = 0; i < LBX_TINT_COUNT; i++)
        colours->tints[i] = shadow;
}

static int make_base(const void *context, struct buffer *out, struct error *error)
{
    const struct request *request = context;
    struct base base = {0};
    start_black(&base.colours);
    struct source source;
    for (const char *rest = request->choice.sources; take_source(&rest, &source);) {
        int status = lay_source(request, &source, &base.colours, error);
        if (!status)
            continue;
        error_prefix(error, "cannot take colours from %s#%" PRIu32, source.file, source.entry);
        if (request->from_option || status == -ENOMEM)
            return status;
        if (!base.missing.message[0])
            base.missing = *error;
        stand_in(&base.colours);
    }
    buffer_add(out, &base, sizeof base);
    return buffer_status(out, error);
}

static struct request request_for(const struct archive *archive, uint32_t index)
{
    const char *option = archive_option(archive, lbx_palette_option.name);
    if (option)
        return (struct request){archive, {option, archive->name}, true};
    return (struct request){archive, lbx_palette_choose(archive, index), false};
}

/* The text of the sources outlives the archive, so its address tells the results apart. */
static int get_base(const struct archive *archive, uint32_t index, const struct blob **out,
                    struct error *error)
{
    struct request request = request_for(archive, index);
    return archive_cached(archive, archive_wide_stamp(archive), (uintptr_t)request.choice.sources,
                          make_base, &request, out, error);
}

const char *lbx_palette_sources(const struct archive *archive, uint32_t index)
{
    return request_for(archive, index).choice.sources;
}

int lbx_colours_of(const struct archive *archive, uint32_t index,
                   const struct lbx_image_header *header, const uint8_t *entry,
                   struct lbx_colours *out, struct error *error)
{
    const struct blob *blob;
    int status = get_base(archive, index, &blob, error);
    if (status)
        return status;
    const struct base *base = (const struct base *)blob->at;
    *out = base->colours;
    lay_colours(header->colours, entry, out);
    if (lbx_colours_incomplete(out))
        archive_warn(archive,
                     "%s; unknown colours are shown in grey. Put the game's file beside this one, "
                     "or use -o palette=",
                     base->missing.message);
    blob_put(blob);
    return 0;
}

/* Gives `whole` the entry's sources if none is missing, since no picture of theirs can then lack a
 * colour. */
static int inspect_entry(const struct archive *archive, uint32_t index, const char **whole,
                         struct error *error)
{
    struct lbx_front front = {.entry = archive->entries[index]->data, .error = error};
    struct lbx_image_header header;
    struct lbx_colours colours;
    const struct blob *base = NULL;
    lbx_front_reach(&front, min_u64(front.entry.size, LBX_HEAD_BYTES));
    int status =
        lbx_image_header_parse(&front, &header) ? get_base(archive, index, &base, error) : 0;
    if (base && *((const struct base *)base->at)->missing.message)
        status = lbx_colours_of(archive, index, &header, front.bytes.at, &colours, error);
    else if (base)
        *whole = lbx_palette_sources(archive, index);
    blob_put(base);
    int read_status = lbx_front_close(&front);
    return status ? status : read_status;
}

/* No game's archive has more entries than are looked at here. Later ones warn when drawn. */
int lbx_inspect_palettes(const struct archive *archive, struct error *error)
{
    const char *whole = NULL;
    int status = 0;
    for (uint32_t i = 0; !status && i < min_u64(archive->entry_count, LBX_MOO2_ENTRIES_MAX); i++)
        if (lbx_palette_sources(archive, i) != whole)
            status = inspect_entry(archive, i, &whole, error);
    return status;
}
