#include "formats/lbx/limits.h"

#include "formats/core/edit.h"
#include "formats/lbx/boxes.h"
#include "formats/lbx/container.h"
#include "formats/lbx/detect.h"
#include "formats/lbx/kind.h"
#include "formats/lbx/loads.h"

#include <inttypes.h>
#include <strings.h>

#define PAGE_BYTES 16384

/* A frame is read through one segment of 64 KiB, and may begin anywhere in its first paragraph. The
 * game hangs on a larger one, or exits if it plays it from disk. */
#define FRAME_BYTES_MAX (65536 - 16)

/* A picture that grew by a fifth still loaded; one that grew tenfold corrupted the screen. */
#define SAFE_GROWTH_DIVISOR 4
#define SAFE_GROWTH_BYTES 1024

/* Master of Magic copies these into expanded memory, which has just the pages that they shipped
 * with. */
static const char *const residents[] = {
    "MAIN.LBX",     "BACKGRND.LBX", "UNITS1.LBX",   "UNITS2.LBX",  "UNITVIEW.LBX", "SPECIAL.LBX",
    "SPECIAL2.LBX", "ITEMS.LBX",    "CHRIVER.LBX",  "ITEMISC.LBX", "CITYSCAP.LBX", "MAPBACK.LBX",
    "CMBMAGIC.LBX", "CMBTCITY.LBX", "CITYWALL.LBX", "TERRAIN.LBX", NULL,
};
static const uint8_t resident_pages[COUNT_OF(residents) - 1] = {
    5, 11, 2, 2, 9, 3, 4, 2, 2, 2, 15, 2, 5, 5, 3, 42,
};

/* Entries that are in no block, so that their size as a whole does not matter. */
static const struct unbounded {
    const char *archive;
    uint32_t first;
    uint32_t last;
} unbounded[] = {
    {"INTRO.LBX", 0, UINT32_MAX},
    {"WIN.LBX", 2, 2},
    {"LOSE.LBX", 0, 0},
    {"CONQUEST.LBX", 17, 17},
    {"SPLMASTR.LBX", 0, 13},
    {"SPELLSCR.LBX", 67, 70},
    {"SPECFX.LBX", 45, 46},
    {"BOOK.LBX", 0, UINT32_MAX},
    {"SCROLL.LBX", 2, 2},
    {"MAINSCRN.LBX", 0, UINT32_MAX},
    {"WIZARDS.LBX", 0, UINT32_MAX},
};

static const struct unbounded *find_unbounded(const struct archive *archive)
{
    for (size_t i = 0; i < COUNT_OF(unbounded); i++)
        if (strcasecmp(unbounded[i].archive, archive->name) == 0)
            return &unbounded[i];
    return NULL;
}

/* The archive's place among the names, or -1. */
static int find_name(const char *const *names, const struct archive *archive)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(names[i], archive->name) == 0)
            return i;
    return -1;
}

static int demand_pages(const struct archive *archive, uint32_t pages, struct demands *demands,
                        struct error *error)
{
    struct demand demand = {
        .amount = lbx_repacked_size(archive),
        .ceiling = (uint64_t)pages * PAGE_BYTES,
        .unit = "byte",
        .consequence = "the game exits when it loads or begins a game",
        .entry_count = archive->entry_count,
        .sharers = residents,
        .adds_ceiling = true,
        .granule = PAGE_BYTES,
    };
    return demands_add(demands, demand, error, "the archives in expanded memory");
}

static int demand_frames(const struct archive *archive, uint32_t index, struct demands *demands,
                         struct error *error)
{
    struct lbx_front front = {.entry = archive->entries[index]->data, .error = error};
    struct lbx_image_header header;
    if (front.entry.size <= FRAME_BYTES_MAX || !lbx_image_header_parse(&front, &header))
        return lbx_front_close(&front);
    int status = 0;
    for (uint32_t frame = 0; !status && frame < header.frame_count; frame++) {
        struct demand demand = {
            .amount = lbx_frame_offset(&header, front.bytes.at, frame + 1) -
                      lbx_frame_offset(&header, front.bytes.at, frame),
            .ceiling = FRAME_BYTES_MAX,
            .unit = "byte",
            .consequence = "the game hangs or exits when it draws it",
            .first_entry = index,
            .entry_count = 1,
        };
        status =
            demands_add(demands, demand, error, "entry %" PRIu32 ", frame %" PRIu32, index, frame);
    }
    lbx_front_close(&front);
    return status;
}

int lbx_list_demands(const struct archive *archive, struct demands *demands, struct error *error)
{
    enum lbx_game game = lbx_game_of(archive);
    int status = lbx_demand_boxes(archive, game, demands, error);
    if (status || game != LBX_GAME_MOM)
        return status;
    int resident = find_name(residents, archive);
    if (resident >= 0)
        status = demand_pages(archive, resident_pages[resident], demands, error);
    if (resident >= 0 || find_unbounded(archive) || lbx_is_in_loads(archive))
        for (uint32_t i = 0; !status && i < archive->entry_count; i++)
            status = demand_frames(archive, i, demands, error);
    return status ? status : lbx_demand_loads(archive, demands, error);
}

static bool has_known_limits(const struct archive *archive, uint32_t index)
{
    const struct unbounded *entries = find_unbounded(archive);
    return lbx_game_of(archive) == LBX_GAME_MOM &&
           (find_name(residents, archive) >= 0 ||
            (entries && index >= entries->first && index <= entries->last) ||
            lbx_load_room(archive, index) != UINT64_MAX);
}

int lbx_check_growth(const struct archive *archive, const struct entry *entry, uint64_t new_size,
                     struct edit *edit, struct error *error)
{
    const uint32_t *offsets = ((const struct lbx_container *)archive->container)->offsets;
    uint64_t tail = archive->file.size - offsets[archive->entry_count];
    uint64_t end = lbx_repacked_size(archive) - tail + new_size - entry->data.size;
    int status = new_size > entry->data.size ? lbx_check_end(end, error) : 0;
    edit->warning.size = 0;
    uint64_t old_size = offsets[entry->id + 1] - offsets[entry->id];
    if (!status &&
        new_size > old_size + max_u64(old_size / SAFE_GROWTH_DIVISOR, SAFE_GROWTH_BYTES) &&
        limits_apply(archive) && !has_known_limits(archive, entry->id))
        buffer_printf(&edit->warning,
                      "entry %" PRIu32 " grew from %" PRIu64 " to %" PRIu64
                      " bytes and may not fit the memory that the game sets aside for it",
                      entry->id, old_size, new_size);
    return status;
}
