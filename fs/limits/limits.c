#include "fs/limits/limits.h"

#include "fs/limits/compact.h"
#include "fs/system/disk.h"
#include "fs/tree/original.h"

#include <inttypes.h>

#define NAMED_EDITS_MAX 3

/* One limit, and the archives that it applies to in the order in which they lend. */
struct limit {
    const struct demand *demand;
    ARRAY_OF(struct party *) members;
};

static void forget(struct weighed *weighed)
{
    archive_put(weighed->archive);
    if (!weighed->is_in_use)
        demands_destroy(&weighed->demands);
    *weighed = (struct weighed){0};
}

void party_replace(struct party *party, const struct archive *archive)
{
    archive_get(archive);
    forget(&party->at[MOMENT_NEXT]);
    party->at[MOMENT_NEXT].archive = archive;
}

struct party *scales_party(const struct scales *scales, const struct volume *volume)
{
    for (size_t i = 0; i < scales->parties.count; i++)
        if (scales->parties.at[i]->volume == volume)
            return scales->parties.at[i];
    return NULL;
}

static struct volume *sibling_of(const struct party *party, const char *name)
{
    struct source *sibling = source_child(party->volume->source->parent, name, true);
    return sibling && !sibling->is_folder ? game_volume(party->volume->game, sibling) : NULL;
}

static const struct archive *archive_at(struct party *party, enum moment moment)
{
    struct weighed *weighed = &party->at[moment];
    struct error ignored;
    if (!weighed->is_opened && moment != MOMENT_NEXT)
        (moment == MOMENT_ORIGINAL ? volume_open_original : volume_open_on_disk)(
            party->volume, &weighed->archive, &ignored);
    weighed->is_opened = true;
    return weighed->archive;
}

const struct archive *party_original(struct party *party)
{
    return archive_at(party, MOMENT_ORIGINAL);
}

struct viewpoint {
    const struct party *party;
    enum moment moment;
};

static const struct archive *find_sibling(void *context, const char *name)
{
    const struct viewpoint *from = context;
    struct party *sibling = scales_party(from->party->scales, sibling_of(from->party, name));
    return sibling ? archive_at(sibling, from->moment) : NULL;
}

/* Of a state of the party's archive, among the other parties as they are at that moment. */
static int list_demands(const struct party *party, enum moment moment,
                        const struct archive *archive, struct demands *demands, struct error *error)
{
    struct viewpoint from = {party, moment};
    *demands = (struct demands){.find_sibling = find_sibling, .context = &from};
    int status = archive->format->list_demands(archive, demands, error);
    demands->context = NULL;
    return status;
}

static int require_demands(struct party *party, enum moment moment, struct error *error)
{
    struct weighed *weighed = &party->at[moment];
    bool is_due = !weighed->is_listed && archive_at(party, moment);
    weighed->is_listed = true;
    return is_due ? list_demands(party, moment, weighed->archive, &weighed->demands, error) : 0;
}

/* An earlier state that cannot be read excuses nothing, and so has no demands. */
static struct demand demand_of(struct party *party, enum moment moment, const struct limit *limit)
{
    struct error ignored;
    require_demands(party, moment, &ignored);
    return demands_find(&party->at[moment].demands, limit->demand->subject);
}

/* What a demand counts as. One that is not listed is within its ceiling. */
static uint64_t counted(struct demand demand, const struct limit *limit)
{
    uint64_t granule = max_u64(demand.granule, 1);
    return demand.subject || limit->demand->sharers
               ? (demand.amount + granule - 1) / granule * granule
               : limit->demand->ceiling;
}

static uint64_t total_at(const struct limit *limit, enum moment moment)
{
    uint64_t total = 0;
    for (size_t i = 0; i < limit->members.count; i++)
        total += counted(demand_of(limit->members.at[i], moment, limit), limit);
    return total;
}

int scales_add(struct scales *scales, struct volume *volume, const struct archive *archive,
               enum role role, struct error *error)
{
    if (!archive->format->list_demands || !limits_apply(archive) || scales_party(scales, volume))
        return 0;
    struct party *party = arena_alloc(&scales->arena, 1, sizeof *party);
    if (!party || !array_add(&scales->parties, party))
        return fail_memory(error);
    const struct source *root = volume->game->root;
    party->scales = scales;
    party->volume = volume;
    party->role = role;
    party->may_lend = (root->is_folder || volume->source == root) &&
                      (scales->writes_copy || disk_may_write(volume->real_path));
    party_replace(party, archive);
    return 0;
}

/* One that is missing or damaged takes no room and brings none. */
static int add_sharers_of(struct scales *scales, struct party *party, const char *const *names,
                          struct error *error)
{
    int status = 0;
    for (; status == 0 && names && *names; names++) {
        struct volume *volume = sibling_of(party, *names);
        const struct archive *archive = NULL;
        if (volume && volume_archive(volume, &archive, error) == 0)
            status = scales_add(scales, volume, archive, ROLE_SHARER, error);
        archive_put(archive);
    }
    return status;
}

int scales_add_sharers(struct scales *scales, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < scales->parties.count; i++) {
        struct party *party = scales->parties.at[i];
        const struct demands *demands = &party->at[MOMENT_NEXT].demands;
        status = require_demands(party, MOMENT_NEXT, error);
        for (size_t j = 0; status == 0 && party->role != ROLE_SHARER && j < demands->all.count; j++)
            status = add_sharers_of(scales, party, demands->all.at[j].sharers, error);
    }
    return status;
}

static bool list_members(const struct scales *scales, struct party *party, struct limit *limit)
{
    const char *const *names = limit->demand->sharers;
    for (enum role role = 0; names && role < ROLE_COUNT; role++) {
        for (const char *const *name = names; *name; name++) {
            struct party *member = scales_party(scales, sibling_of(party, *name));
            if (member && member->role == role && !array_add(&limit->members, member))
                return false;
        }
    }
    return limit->members.count > 0 || array_add(&limit->members, party);
}

/* The party's archive and demand with the first `count` changes of `room`. */
static int try_room(struct party *party, const struct limit *limit, struct edit room, size_t count,
                    const struct archive **archive, struct demand *demand, struct error *error)
{
    struct demands demands = {0};
    room.change_count = count;
    archive_put(*archive);
    *archive = NULL;
    int status = archive_apply(party->at[MOMENT_NEXT].archive, &room, archive, error);
    if (status == 0)
        status = list_demands(party, MOMENT_NEXT, *archive, &demands, error);
    *demand = demands_find(&demands, limit->demand->subject);
    demand->subject = demand->subject ? limit->demand->subject : NULL;
    demands_destroy(&demands);
    return status;
}

/* Finds how far re-encoding lowers the party's demand. With a `wanted` above 0 it makes that much
 * room, or all there is, from as few entries as it takes. */
static int lend(struct party *party, const struct limit *limit, uint64_t wanted,
                struct demand *least, struct error *error)
{
    const struct archive *lighter = NULL;
    struct edit room = {0};
    struct demand now = *least = demand_of(party, MOMENT_NEXT, limit);
    int status = party->may_lend && now.entry_count > 0
                     ? compact_entries(party->at[MOMENT_NEXT].archive, now.first_entry,
                                       now.entry_count, &room, error)
                     : 0;
    if (status == 0 && room.change_count > 0)
        status = try_room(party, limit, room, room.change_count, &lighter, least, error);
    uint64_t before = counted(now, limit);
    uint64_t target = max_u64(counted(*least, limit), before - min_u64(wanted, before));
    size_t enough = room.change_count;
    for (size_t too_few = 0; status == 0 && target < before && too_few + 1 < enough;) {
        size_t middle = (too_few + enough) / 2;
        status = try_room(party, limit, room, middle, &lighter, least, error);
        *(counted(*least, limit) <= target ? &enough : &too_few) = middle;
    }
    if (status == 0 && target < before &&
        (status = try_room(party, limit, room, enough, &lighter, least, error)) == 0) {
        party_replace(party, lighter);
        for (size_t i = 0; status == 0 && i < enough; i++) {
            struct entry entry = room.changes[i].entry;
            struct rope copy = {.arena = &party->room.arena};
            rope_add_copy(&copy, entry.data);
            if ((status = rope_finish(&copy, &entry.data, error)) == 0)
                status = edit_put(&party->room, &entry, error);
        }
    }
    archive_put(lighter);
    edit_destroy(&room);
    return status;
}

/* Lowers `excess` by what the members can lend, until none is left, and names those that do. */
static int lend_in_turn(const struct limit *limit, bool makes_room, uint64_t *excess,
                        const struct party *culprit, uint64_t *slack, struct buffer *lenders,
                        struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && *excess > 0 && i < limit->members.count; i++) {
        struct party *member = limit->members.at[i];
        uint64_t before = counted(demand_of(member, MOMENT_NEXT, limit), limit);
        struct demand least;
        status = lend(member, limit, makes_room ? *excess : 0, &least, error);
        uint64_t gain = before - min_u64(before, counted(least, limit));
        if (gain > 0)
            buffer_printf(lenders, "%s%s", lenders->size ? ", " : "", member->volume->label);
        if (member == culprit)
            *slack = counted(least, limit) - least.amount;
        *excess -= min_u64(*excess, gain);
    }
    return status;
}

static void name_largest_edits(const struct limit *limit, struct buffer *message)
{
    struct growth {
        const char *label;
        uint32_t id;
        uint64_t bytes;
    } largest[NAMED_EDITS_MAX + 1] = {0};
    for (size_t i = 0; i < limit->members.count; i++) {
        struct party *member = limit->members.at[i];
        const struct archive *archive = member->at[MOMENT_NEXT].archive;
        const struct archive *original = party_original(member);
        struct demand demand = demand_of(member, MOMENT_NEXT, limit);
        for (uint32_t j = 0; original && j < demand.entry_count; j++) {
            const struct entry *entry = archive->entries[demand.first_entry + j];
            const struct entry *was = archive_find(original, entry->id);
            uint64_t bytes = entry->data.size - min_u64(entry->data.size, was ? was->data.size : 0);
            size_t place = NAMED_EDITS_MAX;
            for (; place > 0 && largest[place - 1].bytes < bytes; place--)
                largest[place] = largest[place - 1];
            largest[place] = (struct growth){member->volume->label, entry->id, bytes};
        }
    }
    for (size_t i = 0; i < NAMED_EDITS_MAX && largest[i].bytes > 0; i++)
        buffer_printf(message, "%s%s entry %" PRIu32 " (+%" PRIu64 " bytes)",
                      i == 0 ? "; the largest edits are " : ", ", largest[i].label, largest[i].id,
                      largest[i].bytes);
}

/* NULL if the members only share other limits with those that are changed. */
static struct party *find_culprit(const struct limit *limit, enum moment since)
{
    struct party *culprit = NULL;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < limit->members.count; i++) {
        struct party *member = limit->members.at[i];
        int64_t growth = (int64_t)(demand_of(member, MOMENT_NEXT, limit).amount -
                                   demand_of(member, since, limit).amount);
        if (member->role != ROLE_SHARER && growth > most) {
            most = growth;
            culprit = member;
        }
    }
    return culprit;
}

/* A limit never lies below what the user's originals hold, since patched games raise them. Nor is
 * an edit refused for what was there before it. */
static int judge_excess(struct scales *scales, const struct limit *limit, uint64_t ceiling,
                        struct excess *excess, struct buffer *message, struct error *error)
{
    const struct demand *demand = limit->demand;
    uint64_t total = total_at(limit, MOMENT_NEXT);
    uint64_t bound = ceiling;
    if (!scales->only_checks && !scales->renews_room)
        bound = max_u64(bound, total_at(limit, MOMENT_ON_DISK));
    if (total > bound)
        bound = max_u64(bound, total_at(limit, MOMENT_ORIGINAL));
    excess->verdict = total <= bound ? VERDICT_AS_IT_WAS : VERDICT_REFUSED;
    bound = total <= bound ? ceiling : bound;

    struct demand own = demand_of(excess->party, MOMENT_NEXT, limit);
    struct buffer lenders = {0};
    uint64_t left = total - bound;
    uint64_t slack = counted(own, limit) - own.amount;
    int status = 0;
    if (excess->verdict == VERDICT_REFUSED && !scales->only_checks)
        status = lend_in_turn(limit, false, &left, excess->party, &slack, &lenders, error);
    if (left == 0) {
        excess->verdict = VERDICT_ROOM;
        buffer_printf(message,
                      "to make room in %s, other pictures of %s are re-encoded without changing a "
                      "pixel",
                      demand->subject, buffer_text(&lenders));
        left = total - bound;
        if (status == 0 && scales->makes_room)
            status = lend_in_turn(limit, true, &left, NULL, &slack, &lenders, error);
    } else {
        uint64_t over = left - min_u64(left - 1, slack);
        buffer_printf(message, "%s: %" PRIu64 " %s%s over the limit of %" PRIu64 "%s, so %s",
                      demand->subject, over, demand->unit, over == 1 ? "" : "s", bound,
                      lenders.size > 0 ? " even with other pictures re-encoded" : "",
                      demand->consequence);
        if ((demand->entry_count > 1 || limit->members.count > 1) &&
            excess->verdict == VERDICT_REFUSED)
            name_largest_edits(limit, message);
        if (limit->members.count > 1 && excess->verdict == VERDICT_REFUSED &&
            !scales->only_checks && !excess->party->volume->game->root->is_folder)
            buffer_add_text(message,
                            "; name the game's folder, so that its other archives can make room");
    }
    buffer_destroy(&lenders);
    return status;
}

static int weigh_limit(struct scales *scales, const struct limit *limit, struct party *party,
                       struct error *error)
{
    uint64_t ceiling = 0;
    for (size_t i = 0; i < limit->members.count; i++) {
        uint64_t own = demand_of(limit->members.at[i], MOMENT_NEXT, limit).ceiling;
        ceiling = limit->demand->adds_ceiling ? ceiling + own : max_u64(ceiling, own);
    }
    struct party *culprit =
        ceiling > 0 && total_at(limit, MOMENT_NEXT) > ceiling
            ? find_culprit(limit, scales->only_checks ? MOMENT_ORIGINAL : MOMENT_ON_DISK)
            : NULL;
    if (!culprit)
        return 0;
    struct demand own = demand_of(culprit, MOMENT_NEXT, limit);
    struct excess excess = {.party = culprit,
                            .first_entry = own.first_entry,
                            .entry_count = own.entry_count,
                            .is_of_piece = own.is_of_piece,
                            .piece = own.piece,
                            .cure = limit->demand->cure};
    struct buffer message = {0};
    if (!own.subject)
        buffer_printf(&message, "in %s, ", party->volume->label);
    int status = judge_excess(scales, limit, ceiling, &excess, &message, error);
    for (size_t i = 0; i < limit->members.count; i++)
        limit->members.at[i]->is_short |= excess.verdict != VERDICT_AS_IT_WAS;
    excess.message = arena_strdup(&scales->arena, buffer_text(&message));
    if (status == 0 && (message.failed || !excess.message || !array_add(&scales->excesses, excess)))
        status = fail_memory(error);
    buffer_destroy(&message);
    return status;
}

/* A shared limit is weighed once, for the first member that has the demand. */
static bool is_weighed_for(const struct limit *limit, const struct party *party)
{
    if (!limit->demand->sharers)
        return party->role == ROLE_CHANGED || party->role == ROLE_REPAID;
    for (size_t i = 0; i < limit->members.count; i++)
        if (demand_of(limit->members.at[i], MOMENT_NEXT, limit).subject)
            return limit->members.at[i] == party;
    return false;
}

/* Making room gives the party other demands meanwhile. */
static int weigh_party(struct scales *scales, struct party *party, struct error *error)
{
    struct weighed *next = &party->at[MOMENT_NEXT];
    int status = require_demands(party, MOMENT_NEXT, error);
    struct demands demands = next->demands;
    next->is_in_use = true;
    for (size_t i = 0; status == 0 && i < demands.all.count; i++) {
        struct limit limit = {.demand = &demands.all.at[i]};
        if (!list_members(scales, party, &limit))
            status = fail_memory(error);
        else if (is_weighed_for(&limit, party))
            status = weigh_limit(scales, &limit, party, error);
        free(limit.members.at);
    }
    if (!next->is_in_use)
        demands_destroy(&demands);
    next->is_in_use = false;
    return status;
}

int scales_weigh(struct scales *scales, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < scales->parties.count; i++)
        status = weigh_party(scales, scales->parties.at[i], error);
    return status;
}

void scales_destroy(struct scales *scales)
{
    for (size_t i = 0; i < scales->parties.count; i++) {
        for (enum moment moment = 0; moment < MOMENT_COUNT; moment++)
            forget(&scales->parties.at[i]->at[moment]);
        edit_destroy(&scales->parties.at[i]->room);
    }
    free(scales->parties.at);
    free(scales->excesses.at);
    arena_destroy(&scales->arena);
}
