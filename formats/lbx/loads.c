#include "formats/lbx/loads.h"

#include "formats/lbx/load_table.h"

#include <inttypes.h>
#include <strings.h>

#define PARAGRAPH_BYTES 16

/* An entry of this size outweighs any load, so what is left of the load's total is the others'. */
#define PROBE_PARAGRAPHS ((uint64_t)1 << 40)
#define NO_PROBE UINT32_MAX

struct weight {
    uint64_t paragraphs;
    uint32_t first; /* the span of the entries that count */
    uint32_t end;
};

static bool is_in(const struct load_part *part, const struct archive *archive)
{
    return part->archive && strcasecmp(archive->name, part->archive) == 0;
}

bool lbx_is_in_loads(const struct archive *archive)
{
    for (const struct load *load = lbx_loads; load->purpose; load++)
        for (size_t i = 0; i < LOAD_PARTS_MAX; i++)
            if (is_in(&load->parts[i], archive))
                return true;
    return false;
}

static void widen(struct weight *weight, uint32_t first, uint32_t end)
{
    if (first < end) {
        weight->first = weight->end && weight->first < first ? weight->first : first;
        weight->end = weight->end > end ? weight->end : end;
    }
}

struct range {
    uint32_t first;
    uint32_t last;
    const char *rest;
};

static struct range parse_range(const char *text, uint32_t shift)
{
    char *rest;
    uint32_t first = (uint32_t)strtoul(text, &rest, 10);
    uint32_t last = *rest == '-' ? (uint32_t)strtoul(rest + 1, &rest, 10) : first;
    return (struct range){first + shift, last + shift, rest + strspn(rest, ", ")};
}

/* Entries that the archive lacks weigh nothing. */
static struct weight weigh_part(const struct load_part *part, uint32_t repeat,
                                const struct archive *archive, uint32_t probe)
{
    struct weight weight = {0};
    for (struct range range = {.rest = part->entries}; *range.rest;) {
        range = parse_range(range.rest, repeat * part->step);
        for (uint32_t i = range.first; i <= range.last && i < archive->entry_count; i++) {
            uint64_t paragraphs = i == probe ? PROBE_PARAGRAPHS
                                             : 1 + archive->entries[i]->data.size / PARAGRAPH_BYTES;
            if (!part->picks) {
                weight.paragraphs += paragraphs;
                widen(&weight, i, i + 1);
            } else if (part->picks * paragraphs > weight.paragraphs) {
                weight = (struct weight){part->picks * paragraphs, i, i + 1};
            }
        }
    }
    return weight;
}

static struct weight weigh(const struct load *load, uint32_t repeat, const struct archive *archive,
                           uint32_t probe)
{
    struct weight total = {0};
    for (const struct load_part *part = load->parts; part < load->parts + LOAD_PARTS_MAX; part++)
        if (is_in(part, archive)) {
            struct weight weight = weigh_part(part, repeat, archive, probe);
            total.paragraphs += weight.paragraphs;
            widen(&total, weight.first, weight.end);
        }
    return total;
}

/* Puts each of the load's archives into `names` once, and returns how many there are. */
static size_t list_archives(const struct load *load, const char **names)
{
    size_t count = 0;
    for (size_t i = 0; i < LOAD_PARTS_MAX && load->parts[i].archive; i++) {
        size_t place = 0;
        while (place < count && strcmp(names[place], load->parts[i].archive) != 0)
            place++;
        names[place] = load->parts[i].archive;
        count += place == count;
    }
    return count;
}

static void name_entries(const struct load_part *part, uint32_t repeat, bool is_shared,
                         struct buffer *out)
{
    struct range range = parse_range(part->entries, repeat * part->step);
    buffer_add_text(out, out->size ? " and " : "");
    if (part->picks)
        buffer_printf(out, "any %u of ", part->picks);
    if (is_shared)
        buffer_printf(out, "%.*s ", (int)strcspn(part->archive, "."), part->archive);
    if (!part->step)
        buffer_add_text(out, part->entries);
    else if (range.first == range.last)
        buffer_printf(out, "%" PRIu32, range.first);
    else
        buffer_printf(out, "%" PRIu32 "-%" PRIu32, range.first, range.last);
}

static int demand_load(const struct load *load, uint32_t repeat, const struct archive *archive,
                       struct demands *demands, struct error *error)
{
    struct weight weight = weigh(load, repeat, archive, NO_PROBE);
    if (!weight.paragraphs)
        return 0;
    const char **names = arena_alloc(&demands->arena, LOAD_PARTS_MAX + 1, sizeof *names);
    if (!names)
        return fail_memory(error);
    bool is_shared = list_archives(load, names) > 1;
    struct demand demand = {
        .amount = weight.paragraphs * PARAGRAPH_BYTES,
        .ceiling = (uint64_t)load->paragraphs * PARAGRAPH_BYTES,
        .unit = "byte",
        .consequence = "the game exits when it loads them",
        .first_entry = weight.first,
        .entry_count = weight.end - weight.first,
        .sharers = is_shared ? names : NULL,
    };
    struct buffer entries = {0};
    for (size_t i = 0; i < LOAD_PARTS_MAX && load->parts[i].archive; i++)
        name_entries(&load->parts[i], repeat, is_shared, &entries);
    int status = demands_add(demands, demand, error, "the entries for %s (%s)", load->purpose,
                             buffer_text(&entries));
    buffer_destroy(&entries);
    return status;
}

int lbx_demand_loads(const struct archive *archive, struct demands *demands, struct error *error)
{
    int status = 0;
    for (const struct load *load = lbx_loads; load->purpose; load++)
        for (uint32_t repeat = 0; !status && repeat <= load->repeats; repeat++)
            status = demand_load(load, repeat, archive, demands, error);
    return status;
}

static uint64_t room_in(const struct load *load, uint32_t repeat, const struct archive *archive,
                        uint32_t index)
{
    uint64_t probed = weigh(load, repeat, archive, index).paragraphs;
    uint64_t picks = probed / PROBE_PARAGRAPHS;
    uint64_t taken = probed % PROBE_PARAGRAPHS;
    if (!picks)
        return UINT64_MAX;
    const char *names[LOAD_PARTS_MAX];
    for (size_t i = list_archives(load, names); i-- > 0;) {
        const struct archive *sibling;
        struct error ignored; /* the user may have only some of the game's files */
        if (archive_sibling(archive, names[i], &sibling, &ignored))
            continue;
        taken += sibling == archive ? 0 : weigh(load, repeat, sibling, NO_PROBE).paragraphs;
        archive_put(sibling);
    }
    uint64_t paragraphs = (load->paragraphs - min_u64(taken, load->paragraphs)) / picks;
    return paragraphs ? paragraphs * PARAGRAPH_BYTES - 1 : 0;
}

uint64_t lbx_load_room(const struct archive *archive, uint32_t index)
{
    uint64_t room = UINT64_MAX;
    for (const struct load *load = lbx_loads; load->purpose; load++)
        for (uint32_t repeat = 0; repeat <= load->repeats; repeat++)
            room = min_u64(room, room_in(load, repeat, archive, index));
    return room;
}
