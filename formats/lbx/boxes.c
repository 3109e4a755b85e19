/* Master of Magic wraps a string at spaces. It draws nothing of one that has a word wider than its
 * box, or that would run off the screen. */
#include "formats/lbx/boxes.h"

#include "formats/lbx/font.h"
#include "formats/lbx/kind.h"

#include <inttypes.h>
#include <strings.h>

#define FONTS "FONTS.LBX"
#define GLYPH_COUNT 96
#define HEADLINE_WIDTH 316
#define LETTER_SPACINGS_AT 0x17A
#define LINE_SPACINGS_AT 0x18A

/* A help record names a picture for its title, and the record that goes on the same scroll. */
#define HELP_RECORD_BYTES 1048
#define HELP_PICTURE_ARCHIVE_AT 30
#define HELP_PICTURE_ARCHIVE_BYTES 14
#define HELP_PICTURE_ENTRY_AT 44
#define HELP_NEXT_AT 46
#define HELP_NEXT_FOLLOWS 0xFFFF
#define HELP_TEXT_AT 48
#define HELP_COUNT 807 /* the shipped table goes on with as many records of junk */
#define HELP_RECORDS_MAX 10
#define HELP_TITLE_HEIGHT 9

struct typeface {
    uint8_t font;
    uint8_t space_width; /* 0 for the font's own */
    bool is_close;       /* nothing between the lines */

    /* Of the shipped font, for an archive that has no FONTS.LBX beside it. */
    uint8_t usual_width;
    uint8_t usual_height;
    uint8_t usual_gap;
};

struct box {
    const char *archive;
    enum lbx_game game;
    uint32_t entry;
    uint16_t record_bytes; /* 0 for any */
    uint16_t bytes; /* if not 0, the string is copied to so many and a NUL, and not wrapped */
    uint16_t width;
    uint16_t height;
    struct typeface typeface;

    /* These records are centred on one line instead, which only the screen limits. */
    uint8_t first_headline;
    uint8_t headline_count;
};

// clang-format off
#define BOLD(space_width) {4, space_width, false, 4, 10, 1}
static const struct box boxes[] = {
    {"HELP.LBX", LBX_GAME_MOM, 2, HELP_RECORD_BYTES, 0, 180, 180, {1, 0, false, 3, 6, 3}, 0, 0},
    {"DESC.LBX", LBX_GAME_MOM, 0, 110, 0, 128, 23, {0, 0, true, 2, 6, 0}, 0, 0},
    {"BUILDESC.LBX", LBX_GAME_MOM, 0, 200, 0, 147, 71, BOLD(2), 0, 0},
    {"MESSAGE.LBX", LBX_GAME_MOM, 0, 150, 0, 166, 100, BOLD(0), 5, 5},
    {"DIPLOMSG.LBX", LBX_GAME_MOM, 1, 200, 0, 245, 59, BOLD(0), 0, 0},
    {"EVENTMSG.LBX", LBX_GAME_MOM, 0, 200, 0, 175, 120, BOLD(0), 0, 0},
    {"LISTDAT.LBX", LBX_GAME_MOM, 0, 200, .bytes = 49},
    {"NAMES.LBX", LBX_GAME_MOO1, 0, 0, .bytes = 14},
};
// clang-format on

struct metrics {
    uint8_t widths[GLYPH_COUNT]; /* from the space on */
    uint32_t spacing;
    uint32_t height;
    uint32_t gap;
};

struct wrapped {
    uint32_t lines;
    uint32_t widest_word;
    uint32_t width; /* of all on one line */
};

/* A table of strings that is being measured. */
struct survey {
    const struct archive *archive;
    const struct box *box;
    const char *const *sharers;
    struct metrics metrics;
    struct bytes records;
    uint32_t record_bytes;
    uint32_t count;
    const struct wrapped *wrapped; /* each record's string, in the box */
    struct demands *demands;
    struct error *error;
};

static int classify(const void *entry, struct buffer *out, struct error *error)
{
    struct lbx_classified *classified = buffer_extend(out, sizeof *classified);
    return classified ? lbx_classify(((const struct entry *)entry)->data, classified, error)
                      : fail_memory(error);
}

/* Whether an entry of a sibling could be read. Help has hundreds, which each save asks for. */
static bool classify_sibling(const struct survey *survey, const char *name, uint32_t index,
                             struct lbx_classified *out)
{
    const struct archive *sibling;
    const struct blob *blob = NULL;
    struct error ignored; /* whoever shows that archive reports it */
    if (demands_sibling(survey->demands, survey->archive, name, &sibling, &ignored))
        return false;
    const struct entry *entry = index < sibling->entry_count ? sibling->entries[index] : NULL;
    bool is_read =
        entry && archive_cached(sibling, entry->stamp, 0, classify, entry, &blob, &ignored) == 0;
    if (is_read)
        memcpy(out, blob->at, sizeof *out);
    blob_put(blob);
    archive_put(sibling);
    return is_read;
}

static struct metrics measure_font(const struct survey *survey)
{
    struct typeface typeface = survey->box->typeface;
    struct metrics metrics = {
        .spacing = 1, .height = typeface.usual_height, .gap = typeface.usual_gap};
    memset(metrics.widths, typeface.usual_width, GLYPH_COUNT);
    struct lbx_classified fonts;
    if (classify_sibling(survey, FONTS, 0, &fonts) && fonts.kind == LBX_KIND_MOM_FONT) {
        const struct lbx_font_family *family = lbx_font_family_of(fonts.kind);
        size_t font = typeface.font;
        memcpy(metrics.widths, fonts.head + family->widths_at + GLYPH_COUNT * font, GLYPH_COUNT);
        metrics.height = get_le16(fonts.head + family->heights_at + 2 * font);
        metrics.spacing = get_le16(fonts.head + LETTER_SPACINGS_AT + 2 * font);
        metrics.gap = typeface.is_close ? 0 : get_le16(fonts.head + LINE_SPACINGS_AT + 2 * font);
    }
    if (typeface.space_width)
        metrics.widths[0] = typeface.space_width;
    return metrics;
}

static bool is_break(uint8_t code)
{
    return code == '\x14' || code == '\r';
}

/* The game lets a line pass the box by a pixel. Codes that stand for names count as nothing. */
static struct wrapped wrap(struct bytes text, const struct metrics *metrics, uint32_t box_width)
{
    struct wrapped wrapped = {0};
    uint32_t line = 0;
    uint32_t word = 0;
    for (size_t i = 0; i < text.size && text.at[i]; i++) {
        uint8_t code = text.at[i];
        wrapped.lines += i == 0 || is_break(text.at[i - 1]);
        if (is_break(code))
            line = word = 0;
        if (code < ' ' || code - ' ' >= GLYPH_COUNT)
            continue;
        uint32_t advance = metrics->widths[code - ' '] + metrics->spacing;
        wrapped.width += advance;
        line += advance;
        word = code == ' ' ? 0 : word + advance;
        if (line > box_width + 1 + metrics->spacing && line > word) {
            wrapped.lines++;
            line = word;
        }
        if (word > wrapped.widest_word + metrics->spacing)
            wrapped.widest_word = word - metrics->spacing;
    }
    return wrapped;
}

static struct bytes record_of(const struct survey *survey, uint32_t number)
{
    return (struct bytes){survey->records.at + (size_t)number * survey->record_bytes,
                          survey->record_bytes};
}

static struct bytes string_of(const struct survey *survey, uint32_t number)
{
    return bytes_after(record_of(survey, number),
                       survey->box->record_bytes == HELP_RECORD_BYTES ? HELP_TEXT_AT : 0);
}

static int wrap_all(const void *context, struct buffer *out, struct error *error)
{
    const struct survey *survey = context;
    for (uint32_t number = 0; number < survey->count; number++) {
        struct wrapped wrapped =
            wrap(string_of(survey, number), &survey->metrics, survey->box->width);
        buffer_add(out, &wrapped, sizeof wrapped);
    }
    return buffer_status(out, error);
}

static uint32_t title_height(const struct survey *survey, struct bytes record)
{
    char name[HELP_PICTURE_ARCHIVE_BYTES + sizeof ".LBX"] = {0};
    memcpy(name, record.at + HELP_PICTURE_ARCHIVE_AT, HELP_PICTURE_ARCHIVE_BYTES);
    size_t length = strcspn(name, "./*");
    memcpy(name + length, ".LBX", sizeof ".LBX");
    struct lbx_classified picture;
    if (length &&
        classify_sibling(survey, name, get_le16(record.at + HELP_PICTURE_ENTRY_AT), &picture) &&
        lbx_kind_is_image(picture.kind) && picture.image.height > HELP_TITLE_HEIGHT)
        return picture.image.height;
    return HELP_TITLE_HEIGHT;
}

/* Text in a box, of which titles and margins take `taken` pixels in height. */
struct filling {
    uint32_t lines;
    uint32_t paragraphs;
    uint32_t taken;
    uint32_t strings;
};

/* All titles on a scroll are as high as the highest. */
static struct filling fill_scroll(const struct survey *survey, uint32_t number)
{
    struct filling filling = {0};
    uint32_t title = 0;
    while (number < survey->count && filling.strings < HELP_RECORDS_MAX) {
        struct bytes record = record_of(survey, number);
        uint32_t lines = survey->wrapped[number].lines;
        filling.strings++;
        filling.lines += lines;
        filling.paragraphs += lines > 0;
        filling.taken += lines ? 8 : 6;
        title = (uint32_t)max_u64(title, title_height(survey, record));
        uint16_t next = get_le16(record.at + HELP_NEXT_AT);
        if (!next)
            break;
        number = next == HELP_NEXT_FOLLOWS ? number + 1 : next;
    }
    filling.taken += filling.strings * title;
    return filling;
}

static int demand(const struct survey *survey, uint32_t number, const char *before,
                  const char *after, struct demand demand)
{
    if (demand.amount <= demand.ceiling)
        return 0;
    demand.cure = "shorten it";
    demand.first_entry = survey->box->entry;
    demand.entry_count = 1;
    demand.is_of_piece = true;
    demand.piece = number;
    demand.sharers = survey->sharers;
    return demands_add(survey->demands, demand, survey->error,
                       "%sstring %" PRIu32 " of entry %" PRIu32 "%s", before, number,
                       survey->box->entry, after);
}

static int demand_string(const struct survey *survey, uint32_t number)
{
    const struct box *box = survey->box;
    const struct metrics *metrics = &survey->metrics;
    bool is_help = box->record_bytes == HELP_RECORD_BYTES;
    struct bytes text = string_of(survey, number);
    if (box->bytes)
        return demand(survey, number, "", "",
                      (struct demand){.amount = strnlen((const char *)text.at, text.size),
                                      .ceiling = box->bytes,
                                      .unit = "byte",
                                      .consequence = "the game has no room for the rest"});
    struct wrapped wrapped = survey->wrapped[number];
    if (number - box->first_headline < box->headline_count)
        return demand(survey, number, "the width of ", "",
                      (struct demand){.amount = wrapped.width,
                                      .ceiling = HEADLINE_WIDTH,
                                      .unit = "pixel",
                                      .consequence = "its one line runs off the screen"});
    int status = demand(survey, number, "the width of a word in ", "",
                        (struct demand){.amount = wrapped.widest_word,
                                        .ceiling = box->width + 1U,
                                        .unit = "pixel",
                                        .consequence = "the game shows none of the string"});
    struct filling filling =
        is_help ? fill_scroll(survey, number) : (struct filling){wrapped.lines, 1, 0, 1};
    uint32_t room = box->height + filling.paragraphs * metrics->gap;
    uint64_t pitch = max_u64(metrics->height + metrics->gap, 1);
    return status
               ? status
               : demand(survey, number, "", filling.strings > 1 ? ", with those on its scroll" : "",
                        (struct demand){
                            .amount = filling.lines,
                            .ceiling = max_u64((room - min_u64(filling.taken, room)) / pitch, 1),
                            .unit = "line",
                            .consequence = "in the game it overruns its box, or is "
                                           "not shown at all"});
}

static int demand_box(const struct archive *archive, const struct box *box, struct demands *demands,
                      struct error *error)
{
    struct data data = archive->entries[box->entry]->data;
    struct lbx_classified table;
    int status = lbx_classify(data, &table, error);
    if (status || table.kind != LBX_KIND_TABLE)
        return status;
    struct survey survey = {
        .archive = archive,
        .box = box,
        .record_bytes = get_le16(table.head + LBX_TABLE_RECORD_SIZE_AT),
        .count =
            (uint32_t)min_u64(get_le16(table.head + LBX_TABLE_COUNT_AT),
                              box->record_bytes == HELP_RECORD_BYTES ? HELP_COUNT : UINT16_MAX),
        .demands = demands,
        .error = error,
    };
    if (box->record_bytes && survey.record_bytes != box->record_bytes)
        return 0;
    if (!box->bytes) {
        const char *sharers[] = {box->archive, FONTS, NULL};
        survey.metrics = measure_font(&survey);
        if (!(survey.sharers = arena_copy(&demands->arena, sharers, sizeof sharers)))
            return fail_memory(error);
    }
    struct buffer records = {0};
    status = data_load(
        data_slice(data, LBX_TABLE_HEADER_BYTES, (uint64_t)survey.count * survey.record_bytes),
        &records, error);
    survey.records = buffer_bytes(&records);
    const struct blob *wrapped = NULL;
    uint64_t part =
        bytes_hash((struct bytes){(const uint8_t *)&survey.metrics, sizeof survey.metrics});
    if (!status && !box->bytes &&
        !(status = archive_cached(archive, archive->entries[box->entry]->stamp, part, wrap_all,
                                  &survey, &wrapped, error)))
        survey.wrapped = (const struct wrapped *)wrapped->at;
    for (uint32_t number = 0; !status && number < survey.count; number++)
        status = demand_string(&survey, number);
    blob_put(wrapped);
    buffer_destroy(&records);
    return status;
}

/* The fonts demand nothing themselves, but have the strings weighed whenever they change. */
static int demand_for_fonts(struct demands *demands, struct error *error)
{
    const char **names = arena_alloc(&demands->arena, COUNT_OF(boxes) + 1, sizeof *names);
    if (!names)
        return fail_memory(error);
    for (size_t i = 0, count = 0; i < COUNT_OF(boxes); i++)
        if (!boxes[i].bytes)
            names[count++] = boxes[i].archive;
    return demands_add(demands, (struct demand){.sharers = names}, error, "the strings' fonts");
}

int lbx_demand_boxes(const struct archive *archive, enum lbx_game game, struct demands *demands,
                     struct error *error)
{
    if (game == LBX_GAME_MOM && strcasecmp(archive->name, FONTS) == 0)
        return demand_for_fonts(demands, error);
    for (const struct box *box = boxes; box < boxes + COUNT_OF(boxes); box++)
        if (box->game == game && box->entry < archive->entry_count &&
            strcasecmp(box->archive, archive->name) == 0)
            return demand_box(archive, box, demands, error);
    return 0;
}
